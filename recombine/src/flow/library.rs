//! What calls of Selenium, Playwright, fantoccini, thirtyfour and the assertion libraries do. They
//! are known by their names, without case and underscores.

use super::calls::Arguments;
use super::{Deed, Value, Walk};

const TYPES: &[&str] = &[
    "sendkeys",
    "sendkeystoelement",
    "fill",
    "type",
    "presssequentially",
    "inserttext",
    "setbyname",
];
const SELECTS: &[&str] =
    &["selectbyvisibletext", "selectbyexacttext", "selectbylabel", "selectbyvalue", "selectoption"];
const OPENS: &[&str] = &["get", "goto", "to", "open"];
const CLICKS: &[&str] = &["click", "dblclick", "doubleclick", "submit", "press", "check"];
/// These give their receiver's text, or else their argument's.
const KEEPS_TEXT: &[&str] = &[
    "str",
    "tostring",
    "toowned",
    "into",
    "from",
    "asstr",
    "asref",
    "clone",
    "strip",
    "trim",
    "lower",
    "upper",
    "title",
    "tolowercase",
    "touppercase",
    "valueof",
    "unwrap",
    "ok",
    "some",
    "quote",
    "quoteplus",
    "encode",
    "iter",
    "intoiter",
    "iterator",
    "stream",
    "toarray",
    "values",
    "compile",
    "escape",
];
const MAKES_LIST: &[&str] = &["of", "aslist", "arguments", "param", "dict"];
/// Their last argument stands in for a setting.
const HAS_DEFAULT: &[&str] = &["get", "getenv", "getproperty", "getordefault"];
const COMPARES: &[&str] = &[
    "assert",
    "verify",
    "expect",
    "equals",
    "contains",
    "isequalto",
    "startswith",
    "endswith",
    "tohave",
    "tocontain",
    "texttobe",
    "title",
    "url",
    "waitforurl",
    "getbytext",
    "withtext",
    "hastext",
    "hasvalue",
    "hasitem",
    "equalto",
    "matches",
    "textmatches",
    "attributetobe",
    "attributecontains",
];
/// Hamcrest's matchers, whose names begin many others.
const MATCHERS: &[&str] = &["is", "not"];
const LOCATES: &[&str] = &[
    "find",
    "locator",
    "getby",
    "query",
    "waitfor",
    "id",
    "name",
    "css",
    "xpath",
    "classname",
    "tagname",
];
/// A locator with one of these compares with what the page shows; others name the element.
const SHOWN_IN_LOCATOR: &[&str] = &[
    "text()",
    "(.",
    "[.",
    "normalize-space",
    "@value",
    "@title",
    "[value",
    "text=",
    ":has-text(",
    ":text(",
];

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', ' '], "")
}

fn compares(name: &str) -> bool {
    MATCHERS.contains(&name) || COMPARES.iter().any(|start| name.starts_with(start))
}

/// Whether a call on something unknown is the library's, although a page object has such a method.
pub(super) fn is_browser_call(name: &str) -> bool {
    let name = plain(name);
    [TYPES, SELECTS, OPENS, CLICKS, KEEPS_TEXT].iter().any(|names| names.contains(&&*name))
        || ["findelement", "findelements", "find", "clear", "new"].contains(&&*name)
}

