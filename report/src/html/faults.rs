//! What the page shows of a fault.

use minijinja::{Value, context};
use run::Fault;

use super::pictures::Pictures;
use crate::report::Part;
use crate::{Report, exploration};

pub(super) fn view(report: &Report, fault: &Fault, pictures: &mut Pictures) -> Value {
    let has_it = |part: &&Part| {
        part.summary.exploration.faults.values().any(|own| own.scenario == fault.scenario)
    };
    let folder = report.parts.iter().find(has_it).map_or(report.folder(), |part| &part.folder);
    let what = match fault.kind.as_str() {
        "http" => "The server answered with an error",
        "console" => "The page logged an error",
        "exception" | "rejection" => "The page's script failed",
        "error_page" => "The app showed an error page",
        other => other,
    };
    context! {
        what,
        picture => pictures.embed(folder, fault.screenshot.as_ref()),
        command => shlex::try_join(["leakhound", "replay", &fault.scenario]).ok(),
        ticket => exploration::fault(fault),
        ..Value::from_serialize(fault)
    }
}
