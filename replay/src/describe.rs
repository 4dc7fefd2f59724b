//! Writes down what an element is like, so that it can be known again on a changed page.

use std::collections::BTreeSet;

use scenario::Widget;
use uaes::{Element, Node, Page};

use crate::wording::words;

const LONGEST_TEXT: usize = 200;
const MOST_NEIGHBOURS: usize = 20;
const MOST_CONTEXT: usize = 6;
const MOST_RIVALS: usize = 8;
const HIGHEST_CONTEXT: usize = 6;
pub(crate) const RIVAL_SEPARATOR: &str = " | ";

/// With the properties that any candidate is compared by.
pub(crate) fn widget(element: &Element, node: Node) -> Widget {
    let attribute = |name| node.attribute(name).unwrap_or_default();
    let is_field = element.constraints.is_some() || element.checked.is_some();
    let text = match node.tag() {
        _ if is_field => "",
        "input" => attribute("value"),
        _ => node.text(),
    };
    let test_id = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"]
        .into_iter()
        .find_map(|name| node.attribute(name));
    let steps = std::iter::once(node)
        .chain(node.ancestors())
        .map(|own| format!("/{}[{}]", own.tag(), own.index() + 1));
    let own_words = words_in(node).len();
    let around = node
        .ancestors()
        .take(HIGHEST_CONTEXT)
        .map(words_in)
        .find(|all| all.len() > own_words)
        .unwrap_or_default();
    let href = element
        .href
        .as_ref()
        .and_then(|href| href.parse::<url::Url>().ok())
        .filter(|_| attribute("href").len() > 1);
    let properties = [
        ("id", attribute("id").into()),
        ("field_name", attribute("name").into()),
        ("test_id", test_id.unwrap_or_default().into()),
        ("class", attribute("class").into()),
        ("type", attribute("type").to_lowercase()),
        ("alt", attribute("alt").into()),
        (
            "href",
            href.filter(url::Url::has_host)
                .map(|url| url[url::Position::BeforePath..].into())
                .unwrap_or_default(),
        ),
        ("text", text.into()),
        (
            "label",
            if is_field && node.attribute("aria-labelledby").is_none() {
                element.name.clone()
            } else {
                String::new()
            },
        ),
        ("neighbours", around[..around.len().min(MOST_NEIGHBOURS)].join(" ")),
        (
            "anchor",
            node.ancestors().find_map(|above| above.lasting("id")).unwrap_or_default().into(),
        ),
    ];
    let mut widget = element.widget();
    let short = |(key, value): (&str, String)| {
        (key.to_owned(), value[..value.floor_char_boundary(LONGEST_TEXT)].to_owned())
    };
    widget
        .properties
        .extend(properties.into_iter().filter(|(_, value)| !value.is_empty()).map(short));
    widget.properties.insert("xpath".into(), steps.collect::<Vec<_>>().into_iter().rev().collect());
    widget.rectangle = element.rectangle.map(|own| [own.x, own.y, own.width, own.height].into());
    widget
}

/// Also with what tells it from the page's other elements.
pub(crate) fn widget_on(page: &Page, element: &Element, node: Node) -> Widget {
    let mut widget = widget(element, node);
    let context = context(page, element, node).join(" ");
    if !context.is_empty() {
        widget.description += &format!(" near \"{context}\"");
        widget.properties.insert("context".into(), context);
    }
    let is_rival = |other: &&Element| {
        other.action == element.action && !other.name.is_empty() && other.name != element.name
    };
    let distance =
        |other: &&Element| page.node_of(other).map(|own| own.position().abs_diff(node.position()));
    let mut rivals: Vec<&Element> = page.elements.iter().filter(is_rival).collect();
    rivals.sort_by_key(distance);
    let names: BTreeSet<&str> = rivals
        .iter()
        .take(MOST_RIVALS)
        .map(|own| &own.name[..own.name.floor_char_boundary(40)])
        .collect();
    if !names.is_empty() {
        widget.properties.insert("rivals".into(), Vec::from_iter(names).join(RIVAL_SEPARATOR));
    }
    widget
}

fn words_in(node: Node) -> Vec<String> {
    node.texts().take(200).flat_map(words).collect()
}

/// The elements that a user could take for it.
fn twins<'a>(page: &'a Page, element: &Element, node: Node) -> Vec<Node<'a>> {
    let is_alike = |other: &&Element| {
        (&other.name, &other.role) == (&element.name, &element.role)
            && (other.href != element.href || other.href.is_none())
    };
    page.elements
        .iter()
        .filter(is_alike)
        .filter_map(|other| page.node_of(other))
        .filter(|&other| other != node)
        .collect()
}

/// The elements around it that have no twin in them, nearest first, up to its row.
fn surroundings<'a>(node: Node<'a>, twins: &[Node]) -> Vec<Node<'a>> {
    let free = node
        .ancestors()
        .take(HIGHEST_CONTEXT)
        .take_while(|above| !twins.iter().any(|&twin| above.contains(twin)));
    let mut all: Vec<Node> = free.collect();
    all.truncate(
        all.iter().position(|above| above.is_row()).map_or(HIGHEST_CONTEXT, |row| row + 1),
    );
    all
}

/// All words that stand with it, and not with a twin.
pub(crate) fn words_around(page: &Page, element: &Element, node: Node) -> Vec<String> {
    words_in(node.row().or(surroundings(node, &twins(page, element, node)).pop()).unwrap_or(node))
}

/// A few words near it that are near none of its twins. With no twin, it needs none.
fn context(page: &Page, element: &Element, node: Node) -> Vec<String> {
    let (own, twins) = (words(&element.name), twins(page, element, node));
    let (near, others): (Vec<Node>, Vec<Node>) = match node.row() {
        Some(row) => (
            vec![row],
            row.ancestors()
                .take(1)
                .flat_map(Node::children)
                .filter(|&other| other != row)
                .collect(),
        ),
        None if twins.is_empty() => return Vec::new(),
        None => (
            surroundings(node, &twins),
            twins.iter().take(50).filter_map(|&twin| surroundings(twin, &[node]).pop()).collect(),
        ),
    };
    let common: BTreeSet<String> = others.into_iter().take(200).flat_map(words_in).collect();
    // The other rows' controls may be hidden until they are hovered, and so be no twins.
    if twins.is_empty() && !own.iter().all(|word| common.contains(word)) {
        return Vec::new();
    }
    let telling = |above: &Node| {
        let mut all = words_in(*above);
        all.retain(|word| !common.contains(word) && !own.contains(word));
        // Numbers in a row are mostly dates and counts.
        if !all.iter().all(|word| word.contains(char::is_numeric)) {
            all.retain(|word| !word.chars().all(char::is_numeric));
        }
        all.truncate(MOST_CONTEXT);
        all
    };
    near.iter().map(telling).find(|all| !all.is_empty()).unwrap_or_default()
}
