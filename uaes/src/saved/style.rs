//! Sets a saved page's flags from its attributes and its own `<style>` elements.

use simplecss::{AttributeOperator, Declaration, DeclarationTokenizer, PseudoClass, StyleSheet};

use crate::tree::{DOCUMENT, Flags, Id, Node};

const PROPERTIES: &[&str] = &["display", "visibility", "opacity", "cursor", "pointer-events"];
#[rustfmt::skip]
const NEVER_DRAWN: &[&str] = &[
    "head", "script", "style", "noscript", "datalist", "option", "optgroup", "title", "link", "meta",
    "base", "defs", "symbol",
];
#[rustfmt::skip]
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "em", "font", "i", "img", "kbd", "label", "mark",
    "q", "s", "slot", "small", "span", "strong", "sub", "sup", "svg", "time", "u",
];
const HANDLERS: &[(&str, Flags)] = &[
    ("onclick", Flags::CLICK.union(Flags::OWN_HANDLER)),
    ("onmousedown", Flags::CLICK.union(Flags::OWN_HANDLER)),
    ("onmouseup", Flags::CLICK.union(Flags::OWN_HANDLER)),
    ("ondblclick", Flags::DOUBLE_CLICK),
    ("onmouseover", Flags::HOVER),
    ("onmouseenter", Flags::HOVER),
];

/// What an element hands down.
#[derive(Clone, Copy, Default)]
struct Inherited {
    is_gone: bool,
    is_invisible: bool,
    has_pointer: bool,
    ignores_pointer: bool,
    root: Id,
}

pub(super) fn apply(nodes: &mut [Node]) {
    let flags = flags(nodes);
    nodes.iter_mut().zip(flags).for_each(|(node, flags)| node.flags |= flags);
}

fn flags(nodes: &[Node]) -> Vec<Flags> {
    let (sheets, previous) = (sheets(nodes), previous_elements(nodes));
    let mut states = vec![Inherited::default(); nodes.len()];
    let mut all = vec![Flags::empty(); nodes.len()];
    for (id, node) in nodes.iter().enumerate().skip(1) {
        let above = states[node.slot.unwrap_or(node.parent)];
        let root = if node.is_root() { id } else { states[node.parent].root };
        states[id] = Inherited { root, ..above };
        if !node.is_element() {
            continue;
        }
        let element = Styled { nodes, previous: &previous, id };
        let rules =
            sheets.iter().filter(|(own, _)| *own == root).flat_map(|(_, sheet)| &sheet.rules);
        let rules = rules.filter(|rule| rule.selector.matches(&element));
        let inline = DeclarationTokenizer::from(node.attribute("style").unwrap_or_default());
        let mut declared: Vec<Declaration> =
            rules.flat_map(|rule| rule.declarations.iter().copied()).chain(inline).collect();
        declared.sort_by_key(|declaration| declaration.important);
        let value = |name: &str| {
            let last = declared.iter().rfind(|each| each.name.eq_ignore_ascii_case(name));
            last.map(|declaration| declaration.value.to_ascii_lowercase())
        };
        let is = |name, wanted: &[&str]| value(name).map(|value| wanted.contains(&value.as_str()));
        let state = &mut states[id];
        state.is_gone |=
            is_never_drawn(nodes, id) || is("display", &["none"]).unwrap_or(node.has("hidden"));
        state.is_invisible =
            is("visibility", &["hidden", "collapse"]).unwrap_or(above.is_invisible);
        state.has_pointer = is("cursor", &["pointer"])
            .unwrap_or(above.has_pointer || node.tag == "a" && node.has("href"));
        state.ignores_pointer = is("pointer-events", &["none"]).unwrap_or(above.ignores_pointer);
        let flags = &mut all[id];
        flags.set(Flags::SHOWN, !state.is_gone && !state.is_invisible);
        flags.set(Flags::REACHABLE, flags.contains(Flags::SHOWN) && !state.ignores_pointer);
        flags.set(Flags::POINTER, state.has_pointer && !above.has_pointer);
        flags.set(Flags::TRANSPARENT, is("opacity", &["0", "0.0"]) == Some(true));
        flags
            .set(Flags::INLINE, is("display", &["inline"]).unwrap_or(INLINE.contains(&&*node.tag)));
        flags.set(Flags::CHECKED, node.has("checked"));
        flags.extend(HANDLERS.iter().filter(|(name, _)| node.has(name)).map(|(_, flags)| *flags));
    }
    all
}

fn is_never_drawn(nodes: &[Node], id: Id) -> bool {
    let (node, parent) = (&nodes[id], &nodes[nodes[id].parent]);
    let is_in_host = nodes[node.parent + 1].is_root();
    NEVER_DRAWN.contains(&&*node.tag)
        || node.input_type() == Some("hidden")
        || (node.tag == "dialog" && !node.has("open"))
        || node.has("popover")
        || (parent.tag == "details" && !parent.has("open") && node.tag != "summary")
        || (is_in_host && node.slot.is_none())
}

/// The rules that bear on the flags, by the root that they apply in.
fn sheets(nodes: &[Node]) -> Vec<(Id, StyleSheet<'_>)> {
    let mut sheets: Vec<(Id, StyleSheet)> = Vec::new();
    for node in nodes {
        let parent = &nodes[node.parent];
        let is_for_screens = parent.attribute("media").is_none_or(|media| media != "print");
        if let Some(text) = node.text.as_ref().filter(|_| parent.tag == "style" && is_for_screens) {
            let mut above = std::iter::successors(Some(node.parent), |&id| Some(nodes[id].parent));
            let root = above.find(|&id| nodes[id].is_root()).unwrap_or(DOCUMENT);
            let at = sheets.iter().position(|(own, _)| *own == root).unwrap_or_else(|| {
                sheets.push((root, StyleSheet::new()));
                sheets.len() - 1
            });
            sheets[at].1.parse_more(text);
        }
    }
    for (_, sheet) in &mut sheets {
        sheet.rules.retain(|rule| rule.declarations.iter().any(|d| PROPERTIES.contains(&d.name)));
    }
    sheets
}

fn previous_elements(nodes: &[Node]) -> Vec<Option<Id>> {
    let mut last_children = vec![None; nodes.len()];
    let previous = |(id, node): (Id, &Node)| {
        node.is_element().then(|| last_children[node.parent].replace(id)).flatten()
    };
    nodes.iter().enumerate().map(previous).collect()
}

#[derive(Clone, Copy)]
struct Styled<'a> {
    nodes: &'a [Node],
    previous: &'a [Option<Id>],
    id: Id,
}

impl simplecss::Element for Styled<'_> {
    fn parent_element(&self) -> Option<Self> {
        let id = self.nodes[self.id].parent;
        self.nodes[id].is_element().then_some(Self { id, ..*self })
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.previous[self.id].map(|id| Self { id, ..*self })
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.nodes[self.id].tag.eq_ignore_ascii_case(name)
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        self.nodes[self.id].attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        class == PseudoClass::FirstChild && self.previous[self.id].is_none()
    }
}
