//! Looks at the app's pools before each request, and holds back what would drain one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jvm_probe::{Borrowing, Error, Jvm, Ledger, MemoryAccount, PoolAccount};
use supervise::Cancel;

use crate::evidence::{Overdue, Work};
use crate::judge::REQUESTS_FOR_A_LEAK;

/// A request may go on for a moment after its answer.
const TIME_TO_FINISH: Duration = Duration::from_secs(1);
const TIME_FOR_A_REQUEST: Duration = Duration::from_secs(10);
/// Work in the background takes longer, and permits may be handed out by the minute.
const TIME_FOR_OTHER_WORK: Duration = Duration::from_secs(70);
const REMEMBERED_REQUESTS: usize = 64;

/// What the app has borrowed from its pools. Dropping this restores the classes that lend.
pub struct Loans {
    state: Mutex<State>,
    cancel: Cancel,
}

struct State {
    ledger: Ledger,
    deadline: Option<Instant>,
    /// The number of the last request.
    number: u64,
    recent: VecDeque<Sent>,
    work: Option<Work>,
    lines: BTreeMap<u32, Line>,
}

#[derive(Clone)]
struct Sent {
    number: u64,
    name: String,
    work: Option<Work>,
}

/// One line that borrows.
#[derive(Default)]
struct Line {
    /// By their numbers, the requests whose loans are out.
    requests: BTreeMap<u64, Sent>,
    /// So many loans have been seen to be out for a while, and no leak.
    excused: usize,
    overdue: Option<Overdue>,
    leaves_one_free: bool,
}

impl Loans {
    /// Starts noting the loans. `packages` are the app's own; with none, its classes are recognised.
    pub fn start(jvm: &Jvm, packages: &[String], cancel: &Cancel) -> Result<Self, Error> {
        let (ledger, (deadline, number, recent, work, lines)) =
            (jvm.start_ledger(packages)?, Default::default());
        let state = State { ledger, deadline, number, recent, work, lines };
        Ok(Self { state: state.into(), cancel: cancel.clone() })
    }

    /// To be called before each request, with its method and path. It waits while loans may still
    /// come back. The error says why the request must not be sent.
    pub fn admit(&self, request: &str) -> Result<(), String> {
        let mut state = self.state();
        state.number += 1;
        // If the JVM has gone, the request will show it.
        let _ = state.look(&self.cancel);
        let work = state.work.clone();
        for line in state.lines.values_mut() {
            let has_borrowed = line.has_lent_to(request);
            let Some(overdue) = &mut line.overdue else { continue };
            if has_borrowed && overdue.work.is_none() {
                overdue.work.clone_from(&work);
            }
            if has_borrowed || line.leaves_one_free {
                let thing = &overdue.thing;
                return Err(format!(
                    "{request} is held back, so that the app does not run out of {thing}s"
                ));
            }
        }
        let sent = Sent { number: state.number, name: request.into(), work };
        state.recent.truncate(REMEMBERED_REQUESTS);
        state.recent.push_front(sent);
        Ok(())
    }

    /// Whether every request is held back, since a pool has only one left. It waits as
    /// [`Self::admit`] does, which a browser's request would not outlast.
    pub fn holds_all_back(&self) -> bool {
        let mut state = self.state();
        let _ = state.look(&self.cancel);
        state.lines.values().any(|line| line.overdue.is_some() && line.leaves_one_free)
    }

    /// Whether a request like this one has left a loan that is still out. Several such requests at
    /// once would all be admitted before any of them has borrowed.
    pub fn has_lent_to(&self, request: &str) -> bool {
        let mut state = self.state();
        let _ = state.look(&self.cancel);
        state.lines.values().any(|line| line.has_lent_to(request))
    }

    pub(crate) fn end_waits_at(&self, deadline: Option<Instant>) {
        self.state().deadline = deadline;
    }

    /// The requests from now on are this work's.
    pub(crate) fn charge(&self, work: Option<&Work>) {
        self.state().work = work.cloned();
    }

    /// By account.
    pub(crate) fn overdue(&self) -> Vec<(u32, Overdue)> {
        let state = self.state();
        state.lines.iter().filter_map(|(&id, line)| Some((id, line.overdue.clone()?))).collect()
    }

    pub(crate) fn memory(&self) -> Result<Vec<MemoryAccount>, Error> {
        self.state().ledger.memory()
    }

