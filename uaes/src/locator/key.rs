//! What an element can be recognised by.

use std::borrow::Cow;

use super::stability::{self, Trust};
use crate::address;
use crate::tree::{DOCUMENT, Flags, Id, Node, Tree};

/// Longer texts and values are no keys.
const LONGEST: usize = 160;
const TEST_IDS: &[&str] = &["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
/// These give an accessible name.
const NAMES: &[&str] = &["aria-label", "alt", "placeholder", "title"];
/// In order of preference. Any `data-` attribute follows.
const ATTRIBUTES: &[&str] = &["name", "id", "href", "value", "for", "action", "src", "srcdoc"];
/// These say little, and change with the styling.
const LOOKS: &[&str] = &["role", "type", "onclick"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    /// The tag alone.
    Any,
    Attribute(Cow<'a, str>, Cow<'a, str>),
    /// The start of an address, before its session id.
    Prefix(Cow<'a, str>, Cow<'a, str>),
    Class(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// The text without its digits.
    Wording(Cow<'a, str>),
    /// The text of a label that points at it with `for`.
    Label(Cow<'a, str>),
}

/// How much a key is worth, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    TestId,
    Name,
    Attribute,
    Wording,
    Look,
    /// It has a number, which may be a count or may be what tells it from its neighbours.
    Numbered,
    /// It is not used, but it counts as a match for another element's key.
    Unusable,
}

impl<'a> Key<'a> {
    pub(crate) fn attribute(name: &'a str, value: &'a str) -> Self {
        Self::Attribute(name.into(), value.into())
    }

    pub(crate) fn text(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn to_owned(&self) -> Key<'static> {
        let own = |text: &Cow<str>| Cow::Owned(text.to_string());
        match self {
            Self::Any => Key::Any,
            Self::Attribute(name, value) => Key::Attribute(own(name), own(value)),
            Self::Prefix(name, value) => Key::Prefix(own(name), own(value)),
            Self::Class(class) => Key::Class(own(class)),
            Self::Text(text) => Key::Text(own(text)),
            Self::Wording(text) => Key::Wording(own(text)),
            Self::Label(text) => Key::Label(own(text)),
        }
    }

    pub(super) fn needs_xpath(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Wording(_) | Self::Label(_))
    }
}

/// Every key that matches an element, the best first.
pub(super) fn of<'a>(tree: &'a Tree, id: Id, test_id: Option<&str>) -> Vec<(Grade, Key<'a>)> {
    let node = &tree[id];
    let mut keys = Vec::new();
    for &label in tree.labels(id).iter().filter(|&&label| tree[label].has("for")) {
        // XPath cannot start at a shadow root.
        let grade =
            if tree.root(id) == DOCUMENT { of_text(tree.text(label)) } else { Grade::Unusable };
        keys.push((grade, 1, Key::Label(tree.text(label).into())));
    }
    let text = tree.text(id);
    if !text.is_empty() && text.len() <= LONGEST {
        // The text of these is their value.
        let is_value =
            matches!(&*node.tag, "select" | "textarea" | "iframe") || node.has("contenteditable");
        let grade = if is_value { Grade::Unusable } else { of_text(text) };
        // Hovering may well change the text.
        let least = if node.flags.contains(Flags::HOVER) && !node.has("href") {
            Grade::Wording
        } else {
            grade
        };
        keys.push((grade.max(least), 2, Key::text(text)));
        let wording = stability::without_digits(text);
        let is_worded = grade >= Grade::Numbered && !is_value && of_text(&wording) == Grade::Name;
        let is_worded = is_worded && wording.contains(char::is_alphabetic);
        keys.push((
            if is_worded { Grade::Wording } else { Grade::Unusable },
            0,
            Key::Wording(wording),
        ));
    }
    for (name, value) in &node.attributes {
        if name == "class" {
            let grade = |class| {
                if stability::is_lasting_class(class) { Grade::Look } else { Grade::Unusable }
            };
            keys.extend(node.classes().map(|class| (grade(class), 0, Key::Class(class.into()))));
        }
        if let Some(end) = value.find([';', '?']).filter(|_| is_address(name)) {
            let (start, whole) = (&value[..=end], of_value(value));
            let grade = if whole == Grade::Unusable { of_value(start) } else { Grade::Unusable };
            keys.push((grade, 20, Key::Prefix(name.into(), start.into())));
        }
        if let Some((grade, order)) = of_attribute(node, name, value, test_id) {
            keys.push((grade, order, Key::attribute(name, value)));
        }
    }
    keys.sort_by_key(|(grade, order, _)| (*grade, *order));
    keys.into_iter().map(|(grade, _, key)| (grade, key)).collect()
}

fn is_address(attribute: &str) -> bool {
    matches!(attribute, "href" | "src" | "action")
}

fn of_attribute(
    node: &Node,
    name: &str,
    value: &str,
    test_id: Option<&str>,
) -> Option<(Grade, usize)> {
    let place = |list: &[&str]| list.iter().position(|each| *each == name);
    let is_button = matches!(node.input_type(), Some("button" | "reset" | "submit"));
    let is_choice = node.tag == "button" || matches!(node.input_type(), Some("checkbox" | "radio"));
    let is_plain = |letter: char| letter.is_ascii_lowercase() || matches!(letter, '-' | '_');
    if !name.chars().all(is_plain) {
        return None;
    }
    Some(match name {
        _ if Some(name) == test_id || place(TEST_IDS).is_some() => {
            (if of_value(value) == Grade::Unusable { Grade::Unusable } else { Grade::TestId }, 0)
        }
        "value" if is_button => (of_text(value), 3),
        "value" if !is_choice => (Grade::Unusable, 0),
        "id" | "for" if !stability::is_lasting_word(value) => (Grade::Unusable, 0),
        "aria-label" => (of_text(value), 0),
        "class" | "tooltip" => (Grade::Unusable, 0),
        _ if let Some(order) = place(NAMES) => (of_text(value), 3 + order),
        _ if let Some(order) = place(ATTRIBUTES) => (of_value(value), order),
        _ if let Some(order) = place(LOOKS) => (of_value(value).max(Grade::Look), 1 + order),
        _ if name.starts_with("data-") => match stability::of_data(name, value) {
            Trust::Lasting => (Grade::Look, 0),
            Trust::Numbered => (Grade::Numbered, 20),
            Trust::None => return None,
        },
        _ => return None,
    })
}

fn of_text(text: &str) -> Grade {
    match stability::of_text(text) {
        _ if text.len() > LONGEST => Grade::Unusable,
        Trust::Lasting => Grade::Name,
        Trust::Numbered => Grade::Numbered,
        Trust::None => Grade::Unusable,
    }
}

fn of_value(value: &str) -> Grade {
    let is_usable = value.len() <= LONGEST
        && !matches!(value.trim(), "" | "#" | "#!")
        && !address::has_secret(value)
        && stability::is_lasting_value(value);
    if is_usable { Grade::Attribute } else { Grade::Unusable }
}
