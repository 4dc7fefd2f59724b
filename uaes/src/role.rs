//! ARIA roles, given and implied.

use crate::tree::Node;

/// The roles of things that a user operates, and not of their containers.
#[rustfmt::skip]
const WIDGETS: &[&str] = &[
    "button", "checkbox", "combobox", "link", "menuitem", "menuitemcheckbox", "menuitemradio",
    "option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem",
];

pub(crate) fn is_widget(role: &str) -> bool {
    WIDGETS.contains(&role)
}

/// Whether the text inside an element of this role names it.
pub(crate) fn is_named_by_content(role: &str) -> bool {
    is_widget(role)
        && !matches!(role, "combobox" | "searchbox" | "slider" | "spinbutton" | "textbox")
}

pub(crate) fn given(node: &Node) -> Option<&str> {
    let role = node.attribute("role")?.split_ascii_whitespace().next();
    role.filter(|role| !matches!(*role, "none" | "presentation"))
}

/// Fields that ARIA has no role for get the one that Playwright finds them by.
pub(crate) fn of(node: &Node) -> Option<&str> {
    given(node).or_else(|| {
        Some(match (&*node.tag, node.input_type()) {
            ("a" | "area", _) if node.has("href") => "link",
            ("button", _) | (_, Some("button" | "file" | "image" | "reset" | "submit")) => "button",
            (_, Some("hidden")) => return None,
            (_, Some("checkbox")) => "checkbox",
            (_, Some("radio")) => "radio",
            (_, Some("range")) => "slider",
            (_, Some("number")) => "spinbutton",
            (_, Some("text" | "search" | "email" | "tel" | "url")) if node.has("list") => {
                "combobox"
            }
            (_, Some("search")) => "searchbox",
            ("textarea", _) | (_, Some(_)) => "textbox",
            ("select", _) if shows_many(node) => "listbox",
            ("select", _) => "combobox",
            ("option", _) => "option",
            _ => return None,
        })
    })
}

fn shows_many(select: &Node) -> bool {
    let size = select.attribute("size").and_then(|size| size.trim().parse::<u32>().ok());
    select.has("multiple") || size.is_some_and(|size| size > 1)
}

/// Whether it starts a region that can be typed in.
pub(crate) fn is_editor(node: &Node) -> bool {
    node.attribute("contenteditable").is_some_and(|value| {
        ["", "true", "plaintext-only"].iter().any(|editable| editable.eq_ignore_ascii_case(value))
    })
}
