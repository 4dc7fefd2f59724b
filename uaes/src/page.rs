//! Puts the stages together, for one document and for a page with its frames.

use std::sync::Arc;

use url::Url;

use crate::controls::{self, Control};
use crate::identity::{Identities, hash};
use crate::locator::{Locator, Search};
use crate::snippets::Snippets;
use crate::tree::{Flags, Id, Tree};
use crate::{
    Action, Document, Element, Node, Rectangle, Row, action, address, name, paper, role, rows,
};

/// Frames nested deeper, or past this many on a page, are left out with a notice.
pub(crate) const DEEPEST_FRAME: usize = 8;
pub(crate) const MOST_FRAMES: usize = 100;

/// How elements are chosen and told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The paper's snippets, and what markup does not show.
    #[default]
    Full,
    /// The paper's snippets, locator keys and identity alone, to compare with.
    Paper,
}

/// What to search for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Classes that mark the app's own controls.
    pub classes: Vec<String>,
    /// An attribute for test ids, beside the usual ones such as `data-testid`.
    pub test_id_attribute: Option<String>,
    /// The full method, unless the paper's is asked for.
    pub method: Method,
}

/// What one page offers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// Without a login or a session id.
    pub url: Url,
    /// It may be empty.
    pub title: String,
    /// In document order, and then those of each frame.
    pub elements: Vec<Element>,
    /// What limits the result.
    pub notices: Vec<String>,
    /// The top one first.
    pub documents: Vec<Document>,
}

/// The way from the top page into a frame.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub(crate) locator: Option<Locator>,
    pub(crate) depth: usize,
    left: i32,
    top: i32,
}

impl Page {
    pub(crate) fn new(url: Url, title: &str) -> Self {
        let (url, title) = (address::without_secrets(url), name::collapse(title));
        Self { url, title, elements: Vec::new(), notices: Vec::new(), documents: Vec::new() }
    }

    /// Where one of its elements is in the markup. For a label that stands in, that is its field.
    pub fn node_of(&self, element: &Element) -> Option<Node<'_>> {
        let (document, id) = element.place;
        let tree = &*self.documents.get(document)?.tree;
        (id < tree.len()).then_some(Node { tree, id })
    }

    /// Describes any of its nodes as it would an actionable one.
    pub fn element_at(&self, node: Node, options: &Options) -> Option<Element> {
        let number = self.documents.iter().position(|own| std::ptr::eq(&*own.tree, node.tree))?;
        let Document { tree, base, frame } = &self.documents[number];
        let search = Search::new(tree, options, frame.locator.as_ref());
        let (locator, actions) =
            (search.locate(node.id), action::actions(&tree[node.id], tree[node.id].flags, true));
        Some(
            Searched { tree, base, frame, search, number }
                .element(node.id, node.id, actions, locator),
        )
    }

    pub(crate) fn notice(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }

    /// Adds a document's elements, and gives the frames in it that a user can get to.
    pub(crate) fn add(
        &mut self,
        tree: &Arc<Tree>,
        base: &Url,
        frame: &Frame,
        options: &Options,
        snippets: &mut Snippets,
    ) -> Vec<(Id, Frame)> {
        let search = Search::new(tree, options, frame.locator.as_ref());
        let document = Searched { tree, base, frame, search, number: self.documents.len() };
        let base = address::without_secrets(base.clone());
        self.documents.push(Document { tree: Arc::clone(tree), base, frame: frame.clone() });
        let elements = match options.method {
            Method::Full => document.elements(&controls::find(tree, snippets), &self.url),
            Method::Paper => document.elements_as_in_the_paper(snippets),
        };
        self.elements.extend(elements);
        // The paper reads the markup of one document.
        let frames = tree.elements().filter(|&id| {
            options.method == Method::Full
                && matches!(&*tree[id].tag, "iframe" | "frame")
                && tree[id].flags.contains(Flags::REACHABLE)
                && controls::is_enabled_and_shown(tree, id)
        });
        let mut frames: Vec<_> = frames.map(|id| (id, document.frame(id))).collect();
        if frames.len() > MOST_FRAMES || (frame.depth == DEEPEST_FRAME && !frames.is_empty()) {
            frames.truncate(if frame.depth == DEEPEST_FRAME { 0 } else { MOST_FRAMES });
            self.notice_frames_left_out();
        }
        frames
    }

    pub(crate) fn notice_frames_left_out(&mut self) {
        self.notice(format!(
            "frames past the first {MOST_FRAMES}, or nested more than {DEEPEST_FRAME} deep, \
             are left out"
        ));
    }
}

