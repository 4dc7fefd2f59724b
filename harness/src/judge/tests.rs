//! The rules for provocations, native memory and places, on evidence that is written by hand.

use jvm_probe::Bound;
use run::{Frame, Kind, Provocation, Verdict};

use super::{Judgement, Need, Ruling, Suspect, judge, outcomes, places_of};
use crate::evidence::{
    Activity, Code, Evidence, Facts, Purpose, Repeated, Store, Terms, Variant, Work,
};
use crate::{Length, Listing, Outline, Step};

const USUAL: usize = 0;
const HANGING_UP: usize = 1;

/// One action, whose client may hang up.
struct Timeline {
    evidence: Evidence,
    sizes: Vec<i64>,
}

impl Timeline {
    fn of(gauges: &[Facts]) -> Self {
        let terms = Terms {
            budget_seconds: 600.0,
            rounds: None,
            length: Length::UntilDecided,
            can_trace: false,
        };
        let mut evidence = Evidence::new(terms, gauges.to_vec());
        let provocations = vec![(Provocation::HangUp, Step::default())];
        let outline = Outline { provocations, ..Outline::default() };
        evidence.variants.extend(Variant::all_of(0, &Listing::new("download"), &outline));
        for id in 0..gauges.len() {
            evidence.gauges[id].code =
                Some(Code { bound: Bound::RemovedOnDemand, ..Code::default() });
            evidence.add_reading(id, 0);
        }
        Self { evidence, sizes: vec![0; gauges.len()] }
    }

    fn pass(&mut self, activity: Activity, seconds: f64, gains: &[i64]) -> Judgement {
        self.evidence.add_period(activity, seconds);
        for (id, gain) in gains.iter().enumerate() {
            self.sizes[id] += gain;
            self.evidence.add_reading(id, self.sizes[id]);
        }
        judge(&self.evidence, &|_| false)
    }

    fn repeat(&mut self, variant: usize, repetitions: u64, gains: &[i64]) -> Judgement {
        let (work, purpose) = (Work::whole(variant), Purpose::Trial);
        self.pass(
            Activity::Repeated(Repeated { work, purpose, repetitions, halt: None }),
            0.1,
            gains,
        )
    }
}

/// The app's list and a table of the server's, which both have grown when clients hung up.
fn after_hang_ups() -> (Timeline, Judgement) {
    let list = Facts { in_app: true, ..Facts::new("App.readers", Kind::Heap, true) };
    let table = Facts { in_server: true, ..Facts::new("Server.open", Kind::Heap, true) };
    let mut timeline = Timeline::of(&[list, table]);
    timeline.repeat(HANGING_UP, 12, &[12, 12]);
    timeline.repeat(USUAL, 48, &[0, 0]);
    let judgement = timeline.repeat(HANGING_UP, 12, &[12, 12]);
    (timeline, judgement)
}

#[test]
fn the_app_gets_a_minute_to_notice_and_the_servers_tables_are_no_suspects_of_their_own() {
    let (mut timeline, judgement) = after_hang_ups();
    assert!(matches!(judgement.needs[..], [(0, Need::Patience(60.0..))]));
    assert_eq!((judgement.rulings.len(), judgement.rulings[0].effects.len()), (1, 1));

    let later = timeline.pass(Activity::Waited, 66.0, &[0, 0]);
    assert!(later.needs.iter().any(|need| matches!(need, (0, Need::Drive { .. }))));
}

#[test]
fn what_goes_after_a_timeout_is_bounded_although_the_server_keeps_its_spare_objects() {
    let judgement = after_hang_ups().0.pass(Activity::Waited, 30.0, &[-24, 0]);
    let verdicts: Vec<_> =
        judgement.rulings.iter().map(|own| (own.suspect.gauge, own.verdict)).collect();
    assert_eq!((verdicts, judgement.needs), (vec![(0, Verdict::Bounded)], vec![]));
}

#[test]
fn a_provocation_is_not_blamed_for_what_usual_rounds_keep_too() {
    let mut timeline = Timeline::of(&[Facts::new("App.log", Kind::Heap, true)]);
    timeline.repeat(HANGING_UP, 12, &[16]);
    assert!(timeline.evidence.gauges[0].candidates.contains_key(&USUAL));
    assert_eq!(Vec::from_iter(timeline.repeat(USUAL, 48, &[48]).blame.into_keys()), [USUAL]);
}

