//! Each action of a hunt once, with what repeats it. Scripts, feeds and the explorer add to it.

mod exploration;
mod fallback;
mod feed;
mod listing;
mod recall;
mod scripts;
mod sightings;
mod stored;
mod tryout;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use harness::{
    Catalogue, Conclusion, Goal, Halt, Holders, Length, Listing, News, Profile, ROUNDS_FOR_A_LEAK,
    Workload,
};
use leakpred::{Model, Table};
use run::{Event, Place, Run, Status};

pub(crate) use exploration::Exploration;
pub(crate) use feed::{Feed, Pending};
pub(crate) use recall::Recalled;
pub use stored::CATALOGUE;

use crate::browsers::Browsers;
use crate::code_check::CodeCheck;
use crate::context::Context;
use crate::driven::DrivenWorkload;
use crate::features::{row_of, tell_features, tell_ranking};
use crate::release::Release;
use crate::requests::RequestWorkload;
use crate::results::Results;
use crate::script::ScriptWorkload;
use crate::{Error, ways_in};
use listing::Known;
use sightings::Sightings;
use stored::Stored;

/// For an accepted leak, which may have been mended with a limit that its code does not show.
const ROUNDS_AFTER_A_CHANGE: u64 = 2_000;

/// What repeats an action.
pub(crate) enum Repeater<'a> {
    Requests(Box<RequestWorkload>),
    Browser(Box<ScriptWorkload<'a>>),
    Driven(Box<DrivenWorkload<'a>>),
}

struct Action<'a> {
    /// The script's name, or the file of an explored action's scenario.
    script: String,
    repeater: Repeater<'a>,
    /// For a script whose requests are repeated without the browser.
    in_browser: Option<Box<ScriptWorkload<'a>>>,
    profile: Option<Profile>,
    conclusion: Option<Conclusion>,
}

pub(crate) struct Actions<'a> {
    pub(crate) context: &'a Context<'a>,
    browsers: Option<&'a Browsers<'a>>,
    pub(crate) code: CodeCheck<'a>,
    pub(crate) results: Results<'a>,
    /// What ranks the scripts, if they are to be ranked.
    pub(crate) model: Option<Model>,
    /// Those that have not run yet.
    pub(crate) scripts: VecDeque<ScriptWorkload<'a>>,
    pub(crate) exploration: Option<Exploration>,
    pub(crate) feeds: VecDeque<Feed>,
    /// Whether the routes with data that the explorer has not reached are called once it has ended.
    pub(crate) wants_unreached_routes: bool,
    /// What the catalogue is stored for, if it is.
    pub(crate) release: Option<Release>,
    /// An earlier hunt's catalogue, for what the search misses.
    recalled: Option<Recalled>,
    /// Whether the app is the one that a stored catalogue was made for.
    is_unchanged: bool,
    learned: Stored,
    sightings: Sightings,
    known: Known,
    all: Vec<Action<'a>>,
    /// Those that the engine has not been given yet.
    listings: Vec<Listing>,
    /// Sent by workloads that were tried and dropped, or by the explorer.
    other_requests: u64,
    /// A fault in use or set-up that a search has met.
    error: Option<Error>,
}

impl<'a> Repeater<'a> {
    fn workload(&mut self) -> &mut (dyn Workload + 'a) {
        match self {
            Self::Requests(workload) => &mut **workload,
            Self::Browser(workload) => &mut **workload,
            Self::Driven(workload) => &mut **workload,
        }
    }
}

impl<'a> Actions<'a> {
    /// Without browsers, it has only the actions that are added ready.
    pub(crate) fn new(context: &'a Context<'a>, browsers: Option<&'a Browsers<'a>>) -> Self {
        Self {
            context,
            browsers,
            code: CodeCheck::start(context, browsers.is_some()),
            results: Results::new(context),
            model: None,
            scripts: VecDeque::new(),
            exploration: None,
            feeds: VecDeque::new(),
            wants_unreached_routes: false,
            release: None,
            recalled: None,
            is_unchanged: false,
            learned: Stored::default(),
            sightings: Sightings::default(),
            known: Known::default(),
            all: Vec::new(),
            listings: Vec::new(),
            other_requests: 0,
            error: None,
        }
    }

    pub(crate) fn add_ready(&mut self, mut repeater: Repeater<'a>) {
        let name = repeater.workload().name().to_owned();
        self.results.list_script(&name);
        self.add(&name, Listing::new(&name), repeater);
    }