struct Searched<'a> {
    tree: &'a Tree,
    base: &'a Url,
    frame: &'a Frame,
    search: Search<'a>,
    number: usize,
}

impl Searched<'_> {
    fn elements(&self, controls: &[Control], url: &Url) -> Vec<Element> {
        let tree = self.tree;
        let mut identities = Identities::new(tree, url);
        let frame = hash(&self.frame.locator);
        let describe = |control: &Control| {
            let mut handlers = control.handlers;
            handlers
                .set(Flags::HOVER, handlers.contains(Flags::HOVER) || !control.reveals.is_empty());
            let actions = action::actions(&tree[control.field], handlers, control.is_clickable);
            let locator = self.search.locate(control.id);
            let mut element = self.element(control.id, control.field, actions, locator);
            element.reveals = control.reveals.iter().map(|&id| self.hidden_element(id)).collect();
            element.identity = identities.of(control.id, &element, frame);
            element
        };
        let mut elements: Vec<Element> = controls.iter().map(describe).collect();
        let named: Vec<_> = controls.iter().zip(&elements).map(|(c, e)| (c.id, &*e.name)).collect();
        for kind in rows::kinds(tree, &named) {
            let all = Arc::new(self.search.locate_all(kind.list, &kind.path));
            let (name, instances) = (format!("{:016x}", hash(&all)), kind.members.len());
            for (index, member) in kind.members.into_iter().enumerate() {
                let row = Row { kind: name.clone(), index, instances, all: Arc::clone(&all) };
                elements[member].row = Some(row);
            }
        }
        elements
    }

    fn elements_as_in_the_paper(&self, snippets: &mut Snippets) -> Vec<Element> {
        let describe = |found: paper::Found| {
            let actions = action::actions(&self.tree[found.id], Flags::empty(), true);
            let locator = self.search.locate_by(found.id, found.key);
            let element = self.element(found.id, found.id, actions, locator);
            Element { identity: found.identity, ..element }
        };
        paper::find(self.tree, snippets).into_iter().map(describe).collect()
    }

    fn hidden_element(&self, id: Id) -> Element {
        let actions = action::actions(&self.tree[id], self.tree[id].flags, true);
        let element = self.element(id, id, actions, self.search.locate(id));
        Element {
            name: name::readable(&name::hidden_text(self.tree, id)),
            rectangle: None,
            ..element
        }
    }

    fn element(&self, id: Id, field: Id, mut actions: Vec<Action>, locator: Locator) -> Element {
        let (tree, node) = (self.tree, &self.tree[field]);
        let action = actions.remove(0);
        let mut name = name::readable(&self.search.accessible_name(field));
        if name.is_empty() && !matches!(&*node.tag, "select" | "textarea") && !role::is_editor(node)
        {
            name = name::readable(&name::visible_text(tree, id));
        }
        let role = role::of(node).or(role::is_editor(node).then_some("textbox"));
        let is_field = matches!(action, Action::Type | Action::Select | Action::Upload);
        let is_toggle = matches!(role, Some("checkbox" | "radio" | "switch"));
        let href = node.attribute("href").and_then(|href| self.base.join(href).ok());
        Element {
            tag: tree[id].tag.clone(),
            role: role.map(String::from),
            name,
            field_name: node
                .attribute("name")
                .filter(|_| matches!(&*node.tag, "input" | "select" | "textarea" | "button"))
                .map(name::collapse)
                .filter(|own| !own.is_empty()),
            action,
            other_actions: actions,
            locator,
            href: href.map(|href| address::without_secrets(href).into()),
            constraints: is_field.then(|| action::constraints(node)),
            options: if is_field { action::choices(tree, field) } else { Vec::new() },
            checked: is_toggle
                .then(|| node.flags.contains(Flags::CHECKED) || node.is_true("aria-checked")),
            reveals: Vec::new(),
            row: None,
            rectangle: self.on_the_top_page(id),
            identity: 0,
            place: (self.number, field),
        }
    }

    fn on_the_top_page(&self, id: Id) -> Option<Rectangle> {
        self.tree[id].rectangle.map(|own| Rectangle {
            x: own.x.saturating_add(self.frame.left),
            y: own.y.saturating_add(self.frame.top),
            ..own
        })
    }

    fn frame(&self, id: Id) -> Frame {
        let (left, top) = self.on_the_top_page(id).map_or((0, 0), |place| (place.x, place.y));
        let locator = Some(self.search.locate_frame(id));
        Frame { locator, depth: self.frame.depth + 1, left, top }
    }
}
