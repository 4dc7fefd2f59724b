//! A locator as CSS selectors and XPath expressions.

use serde::{Serialize, Serializer};

use super::literal::{css_name, css_string, xpath};
use super::{Boundary, Key, Locator, Step, Tag, Then};

/// One Find Element command, from what the one before it found.
#[derive(Debug, Serialize)]
pub(crate) struct Query {
    pub(crate) using: Using,
    pub(crate) value: String,
    pub(crate) enter: Option<Boundary>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Using {
    #[serde(rename = "css selector")]
    Css,
    #[serde(rename = "xpath")]
    XPath,
}

impl Serialize for Boundary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Frame { .. } => "frame",
            Self::Shadow { .. } => "shadow",
        })
    }
}

/// The steps that search one document or shadow root.
pub(super) struct Leg<'a> {
    pub(super) steps: &'a [Step],
    pub(super) is_in_shadow: bool,
}

pub(super) fn legs(steps: &[Step]) -> impl Iterator<Item = Leg<'_>> {
    let mut is_next_in_shadow = false;
    steps.split_inclusive(|step| step.enter.is_some()).map(move |steps| {
        let leg = Leg { steps, is_in_shadow: is_next_in_shadow };
        is_next_in_shadow = matches!(leg.enter(), Some(Boundary::Shadow { .. }));
        leg
    })
}

impl Leg<'_> {
    pub(super) fn enter(&self) -> Option<Boundary> {
        self.steps.last()?.enter
    }

    pub(super) fn css(&self) -> Option<String> {
        let selectors = self.steps.iter().map(|step| {
            let is_plain = !step.key.needs_xpath() && step.index.is_none();
            match &step.then {
                Then::Stay if is_plain => Some(step.css()),
                Then::Rows(path) if is_plain => Some(step.css() + &rows_in_css(path)),
                _ => None,
            }
        });
        Some(selectors.collect::<Option<Vec<_>>>()?.join(" "))
    }

    /// XPath cannot start at a shadow root, so there it starts at any child of it.
    pub(super) fn xpath(&self) -> String {
        let start = if self.is_in_shadow { ".." } else { "." };
        self.steps.iter().fold(start.into(), |path, step| path + &step.xpath())
    }
}

fn rows_in_css(path: &[(Tag, usize)]) -> String {
    let child = |(tag, position): &(Tag, usize)| match position {
        0 => format!(" > {}", tag.css()),
        _ => format!(" > {}:nth-of-type({position})", tag.css()),
    };
    path.iter().map(child).collect()
}

impl Locator {
    /// As a scenario keeps it.
    pub fn path(&self) -> Vec<scenario::Query> {
        let stored = |Query { using, value, enter }| {
            let mut query = match using {
                Using::Css => scenario::Query::css(value),
                Using::XPath => scenario::Query::xpath(value),
            };
            query.enter = enter.map(|boundary| match boundary {
                Boundary::Frame { .. } => scenario::Boundary::Frame,
                Boundary::Shadow { .. } => scenario::Boundary::Shadow,
            });
            query
        };
        self.queries().into_iter().map(stored).collect()
    }

    pub(crate) fn queries(&self) -> Vec<Query> {
        let mut queries = Vec::new();
        for leg in legs(&self.steps) {
            let (using, value) =
                leg.css().map_or_else(|| (Using::XPath, leg.xpath()), |css| (Using::Css, css));
            if using == Using::XPath && leg.is_in_shadow {
                let first_child = ":host > :first-child".into();
                queries.push(Query { using: Using::Css, value: first_child, enter: None });
            }
            queries.push(Query { using, value, enter: leg.enter() });
        }
        queries
    }
}

impl Tag {
    pub(super) fn css(&self) -> String {
        css_name(&self.name)
    }

    fn xpath(&self) -> String {
        let is_plain =
            |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
        match !self.is_foreign && self.name.chars().all(is_plain) {
            true => self.name.clone(),
            false => format!("*[local-name()={}]", xpath(&self.name)),
        }
    }
}

impl Step {
    /// Without its text, its position and its move.
    pub(super) fn css(&self) -> String {
        let condition = match &self.key {
            Key::Attribute(name, id) if name == "id" && !id.is_empty() => {
                format!("#{}", css_name(id))
            }
            Key::Attribute(name, value) => format!("[{}={}]", css_name(name), css_string(value)),
            Key::Prefix(name, value) => format!("[{name}^={}]", css_string(value)),
            Key::Class(class) => format!(".{}", css_name(class)),
            _ => String::new(),
        };
        self.target.css() + &condition
    }

    fn xpath(&self) -> String {
        let condition = match &self.key {
            Key::Any => String::new(),
            Key::Attribute(name, value) => format!("[@{name}={}]", xpath(value)),
            Key::Prefix(name, value) => format!("[starts-with(@{name},{})]", xpath(value)),
            Key::Class(class) => {
                let class = xpath(&format!(" {class} "));
                format!("[contains(concat(' ',normalize-space(@class),' '),{class})]")
            }
            Key::Text(text) => format!("[normalize-space()={}]", xpath(text)),
            Key::Wording(text) => {
                format!("[normalize-space(translate(.,'0123456789',''))={}]", xpath(text))
            }
            Key::Label(text) => {
                let label = Tag { name: "label".into(), is_foreign: self.target.is_foreign };
                format!("[@id=//{}[normalize-space()={}]/@for]", label.xpath(), xpath(text))
            }
        };
        let tag = self.target.xpath();
        let found = match self.index {
            Some(index) => format!("/descendant::{tag}{condition}[{}]", index + 1),
            None => format!("//{tag}{condition}"),
        };
        match &self.then {
            Then::Stay => found,
            Then::Up(tag) => format!("{found}/ancestor::{}[1]", tag.xpath()),
            Then::Rows(path) => path.iter().fold(found, |found, (tag, position)| match position {
                0 => format!("{found}/{}", tag.xpath()),
                _ => format!("{found}/{}[{position}]", tag.xpath()),
            }),
        }
    }
}
