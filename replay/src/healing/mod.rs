//! Does a step whose widget is not where it was recorded, or says why not.

mod scene;
mod search;

use std::time::{Duration, Instant};

use scenario::{Action, Graph, Query, Step, Widget};
use url::Url;

use crate::locate::Purpose;
use crate::matching::is_ruled_out;
use crate::wording::{commits, words};
use crate::{Candidate, Error, Player};
use scene::Match;

/// A widget may come late, so another is looked for only after this.
const TIME_TO_APPEAR: Duration = Duration::from_millis(1500);
/// Once the app is known to have changed.
const TIME_TO_APPEAR_ELSEWHERE: Duration = Duration::from_millis(100);
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(400);
const MOST_SKIPPED_IN_A_ROW: usize = 3;

/// What a replay may do when a step's widget is not as it was recorded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Healing {
    /// Nothing: the step fails.
    Off,
    /// Nothing, except in the scenarios that it runs, such as a login.
    InRunsOnly,
    /// Take an equivalent element that is on screen.
    OnScreen,
    /// Also open menus and tabs, and scroll, to find one.
    #[default]
    Nearby,
    /// Also follow the links that an exploration has found to lead to one.
    Guided(Graph),
}

impl Healing {
    fn is_on(&self) -> bool {
        !matches!(self, Self::Off | Self::InRunsOnly)
    }
}

/// How a step was dealt with.
pub(crate) enum Outcome {
    Exact,
    /// With the steps that stand for it now, and what was changed.
    Healed(Vec<Step>, String),
    Skipped(String),
    Failed(String, Vec<Candidate>),
}

impl Player {
    /// `later` are the steps after it.
    pub(crate) fn heal(
        &mut self,
        step: &Step,
        later: &[Step],
        start: &Url,
        healing: &Healing,
    ) -> Result<Outcome, Error> {
        let Some(widget) = step.widget.as_ref().filter(|_| step.action != Action::ExpectGone)
        else {
            return self.perform(step, start).map(|()| Outcome::Exact);
        };
        let is_in_words = widget.locator.is_empty();
        if !healing.is_on() && !is_in_words {
            return self.perform(step, start).map(|()| Outcome::Exact);
        }
        let is_a_wait = step.timeout.is_some()
            && !is_in_words
            && matches!(step.action, Action::Expect | Action::Assert);
        let (deadline, mut has_searched) = (Instant::now() + self.options.patience, false);
        let mut wait = if self.has_healed { TIME_TO_APPEAR_ELSEWHERE } else { TIME_TO_APPEAR };
        loop {
            let problem = match is_in_words {
                true => "no element is clearly that one".into(),
                false => match self
                    .within(wait.min(self.options.patience), |own| own.perform(step, start))
                {
                    Err(Error::Failed(problem)) => problem,
                    other => return other.map(|()| Outcome::Exact),
                },
            };
            // An element that is there and is disabled, or has the wrong text, has no stand-in.
            let is_there = self.is_usable(widget, step.action)?;
            let (mut way, mut nearest) = (Vec::new(), Vec::new());
            // A wait with a timeout expects its widget late, and a look-alike must not end it.
            let is_early = is_a_wait && Instant::now() < deadline;
            let mut found = match () {
                () if is_there => None,
                () if is_early => self.by_fallbacks(widget, step.action)?,
                () => self.equivalent(step, healing, &mut nearest)?,
            };
            if found.is_none() && !is_there && !is_early && !has_searched && healing.is_on() {
                has_searched = true;
                if let Some(reason) = self.reason_to_skip(step, later, healing)? {
                    self.has_healed = true;
                    return Ok(Outcome::Skipped(reason));
                }
                found = self.search(step, start, healing, &mut way)?;
                // The search may have unfolded what this step used to.
                if found.is_none()
                    && let Some(reason) = self.reason_to_skip(step, later, healing)?
                {
                    self.has_healed = true;
                    return Ok(Outcome::Skipped(reason));
                }
            }
            match found {
                Some(found) => return self.use_instead(step, found, way, start),
                None if !is_early && Instant::now() >= deadline => {
                    return Ok(Outcome::Failed(problem, nearest));
                }
                None if is_in_words => std::thread::sleep(TIME_BETWEEN_LOOKS),
                None => {}
            }
            wait = TIME_BETWEEN_LOOKS;
        }
    }

    fn use_instead(
        &mut self,
        step: &Step,
        found: Match,
        mut way: Vec<Step>,
        start: &Url,
    ) -> Result<Outcome, Error> {
        let Match { widget, reason } = found;
        let mut new = step.clone();
        let old = new.widget.replace(widget.clone()).unwrap_or(widget.clone());
        if let Some(target) = &step.to {
            let dropping = Step::on(Action::Hover, target.clone());
            if !self.is_usable(target, Action::Hover)? {
                new.to = self
                    .equivalent(&dropping, &Healing::OnScreen, &mut Vec::new())?
                    .map(|own| own.widget)
                    .or(new.to);
            }
        }
        self.perform(&new, start)?;
        let name = |own: &Widget| own.properties.get("name").map(|name| words(name));
        if old.locator.is_empty()
            && way.is_empty()
            && (name(&old).is_none() || name(&old) == name(&widget))
        {
            return Ok(Outcome::Exact);
        }
        self.has_healed = true;
        let place = |own: &Widget| {
            own.locator.last().map_or(own.description.as_str(), Query::text).to_owned()
        };
        let mut change = format!(
            "from {} to {} at {}: {reason}",
            place(&old),
            widget.description,
            place(&widget)
        );
        change.extend(way.iter().map(|step| format!("; first had to {step}")));
        // What was not measured anew still holds, and a step in words stays in words.
        let kept = old
            .properties
            .iter()
            .filter(|(key, _)| matches!(key.as_str(), "image" | "reveals_next"));
        new.widget.iter_mut().for_each(|own| {
            own.properties.extend(kept.clone().map(|(a, b)| (a.clone(), b.clone())))
        });
        way.push(if old.locator.is_empty() { step.clone() } else { new });
        Ok(Outcome::Healed(way, change))
    }

