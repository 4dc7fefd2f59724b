//! Text with slots for values, and the ways in which a value is spelled in it.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;
use serde::{Deserialize, Serialize};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoding {
    #[default]
    Plain,
    Path,
    Form,
    Json,
    Html,
}

impl Encoding {
    pub(crate) fn encode(self, value: &str) -> Cow<'_, str> {
        match self {
            Self::Plain => value.into(),
            Self::Path => utf8_percent_encode(value, RESERVED).into(),
            Self::Form => url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            Self::Json => {
                let quoted = serde_json::Value::from(value).to_string();
                quoted[1..quoted.len() - 1].to_owned().into()
            }
            Self::Html => html_escape::encode_double_quoted_attribute(value),
        }
    }

    pub(crate) fn decode(self, text: &str) -> String {
        match self {
            Self::Plain => text.into(),
            Self::Path => percent_decode_str(text).decode_utf8_lossy().into(),
            Self::Form => Self::Path.decode(&text.replace('+', " ")),
            Self::Json => {
                serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.into())
            }
            Self::Html => html_escape::decode_html_entities(text).into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "text, or an object with a `value`")]
pub(crate) enum Piece {
    Literal(String),
    Slot {
        value: String,
        #[serde(default, rename = "as")]
        encoding: Encoding,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Text(pub(crate) Vec<Piece>);

impl Text {
    pub(crate) fn literal(text: &str) -> Self {
        Self(vec![Piece::Literal(text.into())])
    }

    /// A field's `value` as it is spelled, with a slot for a part of it.
    pub(crate) fn around(value: &str, part: Range<usize>, name: &str, encoding: Encoding) -> Self {
        let mut text = Self::default();
        text.push_literal(&encoding.encode(&value[..part.start]));
        text.push_slot(name, encoding);
        text.push_literal(&encoding.encode(&value[part.end..]));
        text
    }

    /// Puts a slot wherever `spelled` comes after `before`.
    pub(crate) fn put_slot(&mut self, before: &str, spelled: &str, name: &str, encoding: Encoding) {
        for piece in std::mem::take(&mut self.0) {
            let Piece::Literal(literal) = &piece else {
                self.0.push(piece);
                continue;
            };
            for (index, part) in literal.split(&format!("{before}{spelled}")).enumerate() {
                if index > 0 {
                    self.push_literal(before);
                    self.push_slot(name, encoding);
                }
                self.push_literal(part);
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn push_literal(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Literal(text.into())),
        }
    }

    pub(crate) fn push_slot(&mut self, name: &str, encoding: Encoding) {
        self.0.push(Piece::Slot { value: name.into(), encoding });
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Literal(_) => None,
            Piece::Slot { value, .. } => Some(value.as_str()),
        })
    }

    /// The error is the name of a slot that has no value.
    pub(crate) fn fill<'v>(
        &self,
        values: impl Fn(&str) -> Option<&'v str>,
    ) -> Result<String, &str> {
        let mut text = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(literal) => text += literal,
                Piece::Slot { value, encoding } => {
                    text += &encoding.encode(values(value).ok_or(value.as_str())?);
                }
            }
        }
        Ok(text)
    }
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants")
}

/// Where `value` is in `text`, and not as a part of a longer word.
pub(crate) fn whole_matches<'a>(text: &'a str, value: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(value).map(|(at, _)| at).filter(move |&at| {
        !value.is_empty()
            && !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + value.len()..].starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn every_encoding_gives_the_value_back() {
        let value = "a \"b\" & c+d/e=%41\\n\n<茶>";
        for encoding in
            [Encoding::Plain, Encoding::Path, Encoding::Form, Encoding::Json, Encoding::Html]
        {
            assert_eq!(encoding.decode(&encoding.encode(value)), value, "{encoding:?}");
        }
    }
}
