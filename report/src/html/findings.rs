//! What the page shows of a finding.

use minijinja::{Value, context};
use run::{Finding, Frame, Verdict};

use super::charts;
use super::pictures::Pictures;
use crate::comparison::sends;
use crate::sources::FRAMES_WITH_SOURCE;
use crate::told::{self, Told, code, growth};
use crate::{Report, Summary, text};

const MOST_FRAMES: usize = 40;
/// A trip is long, and what leads to the leaking step says most.
const MOST_STEPS: usize = 6;

pub(super) fn view(report: &Report, finding: &Finding, pictures: &mut Pictures) -> Value {
    let (whole, holder) = (&report.whole, code::holder_in_path(finding));
    let path = finding.path.iter().enumerate();
    let frame = |(at, frame): (usize, &Frame)| {
        let lines = (at < FRAMES_WITH_SOURCE).then(|| report.lines_around(frame)).flatten();
        context! { text => code::frame(frame), class => frame.class, in_app => frame.in_app, lines }
    };
    let frames =
        |all: &[Frame]| all.iter().take(MOST_FRAMES).enumerate().map(frame).collect::<Value>();
    let further = finding.places.iter().skip(1).filter_map(|place| {
        place.stored_at.iter().take(FRAMES_WITH_SOURCE).find(|own| !finding.stored_at.contains(own))
    });
    let is_made_elsewhere = finding.allocated_at.first() != finding.stored_at.first();
    let told = Told::of(finding, whole);
    let row = |row: &told::Row| context! { is_code => row.is_code(), ..Value::from_serialize(row) };
    let badge = match (report.excuse(finding), report.failing_place(finding)) {
        (Some(_), _) => "accepted",
        (None, Some(place)) => place.change.title(),
        (None, None) => whole.title_of(finding),
    };
    context! {
        badge,
        rows => told.rows.iter().map(row).collect::<Value>(),
        ticket => ticket(whole, finding, &told),
        told,
        name => code::short_name(finding),
        line => code::line(finding),
        how_soon => growth::exhaustion(finding, whole),
        found_after => told::found_after(finding),
        excuse => report.excuse(finding),
        chart => charts::growth(finding),
        to_mend => code::origin(finding).iter().enumerate().next().map(frame),
        keeping => code::keeping(finding),
        stored => frames(&finding.stored_at),
        made => is_made_elsewhere.then(|| frames(&finding.allocated_at)),
        removed => frames(&finding.removed_at),
        further => further.take(MOST_FRAMES).map(|own| frame((0, own))).collect::<Value>(),
        path => path.map(|(at, text)| context! { text, is_holder => Some(at) == holder }).collect::<Value>(),
        walk => (finding.verdict <= Verdict::Inconclusive).then(|| walk(report, finding, pictures)),
        fingerprint => finding.fingerprint,
        also_held_by => finding.also_held_by,
    }
}

/// Plain text, which every tracker takes, and which stands without the report.
fn ticket(whole: &Summary, finding: &Finding, told: &Told) -> String {
    let rows = told.rows.iter().map(|row| format!("- {}: {}\n", row.label, row.text));
    let app = whole.started.url.as_ref().map(|url| format!(" in {url}")).unwrap_or_default();
    text::printable(&format!(
        "{}: {}\n\n{}\nFound by leakhound{app}. Its fingerprint is {}.\n",
        told::capitalized(whole.title_of(finding)),
        told.sentence,
        rows.collect::<String>(),
        finding.fingerprint,
    ))
}

/// The steps up to the one that grows it.
fn walk(report: &Report, finding: &Finding, pictures: &mut Pictures) -> Option<Value> {
    let script = finding.script.as_ref()?;
    let (folder, steps) = report
        .parts
        .iter()
        .find_map(|part| Some((&part.folder, &part.summary.walks.get(script)?.steps)))?;
    let marked = steps.iter().position(|step| sends(&finding.step, &step.requests));
    let end = marked.map_or(steps.len(), |at| at + 1);
    let opening = steps[..end].iter().rposition(|step| step.description.starts_with("open "));
    let start = opening
        .filter(|_| steps.len() > MOST_STEPS)
        .unwrap_or(0)
        .max(end.saturating_sub(MOST_STEPS));
    let step = |at: usize| {
        let picture = pictures.embed(folder, steps[at].picture.as_ref());
        context! { number => at + 1, text => steps[at].description, picture, grows => Some(at) == marked }
    };
    let shown: Value = (start..end).map(step).collect();
    Some(context! { shown, all => steps.len() })
}
