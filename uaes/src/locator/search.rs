//! Chooses a locator for an element, and checks it against every element of the document.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::key::{self, Grade, Key};
use super::stability::{self, Trust};
use super::{Basis, Boundary, ByRole, Locator, Step, Tag, Then};
use crate::tree::{DOCUMENT, Flags, Id, Tree};
use crate::{Options, name, role};

/// These bound the work for one element.
const MOST_ANCESTORS: usize = 24;
const MOST_DESCENDANTS: usize = 80;
#[rustfmt::skip]
const LANDMARKS: &[&str] =
    &["header", "footer", "nav", "main", "aside", "dialog", "search", "thead", "tfoot"];

/// The attempts in turn: the worst key allowed, and how far to go for a container.
const ATTEMPTS: &[(Grade, Reach)] = &[
    (Grade::Wording, Reach::Alone),
    (Grade::Wording, Reach::Named),
    (Grade::Wording, Reach::ByContent),
    (Grade::Look, Reach::Alone),
    (Grade::Look, Reach::Named),
    (Grade::Look, Reach::ByContent),
    (Grade::Numbered, Reach::Alone),
    (Grade::Numbered, Reach::ByContent),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Alone,
    /// A container with a key of its own or a heading, or a landmark.
    Named,
    /// Also one that is known by anything in it, as a row is by a cell.
    ByContent,
}

/// The container, and the attempt that asks for it.
type ContainerQuery = (Id, u8, Reach);

/// Steps within one root.
#[derive(Clone)]
struct Found {
    steps: Vec<Step>,
    basis: Basis,
    /// The container, and how many of the steps lead to it.
    container: Option<(Id, usize)>,
}

