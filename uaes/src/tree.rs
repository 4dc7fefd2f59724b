//! One document, saved or live, in the form that the search reads.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Rectangle;

pub(crate) const MAX_NODES: usize = 1_000_000;
pub(crate) const MAX_DEPTH: usize = 2_000;
pub(crate) const DOCUMENT: Id = 0;

/// A node's place in document order, where a shadow root comes before its host's children.
pub(crate) type Id = usize;

bitflags::bitflags! {
    /// The same bits as `FLAG` in `page/flags.js`.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct Flags: u32 {
        const SHOWN = 1;
        /// A pointer can get to it. Set only on elements that might be controls.
        const REACHABLE = 1 << 1;
        const INLINE = 1 << 2;
        /// It has a pointer cursor, and its parent has not.
        const POINTER = 1 << 3;
        const TRANSPARENT = 1 << 4;
        const CLICK = 1 << 5;
        const DOUBLE_CLICK = 1 << 6;
        const HOVER = 1 << 7;
        /// Its click handler is bound in a way that is rarely used for delegation.
        const OWN_HANDLER = 1 << 8;
        /// It takes up most of the window.
        const LARGE = 1 << 9;
        /// XPath does not find it by its bare tag.
        const FOREIGN = 1 << 10;
        const CHECKED = 1 << 11;
        /// On a shadow root.
        const CLOSED = 1 << 12;
        /// On a frame.
        const CROSS_ORIGIN = 1 << 13;
        // The rest are inherited, and set here.
        const DISABLED = 1 << 16;
        const ARIA_HIDDEN = 1 << 17;
        const FADED = 1 << 18;
    }
}

/// An element, which has a tag; a text; or else the document or a shadow root.
#[derive(Default)]
pub(crate) struct Node {
    pub(crate) parent: Id,
    pub(crate) tag: String,
    pub(crate) text: Option<String>,
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) flags: Flags,
    pub(crate) slot: Option<Id>,
    /// The element that shows this one while it is hovered.
    pub(crate) hover_trigger: Option<Id>,
    pub(crate) rectangle: Option<Rectangle>,
    /// The texts of `::before` and `::after`.
    pub(crate) added_text: Option<Box<(String, String)>>,
}

impl Node {
    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(crate) fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").unwrap_or_default().split_ascii_whitespace()
    }

    pub(crate) fn is_element(&self) -> bool {
        !self.tag.is_empty()
    }

    pub(crate) fn is_root(&self) -> bool {
        !self.is_element() && self.text.is_none()
    }

    /// An input's type, where one that HTML does not know is `text`.
    pub(crate) fn input_type(&self) -> Option<&'static str> {
        #[rustfmt::skip]
        const TYPES: &[&str] = &[
            "button", "checkbox", "color", "date", "datetime-local", "email", "file", "hidden",
            "image", "month", "number", "password", "radio", "range", "reset", "search", "submit",
            "tel", "time", "url", "week",
        ];
        (self.tag == "input").then(|| {
            let given = self.attribute("type").unwrap_or_default();
            TYPES.iter().copied().find(|known| known.eq_ignore_ascii_case(given)).unwrap_or("text")
        })
    }

    pub(crate) fn is_labelable(&self) -> bool {
        matches!(&*self.tag, "button" | "select" | "textarea")
            || self.input_type().is_some_and(|kind| kind != "hidden")
    }

    pub(crate) fn is_heading(&self) -> bool {
        matches!(&*self.tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "legend" | "caption")
    }
}

struct Place {
    end: Id,
    root: Id,
    /// A part of its root's text.
    text: Range<usize>,
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    places: Vec<Place>,
    /// By root, with white space collapsed as XPath does it.
    texts: FxHashMap<Id, String>,
    ids: FxHashMap<(Id, String), Id>,
    assigned: FxHashMap<Id, Vec<Id>>,
    labels: FxHashMap<Id, Vec<Id>>,
}

impl std::ops::Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Tree {
    /// The first node is the document, and each other comes after its parent and its slot.
    pub(crate) fn new(nodes: Vec<Node>) -> Self {
        let (texts, ids, assigned, labels) = Default::default();
        let places = Vec::with_capacity(nodes.len());
        let mut tree = Self { nodes, places, texts, ids, assigned, labels };
        tree.place_nodes();
        for id in 1..tree.nodes.len() {
            tree.inherit(id);
            if let Some(control) = tree.control_of_label(id) {
                tree.labels.entry(control).or_default().push(id);
            }
        }
        tree
    }

