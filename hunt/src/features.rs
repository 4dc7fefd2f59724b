//! A profile as a row of a features file.

use harness::Profile;
use jvm_probe::{AppClasses, Counters};
use leakpred::{Feature, Row};
use run::{Event, Verdict};

use crate::rig::Rig;

const MAX_LABEL: f64 = 20.0;

/// The counters, or a notice of what is missing without them.
pub(crate) fn start_counters<'a>(rig: &'a Rig) -> Option<Counters<'a>> {
    let started = rig.app.attached()?.start_counters(&rig.options.packages);
    let missing = "the features new, newarray, free, open and close are missing, which affects only the ranking";
    match started.and_then(|mut counters| Ok((counters.read()?, counters))) {
        Ok((counts, counters)) => {
            if counts.counting_classes == 0 {
                rig.run.notice("no loaded class was recognised as the app's own, so counts may be 0; name its packages with --package");
            }
            if counts.failed_classes > 0 {
                rig.run.notice(format!(
                    "{} of the app's classes cannot be counted in",
                    counts.failed_classes
                ));
            }
            Some(counters)
        }
        Err(jvm_probe::Error::Cancelled) => None,
        Err(error) => {
            rig.run.notice(format!("{error}; {missing}"));
            None
        }
    }
}

/// Tells the run the features too.
pub(crate) fn row_of(name: &str, profile: &Profile, app: Option<&AppClasses>, rig: &Rig) -> Row {
    let features = [
        (Feature::New, profile.new),
        (Feature::Free, profile.free),
        (Feature::NewArray, profile.new_array),
        (Feature::Open, profile.open),
        (Feature::Close, profile.close),
        (Feature::ElapsedMs, Some(profile.elapsed.as_millis() as f64)),
        (Feature::SurvivedBytes, Some(profile.survived_bytes)),
        (Feature::SurvivedInApp, app.and_then(|app| survived_in(app, profile))),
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
    let mut profiled = run::Profiled::default();
    profiled.name = name.into();
    profiled.features =
        row.features.iter().map(|(feature, &value)| (feature.column().into(), value)).collect();
    profiled.features.extend(row.extras.clone());
    rig.run.emit(Event::Profiled(profiled));
    row
}

fn survived_in(app: &AppClasses, profile: &Profile) -> Option<f64> {
    let classes = app.loaded().ok()?;
    let is_the_apps =
        |holder: &String| holder.rsplit_once('.').is_some_and(|(class, _)| classes.contains(class));
    let open = profile.growth.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
    let own = open.filter(|finding| finding.holder.iter().any(is_the_apps));
    Some(own.filter_map(|finding| finding.bytes_per_round).fold(0.0, |a, b| a + b))
}

/// The paper's scale of 0 to 20: 0 for no leak, and one more for each doubling of the bytes that
/// a round leaks.
pub(crate) fn label_of(leaks: bool, bytes: f64) -> f64 {
    if leaks { bytes.log2().round().clamp(1.0, MAX_LABEL) } else { 0.0 }
}
