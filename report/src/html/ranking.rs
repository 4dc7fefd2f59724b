//! The page's table of the scripts and the tested actions: those that leak, and then the riskiest.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};

use super::MOST_LISTED;
use crate::Summary;
use crate::status::is_tested;

pub(super) fn view(summary: &Summary) -> Value {
    let columns: BTreeSet<&String> =
        summary.profiles.iter().flat_map(|own| own.features.keys()).collect();
    // Of merged runs, the first holds.
    let scores: BTreeMap<_, _> =
        summary.ranking.iter().rev().map(|own| (&own.name, own.score)).collect();
    let profiles: BTreeMap<_, _> =
        summary.profiles.iter().rev().map(|own| (&own.name, &own.features)).collect();
    let row = |names: &[&String], rest: Value| {
        let score = names.iter().find_map(|name| scores.get(name)).copied();
        let profile = names.iter().find_map(|name| profiles.get(name));
        let features = columns.iter().map(|&name| profile.and_then(|own| own.get(name)));
        let leaks = rest.get_attr("status").is_ok_and(|own| own.as_str() == Some("leaks"));
        (
            if leaks { Some(f64::MAX) } else { score },
            context! { score, features => features.collect::<Vec<_>>(), ..rest },
        )
    };
    let scripts = summary.listed_scripts().map(|own| row(&[&own.name], Value::from_serialize(own)));
    let actions = summary.listed_actions(is_tested).map(|own| {
        let names: Vec<_> = own.scenario.iter().chain([&own.name]).collect();
        row(&names, context! { rounds => own.repetitions, ..Value::from_serialize(own) })
    });
    let mut rows: Vec<_> = scripts.chain(actions).collect();
    rows.sort_by(|a, b| b.0.unwrap_or(f64::MIN).total_cmp(&a.0.unwrap_or(f64::MIN)));
    let rows: Value = rows.into_iter().take(MOST_LISTED).map(|(_, row)| row).collect();
    context! { rows, columns }
}
