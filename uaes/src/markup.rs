//! A page's documents as they were searched, to read what surrounds an element.

use std::fmt;
use std::sync::Arc;

use url::Url;

use crate::locator::is_lasting_word;
use crate::page::Frame;
use crate::tree::{Flags, Id, Tree};

/// The top document of a page, or one in a frame.
#[derive(Clone)]
pub struct Document {
    pub(crate) tree: Arc<Tree>,
    pub(crate) base: Url,
    pub(crate) frame: Frame,
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("base", &self.base.as_str()).finish_non_exhaustive()
    }
}

impl Document {
    /// What its relative addresses start from, without a login or a session id.
    pub fn base(&self) -> &Url {
        &self.base
    }

    /// Its elements in document order, those in shadow roots too.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.tree.elements().map(|id| Node { tree: &self.tree, id })
    }
}

/// Any element of a [`Document`], be it actionable or not.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) id: Id,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.id == other.id
    }
}

impl<'a> Node<'a> {
    /// Its place in document order.
    pub fn position(self) -> usize {
        self.id
    }

    /// In lower case.
    pub fn tag(self) -> &'a str {
        &self.tree[self.id].tag
    }

    /// As the markup has it, which for `value` is not what was typed since.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.tree[self.id].attribute(name)
    }

    /// The names of its attributes.
    pub fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.tree[self.id].attributes.iter().map(|(name, _)| name.as_str())
    }

    /// The attribute, if it is made of words and so does not look generated.
    pub fn lasting(self, name: &str) -> Option<&'a str> {
        self.attribute(name).filter(|value| is_lasting_word(value))
    }

    /// All text in it, hidden or not, with white space collapsed.
    pub fn text(self) -> &'a str {
        self.tree.text(self.id)
    }

    /// Whether it is drawn.
    pub fn is_shown(self) -> bool {
        let flags = self.tree[self.id].flags;
        flags.contains(Flags::SHOWN) && !flags.intersects(Flags::FADED | Flags::TRANSPARENT)
    }

    /// The elements around it in its own document or shadow root, nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.tree.ancestors(self.id).map(move |id| Self { id, ..self })
    }

    /// The elements directly in it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let elements = self.tree.children(self.id).filter(move |&id| self.tree[id].is_element());
        elements.map(move |id| Self { id, ..self })
    }

    /// Whether `other` is somewhere in it.
    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.tree.contains(self.id, other.id)
    }

    /// Each run of text in it, hidden or not.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let is_code =
            move |id: Id| matches!(&*self.tree[self.tree[id].parent].tag, "script" | "style");
        self.tree
            .inside(self.id)
            .filter(move |&id| !is_code(id))
            .filter_map(move |id| self.tree[id].text.as_deref())
    }

    /// Its place among its siblings of the same tag, from 0.
    pub fn index(self) -> usize {
        let siblings =
            self.tree.children(self.tree[self.id].parent).take_while(|&id| id != self.id);
        siblings.filter(|&id| self.tree[id].tag == self.tag()).count()
    }

    /// Whether it is a row of a table or an item of a list.
    pub fn is_row(self) -> bool {
        matches!(self.tag(), "tr" | "li" | "article" | "dd")
            || matches!(self.attribute("role"), Some("row" | "listitem" | "article"))
    }

    /// The row that it is, or is in.
    pub fn row(self) -> Option<Self> {
        std::iter::once(self).chain(self.ancestors()).find(|own| own.is_row())
    }

    /// The element that has to be hovered for a style sheet to show this one.
    pub fn hover_trigger(self) -> Option<Self> {
        let mut above = std::iter::once(self).chain(self.ancestors());
        above.find_map(|own| self.tree[own.id].hover_trigger).map(|id| Self { id, ..self })
    }

    /// The form that it belongs to, by its `form` attribute or its place.
    pub fn form(self) -> Option<Self> {
        match self.attribute("form") {
            Some(name) => self.tree.by_id(self.id, name).map(|id| Self { id, ..self }),
            None => self.ancestors().find(|node| node.tag() == "form"),
        }
    }
}
