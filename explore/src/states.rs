//! Tells which pages are one state.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use uaes::{Node, Page};
use url::Url;

use crate::places::{has_class, has_role, is_dialog, is_shared, tag_path};
use crate::route::Route;
use crate::words::{hash, pattern, without_data};

/// Past this, a route's pages change with their data after all, and count as its first state.
const MOST_STATES_OF_A_ROUTE: usize = 40;
const LONGEST_COMPLAINT: usize = 120;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(is|are) required\b|\b(must|may|can) ?not be\b|\binvalid\b|\bincorrect\b|\balready (exists|in use|taken)\b",
    )
});

/// Sorts pages into states. Text, rows, class names and ids are data, and make no difference.
///
/// ```
/// let page = |path: &str, html: &str| {
///     let url = format!("http://localhost{path}").parse().unwrap();
///     uaes::Page::from_html(html, &url, &Default::default()).unwrap()
/// };
/// let mut states = explore::States::default();
/// assert_eq!(states.of(&page("/pets/1", "<h1>Rex</h1><input name=age>")), 0);
/// assert_eq!(states.of(&page("/pets/2", "<h1>Leo</h1><input name=age>")), 0);
/// assert_eq!(states.of(&page("/pets/2", "<input name=age><p class=error>Too old</p>")), 1);
/// ```
#[derive(Default)]
pub struct States {
    by_key: FxHashMap<u64, usize>,
    /// The first route of each kind of page, by its outline.
    routes: FxHashMap<u64, Vec<Route>>,
    /// The route that stands for each one that was seen.
    stand_ins: FxHashMap<Route, Route>,
    /// How many states each route has, and its first.
    sizes: FxHashMap<u64, (usize, usize)>,
    count: usize,
}

/// What a page is taken for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Class {
    pub(crate) state: usize,
    /// Equal for the states of one route.
    pub(crate) route: u64,
    pub(crate) shows_errors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Trait {
    Field(u64),
    Button(u64),
    Frame(u64),
    Dialog,
    /// The chosen one of some tabs, or the only one shown of some panels.
    Choice(u64, usize),
    MarkedError,
    WordedError,
    ErrorStatus,
}

impl States {
    /// The page's state. States are numbered from 0 as they appear.
    pub fn of(&mut self, page: &Page) -> usize {
        self.classify(page, false).state
    }

    pub(crate) fn classify(&mut self, page: &Page, has_error_status: bool) -> Class {
        let mut traits = traits(page);
        traits.extend(has_error_status.then_some(Trait::ErrorStatus));
        let route = hash(self.stand_in(page, &traits));
        let shows_errors = traits.last().is_some_and(|last| *last >= Trait::MarkedError);
        Class { state: self.number(hash((route, &traits)), route), route, shows_errors }
    }

    /// The state of one of the browser's dialogs, which `cause` has opened over a page.
    pub(crate) fn of_dialog(&mut self, page: Option<&Url>, cause: &str, text: &str) -> Class {
        let own = page.map(Route::of).unwrap_or_default();
        let route = hash(self.stand_ins.get(&own).unwrap_or(&own));
        // A name in quotes is that of the record in question.
        let wording = text.split(['"', '\'', '“', '«']).next().unwrap_or_default();
        let key = hash((route, without_data(cause), without_data(wording)));
        Class { state: self.number(key, hash((route, "dialog"))), route, shows_errors: false }
    }

    fn number(&mut self, key: u64, route: u64) -> usize {
        if let Some(&state) = self.by_key.get(&key) {
            return state;
        }
        let (size, first) = self.sizes.entry(route).or_insert((0, self.count));
        if *size == MOST_STATES_OF_A_ROUTE {
            return *first;
        }
        *size += 1;
        self.by_key.insert(key, self.count);
        self.count += 1;
        self.count - 1
    }

    /// Pages that are built alike and differ in one part of the path show two records, unless a
    /// menu on them lists both.
    fn stand_in(&mut self, page: &Page, traits: &BTreeSet<Trait>) -> &Route {
        let own = Route::of(&page.url);
        self.stand_ins.entry(own).or_insert_with_key(|own| {
            let targets =
                page.elements.iter().filter_map(|element| element.href.as_ref()?.parse().ok());
            let targets: Vec<Route> = targets.map(|url| Route::of(&url)).collect();
            let is_in_menu = |other| targets.contains(own) && targets.contains(other);
            let alike = self.routes.entry(hash((traits, outline(page)))).or_default();
            let twin =
                alike.iter().find(|other| own.differs_in_a_name(other) && !is_in_menu(other));
            twin.cloned().unwrap_or_else(|| {
                alike.push(own.clone());
                own.clone()
            })
        })
    }
}