    pub(crate) fn borrowing(&self, account: u32) -> Result<Borrowing, Error> {
        self.state().ledger.borrowing(account)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Line {
    fn has_lent_to(&self, request: &str) -> bool {
        self.requests.values().any(|own| is_alike(&own.name, request))
    }
}

impl State {
    fn look(&mut self, cancel: &Cancel) -> Result<(), Error> {
        let accounts = self.ledger.pools(self.number)?;
        self.lines.retain(|id, line| line.excused > 0 || accounts.iter().any(|own| own.id == *id));
        for account in accounts {
            let line = self.lines.entry(account.id).or_default();
            line.requests.retain(|number, _| account.requests.contains(number));
            let own = self.recent.iter().filter(|sent| account.requests.contains(&sent.number));
            line.requests.extend(own.map(|sent| (sent.number, sent.clone())));
            line.leaves_one_free = account.free <= 1;
            if line.requests.is_empty() {
                line.overdue = None;
            } else if line.overdue.is_none()
                && is_due(line.requests.len(), line.excused, account.free)
            {
                self.wait_for(&account, cancel)?;
            }
        }
        Ok(())
    }

    fn wait_for(&mut self, account: &PoolAccount, cancel: &Cancel) -> Result<(), Error> {
        let (start, out) = (Instant::now(), BTreeSet::from_iter(&account.requests));
        let now = || {
            Ok::<_, Error>(
                self.ledger.pools(self.number)?.into_iter().find(|own| own.id == account.id),
            )
        };
        let has_returned = |now: Option<PoolAccount>| {
            now.is_none_or(|now| !out.iter().all(|number| now.requests.contains(number)))
        };
        let any_returns = |time| {
            cancel.wait_for(time, || now().map_or(true, has_returned).then_some(())).is_some()
        };
        if any_returns(TIME_TO_FINISH) {
            return Ok(());
        }
        self.ledger.collect()?;
        let (is_lost, borrowing) =
            (now()?.is_some_and(|own| own.lost > 0), self.ledger.borrowing(account.id)?);
        let time = if borrowing.is_brief { TIME_FOR_A_REQUEST } else { TIME_FOR_OTHER_WORK };
        let left = self.deadline.map_or(time, |end| end.saturating_duration_since(Instant::now()));
        let count = self.lines.get(&account.id).map_or(0, |line| line.requests.len());
        // One loan may be that of a listener, which the app has started for good.
        let is_excused = !is_lost
            && (count == 1 || any_returns(time.min(left)) || left < time || cancel.is_requested());
        let line = self.lines.entry(account.id).or_default();
        if is_excused {
            line.excused = count;
            return Ok(());
        }
        let mut latest = line.requests.values().rev();
        line.overdue = Some(Overdue {
            thing: borrowing.thing,
            pool_size: account.size,
            requests: count as u64,
            is_lost,
            waited_seconds: start.elapsed().as_secs_f64(),
            request: latest.clone().next().map(|own| own.name.clone()).unwrap_or_default(),
            work: latest.find_map(|own| own.work.clone()),
        });
        Ok(())
    }
}

/// Whether so many requests' loans are worth waiting for.
fn is_due(requests: usize, excused: usize, free: u64) -> bool {
    match free {
        ..=1 => requests > 1 || excused == 0,
        _ => requests >= (REQUESTS_FOR_A_LEAK as usize).max(2 * excused),
    }
}

/// A repeated request has `*` where a browser's has an id or a name.
fn is_alike(one: &str, other: &str) -> bool {
    let is_data = |segment: &str| segment.contains(|c: char| c.is_ascii_digit());
    let fits = |(a, b): (&str, &str)| {
        a == b || a.contains('*') || b.contains('*') || (is_data(a) && is_data(b))
    };
    one.split('/').count() == other.split('/').count()
        && one.split('/').zip(other.split('/')).all(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loans_are_waited_for_at_the_third_or_before_the_last_and_slow_work_gets_more_room() {
        assert!(!is_due(2, 0, 8) && is_due(3, 0, 7));
        assert!(!is_due(5, 3, 5) && is_due(6, 3, 4));
        assert!(is_due(1, 0, 1) && !is_due(1, 1, 1) && is_due(9, 9, 1));
    }

    #[test]
    fn a_request_is_held_back_with_any_id() {
        assert!(
            is_alike("GET /books/17", "GET /books/*") && is_alike("GET /books/17", "GET /books/3")
        );
        assert!(!is_alike("GET /books/17", "GET /books/new") && !is_alike("GET /a", "POST /a"));
    }
}
