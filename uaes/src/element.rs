use scenario::Widget;
use serde::Serialize;

use crate::{Action, Choice, Constraints, Locator};

const LONGEST_NAME: usize = 60;

/// Something on a page that a user can act on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Element {
    /// In lower case.
    pub tag: String,
    /// Its ARIA role, given or implied.
    pub role: Option<String>,
    /// Its accessible name, else its visible text. It may be empty.
    pub name: String,
    /// A form control's `name` attribute, which it is called by if it has no other name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_name: Option<String>,
    /// The main thing to do to it.
    pub action: Action,
    /// What else it reacts to.
    pub other_actions: Vec<Action>,
    /// Matches this element and no other.
    pub locator: Locator,
    /// Where a link leads, without session ids.
    pub href: Option<String>,
    /// For a field that is typed in, selected from or uploaded to.
    pub constraints: Option<Constraints>,
    /// A select's options, or a field's suggestions.
    pub options: Vec<Choice>,
    /// For a checkbox, a radio button or a switch.
    pub checked: Option<bool>,
    /// The controls of its hover menu, which are hidden until then.
    pub reveals: Vec<Element>,
    /// Set if other rows of a list have the same element.
    pub row: Option<Row>,
    /// Where it is on the top page, if a browser drew it.
    pub rectangle: Option<Rectangle>,
    /// Equal for the same element on two pages.
    #[serde(skip)]
    pub(crate) identity: u64,
    /// The number of its document on the page, and its field's place in that.
    #[serde(skip)]
    pub(crate) place: (usize, usize),
}

impl Element {
    /// What to call it: its name, or else its `name` attribute. It may be empty.
    pub fn display_name(&self) -> &str {
        self.field_name.as_deref().filter(|_| self.name.is_empty()).unwrap_or(&self.name)
    }

    /// As a scenario keeps it.
    pub fn widget(&self) -> Widget {
        let kind =
            self.role.as_deref().unwrap_or(if self.tag == "input" { "field" } else { &self.tag });
        let description = match self.display_name() {
            "" => format!("the unnamed {kind}"),
            name => format!("the \"{}\" {kind}", &name[..name.floor_char_boundary(LONGEST_NAME)]),
        };
        let mut widget = Widget::new(description, self.locator.path());
        let properties =
            [("tag", Some(&self.tag)), ("role", self.role.as_ref()), ("name", Some(&self.name))];
        let known =
            properties.into_iter().filter_map(|(key, value)| Some((key.into(), value?.clone())));
        widget.properties = known.filter(|(_, value)| !value.is_empty()).collect();
        widget
    }
}

/// An element's place among those of its kind, one in each row of a list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// Equal for the elements of one kind, on any page that has the list.
    pub kind: String,
    /// From 0.
    pub index: usize,
    /// How many the page has.
    pub instances: usize,
    /// Matches the element in every row.
    #[serde(skip)]
    pub(crate) all: std::sync::Arc<Locator>,
}

/// In CSS pixels from the page's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Rectangle {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}
