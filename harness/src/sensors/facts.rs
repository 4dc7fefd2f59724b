//! What the judge is told of a holder or a count.

use heap::{Growth, Nature, Unit};
use run::Kind;

use crate::evidence::Facts;

/// Our own agent's fields, and parts of objects that cannot change, of which a longer one may appear.
const NEVER_GROWING: [&str; 4] = [
    "leakhound.a",
    "java.lang.Throwable.backtrace",
    "java.lang.StackTraceElement.",
    "java.util.regex.Pattern",
];

/// What never grows is not, nor the buffer that a thread happens to be reading into, nor
/// the text constants of each library class that has just been loaded.
pub(crate) fn is_worth_watching(growth: &Growth, in_app: bool) -> bool {
    let is_new = !in_app && growth.sizes.first().is_some_and(|&(_, size)| size == 0);
    let is_noise = growth.unit == Unit::Length && (is_new || growth.holder.ends_with(".<local>"));
    !is_noise && !NEVER_GROWING.iter().any(|start| growth.holder.starts_with(start))
}

pub(crate) fn of_holder(growth: &Growth, is_live: bool) -> Facts {
    let is_element = |step: &String| step.starts_with("[*]");
    let mut fields = growth.path.iter().filter(|step| !step.starts_with('['));
    Facts {
        unit: growth.unit,
        depth: growth.depth(),
        nature: growth.nature.clone(),
        in_jdk: growth.in_jdk,
        in_server: growth.is_the_servers(),
        is_keyed: growth.is_keyed(),
        is_static: fields.next_back().is_some_and(|step| step.starts_with("static ")),
        is_one_value: growth.unit == Unit::Length && growth.path.last().is_some_and(is_element),
        holds_threads: growth
            .path
            .last()
            .is_some_and(|step| step.ends_with("Worker") || step.ends_with("Thread")),
        bytes_per_unit: growth.bytes_per_round / growth.per_round.max(1.0),
        ..Facts::new(&growth.holder, Kind::Heap, is_live)
    }
}

pub(super) fn of_count(kind: Kind, is_live: bool) -> Facts {
    let name = match kind {
        Kind::File => "open files",
        Kind::Socket => "open sockets",
        Kind::Thread => "threads",
        Kind::Native => "memory outside the heap",
        _ => "loaded classes",
    };
    Facts { is_process: kind == Kind::Native, ..Facts::new(name, kind, is_live) }
}

impl Facts {
    pub(crate) fn new(name: &str, kind: Kind, is_live: bool) -> Self {
        Self {
            name: name.into(),
            kind,
            unit: Unit::Entries,
            depth: 0,
            nature: Nature::Open,
            in_jdk: false,
            in_app: false,
            app_field: None,
            in_server: false,
            is_process: false,
            is_keyed: false,
            is_static: false,
            is_one_value: false,
            holds_threads: false,
            is_live,
            bytes_per_unit: 0.0,
            same_objects: Default::default(),
            naming_order: 0,
        }
    }
}
