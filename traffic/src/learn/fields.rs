//! Splits a request into the values that it carries.

use std::ops::Range;
use std::sync::LazyLock;

use hyper::header::CONTENT_TYPE;
use regex::Regex;

use crate::round::Exchange;
use crate::text::{Encoding, pattern};

/// The player sets the first few itself, and the app does not need the others.
const DROPPED_HEADERS: &[&str] = &[
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "cookie",
    "accept-encoding",
    "if-",
    "sec-",
    "upgrade-insecure-requests",
    "cache-control",
    "pragma",
];

static SEGMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:;(?<name>\w+)=|/)(?<value>[^/;]+)"));
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|&)(?:(?<name>[^&=]*)=)?(?<value>[^&]*)"));
static JSON_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:"(?<name>(?:[^"\\]|\\.)*)"\s*:\s*)?(?:"(?<value>(?:[^"\\]|\\.)*)"|(?<number>-?\d[\d.]*))"#,
    )
});
static FORM_PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"; name="(?<name>[^"]*)"\r\n\r\n(?<value>(?s:.*?))\r\n--"#));
static BETWEEN_SIGNS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?<value>[^<>"'|&=,\r\n]+)"#));
static AFTER_SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:Bearer )?(?<value>.+)"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Target,
    Header(String),
    Body,
}

pub(super) struct Field {
    /// Empty where the value has none, as in a path.
    pub(super) name: String,
    pub(super) value: String,
    pub(super) range: Range<usize>,
    pub(super) encoding: Encoding,
}

/// The target, a header or the body.
pub(super) struct Section {
    pub(super) place: Place,
    pub(super) text: String,
    pub(super) fields: Vec<Field>,
}

impl Section {
    /// This section's value for the field at `index` of `other`, another round's.
    pub(super) fn counterpart(&self, other: &Self, index: usize) -> Option<&str> {
        let wanted = &other.fields[index];
        let is_alike =
            |field: &&Field| field.name == wanted.name && field.encoding == wanted.encoding;
        let earlier = other.fields[..index].iter().filter(is_alike).count();
        self.fields.iter().filter(is_alike).nth(earlier).map(|field| field.value.as_str())
    }
}

pub(super) fn sections(exchange: &Exchange) -> Vec<Section> {
    let mut sections = vec![section(Place::Target, exchange.target.clone(), "")];
    for (name, value) in &exchange.headers {
        if !DROPPED_HEADERS.iter().any(|dropped| name.as_str().starts_with(dropped)) {
            let value = String::from_utf8_lossy(value.as_bytes()).into();
            sections.push(section(Place::Header(name.to_string()), value, ""));
        }
    }
    let kind = exchange.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let body = String::from_utf8(exchange.body.clone());
    let body = body.unwrap_or_else(|_| exchange.body.iter().copied().map(char::from).collect());
    sections.push(section(Place::Body, body, kind.unwrap_or_default()));
    sections
}

fn section(place: Place, text: String, content_type: &str) -> Section {
    let all = 0..text.len();
    let find = |regex: &Regex, range, encoding| fields(&text, regex, range, encoding);
    let address = |start: usize| {
        let query = text.find('?').unwrap_or(text.len()).max(start);
        let mut found = find(&SEGMENT, start..query, Encoding::Path);
        found.extend(find(&PAIR, (query + 1).min(text.len())..text.len(), Encoding::Form));
        found
    };
    let mut fields = match &place {
        Place::Target => address(0),
        Place::Header(name) => match name.as_str() {
            "referer" => address(text.match_indices('/').nth(2).map_or(text.len(), |(at, _)| at)),
            "content-type" | "origin" | "accept" => Vec::new(),
            _ => find(&AFTER_SCHEME, all, Encoding::Plain),
        },
        Place::Body if content_type.contains("urlencoded") => find(&PAIR, all, Encoding::Form),
        Place::Body if content_type.contains("multipart") => find(&FORM_PART, all, Encoding::Plain),
        Place::Body if text.starts_with(['{', '[']) => find(&JSON_VALUE, all, Encoding::Json),
        Place::Body => find(&BETWEEN_SIGNS, all, Encoding::Plain),
    };
    if let (Place::Header(name), [field]) = (&place, fields.as_mut_slice())
        && field.encoding == Encoding::Plain
    {
        field.name.clone_from(name);
    }
    Section { place, text, fields }
}

fn fields(text: &str, regex: &Regex, range: Range<usize>, encoding: Encoding) -> Vec<Field> {
    let found = regex.captures_iter(&text[range.clone()]).filter_map(|found| {
        let value =
            found.name("value").or(found.name("number")).filter(|value| !value.is_empty())?;
        Some(Field {
            name: found.name("name").map(|name| encoding.decode(name.as_str())).unwrap_or_default(),
            value: encoding.decode(value.as_str()),
            range: range.start + value.start()..range.start + value.end(),
            encoding,
        })
    });
    found.collect()
}