    /// Whether the widget is on screen as it was recorded.
    fn is_usable(&mut self, widget: &Widget, action: Action) -> Result<bool, Error> {
        let purpose = if matches!(action, Action::Upload | Action::Script | Action::Assert) {
            Purpose::Find
        } else {
            Purpose::Show
        };
        let is_pointed_at = matches!(action, Action::Click | Action::DoubleClick | Action::Hover);
        let mut try_for = |purpose| match self
            .within(Duration::ZERO, |own| own.patiently(|own| own.locate(widget, purpose, "")))
        {
            Err(Error::Failed(problem)) => Ok(Some(problem)),
            Err(Error::Browser(error)) if error.is_one_of(&["unexpected alert open"]) => Ok(None),
            other => other.map(|_| None),
        };
        if widget.locator.is_empty() || try_for(purpose)?.is_some() {
            return Ok(false);
        }
        // One in a drawer that is pushed off the screen is drawn all the same.
        Ok(!is_pointed_at
            || try_for(Purpose::Point)?.is_none_or(|problem| problem.ends_with("disabled")))
    }

    /// What stands for the step's widget on the page as it is.
    fn equivalent(
        &mut self,
        step: &Step,
        healing: &Healing,
        nearest: &mut Vec<Candidate>,
    ) -> Result<Option<Match>, Error> {
        let Some(old) = &step.widget else { return Ok(None) };
        if let Some(found) = self.by_fallbacks(old, step.action)? {
            return Ok(Some(found));
        }
        let found = self.on_screen(old, step.action, nearest)?;
        let is_exact =
            |found: &Match| found.reason.contains("same name") || found.reason.contains("only one");
        if found.is_some() || !healing.is_on() {
            return Ok(found.filter(|found| healing.is_on() || is_exact(found)));
        }
        // A row's place may be another row's by now, so its text has to fit.
        let own = std::slice::from_ref(&old.locator)
            .iter()
            .filter(|_| !old.properties.contains_key("context"));
        self.by_locators(
            old,
            &own.cloned().collect::<Vec<_>>(),
            step.action,
            "its locator still finds it, with another text",
        )
    }

    fn by_fallbacks(&mut self, old: &Widget, action: Action) -> Result<Option<Match>, Error> {
        self.by_locators(old, &old.fallbacks, action, "another of its locators finds it")
    }

    /// A locator that counts its way to an element finds a neighbour once that is gone.
    fn by_locators(
        &mut self,
        old: &Widget,
        locators: &[Vec<Query>],
        action: Action,
        reason: &str,
    ) -> Result<Option<Match>, Error> {
        let is_lasting = |query: &Query| {
            let text = query.text();
            !text.contains(|c: char| c.is_ascii_digit())
                && (text.ends_with(']')
                    || text.rsplit(' ').next().is_some_and(|last| last.contains('#')))
        };
        for locator in locators.iter().filter(|locator| locator.last().is_some_and(is_lasting)) {
            let mut widget = old.clone();
            widget.locator = locator.clone();
            widget.locator.iter_mut().last().into_iter().for_each(|last| last.index = None);
            widget.fallbacks.retain(|own| own != locator);
            widget
                .properties
                .retain(|key, _| !matches!(key.as_str(), "text" | "field_name" | "label"));
            if self.is_usable(&widget, action)? {
                let found = self.locate(&widget, Purpose::Find, "")?;
                if !is_ruled_out(old, &found.label) {
                    return Ok(Some(Match { widget, reason: reason.into() }));
                }
            }
        }
        Ok(None)
    }

    /// A step that only led to a later widget is not needed if that is on screen already.
    fn reason_to_skip(
        &mut self,
        step: &Step,
        later: &[Step],
        healing: &Healing,
    ) -> Result<Option<String>, Error> {
        let chain = std::iter::once(step)
            .chain(later)
            .take(MOST_SKIPPED_IN_A_ROW)
            .take_while(|own| only_leads_on(own));
        for next in later.iter().take(chain.count()) {
            let Some(widget) = next.widget.as_ref().filter(|_| next.action != Action::ExpectGone)
            else {
                break;
            };
            if self.is_usable(widget, next.action)?
                || self.equivalent(next, healing, &mut Vec::new())?.is_some()
            {
                return Ok(Some(format!(
                    "it is gone, and {} is on screen already",
                    widget.description
                )));
            }
        }
        Ok(None)
    }
}

/// Whether the step changes no data, as far as is known.
fn only_leads_on(step: &Step) -> bool {
    let Some(widget) = &step.widget else { return false };
    let get = |key: &str| widget.property(key).unwrap_or_default();
    let is_recorded_here = !get("xpath").is_empty();
    let names = format!("{} {} {}", get("name"), get("id"), widget.description);
    let opens =
        if is_recorded_here { get("reveals_next") == "true" } else { search::is_opener(&names) };
    match step.action {
        Action::Hover | Action::Scroll => true,
        Action::Click => opens && !commits(get("name")),
        _ => false,
    }
}