pub(crate) struct Search<'a> {
    tree: &'a Tree,
    frame: Option<&'a Locator>,
    keys: Vec<Vec<(Grade, Key<'a>)>>,
    /// By root, tag and key, in document order.
    matches: FxHashMap<(Id, &'a str, Key<'a>), Vec<Id>>,
    names: FxHashMap<Id, String>,
    /// What Playwright finds by role and name, in document order.
    by_role: FxHashMap<(&'a str, String), Vec<Id>>,
    foreign_tags: FxHashSet<&'a str>,
    shadow_roots: Vec<Id>,
    containers: RefCell<FxHashMap<ContainerQuery, Option<Vec<Step>>>>,
    hosts: RefCell<FxHashMap<Id, (Vec<Step>, Basis)>>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(tree: &'a Tree, options: &Options, frame: Option<&'a Locator>) -> Self {
        let mut search = Self {
            tree,
            frame,
            keys: vec![Vec::new(); tree.len()],
            matches: FxHashMap::default(),
            names: FxHashMap::default(),
            by_role: FxHashMap::default(),
            foreign_tags: FxHashSet::default(),
            shadow_roots: (1..tree.len()).filter(|&id| tree[id].is_root()).collect(),
            containers: RefCell::default(),
            hosts: RefCell::default(),
        };
        tree.elements().for_each(|id| search.index(id, options));
        search
    }

    fn index(&mut self, id: Id, options: &Options) {
        let (tree, node) = (self.tree, &self.tree[id]);
        let mut keys = key::of(tree, id, options.test_id_attribute.as_deref());
        for key in keys.iter().map(|(_, key)| key.clone()).chain([Key::Any]) {
            let ids = self.matches.entry((tree.root(id), &node.tag, key)).or_default();
            ids.extend((ids.last() != Some(&id)).then_some(id));
        }
        keys.retain(|(grade, _)| *grade != Grade::Unusable);
        self.keys[id] = keys;
        if node.flags.contains(Flags::FOREIGN) {
            self.foreign_tags.insert(&node.tag);
        }
        let is_exposed =
            node.flags.contains(Flags::SHOWN) && !node.flags.contains(Flags::ARIA_HIDDEN);
        if let Some(role) = role::of(node).filter(|role| is_exposed && role::is_widget(role)) {
            let name = name::accessible(tree, id);
            self.by_role.entry((role, name.clone())).or_default().push(id);
            self.names.insert(id, name);
        }
    }

    pub(crate) fn accessible_name(&self, id: Id) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| name::accessible(self.tree, id))
    }

    pub(crate) fn locate(&self, id: Id) -> Locator {
        let found = self.within_root(id);
        let container = found.container;
        let own_steps = found.steps.len();
        let mut locator = self.complete(id, found);
        let in_frame = self.frame.map_or(0, |frame| frame.steps.len());
        let in_container =
            container.map(|(id, steps)| (id, locator.steps.len() - own_steps + steps));
        if locator.basis != Basis::TestId {
            let mut scopes = [(DOCUMENT, in_frame)].into_iter().chain(in_container);
            locator.by_role =
                scopes.find_map(|(scope, before)| self.role_within(id, scope, before));
        }
        locator
    }

    /// With this key, and with its position if other elements have the key too.
    pub(crate) fn locate_by(&self, id: Id, key: Key<'a>) -> Locator {
        let key = if self.matching(id, &key, DOCUMENT).contains(&id) { key } else { Key::Any };
        self.complete(id, self.by_position(id, DOCUMENT, &key))
    }

    pub(crate) fn locate_frame(&self, id: Id) -> Locator {
        let mut locator = self.complete(id, self.within_root(id));
        let is_cross_origin = self.tree[id].flags.contains(Flags::CROSS_ORIGIN);
        locator
            .steps
            .last_mut()
            .into_iter()
            .for_each(|last| last.enter = Some(Boundary::Frame { is_cross_origin }));
        locator
    }

    /// What is at this path below a list.
    pub(crate) fn locate_all(&self, list: Id, path: &[(String, usize)]) -> Locator {
        let mut path: Vec<_> =
            path.iter().map(|(tag, position)| (self.tag(tag), *position)).collect();
        path[0].1 = 0;
        // Rows come and go, so the list must not be known by what is in them.
        let named = self.attempt(list, Grade::Attribute, Reach::Alone, false);
        let named = named.or_else(|| self.attempt(list, Grade::Look, Reach::Named, false));
        let named = named.or_else(|| self.attempt(list, Grade::Look, Reach::Alone, false));
        let mut found =
            named.unwrap_or_else(|| self.by_position(list, self.tree.root(list), &Key::Any));
        found.steps.last_mut().into_iter().for_each(|last| last.then = Then::Rows(path.clone()));
        self.complete(list, found)
    }

    /// Puts the steps to the frame and to the shadow root first.
    fn complete(&self, id: Id, found: Found) -> Locator {
        let (mut steps, basis) = self.steps_into(self.tree.root(id));
        steps.extend(found.steps);
        let is_by_position = basis == Basis::Position;
        Locator { steps, by_role: None, basis: if is_by_position { basis } else { found.basis } }
    }

    fn steps_into(&self, root: Id) -> (Vec<Step>, Basis) {
        let outer = |&root: &Id| (root != DOCUMENT).then(|| self.tree.root(self.tree[root].parent));
        let is_known = |root: &Id| *root == DOCUMENT || self.hosts.borrow().contains_key(root);
        let unknown: Vec<Id> =
            std::iter::successors(Some(root), outer).take_while(|root| !is_known(root)).collect();
        let known = unknown.last().and_then(outer).unwrap_or(root);
        let in_frame =
            || self.frame.map_or((Vec::new(), Basis::TestId), |f| (f.steps.clone(), f.basis));
        let (mut steps, mut basis) =
            self.hosts.borrow().get(&known).cloned().unwrap_or_else(in_frame);
        for &root in unknown.iter().rev() {
            let mut found = self.within_root(self.tree[root].parent);
            let is_closed = self.tree[root].flags.contains(Flags::CLOSED);
            found
                .steps
                .last_mut()
                .into_iter()
                .for_each(|last| last.enter = Some(Boundary::Shadow { is_closed }));
            steps.extend(found.steps);
            basis = basis.max(found.basis);
        }
        if !unknown.is_empty() {
            self.hosts.borrow_mut().insert(root, (steps.clone(), basis));
        }
        (steps, basis)
    }

    fn role_within(&self, id: Id, scope: Id, steps_before: usize) -> Option<ByRole> {
        let (role, name) = (role::of(&self.tree[id])?, self.names.get(&id)?);
        let is_lasting = matches!(stability::of_text(name), Trust::Lasting)
            && name.len() < name::LONGEST / 2
            && name::readable(name) == *name;
        let is_alone = || self.within(&self.by_role[&(role, name.clone())], scope) == [id];
        (is_lasting && is_alone()).then(|| ByRole {
            steps_before,
            role: role.into(),
            name: name.clone(),
        })
    }

    fn within_root(&self, id: Id) -> Found {
        let mut attempts = ATTEMPTS.iter();
        attempts.find_map(|&(worst, reach)| self.attempt(id, worst, reach, true)).unwrap_or_else(
            || {
                let key = self.keys[id].iter().find(|(grade, _)| *grade < Grade::Numbered);
                let key = key.map_or(&Key::Any, |(_, key)| key);
                let mut containers = self.tree.ancestors(id).take(MOST_ANCESTORS);
                let named = containers
                    .find_map(|c| Some((c, self.container(c, Grade::Attribute, Reach::Named)?)));
                let (scope, mut steps) = named.unwrap_or((self.tree.root(id), Vec::new()));
                steps.extend(self.by_position(id, scope, key).steps);
                Found { steps, basis: Basis::Position, container: None }
            },
        )
    }

    fn by_position(&self, id: Id, scope: Id, key: &Key<'a>) -> Found {
        let equals = self.matching(id, key, scope);
        let index = (equals.len() > 1).then(|| equals.partition_point(|&other| other < id));
        let basis = if index.is_some() { Basis::Position } else { Basis::Attribute };
        Found { steps: vec![Step { index, ..self.step(id, key, scope) }], basis, container: None }
    }

    fn attempt(&self, id: Id, worst: Grade, reach: Reach, by_content: bool) -> Option<Found> {
        let own = |scope| {
            let own = self.by_own_key(id, scope, worst, by_content);
            let inner = || self.by_descendant(id, scope, worst, |_| by_content);
            let is_enough = || worst >= Grade::Look && self.is_only(id, &Key::Any, scope);
            let bare = || is_enough().then(|| (self.step(id, &Key::Any, scope), Grade::Look));
            own.or_else(inner).or_else(bare)
        };
        let root = self.tree.root(id);
        if reach == Reach::Alone {
            if let Some(found) = self.by_label_around(id, worst) {
                return Some(found);
            }
            let (step, grade) = own(root)?;
            let basis = match grade {
                Grade::TestId => Basis::TestId,
                Grade::Name | Grade::Wording | Grade::Numbered => Basis::Name,
                _ => Basis::Attribute,
            };
            return Some(Found { steps: vec![step], basis, container: None });
        }
        for container in self.tree.ancestors(id).take(MOST_ANCESTORS) {
            // What is not alone in this container is not alone in a larger one.
            let (step, _) = own(container)?;
            if let Some(mut steps) = self.container(container, worst, reach) {
                let container = Some((container, steps.len()));
                steps.push(step);
                return Some(Found { steps, basis: Basis::Container, container });
            }
        }
        None
    }

    /// `<label>Name <input></label>`, unless the field has a test id.
    fn by_label_around(&self, id: Id, worst: Grade) -> Option<Found> {
        let label =
            self.tree.labels(id).iter().copied().find(|&label| self.tree.contains(label, id))?;
        let is_outranked = self.keys[id].first().is_some_and(|(grade, _)| *grade == Grade::TestId);
        let text = self.keys[label].iter().find(|(grade, key)| {
            (*grade == Grade::Name || *grade == worst) && matches!(key, Key::Text(_))
        });
        let (root, (_, text)) = (self.tree.root(id), text.filter(|_| !is_outranked)?);
        let is_plain = self.tree[id].tag == "input";
        (is_plain && self.is_only(label, text, root) && self.is_only(id, &Key::Any, label)).then(
            || Found {
                steps: vec![self.step(label, text, root), self.step(id, &Key::Any, label)],
                basis: Basis::Name,
                container: None,
            },
        )
    }

    fn by_own_key(&self, id: Id, scope: Id, worst: Grade, by_text: bool) -> Option<(Step, Grade)> {
        let keys = self.keys[id].iter().take_while(|(grade, _)| *grade <= worst);
        let mut keys = keys.filter(|(_, key)| by_text || !key.needs_xpath());
        let (grade, key) = keys.find(|(_, key)| self.is_only(id, key, scope))?;
        Some((self.step(id, key, scope), *grade))
    }

    /// Finds something inside an element, such as an image's `alt`, and goes up from there.
    fn by_descendant(
        &self,
        id: Id,
        scope: Id,
        worst: Grade,
        is_telling: impl Fn(Id) -> bool,
    ) -> Option<(Step, Grade)> {
        let (tree, tag) = (self.tree, &self.tree[id].tag);
        let is_nearest =
            |inner| tree.ancestors(inner).find(|&above| tree[above].tag == *tag) == Some(id);
        let is_field = tree[id].tag == "select" || role::is_editor(&tree[id]);
        let inside = tree.inside(id).take(if is_field { 0 } else { MOST_DESCENDANTS });
        let inside = inside.filter(|&inner| !self.keys[inner].is_empty() && is_telling(inner));
        let unique = inside.filter_map(|inner| {
            let keys = self.keys[inner].iter().take_while(|(grade, _)| *grade <= worst);
            let (grade, key) = keys.into_iter().find(|(_, key)| self.is_only(inner, key, scope))?;
            // A cell's own text outlasts the text of all that it holds.
            let is_leaf = tree.children(inner).all(|child| !tree[child].is_element());
            is_nearest(inner).then_some((*grade, !is_leaf, inner, key))
        });
        let (grade, _, inner, key) =
            unique.min_by_key(|(grade, is_branch, inner, _)| (*grade, *is_branch, *inner))?;
        Some((Step { then: Then::Up(self.tag(tag)), ..self.step(inner, key, scope) }, grade))
    }

    /// The steps to an element that is fit to search in.
    fn container(&self, id: Id, worst: Grade, reach: Reach) -> Option<Vec<Step>> {
        let memo = (id, worst as u8, reach);
        if let Some(known) = self.containers.borrow().get(&memo) {
            return known.clone();
        }
        let (tree, root) = (self.tree, self.tree.root(id));
        let own = |scope| {
            let is_landmark =
                LANDMARKS.contains(&&*tree[id].tag) && self.is_only(id, &Key::Any, scope);
            let is_telling = |inner: Id| reach == Reach::ByContent || tree[inner].is_heading();
            let by_key = self.by_own_key(id, scope, worst, false);
            let bare = || is_landmark.then(|| (self.step(id, &Key::Any, scope), worst));
            by_key.or_else(bare).or_else(|| self.by_descendant(id, scope, worst, is_telling))
        };
        let in_outer = || {
            let outer = tree
                .ancestors(id)
                .take(MOST_ANCESTORS)
                .map_while(|outer| Some((outer, own(outer)?.0)));
            outer.into_iter().find_map(|(outer, step)| {
                let is_landmark =
                    LANDMARKS.contains(&&*tree[outer].tag) && self.is_only(outer, &Key::Any, root);
                let first = self.by_own_key(outer, root, worst, false).map(|(step, _)| step);
                let first =
                    first.or_else(|| is_landmark.then(|| self.step(outer, &Key::Any, root)));
                let heading =
                    || self.by_descendant(outer, root, worst, |inner| tree[inner].is_heading());
                Some(vec![first.or_else(|| heading().map(|(step, _)| step))?, step])
            })
        };
        let is_page = matches!(&*tree[id].tag, "html" | "body");
        let steps =
            (!is_page).then(|| own(root).map(|(step, _)| vec![step]).or_else(in_outer)).flatten();
        self.containers.borrow_mut().insert(memo, steps.clone());
        steps
    }

    /// The elements in `scope` that have this key, and the root and the tag of `like`.
    fn matching(&self, like: Id, key: &Key<'a>, scope: Id) -> &[Id] {
        let tree = self.tree;
        let all = self.matches.get(&(tree.root(like), &*tree[like].tag, key.clone()));
        self.within(all.map_or(&[], Vec::as_slice), scope)
    }

    fn within<'s>(&self, ids: &'s [Id], scope: Id) -> &'s [Id] {
        let range = self.tree.inside(scope);
        &ids[ids.partition_point(|&id| id < range.start)..ids.partition_point(|&id| id < range.end)]
    }

    fn is_only(&self, id: Id, key: &Key<'a>, scope: Id) -> bool {
        let tree = self.tree;
        (tree.root(scope) == tree.root(id)) && self.matching(id, key, scope) == [id]
    }

    fn step(&self, id: Id, key: &Key<'a>, scope: Id) -> Step {
        let tree = self.tree;
        let is_shadow_root = scope != DOCUMENT && tree[scope].is_root();
        let has_light = || tree.children(tree[scope].parent).any(|child| tree[child].is_element());
        let sees_other_roots =
            !self.within(&self.shadow_roots, scope).is_empty() || (is_shadow_root && has_light());
        let target = self.tag(&tree[id].tag);
        Step {
            target,
            key: key.to_owned(),
            index: None,
            then: Then::Stay,
            sees_other_roots,
            enter: None,
        }
    }

    fn tag(&self, name: &str) -> Tag {
        Tag { name: name.into(), is_foreign: self.foreign_tags.contains(name) }
    }
}