fn shown(page: &Page) -> impl Iterator<Item = Node<'_>> {
    page.documents.iter().flat_map(|document| document.nodes()).filter(|node| node.is_shown())
}

fn outline(page: &Page) -> BTreeSet<u64> {
    let is_block =
        |tag| matches!(tag, "h1" | "div" | "form" | "main" | "section" | "table" | "pre");
    shown(page).filter(|&node| is_block(node.tag()) && node.row().is_none()).map(tag_path).collect()
}

fn traits(page: &Page) -> BTreeSet<Trait> {
    let frames = page.documents.iter().skip(1).map(|frame| frame.base());
    let frames = frames.filter(|url| url.origin() == page.url.origin());
    let mut traits: BTreeSet<_> = frames.map(|url| Trait::Frame(hash(Route::of(url)))).collect();
    for node in shown(page) {
        traits.extend(
            [control(node), choice(node), only_panel(node), error(node)].into_iter().flatten(),
        );
        traits.extend((is_dialog(node) && !node.text().is_empty()).then_some(Trait::Dialog));
    }
    if traits.contains(&Trait::MarkedError) {
        traits.remove(&Trait::WordedError);
    }
    traits
}

/// Links are left out, since texts and lists bring their own, and so is what all pages share.
fn control(node: Node) -> Option<Trait> {
    let kind = node.attribute("type").unwrap_or("text").to_ascii_lowercase();
    let is_input = node.tag() == "input";
    let is_button = node.tag() == "button"
        || has_role(node, &["button"])
        || (is_input && matches!(&*kind, "submit" | "button" | "image" | "reset"));
    let is_choice = is_input && matches!(&*kind, "checkbox" | "radio");
    if is_button || is_choice {
        // Forms are laid out in tables and lists too, but those have fields to tell them by.
        return (node.row().is_none() && !is_shared(node)).then(|| Trait::Button(tag_path(node)));
    }
    let is_field = matches!(node.tag(), "select" | "textarea") || (is_input && kind != "hidden");
    let name = node.attribute("name").map(without_data);
    let name = name.filter(|_| node.lasting("name").is_some());
    (is_field && !is_shared(node)).then(|| Trait::Field(hash((node.tag(), kind, name))))
}

fn choice(node: Node) -> Option<Trait> {
    let is_chosen = node.attribute("aria-selected") == Some("true")
        || has_class(node, &["active", "selected", "current"]);
    let is_tab = |own: Node| has_role(own, &["tab", "tablist"]) || has_class(own, &["tab", "tabs"]);
    if !is_chosen || !std::iter::once(node).chain(node.ancestors().take(2)).any(is_tab) {
        return None;
    }
    let item = node.ancestors().next().filter(|above| above.tag() == "li").unwrap_or(node);
    Some(Trait::Choice(tag_path(item), item.index()))
}

/// Of siblings that are all panels, one is shown.
fn only_panel(parent: Node) -> Option<Trait> {
    let is_panel = |node: &Node| {
        matches!(node.tag(), "div" | "section" | "fieldset" | "form")
            && !node.is_row()
            && !node.text().is_empty()
    };
    let panels: Vec<Node> = parent.children().filter(is_panel).collect();
    let mut shown = panels.iter().enumerate().filter(|(_, panel)| panel.is_shown());
    let (index, _) = shown.next().filter(|_| panels.len() > 1 && shown.next().is_none())?;
    // The first is what a page without any hidden panel shows too.
    (index > 0 && parent.row().is_none()).then(|| Trait::Choice(tag_path(parent), index))
}

fn error(node: Node) -> Option<Trait> {
    let is_in_form = || node.form().is_some();
    let is_control = || matches!(node.tag(), "a" | "button" | "option" | "label" | "textarea");
    let is_field = matches!(node.tag(), "input" | "select" | "textarea");
    let is_pleased = || has_class(node, &["success", "info", "ng"]);
    let is_marked = has_class(node, &["error", "errors", "errorlist", "errornote", "invalid"])
        || has_role(node, &["alert"])
        || (has_class(node, &["danger"]) && has_class(node, &["alert"]));
    let is_data = || node.row().is_some() && !is_in_form();
    if node.attribute("aria-invalid") == Some("true")
        || (is_marked && (is_field || !node.text().is_empty()) && !is_pleased() && !is_data())
    {
        return Some(Trait::MarkedError);
    }
    let is_remark = node.text().len() <= LONGEST_COMPLAINT && node.children().next().is_none();
    (is_remark
        && !is_control()
        && is_in_form()
        && node.row().is_none()
        && COMPLAINT.is_match(node.text()))
    .then_some(Trait::WordedError)
}
