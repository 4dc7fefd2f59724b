//! The strings and numbers of a JSON text.

use std::collections::BTreeMap;

use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::Field;
use crate::text::Encoding;

/// Each level is parsed again. What lies deeper stays as it was sent.
const MAX_DEPTH: usize = 64;

/// `None` unless `text` is one or more objects, arrays or strings. A value is named after its
/// nearest key, or else `name`.
pub(super) fn fields(text: &str, name: &str) -> Option<Vec<Field>> {
    if !text.trim_start().starts_with(['{', '[', '"']) {
        return None;
    }
    let mut found = Vec::new();
    for document in Deserializer::from_str(text).into_iter::<&RawValue>() {
        collect(text, document.ok()?.get(), name, 0, &mut found)?;
    }
    found.retain(|field| !field.range.is_empty());
    found.sort_by_key(|field| field.range.start);
    Some(found)
}

/// The fields of JSON that is the value of `pair`, in a form or a query. They keep JSON's escapes,
/// since a slot has one encoding.
pub(super) fn fields_in_form(text: &str, pair: &Field) -> Option<Vec<Field>> {
    let inner = fields(&pair.value, &pair.name).filter(|_| !pair.value.starts_with('"'))?;
    // Where each byte of the value starts in `text`.
    let (mut starts, mut at) = (Vec::new(), pair.range.start);
    while at < pair.range.end {
        starts.push(at);
        let is_escape = matches!(text.as_bytes()[at..pair.range.end],
            [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        at += if is_escape { 3 } else { 1 };
    }
    // Bytes that are no UTF-8 were replaced in decoding.
    if starts.len() != pair.value.len() {
        return None;
    }
    starts.push(at);
    let in_text = |field: Field| {
        let range = starts[field.range.start]..starts[field.range.end];
        let value = pair.value[field.range].into();
        Field { name: field.name, value, range, encoding: Encoding::Form }
    };
    Some(inner.into_iter().map(in_text).collect())
}

/// `value` is a slice of `text`.
fn collect(
    text: &str,
    value: &str,
    name: &str,
    depth: usize,
    found: &mut Vec<Field>,
) -> Option<()> {
    match value.as_bytes().first()? {
        b'{' | b'[' if depth == MAX_DEPTH => {}
        b'{' => {
            for (key, member) in serde_json::from_str::<BTreeMap<String, &RawValue>>(value).ok()? {
                collect(text, member.get(), &key, depth + 1, found)?;
            }
        }
        b'[' => {
            for element in serde_json::from_str::<Vec<&RawValue>>(value).ok()? {
                collect(text, element.get(), name, depth + 1, found)?;
            }
        }
        b't' | b'f' | b'n' => {}
        first => {
            let spelled = if *first == b'"' { &value[1..value.len() - 1] } else { value };
            let start = spelled.as_ptr().addr() - text.as_ptr().addr();
            found.push(Field::at(text, start..start + spelled.len(), name, Encoding::Json));
        }
    }
    Some(())
}
