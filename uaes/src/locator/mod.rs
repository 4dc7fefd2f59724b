//! Locators: how they are chosen, and how each tool spells them.

mod key;
mod literal;
mod print;
mod search;
mod stability;
mod webdriver;

use serde::ser::{Serialize, SerializeStruct, Serializer};

pub(crate) use key::Key;
pub(crate) use literal::{java_string, string};
pub(crate) use search::Search;
pub(crate) use stability::{is_lasting_word, without_digits};
pub(crate) use webdriver::{Query, Using};

/// The way to one element, through any frames and shadow roots.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Locator {
    /// Each searches inside what the one before it found.
    steps: Vec<Step>,
    /// For Playwright, in place of the steps from some one on.
    by_role: Option<ByRole>,
    basis: Basis,
}

/// What a locator rests on, the most lasting first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// An attribute such as `data-testid`.
    TestId,
    /// The accessible name, a label or the text.
    Name,
    /// An attribute that does not look generated.
    Attribute,
    /// A named element around it.
    Container,
    /// Its place among equals, which nothing else tells it from.
    Position,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Step {
    target: Tag,
    key: Key<'static>,
    /// Which of several matches, from 0.
    index: Option<usize>,
    then: Then,
    /// Whether Playwright's CSS, which looks into shadow roots, might match more than WebDriver's.
    sees_other_roots: bool,
    enter: Option<Boundary>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Tag {
    name: String,
    is_foreign: bool,
}

/// A move from the element that was matched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Then {
    Stay,
    /// To the nearest ancestor with this tag.
    Up(Tag),
    /// To every child with the first tag, and from each down to the nth child with each next one.
    Rows(Vec<(Tag, usize)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Boundary {
    Frame { is_cross_origin: bool },
    Shadow { is_closed: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ByRole {
    steps_before: usize,
    role: String,
    name: String,
}

impl Locator {
    /// How likely it is to outlast a change of the page.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    fn crosses(&self, boundary: Boundary) -> bool {
        self.steps.iter().any(|step| step.enter == Some(boundary))
    }
}

impl Serialize for Locator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut locator = serializer.serialize_struct("Locator", 5)?;
        locator.serialize_field("basis", &self.basis)?;
        locator.serialize_field("path", &self.queries())?;
        locator.serialize_field("selenium", &self.selenium())?;
        locator.serialize_field("playwright", &self.playwright())?;
        locator.serialize_field("cypress", &self.cypress())?;
        locator.end()
    }
}