#[test]
fn a_provocation_that_has_had_no_time_is_told() {
    let mut timeline = Timeline::of(&[]);
    timeline.repeat(USUAL, 48, &[]);
    timeline.evidence.add_dump(Default::default());
    timeline.evidence.ending = Some(crate::Halt::OutOfTime);
    let judgement = judge(&timeline.evidence, &|_| false);
    assert_eq!(outcomes(&timeline.evidence, &judgement)[&0].untried, [Provocation::HangUp]);
}

#[test]
fn the_process_is_not_clean_if_it_goes_on_growing_and_nothing_explains_that() {
    let verdicts = |kilobytes: [i64; 4], blocks: i64| {
        let mut account = Facts::new("an account", Kind::Native, true);
        account.nature = heap::Nature::Capped { limit: None, reason: "it is freed" };
        let process = Facts { is_process: true, ..Facts::new("all", Kind::Native, true) };
        let mut timeline = Timeline::of(&[process, account]);
        let [.., last] = kilobytes.map(|gain| timeline.repeat(USUAL, 200, &[gain, blocks]));
        let own = last.rulings.into_iter().filter(|ruling| ruling.suspect.gauge == 0);
        own.map(|ruling| ruling.verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts([40_000; 4], 0), [Verdict::Inconclusive]);
    assert_eq!(verdicts([40_000; 4], 200), []);
    assert_eq!(verdicts([90_000, 90_000, 0, 9_000], 0), []);
}

/// A place's action, its method, and its other actions.
type Told = (usize, String, Vec<usize>);

/// A holder that each of these actions grows by one entry in a round, with these methods storing
/// in it once each.
fn places_with(actions: &[&[&str]]) -> (Vec<Told>, Option<Need>) {
    let mut timeline = Timeline::of(&[Facts::new("Registry.meters", Kind::Heap, true)]);
    timeline.evidence.variants.clear();
    for (action, methods) in actions.iter().enumerate() {
        let variants = Variant::all_of(action, &Listing::new("counting"), &Outline::default());
        timeline.evidence.variants.extend(variants);
        timeline.repeat(action, 48, &[48]);
        let store = |method: &&str| {
            let mut frame = Frame::default();
            (frame.method, frame.in_app) = (method.to_string(), true);
            Store { stack: vec![frame], times_in_a_round: 1.0, request: None }
        };
        let stores = Some(methods.iter().map(store).collect()).filter(|_| !methods.is_empty());
        timeline.evidence.gauges[0].stores.extend(stores.map(|own| (Work::whole(action), own)));
    }
    let leak = Ruling::new(Suspect { gauge: 0, work: Some(Work::whole(0)) }, Verdict::Leak, "");
    let (places, need) = places_of(&timeline.evidence, &leak);
    let told = places.into_iter().map(|own| {
        let method = own.store.map(|store| store.stack[0].method.clone()).unwrap_or_default();
        (own.work.variant, method, own.other_variants)
    });
    (told.collect(), need)
}

#[test]
fn actions_that_run_the_same_store_are_one_place_which_costs_no_dump() {
    let (places, need) = places_with(&[&["filter"], &["filter"], &["filter"]]);
    assert_eq!((places, need), (vec![(0, "filter".into(), vec![1, 2])], None));
}

#[test]
fn a_store_that_adds_nothing_neither_is_a_place_nor_hides_one() {
    let (places, need) = places_with(&[&["search", "filter"], &["filter", "note"]]);
    assert_eq!(places, [(0, "search".into(), vec![]), (1, "note".into(), vec![])]);
    assert!(matches!(need, Some(Need::Weighing(batch)) if batch.work.variant == 0));
}

#[test]
fn an_action_whose_stores_are_not_known_yet_is_a_place_and_is_run_to_show_them() {
    let (places, need) = places_with(&[&["search"], &[]]);
    assert_eq!(places[1], (1, String::new(), vec![]));
    assert!(matches!(need, Some(Need::Trial(batch)) if batch.work.variant == 1));
}
