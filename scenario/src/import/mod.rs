//! Other tools' recordings as scenarios.

mod recorder;
mod side;

pub(crate) use recorder::recorder;
pub(crate) use side::side;

use url::Url;

use crate::{Action, Boundary, Error, Input, Query, Scenario, Step};

/// Makes the first page that is opened the start page, and those of its origin relative to it.
fn scenario(
    name: String,
    base: Option<Url>,
    viewport: Option<(u32, u32)>,
    mut steps: Vec<Step>,
) -> Result<Scenario, Error> {
    let mut start: Option<Url> = None;
    for step in steps.iter_mut().filter(|step| step.action == Action::Open) {
        let Some(Input::Text(text)) = &step.input else { continue };
        let url = Url::options().base_url(base.as_ref()).parse(text);
        let url =
            url.map_err(|error| Error::Malformed(format!("cannot open `{text}`: {error}")))?;
        let start = start.get_or_insert_with(|| url.clone());
        step.input = match url {
            _ if url == *start => None,
            _ if url.origin() == start.origin() => Some(url[url::Position::BeforePath..].into()),
            _ => Some(url.as_str().into()),
        };
    }
    let start = start.or(base).ok_or(Error::Malformed("it opens no page".into()))?;
    let mut scenario = Scenario::new(name, start, steps);
    scenario.viewport = viewport.filter(|&(width, height)| width > 0 && height > 0);
    Ok(scenario)
}

fn frame(index: usize) -> Query {
    Query {
        enter: Some(Boundary::Frame),
        ..Query::xpath(format!("(//iframe|//frame)[{}]", index.saturating_add(1)))
    }
}