    fn place_nodes(&mut self) {
        for (id, node) in self.nodes.iter().enumerate() {
            let root = if node.is_root() { id } else { self.places[node.parent].root };
            let text = self.texts.entry(root).or_default();
            let start = text.len();
            for letter in node.text.as_deref().unwrap_or_default().chars() {
                match letter {
                    ' ' | '\t' | '\r' | '\n' if text.ends_with(' ') => {}
                    '\t' | '\r' | '\n' => text.push(' '),
                    _ => text.push(letter),
                }
            }
            self.places.push(Place { end: id + 1, root, text: start..text.len() });
            if let Some(name) = node.attribute("id") {
                self.ids.entry((root, name.into())).or_insert(id);
            }
            if let Some(slot) = node.slot {
                self.assigned.entry(slot).or_default().push(id);
            }
        }
        for (id, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let (end, text_end) = (self.places[id].end, self.places[id].text.end);
            let parent = &mut self.places[node.parent];
            parent.end = parent.end.max(end);
            if !node.is_root() {
                parent.text.end = parent.text.end.max(text_end);
            }
        }
    }

    fn inherit(&mut self, id: Id) {
        let (node, parent) = (&self[id], &self[self[id].parent]);
        let inherited = Flags::DISABLED | Flags::ARIA_HIDDEN | Flags::FADED;
        let mut flags = self[self.drawn_parent(id)].flags & inherited;
        if node.has("inert") || node.is_true("aria-disabled") || self.is_disabled_field(id) {
            flags |= Flags::DISABLED;
        }
        if node.is_true("aria-hidden") {
            flags |= Flags::ARIA_HIDDEN;
        }
        if parent.flags.contains(Flags::TRANSPARENT) {
            flags |= Flags::FADED;
        }
        self.nodes[id].flags |= flags;
    }

    fn is_disabled_field(&self, id: Id) -> bool {
        let disables = |fieldset: Id| {
            let legend = || self.children(fieldset).find(|&child| self[child].tag == "legend");
            self[fieldset].tag == "fieldset"
                && self[fieldset].has("disabled")
                && !legend().is_some_and(|legend| self.contains(legend, id))
        };
        match &*self[id].tag {
            "option" | "optgroup" => self[id].has("disabled"),
            _ => {
                self[id].is_labelable()
                    && (self[id].has("disabled") || self.ancestors(id).any(disables))
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn elements(&self) -> impl DoubleEndedIterator<Item = Id> {
        (0..self.len()).filter(|&id| self[id].is_element())
    }

    /// The document or the shadow root that a node is in.
    pub(crate) fn root(&self, id: Id) -> Id {
        self.places[id].root
    }

    /// The descendants, those in shadow roots too.
    pub(crate) fn inside(&self, id: Id) -> Range<Id> {
        id + 1..self.places[id].end
    }

    pub(crate) fn contains(&self, outer: Id, inner: Id) -> bool {
        self.inside(outer).contains(&inner)
    }

    /// What XPath's `normalize-space()` gives.
    pub(crate) fn text(&self, id: Id) -> &str {
        let Place { root, text, .. } = &self.places[id];
        self.texts[root][text.clone()].trim_matches(' ')
    }

    /// A host's shadow root is its first.
    pub(crate) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let within = move |child: Id| (child < self.places[id].end).then_some(child);
        std::iter::successors(within(id + 1), move |&child| within(self.places[child].end))
    }

    /// The elements above a node in its own root, nearest first.
    pub(crate) fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        let parent = |&id: &Id| Some(self[id].parent).filter(|&parent| self[parent].is_element());
        std::iter::successors(parent(&id), parent)
    }

    pub(crate) fn shadow_root(&self, id: Id) -> Option<Id> {
        self.children(id).next().filter(|&first| self[first].is_root())
    }

    pub(crate) fn drawn_parent(&self, id: Id) -> Id {
        self[id].slot.unwrap_or(self[id].parent)
    }

    pub(crate) fn drawn_children(&self, id: Id) -> impl Iterator<Item = Id> {
        let assigned = self.assigned.get(&id).map_or(&[][..], Vec::as_slice);
        let own = self.children(self.shadow_root(id).unwrap_or(id));
        assigned.iter().copied().chain(own.filter(|_| assigned.is_empty()))
    }

    /// The element with this `id` attribute, in the same root as `near`.
    pub(crate) fn by_id(&self, near: Id, name: &str) -> Option<Id> {
        self.ids.get(&(self.root(near), name.into())).copied()
    }

    pub(crate) fn control_of_label(&self, id: Id) -> Option<Id> {
        if self[id].tag != "label" {
            return None;
        }
        let is_field =
            |&field: &Id| self[field].is_labelable() && self.root(field) == self.root(id);
        match self[id].attribute("for") {
            Some(name) => self.by_id(id, name).filter(is_field),
            None => self.inside(id).find(is_field),
        }
    }

    pub(crate) fn labels(&self, id: Id) -> &[Id] {
        self.labels.get(&id).map_or(&[], Vec::as_slice)
    }
}
