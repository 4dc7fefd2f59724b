//! Chooses the elements that a user can act on, one for each control.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::snippets::{Snippet, Snippets};
use crate::tree::{Flags, Id, Tree};
use crate::{name, role};

/// Why an element is taken for a control, the surest last.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Sign {
    Hover,
    Pointer,
    Handler,
    /// A class that the user named.
    Class,
    Role,
    Native,
}

pub(crate) struct Control {
    pub(crate) id: Id,
    /// The field that it operates: itself, unless it is the label of one that is styled away.
    pub(crate) field: Id,
    /// Its own handlers, and those of the wrappers and children that it stands for.
    pub(crate) handlers: Flags,
    /// Whether it takes a click even with no handler to be seen.
    pub(crate) is_clickable: bool,
    /// The controls that show while it is hovered.
    pub(crate) reveals: Vec<Id>,
    sign: Sign,
}

const HANDLERS: Flags = Flags::CLICK.union(Flags::DOUBLE_CLICK).union(Flags::HOVER);

/// In document order.
pub(crate) fn find(tree: &Tree, snippets: &mut Snippets) -> Vec<Control> {
    let signs: Vec<Option<Sign>> = (0..tree.len())
        .map(|id| tree[id].is_element().then(|| sign(tree, id, snippets)).flatten())
        .collect();
    let mut menus = hover_menus(tree, &signs);
    let mut controls = Vec::new();
    for id in tree.elements() {
        let reveals = menus.remove(&id).unwrap_or_default();
        let mut handlers = tree[id].flags & HANDLERS;
        handlers.set(Flags::HOVER, handlers.contains(Flags::HOVER) || !reveals.is_empty());
        let stood_for = tree.control_of_label(id);
        let sign = match stood_for {
            Some(field) => stands_in(tree, id, field).then_some(Sign::Native),
            None if reveals.is_empty() => signs[id].filter(|_| is_usable(tree, id)),
            None => signs[id].or(Some(Sign::Hover)).filter(|_| is_enabled_and_shown(tree, id)),
        };
        if let Some(sign) = sign {
            let is_clickable = sign > Sign::Handler || (sign == Sign::Pointer);
            let field = stood_for.unwrap_or(id);
            controls.push(Control { id, field, handlers, is_clickable, reveals, sign });
        }
    }
    merge_nested(tree, controls, &signs)
}

fn sign(tree: &Tree, id: Id, snippets: &mut Snippets) -> Option<Sign> {
    let node = &tree[id];
    let snippet = snippets.find(node);
    let is_native = match &*node.tag {
        "html" | "body" | "option" | "iframe" | "frame" => return None,
        "summary" => tree[node.parent].tag == "details",
        "area" => node.has("href"),
        "audio" | "video" => node.has("controls"),
        "a" => node.has("href") || node.has("xlink:href"),
        _ => node.is_labelable() || role::is_editor(node),
    };
    Some(match snippet {
        _ if is_native => Sign::Native,
        _ if role::given(node).is_some_and(role::is_widget) => Sign::Role,
        Some(Snippet::UsersClass) => Sign::Class,
        Some(Snippet::Binding) => Sign::Handler,
        _ if node.flags.intersects(Flags::CLICK | Flags::DOUBLE_CLICK) => Sign::Handler,
        _ if node.flags.contains(Flags::POINTER) || node.is_true("draggable") => Sign::Pointer,
        _ if node.flags.contains(Flags::HOVER) => Sign::Hover,
        _ => return None,
    })
}

pub(crate) fn is_enabled_and_shown(tree: &Tree, id: Id) -> bool {
    let node = &tree[id];
    // These are often made transparent and laid over a drawing of themselves.
    let may_be_drawn_by_others = node.tag == "select"
        || matches!(node.input_type(), Some("checkbox" | "radio" | "file" | "range"));
    node.flags.contains(Flags::SHOWN)
        && !node.flags.intersects(Flags::DISABLED | Flags::FADED)
        && (may_be_drawn_by_others || !node.flags.contains(Flags::TRANSPARENT))
}