impl Walk<'_> {
    pub(super) fn call_library(
        &mut self,
        receiver: Option<Value>,
        name: &str,
        arguments: Arguments,
    ) -> Value {
        let (name, has_receiver) = (plain(name), receiver.is_some());
        let (name, receiver) = (name.as_str(), receiver.unwrap_or_default());
        let values: Vec<&Value> = arguments.iter().map(|(_, value)| value).collect();
        let unnamed = arguments.iter().filter(|(keyword, _)| keyword.is_none()).count();
        // A form's `set`, and the `append` and `select` of an exported scenario.
        let takes_locator =
            unnamed == 2 && values[0].pieces.is_empty() && !values[0].as_locator().is_empty();
        match (name, &values[..]) {
            (_, [_, ..])
                if has_receiver && TYPES.contains(&name)
                    || takes_locator && ["set", "append"].contains(&name) =>
            {
                let is_field_first =
                    unnamed > 1 && (name != "sendkeys" || takes_locator && !is_key(values[0]));
                self.type_into(
                    if is_field_first { values[0] } else { &receiver },
                    &values[is_field_first.into()..],
                );
            }
            (_, [.., value]) if SELECTS.contains(&name) || takes_locator && name == "select" => {
                let field = if unnamed > 1 { values[0] } else { &receiver }.as_locator();
                self.note(Deed::Selected { field, value: (*value).clone() });
            }
            (_, [address, ..])
                if has_receiver && unnamed < 2 && opens(&receiver, name, address) =>
            {
                self.note(Deed::Opened { value: (*address).clone(), place: address.whole.clone() });
            }
            _ if has_receiver && CLICKS.contains(&name) => {
                self.note_texts(name, &arguments);
                let hints = values.iter().copied().chain([&receiver]).flat_map(Value::as_locator);
                self.note(Deed::Clicked(hints.collect()));
            }
            ("get" | "getordefault", [key, ..]) if receiver.item(&key.text()).is_some() => {
                return receiver.item(&key.text()).cloned().unwrap_or_default().named(&key.text());
            }
            (_, [key, default]) if HAS_DEFAULT.contains(&name) => {
                return (*default).clone().named(&key.text());
            }
            ("unwrapor" | "unwraporelse" | "orelse", [default]) => return (*default).clone(),
            ("urljoin" | "concat", _) => {
                return Value::merged(
                    [receiver].into_iter().chain(values.into_iter().cloned()).map(|mut part| {
                        part.whole = None;
                        part
                    }),
                );
            }
            (_, []) if KEEPS_TEXT.contains(&name) => return receiver,
            (_, [text, ..]) if KEEPS_TEXT.contains(&name) && !receiver.has_text() => {
                return (*text).clone();
            }
            ("aslist", [rows]) if !rows.items.is_empty() => return (*rows).clone(),
            _ if MAKES_LIST.contains(&name) => return Value::of_items(arguments),
            _ => {
                self.note_texts(name, &arguments);
                if compares(name) {
                    self.note(Deed::Shown(receiver.all_pieces()));
                }
                let located =
                    values.iter().rev().filter(|value| value.has_text()).chain(values.iter().rev());
                let hints = located.map(|value| value.as_locator()).find(|hints| !hints.is_empty());
                return Value::of_hints(hints.unwrap_or(receiver.hints));
            }
        }
        receiver
    }

    fn type_into(&mut self, field: &Value, texts: &[&Value]) {
        self.note(Deed::Relied(field.all_pieces()));
        let is_modifier =
            |hint: &String| ["control", "command", "meta", "alt"].contains(&&*plain(hint));
        let is_chord = texts.iter().any(|text| text.hints.iter().any(is_modifier));
        let typed = texts.iter().filter(|text| !is_chord && !is_key(text));
        for &value in typed {
            let (field, names) = (field.as_locator(), value.hints.clone());
            self.note(Deed::Typed { field, value: value.clone(), names });
        }
        let is_enter = |hint: &String| ["enter", "return"].contains(&&*plain(hint));
        if texts.iter().any(|text| {
            text.hints.iter().any(is_enter) || text.text().ends_with(['\n', '\u{e007}'])
        }) {
            self.note(Deed::Clicked(Vec::new()));
        }
    }

    /// Sorts the texts that a call is given into those that a page shows and those that locate.
    fn note_texts(&mut self, name: &str, arguments: &Arguments) {
        let compares = compares(name);
        let locates = CLICKS.contains(&name) || LOCATES.iter().any(|start| name.starts_with(start));
        let by_link_text =
            name.ends_with("linktext") || arguments.iter().any(|(_, value)| is_link_text(value));
        for (keyword, value) in arguments {
            let is_text = matches!(
                (name, keyword.as_deref()),
                ("getbyrole", Some("name")) | (_, Some("has_text"))
            );
            let pieces = value.all_pieces();
            let has_mark = pieces
                .iter()
                .any(|piece| SHOWN_IN_LOCATOR.iter().any(|mark| piece.text.contains(mark)));
            // A list is a locator, also where a text is expected of its element.
            let is_locator =
                value.items.iter().any(|(_, item)| !item.items.is_empty() || is_strategy(item));
            if by_link_text || is_text || has_mark || compares && !is_locator {
                self.note(Deed::Shown(pieces));
            } else if !pieces.is_empty() && (locates || is_locator) {
                self.note(Deed::Relied(pieces));
            }
        }
    }
}

/// A `get` may as well be a dictionary's.
fn opens(receiver: &Value, name: &str, address: &Value) -> bool {
    let is_driver =
        |hint: &String| ["driver", "browser"].iter().any(|word| plain(hint).contains(word));
    let text = address.text();
    OPENS.contains(&name)
        && (name == "goto"
            || text.starts_with("http")
            || text.starts_with('/')
            || receiver.hints.iter().any(is_driver))
}

/// `Keys.ENTER` and the like.
fn is_key(value: &Value) -> bool {
    const KEYS: &[&str] =
        &["enter", "return", "tab", "escape", "control", "shift", "null", "backspace", "delete"];
    value.pieces.is_empty() && value.hints.iter().any(|hint| KEYS.contains(&&*plain(hint)))
}

fn is_strategy(value: &Value) -> bool {
    let name = plain(&value.as_locator().concat());
    ["id", "name", "xpath", "cssselector", "classname", "tagname"].contains(&&*name)
}

fn is_link_text(value: &Value) -> bool {
    let strategy = value.items.first().map_or(value, |(_, first)| first);
    strategy.as_locator().first().is_some_and(|name| plain(name).ends_with("linktext"))
}
