//! The elements on screen that might be a step's widget.

use std::collections::BTreeSet;

use scenario::{Action, Widget};
use uaes::{Element, Page};

use crate::matching::{Model, choose};
use crate::picture::Picture;
use crate::wording::words;
use crate::{Candidate, Error, Player, describe};

/// Of the recorded words next to a widget, so many must be next to its stand-in.
const LEAST_CONTEXT: f64 = 0.6;
const MOST_TEXTS: usize = 5;

pub(super) struct Match {
    pub(super) widget: Widget,
    pub(super) reason: String,
}

fn suits(element: &Element, old: &Widget, action: Action) -> bool {
    let role = old.property("role").unwrap_or_default();
    let is_field = matches!(element.action, uaes::Action::Type | uaes::Action::Select);
    let is_password =
        element.constraints.as_ref().is_some_and(|own| own.r#type.as_deref() == Some("password"));
    let was_password = old.properties.get("type").is_some_and(|kind| kind == "password");
    match action {
        // A password must not land where it is shown, or is sent as something else.
        Action::Type | Action::Append => is_field && (is_password || !was_password),
        Action::Select => element.action == uaes::Action::Select,
        Action::Upload => element.action == uaes::Action::Upload,
        Action::Check | Action::Uncheck => element.checked.is_some(),
        _ if role.is_empty() => true,
        _ if matches!(role, "textbox" | "searchbox" | "combobox" | "spinbutton") => is_field,
        _ => {
            !is_field
                && element.checked.is_some() == matches!(role, "checkbox" | "radio" | "switch")
        }
    }
}

/// How much of the widget's context these words have, from 0 to 1.
pub(super) fn share_of_context(old: &Widget, around: &[String]) -> f64 {
    let context = old.properties.get("context").map(|context| words(context)).unwrap_or_default();
    let found = context.iter().filter(|word| around.contains(word)).count();
    if context.is_empty() { 1.0 } else { found as f64 / context.len() as f64 }
}

/// The innermost elements that are no controls and have the widget's very text.
fn texts_like(page: &Page, old: &Widget) -> Vec<Element> {
    let wanted = old
        .properties
        .get("text")
        .or(old.properties.get("name"))
        .map(|text| words(text))
        .unwrap_or_default();
    let is_it = |node: uaes::Node| {
        node.is_shown() && node.text().len() <= 400 && words(node.text()) == wanted
    };
    let controls: Vec<_> =
        page.elements.iter().filter_map(|element| page.node_of(element)).collect();
    let nodes = page.documents.iter().flat_map(|document| document.nodes());
    let nodes =
        nodes.filter(|&node| !wanted.is_empty() && is_it(node) && !node.children().any(is_it));
    let nodes = nodes.filter(|&node| {
        !controls
            .iter()
            .any(|&control| control == node || (control.contains(node) && is_it(control)))
    });
    nodes
        .take(MOST_TEXTS)
        .filter_map(|node| page.element_at(node, &uaes::Options::default()))
        .collect()
}

impl Player {
    pub(super) fn page(&mut self) -> Result<Option<Page>, Error> {
        self.expect_change();
        if let browser::Rest::Dialog(_) = self.rest()? {
            return Ok(None);
        }
        match self.scan(&uaes::Options::default()) {
            Err(Error::Page(uaes::Error::Script(_))) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(super) fn on_screen(
        &mut self,
        old: &Widget,
        action: Action,
        nearest: &mut Vec<Candidate>,
    ) -> Result<Option<Match>, Error> {
        let Some(page) = self.page()? else { return Ok(None) };
        // A heading is no stand-in for a button that had its words.
        let was_control = old.properties.get("role").is_some_and(|role| {
            !matches!(
                role.as_str(),
                "heading" | "listitem" | "row" | "cell" | "paragraph" | "status" | "alert"
            )
        });
        let is_check = matches!(
            action,
            Action::Expect
                | Action::ExpectText
                | Action::Assert
                | Action::Script
                | Action::Hover
                | Action::DoubleClick
        );
        let may_be_text = !was_control
            && (is_check || (action == Action::Click && old.properties.contains_key("xpath")));
        let texts = if may_be_text { texts_like(&page, old) } else { Vec::new() };
        let suitable =
            page.elements.iter().chain(&texts).filter(|element| suits(element, old, action));
        let mut placed: Vec<_> =
            suitable.filter_map(|element| Some((element, page.node_of(element)?, 1.0))).collect();
        if old.properties.contains_key("context") {
            for (element, node, share) in &mut placed {
                *share = share_of_context(old, &describe::words_around(&page, element, *node));
            }
            placed.retain(|(.., share)| *share >= LEAST_CONTEXT);
            // Of elements that are called alike, only those that fit best stay.
            let fits: BTreeSet<_> = placed
                .iter()
                .map(|(element, _, share)| (element.name.clone(), (share * 100.0) as u32))
                .collect();
            placed.retain(|(element, _, share)| {
                fits.range(
                    (element.name.clone(), (share * 100.0) as u32 + 1)..(element.name.clone(), 101),
                )
                .next()
                .is_none()
            });
        }
        let mut candidates: Vec<Widget> =
            placed.iter().map(|&(element, node, _)| describe::widget(element, node)).collect();
        if old.properties.contains_key("image") {
            self.add_pictures(&mut candidates)?;
        }
        let choice = choose(&Model::built_in(), old, &candidates);
        let candidate = |&(at, confidence): &(usize, f64)| Candidate {
            description: candidates[at].description.clone(),
            locator: candidates[at].locator.clone(),
            confidence: (confidence * 100.0).round() / 100.0,
        };
        *nearest = choice.nearest.iter().map(candidate).collect();
        Ok(choice.taken.map(|(at, reason)| Match {
            widget: describe::widget_on(&page, placed[at].0, placed[at].1),
            reason,
        }))
    }

    fn add_pictures(&mut self, candidates: &mut [Widget]) -> Result<(), Error> {
        let Some((picture, [left, top])) = Picture::take(&self.window)? else { return Ok(()) };
        for widget in candidates.iter_mut().filter(|widget| !widget.properties.contains_key("text"))
        {
            let place =
                widget.rectangle.map(|own| [own.x, own.y, own.width, own.height].map(f64::from));
            let thumbnail = place.and_then(|[x, y, width, height]| {
                picture.thumbnail([x - left, y - top, width, height])
            });
            widget.properties.extend(thumbnail.map(|image| ("image".into(), image)));
        }
        Ok(())
    }
}