fn is_reachable(tree: &Tree, id: Id) -> bool {
    is_enabled_and_shown(tree, id) && tree[id].flags.contains(Flags::REACHABLE)
}

fn is_usable(tree: &Tree, id: Id) -> bool {
    let node = &tree[id];
    let is_label_reachable = || tree.labels(id).iter().any(|&label| is_reachable(tree, label));
    match (&*node.tag, node.input_type()) {
        ("area", _) => is_map_used(tree, id),
        // WebDriver uploads through a file field however it is hidden.
        (_, Some("file")) if !node.flags.contains(Flags::DISABLED) && is_label_reachable() => true,
        (_, Some("checkbox" | "radio")) => is_reachable(tree, id),
        // A floating label lies over its field.
        _ => {
            is_reachable(tree, id)
                || (node.rectangle.is_some()
                    && is_enabled_and_shown(tree, id)
                    && is_label_reachable())
        }
    }
}

fn is_map_used(tree: &Tree, area: Id) -> bool {
    let map = tree.ancestors(area).find(|&map| tree[map].tag == "map");
    map.is_some_and(|map| is_enabled_and_shown(tree, map) && tree[map].has("name"))
}

/// Whether a label is all that shows of its checkbox or radio button.
fn stands_in(tree: &Tree, label: Id, field: Id) -> bool {
    matches!(tree[field].input_type(), Some("checkbox" | "radio"))
        && !tree[field].flags.contains(Flags::DISABLED)
        && !is_reachable(tree, field)
        && tree.labels(field).iter().copied().find(|&each| is_reachable(tree, each)) == Some(label)
}

/// The hidden controls that each element shows while it is hovered.
fn hover_menus(tree: &Tree, signs: &[Option<Sign>]) -> FxHashMap<Id, Vec<Id>> {
    let mut triggers: Vec<Option<Id>> = vec![None; tree.len()];
    let mut menus: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for id in 1..tree.len() {
        let node = &tree[id];
        let is_out_of_sight = !is_enabled_and_shown(tree, id)
            || (node.rectangle.is_some() && !node.flags.contains(Flags::REACHABLE));
        triggers[id] = node.hover_trigger.or(triggers[tree.drawn_parent(id)]);
        let is_control = signs[id] >= Some(Sign::Handler) && !node.flags.contains(Flags::DISABLED);
        if let Some(trigger) = triggers[id].filter(|_| is_control && is_out_of_sight)
            && tree[trigger].flags.contains(Flags::REACHABLE)
        {
            menus.entry(trigger).or_default().push(id);
        }
    }
    menus
}

/// Leaves one element of those that are nested and are one control to a user.
fn merge_nested(tree: &Tree, controls: Vec<Control>, signs: &[Option<Sign>]) -> Vec<Control> {
    let positions: FxHashMap<Id, usize> =
        controls.iter().enumerate().map(|(position, control)| (control.id, position)).collect();
    // A wrapper does not become a control because the real one is disabled.
    let mut wraps_disabled = FxHashSet::default();
    let mut outer: Vec<Option<usize>> = vec![None; tree.len()];
    for id in 1..tree.len() {
        let parent = tree.drawn_parent(id);
        outer[id] = positions.get(&parent).copied().or(outer[parent]);
        if signs[id] >= Some(Sign::Role) && tree[id].flags.contains(Flags::DISABLED | Flags::SHOWN)
        {
            wraps_disabled
                .extend(outer[id].filter(|&at| !has_own_text(tree, controls[at].id, &[id])));
        }
    }
    let mut inner: Vec<Vec<Control>> = controls.iter().map(|_| Vec::new()).collect();
    let mut kept = Vec::new();
    // Inner ones come later, so each is settled before the one around it.
    for (position, control) in controls.into_iter().enumerate().rev() {
        let (around, mut inside) = (outer[control.id], std::mem::take(&mut inner[position]));
        if control.sign == Sign::Native || !wraps_disabled.contains(&position) {
            inside = settle(tree, control, inside);
        }
        match around.map(|around| &mut inner[around]).unwrap_or(&mut kept) {
            empty if empty.is_empty() => *empty = inside,
            others => others.append(&mut inside),
        }
    }
    kept.sort_by_key(|control| control.id);
    kept
}

