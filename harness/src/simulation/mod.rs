//! The scheduler and the judge, tested together on simulated apps.

mod app;

use fastrand::Rng;
use jvm_probe::Bound::{self, Limit, NeverRemoved, RemovedOnDemand, Unknown};
use run::{Status, Verdict};

use crate::Length;
use app::{App, Holder, Shape};

fn leak(action: usize, bound: Bound) -> Holder {
    Holder::new(action, Shape::Leak(1), bound)
}

/// Leaks come first among its holders. Gives their number too.
fn random_app(seed: u64) -> (App, usize) {
    let mut rng = Rng::with_seed(seed);
    let (actions, leaks) = (rng.usize(1..30), rng.usize(0..4));
    let bounds = [NeverRemoved, RemovedOnDemand, Unknown];
    let mut holders: Vec<Holder> = (0..leaks)
        .map(|_| {
            Holder::new(rng.usize(..actions), Shape::Leak(rng.u64(1..5)), bounds[rng.usize(..3)])
        })
        .collect();
    for _ in 0..rng.usize(..8) {
        let (size, any_size) = (rng.i64(20..9_000), rng.i64(20..10_000_000));
        let (shape, bound) = match rng.u8(..7) {
            0 => (Shape::Cache(size), Unknown),
            1 => (Shape::Cache(any_size), Limit(any_size as u64)),
            2 => (Shape::Emptied(size), Unknown),
            3 => (Shape::Keys(size as u32 / 4), NeverRemoved),
            4 => (Shape::Timer(rng.f64() * 200.0), NeverRemoved),
            5 => (Shape::Expiring(rng.f64() * 10.0), Unknown),
            // Lazy set-up.
            _ => (Shape::Cache(rng.i64(1..60)), NeverRemoved),
        };
        holders.push(Holder::new(rng.usize(..actions), shape, bound));
    }
    (App { seed, budget_seconds: 3_600.0, ..App::new(actions, holders) }, leaks)
}

fn assert_exactly_the_leaks_are_found(app: &App, leaks: usize) -> app::Hunted {
    let (hunted, case) = (app.hunt(), format!("seed {}: {:?}", app.seed, app.holders));
    assert_eq!(hunted.with(Verdict::Leak), Vec::from_iter(0..leaks), "{case}");
    assert_eq!(hunted.with(Verdict::Inconclusive), [0; 0], "{case}");
    for action in 0..app.actions.len() {
        let is_leaking = app.holders[..leaks].iter().any(|holder| holder.action == action);
        let status = if is_leaking { Status::Leaks } else { Status::Clean };
        assert_eq!(hunted.statuses[&action], status, "action {action}, {case}");
    }
    hunted
}

#[test]
fn leaks_are_told_from_caches_timers_and_noise_with_few_dumps() {
    for seed in 0..400 {
        let (app, leaks) = random_app(seed);
        assert!(assert_exactly_the_leaks_are_found(&app, leaks).dumps <= 8, "seed {seed}");
    }
}

#[test]
fn dumps_alone_give_the_same_verdicts() {
    for seed in 0..150 {
        let (mut app, leaks) = random_app(seed);
        // Without its code, a cache has to fill; and a dump is too slow to see short lives.
        app.holders.retain(|own| !matches!(own.shape, Shape::Cache(30_000..) | Shape::Expiring(_)));
        assert_exactly_the_leaks_are_found(&App { has_agents: false, ..app }, leaks);
    }
}

#[test]
fn a_timer_that_runs_on_during_slow_dumps_is_no_leak_in_few_rounds() {
    for rate in [2.0, 10.0, 100.0] {
        let holders = vec![leak(0, Unknown), Holder::new(0, Shape::Timer(rate), Unknown)];
        let (has_agents, dump_seconds, rounds) = (false, 3.0, Some(300));
        assert_exactly_the_leaks_are_found(
            &App { has_agents, dump_seconds, rounds, ..App::new(2, holders) },
            1,
        );
    }
}

#[test]
fn code_settles_a_leak_and_a_cache_of_any_size_in_a_few_hundred_repetitions() {
    let holders = vec![
        leak(0, NeverRemoved),
        leak(0, RemovedOnDemand),
        Holder::new(1, Shape::Cache(100_000), Limit(100_000)),
        Holder::new(2, Shape::Expiring(600.0), Bound::Expires),
    ];
    let hunted = App::new(3, holders).hunt();

    assert_eq!(
        (hunted.with(Verdict::Leak), hunted.with(Verdict::Bounded)),
        (vec![0, 1], vec![2, 3])
    );
    assert!(hunted.repetitions.values().all(|&count| count < 500), "{hunted:?}");
}

#[test]
fn a_limit_that_does_not_hold_is_not_believed() {
    assert_eq!(App::new(1, vec![leak(0, Limit(10))]).hunt().with(Verdict::Leak), [0]);
}

#[test]
fn the_first_leak_is_told_before_the_search_is_over() {
    let hunted = App::new(200, vec![leak(2, NeverRemoved), leak(199, NeverRemoved)]).hunt();
    let [first, last] = [0, 1].map(|holder| hunted.verdicts[&holder]);

    assert_eq!((first.0, last.0), (Verdict::Leak, Verdict::Leak));
    assert!(first.1 < 15.0 && last.1 > 100.0, "{hunted:?}");
}

