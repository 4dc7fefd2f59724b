//! How each shape of leak is usually mended.

use heap::{Growth, Unit};
use run::Kind;

pub(crate) fn hint(kind: Kind, growth: Option<&Growth>, needs_new_input: bool) -> &'static str {
    let growth = match (kind, growth) {
        (Kind::File | Kind::Socket, _) => {
            return "Close it where it is opened, with try-with-resources.";
        }
        (Kind::Thread, _) => return "Share one executor, or shut each down when its work is done.",
        (Kind::Heap, Some(growth)) => growth,
        _ => {
            return "Generate each class once and reuse it, or let go of everything that its loader made.";
        }
    };
    let mentions = |words: &[&str]| {
        let end = growth.path.iter().rev().take(2);
        end.map(|step| step.to_lowercase()).any(|step| words.iter().any(|word| step.contains(word)))
    };
    match growth.unit {
        _ if growth.is_per_thread() => {
            "A pool's threads outlive the request: call remove() in a finally block."
        }
        _ if needs_new_input && growth.in_jdk => {
            "The JDK caches by this input: accept only values that the app supports."
        }
        _ if needs_new_input => {
            "Clients choose the keys: limit the entries, let them expire, or accept only known values."
        }
        Unit::Links => "Unlink old nodes: whoever holds one end keeps the whole chain.",
        Unit::Characters | Unit::Length => "Write it out and empty it, or keep only its end.",
        _ if mentions(&["directbytebuffer"]) => {
            "Its memory is outside the heap: reuse the buffers, or let them go."
        }
        _ if mentions(&["listener", "observer", "subscriber", "lambda", "callback"]) => {
            "Remove each listener when whatever added it is done."
        }
        _ if mentions(&["queue"]) => {
            "Nothing drains it fast enough: add a consumer, or give it a capacity."
        }
        _ => "Remove the entries when they are done with, or keep only the latest.",
    }
}