/// What is left of a control and those inside it.
fn settle(tree: &Tree, mut outer: Control, mut inside: Vec<Control>) -> Vec<Control> {
    let node = &tree[outer.id];
    let is_bound = node.flags.contains(Flags::OWN_HANDLER) || node.flags.contains(Flags::POINTER);
    if outer.sign >= Sign::Role {
        // What is in a link or a button is its face. A tab or an editor may hold a real control.
        let is_plain = matches!(&*node.tag, "a" | "button" | "label" | "summary" | "select");
        let is_one = is_plain || role::of(node) == Some("combobox");
        let least = if is_one { Sign::Role } else { Sign::Handler };
        inside.retain(|control| control.sign >= least);
    } else if is_bound && outer.sign > Sign::Hover {
        inside.retain(|control| control.sign > Sign::Hover);
    }
    // The frame, the shown value and the arrow around a combobox's field are all that field.
    let mut real = inside.iter().filter(|control| control.sign >= Sign::Class);
    if let (Some(only), None) = (real.next(), real.next())
        && outer.sign < Sign::Class
        && inside.len() <= 3
        && tree[only.id].tag == "input"
        && role::of(&tree[only.id]) == Some("combobox")
    {
        inside.retain(|control| control.sign >= Sign::Class);
        return inside;
    }
    if inside.is_empty() {
        let is_backdrop = node.flags.contains(Flags::LARGE) && outer.sign <= Sign::Handler;
        return if is_backdrop && !is_bound { inside } else { vec![outer] };
    }
    // Around more than this it is a list or a page, whatever else it holds.
    const MOST_IN_A_ROW: usize = 50;
    let has_own_text = inside.len() <= MOST_IN_A_ROW
        && has_own_text(tree, outer.id, &inside.iter().map(|each| each.id).collect::<Vec<_>>());
    if let ([only], false) = (&mut inside[..], has_own_text) {
        let is_outer_real = outer.sign >= only.sign && (is_bound || outer.sign > Sign::Handler);
        if is_outer_real && !tree[only.id].input_type().is_some_and(|_| outer.sign == Sign::Native)
        {
            outer.absorb(only);
            return vec![outer];
        }
        // A listener around one control may be there for it, or for anything.
        only.reveals.append(&mut outer.reveals);
        return inside;
    }
    let is_control_too = match outer.sign {
        Sign::Native | Sign::Role | Sign::Class => true,
        Sign::Handler | Sign::Pointer => {
            is_bound && has_own_text && !node.flags.contains(Flags::LARGE)
        }
        Sign::Hover => false,
    };
    if is_control_too || !outer.reveals.is_empty() {
        inside.push(outer);
    }
    inside
}

impl Control {
    fn absorb(&mut self, other: &mut Self) {
        self.handlers |= other.handlers;
        self.is_clickable |= other.is_clickable;
        self.reveals.append(&mut other.reveals);
    }
}

/// Whether an element shows letters or digits outside these descendants.
fn has_own_text(tree: &Tree, id: Id, apart_from: &[Id]) -> bool {
    let mut waiting = vec![id];
    while let Some(next) = waiting.pop() {
        let node = &tree[next];
        if let Some(text) = &node.text {
            if name::readable(text).contains(char::is_alphanumeric) {
                return true;
            }
        } else if node.flags.contains(Flags::SHOWN)
            && !apart_from.contains(&next)
            && tree.control_of_label(next).is_none()
        {
            waiting.extend(tree.drawn_children(next));
        }
    }
    false
}
