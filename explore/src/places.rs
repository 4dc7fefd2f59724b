//! Where an element stands on its page.

use uaes::Node;

use crate::words::{hash, words};

/// Whether a word of its class is one of these.
pub(crate) fn has_class(node: Node, wanted: &[&str]) -> bool {
    node.attribute("class")
        .is_some_and(|class| words(class).split(' ').any(|word| wanted.contains(&word)))
}

pub(crate) fn has_role(node: Node, wanted: &[&str]) -> bool {
    node.attribute("role").is_some_and(|role| wanted.contains(&role))
}

pub(crate) fn is_dialog(node: Node) -> bool {
    let is_styled = |class: &str| {
        class.split_whitespace().any(|name| matches!(name, "modal" | "dialog" | "popup"))
    };
    node.tag() == "dialog"
        || has_role(node, &["dialog", "alertdialog"])
        || node.attribute("class").is_some_and(is_styled)
}

/// Whether it is in a part that the app's pages have in common.
pub(crate) fn is_shared(node: Node) -> bool {
    let is_content = |own: Node| matches!(own.tag(), "main" | "article" | "form") || is_dialog(own);
    let is_frame = |own: Node| {
        matches!(own.tag(), "nav" | "header" | "footer" | "aside")
            || has_role(own, &["navigation", "banner", "contentinfo"])
    };
    let outermost = node.ancestors().filter(|&own| is_frame(own) || is_content(own)).last();
    outermost.is_some_and(is_frame)
}

/// The tags from the root down to it.
pub(crate) fn tag_path(node: Node) -> u64 {
    node.ancestors().fold(hash(node.tag()), |path, above| hash((path, above.tag())))
}
