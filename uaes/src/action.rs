//! What can be done to an element, and with which values.

use serde::Serialize;

use crate::tree::{Flags, Id, Node, Tree};
use crate::{name, role};

/// What a user does to an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Click it. Checkboxes and radio buttons take this too.
    Click,
    /// Click it twice.
    DoubleClick,
    /// Type a value that meets its [`Constraints`].
    Type,
    /// Pick from its options.
    Select,
    /// Give it a file.
    Upload,
    /// Move the pointer onto it.
    Hover,
    /// Drag it.
    Drag,
}

impl Action {
    /// As it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Click => "click",
            Self::DoubleClick => "double_click",
            Self::Type => "type",
            Self::Select => "select",
            Self::Upload => "upload",
            Self::Hover => "hover",
            Self::Drag => "drag",
        }
    }
}

/// What a field accepts. The members are HTML's attributes of the same names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Constraints {
    /// An input's type.
    pub r#type: Option<String>,
    pub required: bool,
    pub multiple: bool,
    pub pattern: Option<String>,
    pub min: Option<String>,
    pub max: Option<String>,
    pub step: Option<String>,
    pub minlength: Option<u32>,
    pub maxlength: Option<u32>,
    pub accept: Option<String>,
    pub autocomplete: Option<String>,
}

/// An option of a select, or a value that a field suggests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// What the user sees.
    pub label: String,
    /// What the form sends.
    pub value: String,
}

/// The main action first. There is always one.
pub(crate) fn actions(field: &Node, handlers: Flags, is_clickable: bool) -> Vec<Action> {
    let is_for_text = field.tag == "textarea"
        || role::is_editor(field)
        || (field.tag != "button" && matches!(role::of(field), Some("textbox" | "searchbox")));
    let own = match field.input_type() {
        _ if field.tag == "select" => Some(Action::Select),
        Some("file") => Some(Action::Upload),
        Some("button" | "checkbox" | "image" | "radio" | "reset" | "submit") => Some(Action::Click),
        _ if field.has("readonly") => Some(Action::Click),
        Some(_) => Some(Action::Type),
        None => is_for_text.then_some(Action::Type),
    };
    if let Some(own) = own.filter(|own| *own != Action::Click) {
        return vec![own];
    }
    let is_dragged = field.is_true("draggable");
    let is_only_dragged = is_dragged && !field.flags.contains(Flags::POINTER);
    let possible = [
        (Action::Click, handlers.contains(Flags::CLICK) || (is_clickable && !is_only_dragged)),
        (Action::DoubleClick, handlers.contains(Flags::DOUBLE_CLICK)),
        (Action::Drag, is_dragged),
        (Action::Hover, handlers.contains(Flags::HOVER)),
    ];
    let actions: Vec<_> =
        possible.iter().filter(|(_, is)| *is).map(|(action, _)| *action).collect();
    if actions.is_empty() { vec![Action::Click] } else { actions }
}

pub(crate) fn constraints(field: &Node) -> Constraints {
    let text = |name| field.attribute(name).map(String::from);
    let number = |name| field.attribute(name).and_then(|number| number.trim().parse().ok());
    Constraints {
        r#type: field.input_type().map(String::from),
        required: field.has("required") || field.is_true("aria-required"),
        multiple: field.has("multiple"),
        pattern: text("pattern"),
        min: text("min"),
        max: text("max"),
        step: text("step"),
        minlength: number("minlength"),
        maxlength: number("maxlength"),
        accept: text("accept"),
        autocomplete: text("autocomplete"),
    }
}

/// Those that can be picked.
pub(crate) fn choices(tree: &Tree, field: Id) -> Vec<Choice> {
    let list = match &*tree[field].tag {
        "select" => Some(field),
        _ => tree[field].attribute("list").and_then(|name| tree.by_id(field, name)),
    };
    let options = list.into_iter().flat_map(|list| tree.inside(list)).filter(|&id| {
        tree[id].tag == "option"
            && !tree[id].flags.contains(Flags::DISABLED)
            && !tree[id].has("hidden")
    });
    let choice = |id: Id| {
        let value = tree[id].attribute("value").unwrap_or(tree.text(id));
        let labels = [tree[id].attribute("label").unwrap_or_default(), tree.text(id), value];
        let label = labels.into_iter().find(|label| !label.is_empty()).unwrap_or_default();
        Choice { label: name::collapse(label), value: value.into() }
    };
    options.map(choice).collect()
}
