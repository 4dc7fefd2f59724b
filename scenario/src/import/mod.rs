//! Other tools' recordings as scenarios.

mod recorder;
mod side;
#[cfg(test)]
mod tests;

pub(crate) use recorder::recorder;
pub(crate) use side::side;

use url::Url;

use crate::{Action, Boundary, Error, Input, Query, Scenario, Step, without_path_session};

fn scenario(
    name: String,
    base: Option<Url>,
    viewport: Option<(u32, u32)>,
    mut steps: Vec<Step>,
) -> Result<Scenario, Error> {
    let start = resolve_addresses(&mut steps, base)?;
    let mut scenario = Scenario::new(name, start, steps);
    scenario.viewport = viewport.filter(|&(width, height)| width > 0 && height > 0);
    Ok(scenario)
}

/// Gives the first page that is opened, and makes those of its origin relative to it.
pub(crate) fn resolve_addresses(steps: &mut [Step], base: Option<Url>) -> Result<Url, Error> {
    let mut start: Option<Url> = None;
    let folder = base.as_ref().and_then(|base| base.join(".").ok());
    for step in steps.iter_mut().filter(|step| step.action == Action::Open) {
        if let (Some(Input::Template(text)), Some(folder)) = (&mut step.input, &folder)
            && !text.starts_with(['/', '?', '#', '$'])
            && !text.contains("://")
        {
            text.insert_str(0, folder.path());
        }
        let Some(Input::Text(text)) = &step.input else { continue };
        // The session of the recording has ended.
        let text = without_path_session(text);
        let url = Url::options().base_url(base.as_ref()).parse(&text);
        let url =
            url.map_err(|error| Error::Malformed(format!("cannot open `{text}`: {error}")))?;
        let start = start.get_or_insert_with(|| url.clone());
        step.input = match url {
            _ if url == *start => None,
            _ if url.origin() == start.origin() => Some(url[url::Position::BeforePath..].into()),
            _ => Some(url.as_str().into()),
        };
    }
    start.or(base).ok_or(Error::Malformed("it opens no page".into()))
}

fn frame(index: usize) -> Query {
    Query {
        enter: Some(Boundary::Frame),
        ..Query::xpath(format!("(//iframe|//frame)[{}]", index.saturating_add(1)))
    }
}
