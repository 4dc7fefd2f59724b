//! The states and transitions that `web/state-graph.js` draws.

use std::collections::{HashSet, VecDeque};

use minijinja::{Value, context};
use run::Verdict;
use serde_json::json;

use super::pictures::Pictures;
use crate::Report;
use crate::comparison::sends;

const MOST_STATES: usize = 2_000;
const MOST_TRANSITIONS: usize = 6_000;

pub(super) fn view(report: &Report, pictures: &mut Pictures) -> Option<Value> {
    let part = report.parts.iter().find(|part| !part.summary.exploration.states.is_empty())?;
    let exploration = &part.summary.exploration;
    let shown = &exploration.states[..exploration.states.len().min(MOST_STATES)];
    let mut in_order: Vec<_> = exploration.transitions.iter().collect();
    in_order.retain(|((from, _, to), _)| *from.max(to) < shown.len());
    in_order.sort_by_key(|(_, taken)| taken.first);
    let tree = shortest_ways(shown.len(), in_order.iter().map(|((from, _, to), _)| (*from, *to)));
    let mut transitions = Vec::new();
    for (at, ((from, action, to), taken)) in in_order.into_iter().enumerate() {
        let leaks =
            report.whole.with(Verdict::Leak).filter(|leak| sends(&leak.step, &taken.requests));
        let leaks: Vec<_> = leaks.map(|leak| [&leak.fingerprint, &leak.headline]).collect();
        let is_way = tree.contains(&at);
        let matters = is_way || !leaks.is_empty() || !taken.faults.is_empty();
        let action = format!("{action:.120}");
        let own = json!({
            "from": from, "to": to, "action": action, "isWay": is_way, "leaks": leaks,
            "faults": taken.faults,
        });
        transitions.push((matters, own));
    }
    transitions.sort_by_key(|(matters, _)| !matters);
    let transitions: Vec<_> =
        transitions.into_iter().take(MOST_TRANSITIONS).map(|(_, own)| own).collect();
    let state = |state: &run::Reached| {
        let name = state.dialog.as_ref().unwrap_or(&state.title);
        let path = state.url.splitn(4, '/').nth(3).unwrap_or_default();
        let picture = pictures.embed(&part.folder, state.thumbnail.as_ref());
        context! { id => state.id, name => format!("{name:.120}"), path => format!("/{path:.160}"), picture }
    };
    Some(context! {
        states => shown.iter().map(state).collect::<Value>(),
        is_cut => shown.len() < exploration.states.len() || transitions.len() == MOST_TRANSITIONS,
        // In a script element, only `<` could end the text.
        transitions => Value::from_safe_string(json!(transitions).to_string().replace('<', "\\u003c")),
        reach => exploration.reach(),
    })
}

/// The positions of the transitions that lead to each state in the fewest steps. A state that none
/// leads to, as the one after a login, starts a tree of its own.
fn shortest_ways(
    states: usize,
    transitions: impl Iterator<Item = (usize, usize)>,
) -> HashSet<usize> {
    let mut onward = vec![Vec::new(); states];
    transitions.enumerate().for_each(|(at, (from, to))| onward[from].push((at, to)));
    let (mut reached, mut ways) = (HashSet::new(), HashSet::new());
    for root in 0..states {
        let mut waiting = VecDeque::from_iter(reached.insert(root).then_some(root));
        while let Some(state) = waiting.pop_front() {
            for &(at, to) in onward[state].iter().filter(|(_, to)| reached.insert(*to)) {
                ways.insert(at);
                waiting.push_back(to);
            }
        }
    }
    ways
}
