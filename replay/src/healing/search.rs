//! Looks for a widget that is not on screen, with actions that change no data.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use scenario::{Action, Graph, Step, Transition, Widget};
use uaes::{Element, Node, Page};
use url::Url;

use super::Healing;
use super::scene::{Match, share_of_context};
use crate::wording::{agreement, commits, words};
use crate::{Error, Player, describe};

const MOST_ATTEMPTS: usize = 12;
const MOST_LINKS: usize = 5;
const PATIENCE: Duration = Duration::from_millis(300);
#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "menu", "hamburger", "burger", "toggler", "dropdown", "more", "expand", "advanced", "navigation", "collapse",
];

/// Whether these words are those of a control that unfolds something.
pub(super) fn is_opener(text: &str) -> bool {
    words(text).iter().any(|word| OPENERS.contains(&word.as_str()))
        || text.contains(['☰', '⋮', '⋯'])
}

/// How to unfold what an element hides, and how likely the widget is in there.
fn opening(element: &Element, node: Node, old: &Widget) -> Option<(Action, f64)> {
    let attribute = |name| node.attribute(name).unwrap_or_default();
    let name = old.property("name").unwrap_or_default();
    let mentions = |near: Node| !name.is_empty() && near.text().contains(name);
    let closeness = std::iter::once(node)
        .chain(node.ancestors())
        .take(4)
        .position(mentions)
        .map_or(0.0, |level| 4.0 - level as f64);
    if !element.reveals.is_empty() || (element.action == uaes::Action::Hover && closeness > 0.0) {
        let around: Vec<String> = node.texts().flat_map(words).collect();
        return Some((Action::Hover, closeness + 2.0 * share_of_context(old, &around)));
    }
    let sends = node.form().is_some()
        && matches!(node.tag(), "button" | "input")
        && attribute("type") != "button";
    let leaves = !attribute("href").is_empty()
        && !attribute("href").starts_with('#')
        && !attribute("href").starts_with("javascript:");
    let is_open = attribute("aria-expanded") == "true"
        || attribute("aria-selected") == "true"
        || (node.tag() == "summary"
            && node.ancestors().next().is_some_and(|details| details.attribute("open").is_some()));
    let says_so = attribute("aria-expanded") == "false"
        || !attribute("aria-haspopup").is_empty()
        || node.tag() == "summary"
        || attribute("role") == "tab";
    let looks_so =
        is_opener(&format!("{} {} {}", element.name, attribute("id"), attribute("class")))
            && attribute("role") != "menuitem"
            && !attribute("class").contains("item");
    let is_safe = element.action == uaes::Action::Click
        && element.checked.is_none()
        && !sends
        && !leaves
        && !is_open
        && !commits(&element.name);
    (is_safe && (says_so || looks_so))
        .then_some((Action::Click, closeness + f64::from(u8::from(says_so))))
}

impl Player {
    /// Adds the steps that have led to the widget to `way`.
    pub(super) fn search(
        &mut self,
        step: &Step,
        start: &Url,
        healing: &Healing,
        way: &mut Vec<Step>,
    ) -> Result<Option<Match>, Error> {
        let Some(old) = step
            .widget
            .as_ref()
            .filter(|_| matches!(healing, Healing::Nearby | Healing::Guided(_)))
        else {
            return Ok(None);
        };
        let (mut tried, mut known) = (HashSet::new(), HashSet::new());
        for _ in 0..MOST_ATTEMPTS {
            let Some(page) = self.page()? else { return Ok(None) };
            let mut openers = openers(&page, old);
            openers.retain(|(own, _)| {
                !tried.contains(&own.widget.as_ref().map(|widget| widget.locator.clone()))
            });
            // What the last attempt has brought up comes first, and needs that attempt.
            let is_new = |own: &Step| !known.is_empty() && !known.contains(&own.to_string());
            openers.sort_by(|a, b| is_new(&b.0).cmp(&is_new(&a.0)).then(b.1.total_cmp(&a.1)));
            let Some((next, _)) = openers.first().cloned() else { break };
            if !is_new(&next) {
                way.clear();
            }
            known.extend(openers.iter().map(|(own, _)| own.to_string()));
            tried.insert(next.widget.as_ref().map(|widget| widget.locator.clone()));
            if self.try_step(&next, start)? {
                way.push(next);
                if let Some(found) = self.found_now(step, old)? {
                    return Ok(Some(found));
                }
            }
        }
        way.clear();
        let Healing::Guided(graph) = healing else { return Ok(None) };
        let here = self.page()?.map(|page| page.url);
        for link in here.map(|url| links_towards(graph, &url, old)).unwrap_or_default() {
            let link = link.clone();
            let is_done = self.try_step(&link, start)?;
            way.extend(is_done.then_some(link));
            if let Some(found) = self.found_now(step, old)?.filter(|_| is_done) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn try_step(&mut self, step: &Step, start: &Url) -> Result<bool, Error> {
        match self.within(PATIENCE, |own| own.perform(step, start)) {
            Err(Error::Failed(_)) => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn found_now(&mut self, step: &Step, old: &Widget) -> Result<Option<Match>, Error> {
        match self.is_usable(old, step.action)? {
            true => Ok(Some(Match { widget: old.clone(), reason: "it was out of sight".into() })),
            false => self.equivalent(step, &Healing::OnScreen, &mut Vec::new()),
        }
    }
}

fn openers(page: &Page, old: &Widget) -> Vec<(Step, f64)> {
    let step = |element: &Element| {
        let node = page.node_of(element)?;
        opening(element, node, old)
            .map(|(action, hope)| (Step::on(action, describe::widget(element, node)), hope))
    };
    page.elements.iter().filter_map(step).chain([(Step::new(Action::Scroll), 0.5)]).collect()
}

/// The fewest links from a state at this address to one that has the widget.
fn links_towards<'a>(graph: &'a Graph, here: &Url, old: &Widget) -> Vec<&'a Step> {
    let wanted = old.property("name").unwrap_or_default();
    let has_it = |own: &&Transition| {
        own.steps
            .iter()
            .flat_map(|step| &step.widget)
            .any(|widget| agreement(wanted, widget.property("name").unwrap_or_default()) > 0.99)
    };
    let goals: HashSet<usize> =
        graph.transitions.iter().filter(has_it).map(|own| own.from).collect();
    let route = |url: &Url| {
        format!("{}#{}", url.path(), url.fragment().unwrap_or_default())
            .replace(|c: char| c.is_ascii_digit(), "")
    };
    let starts = graph
        .states
        .iter()
        .filter(|state| state.url.parse().is_ok_and(|url| route(&url) == route(here)));
    let mut ways: HashMap<usize, Vec<&Step>> =
        starts.clone().map(|state| (state.id, Vec::new())).collect();
    let mut waiting: VecDeque<usize> = starts.map(|state| state.id).collect();
    while let Some(state) = waiting.pop_front() {
        let way = ways[&state].clone();
        if goals.contains(&state) && !way.is_empty() {
            return way;
        }
        for Transition { to, steps, .. } in
            graph.transitions.iter().filter(|own| own.from == state && way.len() < MOST_LINKS)
        {
            let is_link = |step: &'a Step| {
                step.widget.as_ref().is_some_and(|own| {
                    own.property("role") == Some("link")
                        && !commits(own.property("name").unwrap_or_default())
                })
            };
            if let [step] = &steps[..]
                && is_link(step)
                && !ways.contains_key(to)
            {
                ways.insert(*to, [&way[..], &[step]].concat());
                waiting.push_back(*to);
            }
        }
    }
    Vec::new()
}
