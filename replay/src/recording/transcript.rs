//! Turns the page's reports into steps.

use std::path::Path;

use scenario::{Action, Input, Scenario, Step, Widget};
use serde::Deserialize;
use uaes::{Note, Page};
use url::{Position, Url};

use crate::describe;

/// What `record.js` sends.
#[derive(Deserialize)]
pub(super) struct Report {
    kind: Kind,
    tab: usize,
    value: Option<String>,
    #[serde(default)]
    is_password: bool,
    /// From the top page down to the element's frame.
    #[serde(default)]
    notes: Vec<Note>,
    #[serde(default)]
    to: Vec<Note>,
    /// The box of a control that has no text.
    pub(super) icon: Option<[f64; 4]>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// The pointer is over an icon.
    Peek,
    /// The page is leaving by itself.
    Leave,
    #[serde(untagged)]
    Step(Action),
}

impl Report {
    pub(super) fn is_peek(&self) -> bool {
        self.kind == Kind::Peek
    }
}

pub(super) struct Transcript {
    scenario: Scenario,
    password_variable: String,
    /// The fields that a password was typed in, by their names.
    password_fields: Vec<String>,
    tab: usize,
    /// Whether the next page to arrive is the app's own doing.
    expects_page: bool,
    icon: Option<([f64; 4], String)>,
    /// The page as it was before the last step.
    before: Option<Page>,
}

impl Transcript {
    pub(super) fn new(mut scenario: Scenario, password_variable: &str) -> Self {
        scenario.steps.push(Step::new(Action::Open));
        let (password_variable, password_fields) = (password_variable.into(), Vec::new());
        Self {
            scenario,
            password_variable,
            password_fields,
            tab: 1,
            expects_page: true,
            icon: None,
            before: None,
        }
    }

    pub(super) fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub(super) fn add_icon(&mut self, place: [f64; 4], thumbnail: Option<String>) {
        self.icon = thumbnail.map(|thumbnail| (place, thumbnail));
    }

    pub(super) fn add(&mut self, report: Report, discovery: &uaes::Options) {
        let action = match report.kind {
            Kind::Peek => return,
            Kind::Leave => return self.expects_page = true,
            // A new tab's first page comes of the step that opened the tab.
            Kind::Step(Action::Open)
                if std::mem::take(&mut self.expects_page) || report.tab > self.tab =>
            {
                return;
            }
            // The start page may be loaded twice before anything is done.
            Kind::Step(Action::Open)
                if self.scenario.steps.len() == 1
                    && report.value.as_deref() == Some(self.scenario.url.as_str()) =>
            {
                return;
            }
            Kind::Step(action) => action,
        };
        let steps = &mut self.scenario.steps;
        if std::mem::replace(&mut self.tab, report.tab) != report.tab {
            steps.push(Step::new(Action::SwitchTab).with(report.tab.to_string()));
        }
        match action {
            Action::DoubleClick => {
                let clicks = steps
                    .iter()
                    .rev()
                    .take(2)
                    .take_while(|step| step.action == Action::Click)
                    .count();
                steps.truncate(steps.len() + 1 - clicks.max(1));
                steps
                    .last_mut()
                    .filter(|_| clicks > 0)
                    .into_iter()
                    .for_each(|step| step.action = action);
            }
            Action::Type if report.notes.is_empty() => {
                let last = steps
                    .last_mut()
                    .filter(|step| step.action == Action::Type && !report.is_password);
                // A page may show a password as it is typed, and it stays one.
                let last = last.filter(|step| !matches!(step.input, Some(Input::Env(_))));
                last.into_iter()
                    .for_each(|step| step.input = report.value.clone().map(Input::from));
            }
            _ => self.add_step(action, report, discovery),
        }
    }

    fn add_step(&mut self, action: Action, report: Report, discovery: &uaes::Options) {
        let read =
            |notes: &[Note]| Page::from_notes(notes, action == Action::Expect, discovery).ok();
        let describe = |(page, element): &(Page, uaes::Element)| {
            Some(describe::widget_on(page, element, page.node_of(element)?))
        };
        let placed = read(&report.notes);
        let mut step = Step::new(action);
        (step.widget, step.to) =
            (placed.as_ref().and_then(describe), read(&report.to).as_ref().and_then(describe));
        if step.widget.is_none() && !report.notes.is_empty() {
            return;
        }
        step.input = self.input(action, &report, step.widget.as_ref());
        if let (Some(widget), Some((_, image))) =
            (&mut step.widget, self.icon.clone().filter(|(place, _)| Some(*place) == report.icon))
        {
            widget.properties.insert("image".into(), image);
        }
        // A click that only gives a field the focus is part of the typing.
        let steps = &mut self.scenario.steps;
        let locator = |step: &Step| step.widget.as_ref().map(|widget| widget.locator.clone());
        let is_part = |last: &mut Step| {
            matches!(last.action, Action::Click | Action::Type) && locator(last) == locator(&step)
        };
        while action == Action::Type && steps.pop_if(is_part).is_some() {}
        if let Some((page, element)) = placed {
            let trigger = page.node_of(&element).and_then(|node| node.hover_trigger());
            let trigger = trigger.and_then(|node| {
                Some(describe::widget_on(&page, &page.element_at(node, discovery)?, node))
            });
            let was_there =
                |before: &Page| before.elements.iter().any(|own| own.locator == element.locator);
            if let (Some(last), Some(false)) = (
                steps.last_mut().and_then(|last| last.widget.as_mut()),
                self.before.as_ref().map(was_there),
            ) && action != Action::Expect
            {
                last.properties.insert("reveals_next".into(), "true".into());
            }
            steps.extend(
                trigger
                    .filter(|_| action == Action::Click)
                    .map(|widget| Step::on(Action::Hover, widget)),
            );
            self.before = Some(page);
        }
        if step.check().is_ok() {
            steps.push(step);
        }
    }

    fn input(&mut self, action: Action, report: &Report, widget: Option<&Widget>) -> Option<Input> {
        if report.is_password {
            // A field that confirms a password has the same name, apart from a number or such a word.
            let name = widget
                .and_then(|own| own.properties.get("field_name").or(own.properties.get("name")));
            let name = crate::wording::words(name.map_or("", String::as_str)).concat();
            let name = ["confirmation", "confirm", "repeat", "again"]
                .iter()
                .fold(name, |name, word| name.replace(word, ""));
            let name = name.replace(char::is_numeric, "");
            let number = self.password_fields.iter().take_while(|&known| *known != name).count();
            self.password_fields.extend((number == self.password_fields.len()).then_some(name));
            let ending = if number == 0 { String::new() } else { format!("_{}", number + 1) };
            return Some(Input::Env(format!("{}{ending}", self.password_variable)));
        }
        let value = report.value.clone().filter(|value| {
            action == Action::Type || action == Action::Accept || !value.is_empty()
        })?;
        Some(match action {
            // A page is told a file's name, and not its folder.
            Action::Upload if !Path::new(&value).is_file() => Input::Sample(value),
            Action::Open => {
                let url = uaes::without_secrets(Url::parse(&value).ok()?);
                let is_the_apps = url.origin() == self.scenario.url.origin();
                if is_the_apps { &url[Position::BeforePath..] } else { url.as_str() }.into()
            }
            _ => value.into(),
        })
    }
}
