//! A profile as a row of a features file.

use harness::Profile;
use jvm_probe::AppClasses;
use leakpred::{Feature, Model, Row, Table};
use run::{Event, Run, Verdict};

const MAX_LABEL: f64 = 20.0;

/// The holders with no known limit that a profile's dumps saw grow, and their bytes in a round.
pub(crate) fn kept_in(profile: &Profile) -> Vec<(String, f64)> {
    let open = profile.growth.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
    open.filter_map(|finding| finding.holder.clone().zip(finding.bytes_per_round)).collect()
}

/// `kept` has the bytes that each growing holder gains in a round, once these are measured.
pub(crate) fn row_of(
    name: &str,
    profile: &Profile,
    kept: Option<&[(String, f64)]>,
    app: Option<&AppClasses>,
) -> Row {
    let bytes = kept.map(|kept| kept.iter().fold(0.0, |sum, (_, bytes)| sum + bytes));
    let features = [
        (Feature::New, profile.new),
        (Feature::Free, profile.free),
        (Feature::NewArray, profile.new_array),
        (Feature::Open, profile.open),
        (Feature::Close, profile.close),
        (Feature::ElapsedMs, Some(profile.elapsed.as_millis() as f64)),
        (Feature::SurvivedBytes, bytes),
        (Feature::SurvivedInApp, app.zip(kept).and_then(|(app, kept)| survived_in(app, kept))),
        (Feature::Handles, Some(profile.handles as f64)),
    ];
    let extras = [
        ("cpu_ms", profile.cpu_time.as_millis() as u64),
        ("resident_bytes", profile.resident_bytes),
        ("threads", profile.threads),
        ("descriptors", profile.descriptors),
    ];
    let mut row = Row::new(name);
    row.features =
        features.into_iter().filter_map(|(feature, value)| Some((feature, value?))).collect();
    row.extras = extras.into_iter().map(|(column, value)| (column.into(), value as f64)).collect();
    row
}

pub(crate) fn tell_features(row: &Row, run: &Run) {
    let mut profiled = run::Profiled::default();
    profiled.name = row.script.clone();
    profiled.features =
        row.features.iter().map(|(feature, &value)| (feature.column().into(), value)).collect();
    profiled.features.extend(row.extras.clone());
    run.emit(Event::Profiled(profiled));
}

pub(crate) fn tell_ranking(model: &Model, table: &Table, run: &Run) {
    match model.rank(table) {
        Ok(ranking) => {
            let mut ranked = run::Ranked::default();
            for script in ranking.scripts {
                let mut score = run::Score::default();
                (score.name, score.score) = (script.name, script.score);
                ranked.scripts.push(score);
            }
            run.emit(Event::Ranked(ranked));
        }
        Err(_) if table.rows.is_empty() => {}
        Err(error) => run.notice(format!("the scripts are not ranked: {error}")),
    }
}

fn survived_in(app: &AppClasses, kept: &[(String, f64)]) -> Option<f64> {
    let classes = app.loaded().ok()?;
    let is_the_apps =
        |holder: &String| holder.rsplit_once('.').is_some_and(|(class, _)| classes.contains(class));
    let own = kept.iter().filter(|(holder, _)| is_the_apps(holder));
    Some(own.fold(0.0, |sum, (_, bytes)| sum + bytes))
}

/// The paper's scale of 0 to 20: 0 for no leak, and one more for each doubling of the bytes that
/// a round leaks.
pub(crate) fn label_of(leaks: bool, bytes: f64) -> f64 {
    if leaks { bytes.log2().round().clamp(1.0, MAX_LABEL) } else { 0.0 }
}
