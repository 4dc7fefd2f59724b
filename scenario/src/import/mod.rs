//! Other tools' recordings as scenarios.

mod recorder;
mod side;

pub(crate) use recorder::recorder;
pub(crate) use side::side;

use url::Url;

use crate::{Action, Error, Input, Scenario, Step};

/// Makes the first page that is opened the start page, and those of its origin relative to it.
fn scenario(name: String, base: Option<Url>, mut steps: Vec<Step>) -> Result<Scenario, Error> {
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
    let start = start.ok_or(Error::Malformed("it opens no page".into()))?;
    Ok(Scenario::new(name, start, steps))
}

/// An XPath expression whose value is this text.
fn literal(text: &str) -> String {
    match text.contains('\'') {
        false => format!("'{text}'"),
        true => format!("concat('{}','')", text.replace('\'', "',\"'\",'")),
    }
}
