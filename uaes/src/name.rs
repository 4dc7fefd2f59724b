//! Accessible names, after the W3C's "Accessible Name and Description Computation".

use crate::role;
use crate::tree::{Flags, Id, Tree};

/// A name stops growing here, in bytes.
pub(crate) const LONGEST: usize = 300;
/// These bound the work and the stack on markup that is huge or very deep.
const MOST_NODES: usize = 500;
const DEEPEST: usize = 60;

pub(crate) fn accessible(tree: &Tree, id: Id) -> String {
    let mut reader = Reader::new(tree, id);
    reader.element(id, 0, role::of(&tree[id]).is_some_and(role::is_named_by_content));
    reader.finish()
}

/// The text that a user sees in an element.
pub(crate) fn visible_text(tree: &Tree, id: Id) -> String {
    let mut reader = Reader { reads_aria_hidden: true, ..Reader::new(tree, id) };
    reader.content(id, 0);
    reader.finish()
}

/// The text of an element that is not drawn now.
pub(crate) fn hidden_text(tree: &Tree, id: Id) -> String {
    let mut reader = Reader { reads_hidden: true, ..Reader::new(tree, id) };
    reader.element(id, 0, true);
    reader.finish()
}

/// Drops the glyphs of icon fonts, which mean nothing as text.
pub(crate) fn readable(name: &str) -> String {
    let is_icon = |letter| matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..);
    collapse(&name.replace(is_icon, " "))
}

pub(crate) fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

struct Reader<'a> {
    tree: &'a Tree,
    subject: Id,
    text: String,
    nodes: usize,
    reads_hidden: bool,
    reads_aria_hidden: bool,
    is_in_reference: bool,
}

impl<'a> Reader<'a> {
    fn new(tree: &'a Tree, subject: Id) -> Self {
        Self {
            tree,
            subject,
            text: String::new(),
            nodes: 0,
            reads_hidden: false,
            reads_aria_hidden: tree[subject].flags.contains(Flags::ARIA_HIDDEN),
            is_in_reference: false,
        }
    }

    fn finish(self) -> String {
        let mut name = collapse(&self.text.replace(['\u{200b}', '\u{ad}'], ""));
        name.truncate(name.floor_char_boundary(LONGEST));
        name
    }

    /// Tries each source of a name in turn, until one gives text.
    fn element(&mut self, id: Id, depth: usize, from_content: bool) {
        let (tree, start) = (self.tree, self.text.len());
        let node = &tree[id];
        let is_named = |reader: &Self| !reader.text[start..].trim().is_empty();
        if let Some(ids) = node.attribute("aria-labelledby").filter(|_| !self.is_in_reference) {
            let labels = ids.split_ascii_whitespace().filter_map(|name| tree.by_id(id, name));
            self.references(labels, depth);
        }
        if !is_named(self) && id != self.subject && self.embedded_value(id) {
            return;
        }
        if !is_named(self) {
            self.text += node.attribute("aria-label").unwrap_or_default();
        }
        if !is_named(self) && !self.is_in_reference {
            self.references(tree.labels(id).iter().copied(), depth);
        }
        if !is_named(self) {
            self.text += self.native_name(id).unwrap_or_default();
        }
        if !is_named(self) && (from_content || node.tag == "summary") {
            self.content(id, depth);
        }
        for source in ["title", "placeholder"] {
            if !is_named(self) {
                self.text += node.attribute(source).unwrap_or_default();
            }
        }
    }

    fn references(&mut self, labels: impl Iterator<Item = Id>, depth: usize) {
        let before = (self.reads_hidden, self.reads_aria_hidden, self.is_in_reference);
        for label in labels.take(MOST_NODES) {
            let flags = self.tree[label].flags;
            self.reads_hidden = !flags.contains(Flags::SHOWN) || flags.contains(Flags::ARIA_HIDDEN);
            self.is_in_reference = true;
            self.element(label, depth + 1, true);
            self.text.push(' ');
        }
        (self.reads_hidden, self.reads_aria_hidden, self.is_in_reference) = before;
    }

    /// A field inside another element's name stands for its value, which is no secret's.
    fn embedded_value(&mut self, id: Id) -> bool {
        let tree = self.tree;
        match (&*tree[id].tag, role::of(&tree[id])) {
            ("select", _) => {
                let options = || tree.inside(id).filter(|&option| tree[option].tag == "option");
                let chosen = options().find(|&option| tree[option].has("selected"));
                self.text += chosen.or(options().next()).map_or("", |option| tree.text(option));
            }
            ("input", Some("textbox" | "spinbutton" | "slider")) => {
                let is_secret = tree[id].input_type() == Some("password");
                self.text += tree[id].attribute("value").filter(|_| !is_secret).unwrap_or_default();
            }
            _ => return false,
        }
        true
    }

    fn native_name(&self, id: Id) -> Option<&'a str> {
        let (tree, node) = (self.tree, &self.tree[id]);
        match (&*node.tag, node.input_type()) {
            (_, Some("submit")) => node.attribute("value").or(Some("Submit")),
            (_, Some("reset")) => node.attribute("value").or(Some("Reset")),
            (_, Some("button")) => node.attribute("value"),
            (_, Some("file")) => Some("Choose File"),
            ("img" | "area", _) | (_, Some("image")) => node.attribute("alt"),
            ("svg", _) => {
                tree.children(id).find(|&child| tree[child].tag == "title").map(|t| tree.text(t))
            }
            _ => None,
        }
    }

    fn content(&mut self, id: Id, depth: usize) {
        let tree = self.tree;
        let added = tree[id].added_text.as_deref();
        self.text += added.map_or("", |(before, _)| before);
        for child in tree.drawn_children(id) {
            self.nodes += 1;
            if self.nodes > MOST_NODES || depth > DEEPEST {
                return;
            }
            let node = &tree[child];
            if let Some(text) = &node.text {
                self.text += text;
            } else if child != self.subject && self.is_read(child) {
                let is_apart = !node.flags.contains(Flags::INLINE) || node.tag == "br";
                let gap = if is_apart { " " } else { "" };
                self.text += gap;
                self.element(child, depth + 1, true);
                self.text += gap;
            }
        }
        self.text += added.map_or("", |(_, after)| after);
    }

    fn is_read(&self, id: Id) -> bool {
        let node = &self.tree[id];
        let is_hidden = !node.flags.contains(Flags::SHOWN)
            || (node.flags.contains(Flags::ARIA_HIDDEN) && !self.reads_aria_hidden);
        !matches!(&*node.tag, "script" | "style" | "noscript" | "template")
            && (self.reads_hidden || !is_hidden)
    }
}
