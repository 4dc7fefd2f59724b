//! What the page shows of a finding.

use minijinja::{Value, context};
use run::{Finding, Frame, Verdict};

use super::charts;
use super::pictures::{Pictures, data_address};
use crate::comparison::sends;
use crate::{Report, text};

const FRAMES_WITH_SOURCE: usize = 3;
const MOST_FRAMES: usize = 40;
/// A trip is long, and what leads to the leaking step says most.
const MOST_STEPS: usize = 6;

pub(super) fn view(report: &Report, finding: &Finding, pictures: &mut Pictures) -> Value {
    let (holder, is_grave) = (holder_in_path(finding), finding.verdict <= Verdict::Inconclusive);
    let path = finding.path.iter().enumerate();
    let frame = |(at, frame): (usize, &Frame)| {
        let lines = (at < FRAMES_WITH_SOURCE).then(|| report.sources.lines_around(frame)).flatten();
        context! { text => text::frame(frame), class => frame.class, in_app => frame.in_app, lines }
    };
    let frames =
        |all: &[Frame]| all.iter().take(MOST_FRAMES).enumerate().map(frame).collect::<Value>();
    let explored = text::action_of(finding, &report.whole);
    let further = finding.places.iter().skip(1).take(MOST_FRAMES).map(|own| {
        context! { text => text::further_place(finding, own, &report.whole), frames => frames(&own.stored_at) }
    });
    let (action, walk) = if is_grave { walk(report, finding, pictures) } else { None }.unzip();
    let short = finding.headline.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
    context! {
        package => finding.headline[..short],
        name => finding.headline[short..],
        rate => text::rate(finding),
        impact => text::impact(finding),
        lasts => finding.exhaustion.as_ref().map(text::time_to),
        found_after => text::found_after(finding),
        line => text::origin(finding).first().map(text::place),
        change => report.comparison.as_ref().and_then(|own| own.gravest_of(finding)).map(|own| own.change.title()),
        further => further.collect::<Value>(),
        path => path.map(|(at, text)| context! { text, is_holder => Some(at) == holder }).collect::<Value>(),
        stack => frames(&finding.allocated_at),
        stored => frames(&finding.stored_at),
        keeping => text::keeping(finding),
        is_made_elsewhere => finding.allocated_at.first() != finding.stored_at.first(),
        condition => text::condition(finding),
        when_full => finding.bytes_when_full.map(text::size),
        removed => frames(&finding.removed_at),
        chart => charts::growth(finding),
        excuse => report.excuse(finding),
        action => explored.cloned().or(action.flatten()),
        explored,
        walk,
        ..Value::from_serialize(finding)
    }
}

/// The last step that is its field. The field of a `ThreadLocal` is not on the path to its values.
fn holder_in_path(finding: &Finding) -> Option<usize> {
    let field = finding.holder.as_ref()?.rsplit('.').next()?;
    let last_named = |wanted: &str| {
        let is_named = |name: &str| name.rsplit('.').next() == Some(wanted);
        finding.path.iter().rposition(|step| step.split(": ").next().is_some_and(is_named))
    };
    last_named(field).or(last_named("[each thread]")).or(last_named("[each class]"))
}

/// The step that grows it, and the steps up to that one.
fn walk(
    report: &Report,
    finding: &Finding,
    pictures: &mut Pictures,
) -> Option<(Option<String>, Value)> {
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
    Some((marked.map(|at| steps[at].description.clone()), context! { shown, all => steps.len() }))
}

/// A `data:` address.
pub(super) fn as_csv(findings: &[Finding]) -> Option<Value> {
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let header =
        "verdict,headline,line,script,step,objects_per_round,bytes_per_round,reason,fingerprint";
    writer.write_record(header.split(',')).ok()?;
    for finding in findings {
        // Spreadsheets run a cell that starts like a formula.
        let cell = |text: &str| match text
            .trim_start_matches(' ')
            .starts_with(['=', '+', '-', '@', '\t', '\r'])
        {
            true => format!("'{text}"),
            false => text.into(),
        };
        let number = |value: Option<f64>| value.map(|own| own.to_string()).unwrap_or_default();
        let row = [
            text::title(finding.verdict).into(),
            cell(&finding.headline),
            cell(&text::origin(finding).first().map(text::place).unwrap_or_default()),
            cell(finding.script.as_deref().unwrap_or_default()),
            cell(finding.step.as_deref().unwrap_or_default()),
            number(finding.objects_per_round),
            number(finding.bytes_per_round),
            cell(&finding.reason),
            cell(&finding.fingerprint),
        ];
        writer.write_record(row).ok()?;
    }
    Some(data_address("text/csv", &writer.into_inner().ok()?))
}
