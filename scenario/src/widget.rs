use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The element that a step acts on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Widget {
    /// In words, such as `the "Save" button`.
    #[serde(default)]
    pub description: String,
    /// Each query searches inside what the one before it found. With none, the widget is found by
    /// its properties.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locator: Vec<Query>,
    /// Other locators that were recorded for it, tried in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<Vec<Query>>,
    /// What it was like when it was recorded, such as its `tag`, `role` and `name`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: BTreeMap<String, String>,
    /// Where it was on its page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rectangle: Option<Rectangle>,
}

/// In CSS pixels from the page's top left corner. It is stored as a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[i32; 4]", into = "[i32; 4]")]
#[allow(missing_docs)]
pub struct Rectangle {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl From<[i32; 4]> for Rectangle {
    fn from([x, y, width, height]: [i32; 4]) -> Self {
        Self { x, y, width, height }
    }
}

impl From<Rectangle> for [i32; 4] {
    fn from(Rectangle { x, y, width, height }: Rectangle) -> Self {
        [x, y, width, height]
    }
}

impl Widget {
    /// A widget with one locator and no properties.
    pub fn new(description: impl Into<String>, locator: Vec<Query>) -> Self {
        let (fallbacks, properties) = Default::default();
        Self { description: description.into(), locator, fallbacks, properties, rectangle: None }
    }

    /// One of its properties, unless that is missing or empty.
    pub fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl std::fmt::Display for Widget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let by_locator = self.locator.last().filter(|_| self.description.is_empty());
        f.write_str(by_locator.map_or(&self.description, Query::text))
    }
}

/// One search in a document, a shadow root or an element.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Spelled", into = "Spelled")]
#[non_exhaustive]
pub struct Query {
    /// What to search for.
    pub selector: Selector,
    /// Which of the matches that are shown, from 0. Without it, there must be one.
    pub index: Option<usize>,
    /// Where the next query searches, if not among the match's descendants.
    pub enter: Option<Boundary>,
}

/// What a [`Query`] searches for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector {
    /// A CSS selector.
    Css(String),
    /// An XPath 1.0 expression.
    XPath(String),
}

/// What lies behind an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Boundary {
    /// Its document.
    Frame,
    /// Its shadow root.
    Shadow,
}

impl Query {
    /// The one match of a CSS selector.
    pub fn css(selector: impl Into<String>) -> Self {
        Self { selector: Selector::Css(selector.into()), index: None, enter: None }
    }

    /// The one match of an XPath expression.
    pub fn xpath(expression: impl Into<String>) -> Self {
        Self { selector: Selector::XPath(expression.into()), index: None, enter: None }
    }

    /// The selector or the expression.
    pub fn text(&self) -> &str {
        let (Selector::Css(text) | Selector::XPath(text)) = &self.selector;
        text
    }
}

/// An XPath 1.0 expression whose value is this text. That language has no escapes.
pub fn xpath_literal(text: &str) -> String {
    match (text.contains('\''), text.contains('"')) {
        (false, _) => format!("'{text}'"),
        (true, false) => format!("\"{text}\""),
        (true, true) => format!("concat('{}')", text.replace('\'', r#"',"'",'"#)),
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelled {
    #[serde(skip_serializing_if = "Option::is_none")]
    css: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    xpath: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enter: Option<Boundary>,
}

impl TryFrom<Spelled> for Query {
    type Error = &'static str;

    fn try_from(Spelled { css, xpath, index, enter }: Spelled) -> Result<Self, Self::Error> {
        let selector = css.map(Selector::Css).xor(xpath.map(Selector::XPath));
        Ok(Self { selector: selector.ok_or("a query has either `css` or `xpath`")?, index, enter })
    }
}

impl From<Query> for Spelled {
    fn from(Query { selector, index, enter }: Query) -> Self {
        match selector {
            Selector::Css(css) => Self { css: Some(css), xpath: None, index, enter },
            Selector::XPath(xpath) => Self { css: None, xpath: Some(xpath), index, enter },
        }
    }
}