#[test]
fn slow_dumps_are_taken_more_rarely() {
    let app = || App::new(40, vec![leak(3, NeverRemoved), leak(30, NeverRemoved)]);
    let (quick, slow) = (app().hunt(), App { dump_seconds: 10.0, ..app() }.hunt());

    assert_eq!((slow.dumps, slow.with(Verdict::Leak)), (3, vec![0, 1]));
    assert!(quick.dumps > slow.dumps);
}

#[test]
fn what_another_action_gives_back_is_no_leak_however_late_that_is_found() {
    let lent = Holder::new(0, Shape::GivenBackBy(59), RemovedOnDemand);
    assert_eq!(App::new(60, vec![lent]).hunt().with(Verdict::Bounded), [0]);
}

#[test]
fn rows_that_can_be_deleted_are_no_leak_of_an_action_that_needs_a_new_one_each_time() {
    let holders =
        vec![leak(1, RemovedOnDemand), Holder::new(0, Shape::DeletedBy(2), RemovedOnDemand)];
    assert_exactly_the_leaks_are_found(
        &App { after_the_first: vec![1, 2], ..App::new(3, holders) },
        1,
    );
}

#[test]
fn what_only_the_last_step_of_its_flow_removes_is_a_leak_and_what_any_step_takes_away_is_not() {
    let app = |shape| App {
        after_the_first: vec![1],
        never_deleting: vec![0, 1],
        ..App::new(2, vec![Holder::new(0, shape, RemovedOnDemand)])
    };
    assert_exactly_the_leaks_are_found(&app(Shape::DeletedBy(1)), 1);
    assert_exactly_the_leaks_are_found(&app(Shape::GivenBackBy(1)), 0);
}

#[test]
fn a_history_that_only_an_undo_shortens_is_a_leak_wherever_the_undo_is_found() {
    for (action, undo) in [(0, 1), (1, 0), (3, 8), (3, 30), (30, 3)] {
        let history = Holder::new(action, Shape::GivenBackBy(undo), RemovedOnDemand);
        let app = App { undo: Some(undo), ..App::new(40, vec![history]) };
        assert_exactly_the_leaks_are_found(&app, 1);
    }
}

#[test]
fn growth_that_live_readings_miss_is_found_by_dumps() {
    for action in [0, 7, 39] {
        let hidden = Holder { is_hidden: true, ..leak(action, NeverRemoved) };
        assert_exactly_the_leaks_are_found(&App::new(40, vec![hidden]), 1);
    }
}

#[test]
fn large_leaks_share_the_room_and_leave_most_of_the_heap_free() {
    let large = |action, bytes| Holder { bytes, ..leak(action, Unknown) };
    for holders in [vec![large(0, 4e6)], vec![large(0, 1e5), large(1, 5e4), large(2, 2e4)]] {
        let count = holders.len();
        let hunted = assert_exactly_the_leaks_are_found(&App::new(3, holders), count);
        assert!(hunted.most_bytes < 256e6, "{hunted:?}");
    }
}

#[test]
fn a_budget_is_kept_and_what_it_cuts_short_is_never_clean() {
    for budget_seconds in [1.0, 5.0, 20.0, 60.0, 120.0, 300.0] {
        let holders = (0..12).map(|action| leak(action, Unknown)).collect();
        let hunted = App { budget_seconds, actions: vec![0.2; 12], ..App::new(0, holders) }.hunt();

        assert!(hunted.seconds < budget_seconds + 15.0, "{hunted:?}");
        assert!(hunted.statuses.values().all(|&status| status != Status::Clean), "{hunted:?}");
    }
}

#[test]
fn an_action_that_is_refused_costs_only_itself() {
    for after in [0, 20, 60] {
        let app = App::new(3, vec![leak(2, NeverRemoved), leak(1, NeverRemoved)]);
        let hunted = App { refuses: Some((1, after)), ..app }.hunt();

        let statuses: Vec<Status> = hunted.statuses.values().copied().collect();
        assert_eq!(statuses, [Status::Clean, Status::Failed, Status::Leaks]);
    }
}

#[test]
fn a_soak_with_no_budget_ends_however_slowly_its_holders_grow() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (timer, slow) = (Shape::Timer(rng.f64() * 12.0), Shape::Leak(rng.u64(40..400)));
        let shape = if rng.bool() { timer } else { slow };
        let hunted = App {
            actions: vec![0.0002 + rng.f64() * 0.002],
            dump_seconds: rng.f64() * 0.3,
            budget_seconds: f64::INFINITY,
            length: Length::Rounds(3_000),
            has_agents: rng.bool(),
            ..App::new(0, vec![Holder::new(0, shape, NeverRemoved)])
        }
        .hunt();

        assert!(hunted.repetitions[&0] >= 3_000, "seed {seed}: {hunted:?}");
        if matches!(shape, Shape::Timer(_)) {
            assert_eq!(hunted.statuses[&0], Status::Clean, "seed {seed}: {shape:?}");
        }
    }
}
