//! What an exploration's events add up to.

use std::collections::{BTreeMap, BTreeSet};

use run::{Event, Explored, Fault, LeftOut, Reached};
use serde_json::{Value, json};

use crate::figures::counted;
use crate::text::{SKIPPED, one_line, titled_list};

#[derive(Clone, Debug, Default)]
pub(crate) struct Exploration {
    pub(crate) states: Vec<Reached>,
    /// By its state, its action and the state that it led to.
    pub(crate) transitions: BTreeMap<(usize, String, usize), Taken>,
    pub(crate) faults: BTreeMap<usize, Fault>,
    events: u64,
    pub(crate) end: Option<Explored>,
    /// What was left out after the exploration had ended.
    dropped: Vec<LeftOut>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Taken {
    count: u64,
    /// The event that first took it.
    pub(crate) first: u64,
    /// Those of its first time.
    pub(crate) requests: Vec<String>,
    pub(crate) faults: BTreeSet<usize>,
}

impl Exploration {
    pub(crate) fn add(&mut self, event: &Event) {
        match event {
            Event::Reached(state) => self.states.push(state.clone()),
            Event::Acted(acted) => {
                let first = || Taken {
                    first: acted.number,
                    requests: acted.requests.clone(),
                    ..Taken::default()
                };
                let key = (acted.from, acted.action.clone(), acted.to);
                let taken = self.transitions.entry(key).or_insert_with(first);
                taken.count += 1;
                taken.faults.extend(&acted.faults);
                self.events = acted.number;
            }
            Event::Faulted(fault) => drop(self.faults.insert(fault.id, fault.clone())),
            Event::Explored(end) => self.end = Some(end.clone()),
            Event::Dropped(action) => self.dropped.push(action.clone()),
            _ => {}
        }
    }

    /// Each run numbers its own states, so only the first graph is kept.
    pub(crate) fn merge(&mut self, other: Self) {
        if !self.has_begun() {
            *self = other;
            return;
        }
        let known = self.left_out();
        let further: Vec<_> =
            other.left_out().into_iter().filter(|own| !known.contains(own)).cloned().collect();
        self.dropped.extend(further);
        if let Some((end, other)) = self.end.as_mut().zip(other.end) {
            end.error = end.error.take().or(other.error);
            let skipped: Vec<_> =
                other.skipped.into_iter().filter(|own| !end.skipped.contains(own)).collect();
            end.skipped.extend(skipped);
        }
        for mut fault in other.faults.into_values() {
            if self
                .faults
                .values()
                .all(|own| (&own.kind, &own.message) != (&fault.kind, &fault.message))
            {
                fault.id = self.faults.last_key_value().map_or(0, |(id, _)| id.saturating_add(1));
                self.faults.insert(fault.id, fault);
            }
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.end.is_some() || !self.states.is_empty()
    }

    /// Whether it did something, and nothing cut it short.
    pub(crate) fn is_whole(&self) -> bool {
        self.events > 0 && self.end.as_ref().is_some_and(|end| end.error.is_none())
    }

    pub(crate) fn left_out(&self) -> Vec<&LeftOut> {
        self.dropped.iter().chain(self.end.iter().flat_map(|end| &end.left_out)).collect()
    }

    pub(crate) fn to_json(&self) -> Value {
        let transitions = self.transitions.iter().map(|((from, action, to), taken)| {
            json!({ "from": from, "to": to, "action": action, "count": taken.count })
        });
        let state = |own: &Reached| json!({ "id": own.id, "url": own.url, "title": own.title, "dialog": own.dialog });
        let end = self.end.as_ref();
        json!({
            "states": self.states.iter().map(state).collect::<Vec<_>>(),
            "transitions": transitions.collect::<Vec<_>>(),
            "faults": self.faults.values().collect::<Vec<_>>(),
            "events": self.events,
            "seed": end.map(|end| end.seed),
            "actions": end.map(|end| end.actions),
            "actions_taken": end.map(|end| end.taken),
            "skipped": end.map(|end| &end.skipped),
            "left_out": self.left_out(),
            "graph": end.map(|end| &end.graph),
            "scenarios": end.map(|end| &end.scenarios),
            "scenarios_replayed": end.map(|end| end.replayed),
            "cut_short": end.and_then(|end| end.error.as_ref()),
        })
    }

    pub(crate) fn reach(&self) -> String {
        let states = counted(self.states.len() as f64, "state", "states");
        let Some(end) = &self.end else {
            return format!("Reached {states}; the exploration has not ended.");
        };
        format!(
            "Reached {states} and took {} of {} in {}, with seed {}.",
            end.taken,
            counted(end.actions as f64, "action", "actions"),
            counted(self.events as f64, "event", "events"),
            end.seed,
        )
    }

    /// The faults, and what was and was not covered. Where a run has coverage, that tells
    /// what was skipped and how many actions there are.
    pub(crate) fn lines(&self, has_coverage: bool) -> Vec<String> {
        let mut lines: Vec<String> = self.faults.values().map(fault).collect();
        let skipped: Vec<_> = self.end.iter().flat_map(|end| &end.skipped).collect();
        if !has_coverage {
            lines.extend(list(SKIPPED, &skipped));
        }
        lines.extend(list("Seen, and not used:", &self.left_out()));
        lines.extend(
            self.end
                .iter()
                .flat_map(|end| &end.error)
                .map(|why| format!("The exploration is incomplete: {why}")),
        );
        lines.extend((!has_coverage).then(|| self.reach()));
        lines
    }
}

pub(crate) fn fault(fault: &Fault) -> String {
    let doubt = if fault.confirmed { "" } else { "   (not confirmed by a replay)" };
    let mut text =
        format!("FAULT  {}: {}{doubt}\n       on      {}\n", fault.kind, fault.message, fault.url);
    let steps = fault.steps.iter().zip(1..);
    text.extend(
        steps.map(|(step, number)| format!("       step {number:<2} {}\n", one_line(step))),
    );
    text.extend(fault.screenshot.iter().map(|file| format!("       see     {file}\n")));
    let file = shlex::try_quote(&fault.scenario).unwrap_or_default();
    text + &format!("       replay  leakhound replay {file}\n")
}

fn list(title: &str, actions: &[&LeftOut]) -> Vec<String> {
    titled_list(
        title,
        actions.iter().map(|own| format!("{}: {}", own.action, own.reason)).collect(),
    )
}