    fn add(
        &mut self,
        script: &str,
        mut listing: Listing,
        repeater: Repeater<'a>,
    ) -> &mut Action<'a> {
        if matches!(repeater, Repeater::Browser(_)) {
            listing.most_rounds = ROUNDS_FOR_A_LEAK;
        }
        self.listings.push(listing);
        let script = script.into();
        self.all.push_mut(Action {
            script,
            repeater,
            in_browser: None,
            profile: None,
            conclusion: None,
        })
    }

    /// Gives every action its result. A first action that shows nothing is looped for `length`.
    pub(crate) fn test(&mut self, length: Length) -> Result<(), Error> {
        let (context, mut goal) = (self.context, Goal::default());
        (goal.rounds, goal.length) = (context.options.rounds, length);
        let tracer = context.tracer();
        let ending = context.harness().tracing(tracer.as_ref()).hunt(self, goal);
        self.end_search();
        self.results.finish(ending.halt.as_ref());
        self.store_catalogue(&ending);
        self.rank();
        let mut cost = run::Cost::default();
        (cost.dumps, cost.requests) = (ending.dumps, self.requests());
        cost.paused_seconds = (ending.paused_seconds * 1000.0).round() / 1000.0;
        context.run.emit(Event::Spent(cost));
        self.error.take().map_or(Ok(()), Err).map(|()| explain_end(ending.halt, context.run))
    }

    /// Tells which of the routes that the app's classes declare no source has brought.
    pub(crate) fn tell_unreached(&self) {
        let declared = ways_in::routes(self.context).map(|spec| spec.routes());
        declared.into_iter().for_each(|routes| self.results.coverage.tell_unreached(routes));
    }

    /// The error is a halt that ends the run.
    pub(crate) fn fail_script(&mut self, name: &str, halt: Halt) -> Result<(), Halt> {
        let is_its_fault = !matches!(halt, Halt::Cancelled | Halt::OutOfTime);
        let status = if is_its_fault { Status::Failed } else { Status::Untested };
        self.results.conclude_script(name, status, 0, Some(halt.to_string()));
        if halt.ends_the_run() { Err(halt) } else { Ok(()) }
    }

    /// Another program's requests are not seen.
    fn requests(&self) -> Option<u64> {
        let own = self.all.iter().map(|action| match &action.repeater {
            Repeater::Requests(workload) => Some(workload.requests_sent()),
            Repeater::Browser(_) => Some(0),
            Repeater::Driven(_) => None,
        });
        let in_browser = self.browsers.map_or(0, |browsers| browsers.proxy.requests_sent());
        Some(own.sum::<Option<u64>>()? + in_browser + self.other_requests)
    }

    /// Tells the scripts' features, now that it is known what each keeps, and their rank.
    fn rank(&self) {
        let (Some(model), context) = (&self.model, self.context) else { return };
        let is_profiled = self.all.iter().any(|action| action.profile.is_some());
        let jvm = context.app.attached().filter(|_| is_profiled);
        let app = jvm.and_then(|jvm| jvm.app_classes(&context.options.packages).ok());
        let mut table = Table::default();
        for action in &self.all {
            let Some((mut profile, conclusion)) =
                action.profile.clone().zip(action.conclusion.as_ref())
            else {
                continue;
            };
            let objects: f64 = conclusion.kept.iter().map(|(_, objects, _)| objects).sum();
            profile.free = profile.new.map(|new| (new - objects).max(0.0));
            let kept =
                conclusion.kept.iter().map(|(holder, _, bytes)| (holder.clone(), bytes.round()));
            let row =
                row_of(&action.script, &profile, Some(&kept.collect::<Vec<_>>()), app.as_ref());
            tell_features(&row, context.run);
            table.rows.push(row);
        }
        tell_ranking(model, &table, context.run);
    }
}

impl Catalogue for Actions<'_> {
    fn search(&mut self, time: Duration) -> Result<Vec<Listing>, Halt> {
        let (start, found_before) = (Instant::now(), self.known.waiting.len());
        while !self.is_complete() && start.elapsed() < time {
            self.context.harness().may_go_on()?;
            // What has waited for the browser since the last search gets half of this one.
            let is_due = found_before > 0 && start.elapsed() < time / 2;
            if let Some(script) = self.scripts.pop_front() {
                self.add_script(script)?;
            } else if self.context.loans.as_ref().is_some_and(|own| own.holds_all_back()) {
                self.context.run.notice(
                    "the search for actions has ended, since one of the app's pools is nearly dry",
                );
                self.end_search();
                self.known.waiting.clear();
                self.release = None;
            } else if self.may_feed() {
                self.feed_a_step()?;
            } else if !self.known.waiting.is_empty() && (is_due || self.exploration.is_none()) {
                self.add_through_the_browser()?;
            } else if self.exploration.is_some() {
                self.explore_a_step()?;
            } else if self.wants_unreached_routes {
                self.add_unreached_routes();
            } else {
                self.add_a_missed_action();
            }
        }
        Ok(std::mem::take(&mut self.listings))
    }

    fn is_complete(&self) -> bool {
        self.scripts.is_empty()
            && self.exploration.is_none()
            && self.feeds.is_empty()
            && self.known.waiting.is_empty()
            && !self.wants_unreached_routes
            && self.recalled.is_none()
    }

    fn end_search(&mut self) {
        (self.wants_unreached_routes, self.recalled) = (false, None);
        self.end_feeds();
        if let Some(exploration) = self.exploration.take() {
            self.end_exploration(exploration);
        }
    }

    fn workload(&mut self, action: usize) -> &mut dyn Workload {
        self.all[action].repeater.workload()
    }

    /// Hours of requests without the browser would be millions.
    fn long_workload(&mut self, action: usize) -> &mut dyn Workload {
        match &mut self.all[action] {
            Action { in_browser: Some(workload), .. } => &mut **workload,
            Action { repeater, .. } => repeater.workload(),
        }
    }

    fn ignores(&self, headline: &str) -> bool {
        self.results.ignores(headline)
    }

    fn expected_holders(&self) -> Holders {
        self.learned.holders.clone()
    }

    fn is_same_build(&self) -> bool {
        self.is_unchanged
    }

    fn rounds_to_confirm(&self, holder: &str) -> Option<u64> {
        let is_accepted = self.context.options.accepted_holders.iter().any(|own| own == holder);
        is_accepted.then_some(if self.is_unchanged {
            ROUNDS_FOR_A_LEAK
        } else {
            ROUNDS_AFTER_A_CHANGE
        })
    }

    fn tell(&mut self, news: News) {
        match news {
            News::Suspected(cause) => {
                let script = cause.action.map(|action| self.all[action].script.as_str());
                self.results.tell_suspect(script, cause);
            }
            News::Decided(mut cause) => {
                let action = cause.action.map(|action| &mut self.all[action]);
                let (script, repeater) =
                    action.map(|own| (own.script.as_str(), &mut own.repeater)).unzip();
                let (part, finding) = (cause.part.clone(), &mut cause.finding);
                if let Some(Repeater::Driven(own)) = &repeater {
                    finding.step = own.step_of(finding.step.as_deref(), &finding.stored_at);
                }
                let is_in_browser = matches!(repeater, Some(Repeater::Browser(_)));
                self.results.tell_verdict(script, cause, is_in_browser, || match repeater? {
                    Repeater::Requests(workload) => workload.for_a_test(part.as_ref()),
                    Repeater::Driven(workload) => workload.for_a_test(),
                    Repeater::Browser(_) => None,
                });
            }
            News::Placed(fingerprint, places) => {
                let named = |(mut place, actions): (Place, Vec<usize>)| {
                    if let Repeater::Driven(own) = &self.all[actions[0]].repeater {
                        place.step = own.step_of(place.step.as_deref(), &place.stored_at);
                    }
                    place.scripts = actions.iter().map(|&at| self.all[at].script.clone()).collect();
                    place
                };
                let places = places.into_iter().map(named).collect();
                self.results.tell_places(&fingerprint, places);
            }
            News::Concluded(own) => {
                let action = &mut self.all[own.action];
                let error = own.halt.as_ref().map(Halt::to_string);
                if let Repeater::Driven(workload) = &action.repeater {
                    workload.tell_requests(&mut self.results);
                }
                self.results.note_provocations(&action.script, &own.tried, &own.untried);
                self.results.conclude_script(&action.script, own.status, own.repetitions, error);
                if own.status == Status::Failed {
                    self.known.let_be_learned_again(&action.script, &self.results.coverage);
                }
                action.conclusion = Some(own);
            }
            News::GrowsWhenIdle(name) => self.context.run.notice(harness::idle_notice(&name)),
            _ => {}
        }
    }
}

pub(crate) fn explain_end(halt: Option<Halt>, run: &Run) {
    match halt {
        None | Some(Halt::Cancelled) => {}
        Some(Halt::OutOfTime) => run.notice("the budget ran out; a larger --budget tests the rest"),
        Some(halt) => run.notice(format!("the run ended early: {halt}")),
    }
}
