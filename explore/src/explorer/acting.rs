//! Gets to an action, takes it, and notes where it led.

use std::sync::Arc;
use std::time::{Duration, Instant};

use browser::Rest;
use run::Event;
use scenario::{Action, Step};

use super::Explorer;
use super::looking::{Spot, opening};
use super::sending::Verdict;
use crate::complaints::asking_the_browser;
use crate::forms::{Filling, Form, Hand, Kind};
use crate::guard::CHANGES_ACCESS;
use crate::map::{MOST_MISSES, Trial, Way};
use crate::menus::has_numbered_name;
use crate::moves::Deed;
use crate::refusals::Draft;
use crate::words::is_made_up;
use crate::{Error, Occasion, Strategy, trips};

/// Past this, the page is left, so that the ways to what is found stay short.
const LONGEST_WAY: usize = 80;
const MOST_TABS: usize = 3;
const MOST_REQUESTS_TOLD: usize = 8;
const SLOW_ACTION: Duration = Duration::from_secs(4);

pub(super) const LEADS_TO_LOGIN: &str = "it leads to the login";

/// An action that was taken.
struct Taken {
    from: usize,
    way: Arc<Way>,
    steps: Vec<Step>,
    may_post: bool,
    /// The form that it has sent with values that are meant to pass.
    form: Option<usize>,
}

impl Explorer<'_> {
    pub(super) fn turn(&mut self) -> Result<(), Error> {
        if self.here.way.whole.len() > LONGEST_WAY || self.player.tabs() > MOST_TABS {
            return self.go_home();
        }
        let at_hand: Vec<usize> = self.here.actions.iter().flatten().copied().collect();
        let state = self.here.class.map_or(0, |class| class.state);
        let again = self.again.take().filter(|&own| self.map.actions[own].misses < MOST_MISSES);
        let again =
            again.or_else(|| if self.has_hope() { None } else { self.map.take_second_look() });
        let Some(action) = again.or_else(|| self.policy.choose(state, &at_hand)) else {
            return self.go_home();
        };
        // It counts as a miss until it has worked, so that one which hangs the browser is given up.
        self.map.actions[action].misses += 1;
        self.policy.busy.push(action);
        let outcome = self.take(action);
        self.policy.busy.retain(|&own| own != action);
        let known = &mut self.map.actions[action];
        if known.misses >= MOST_MISSES {
            self.policy.retire(action);
        } else if known.trial.is_none() {
            known.take_latest_way();
        }
        outcome
    }

    fn take(&mut self, action: usize) -> Result<(), Error> {
        let known = &self.map.actions[action];
        let needs_new_data = known.needs_new_data;
        let is_at_hand = self.here.actions.contains(&Some(action));
        let link =
            known.link.clone().filter(|_| !is_at_hand && self.links_load_pages == Some(true));
        let link = link.filter(|(_, url)| !self.has_session_id(url.as_str()));
        let (state, way) = (known.state, Arc::clone(&known.way));
        self.draft.take_if(|(own, _)| *own != action);
        let offer = match link {
            Some(_) => None,
            None => match self
                .offer_of(action)
                // A form is sent again from a page that has no complaints yet.
                .filter(|_| self.draft.is_none() && !needs_new_data)
                .map_or_else(|| self.travel(action), |at| Ok(Some(at)))?
            {
                Some(at) => Some(at),
                None => return Ok(()),
            },
        };
        self.report_way();
        if self.is_stopped() {
            self.map.actions[action].misses -= 1;
            return Ok(());
        }
        let start = Instant::now();
        self.player.renew_inputs(self.rng.u64(..));
        let taken = match (link, offer) {
            (Some((click, url)), _) => {
                self.player.close_other_tabs()?;
                let is_done = self.attempt(&opening(&url, &self.options.url))?;
                is_done.then(|| Taken {
                    from: state,
                    way,
                    steps: vec![click],
                    may_post: false,
                    form: None,
                })
            }
            (None, Some(at)) => self.perform(action, at)?,
            (None, None) => None,
        };
        match taken {
            Some(taken) => self.conclude_action(action, taken, start),
            None => {
                let (spot, way) = (self.look()?, Arc::clone(&self.here.way));
                self.arrive(spot, way);
                Ok(())
            }
        }
    }

    fn offer_of(&self, action: usize) -> Option<usize> {
        self.here.offers.moves.iter().position(|offer| offer.key == self.map.actions[action].key)
    }

    /// Gives the action's place among the offers, if it is reached.
    fn travel(&mut self, action: usize) -> Result<Option<usize>, Error> {
        let known = &self.map.actions[action];
        let (way, identity) = (Arc::clone(&known.way), known.identity);
        let skipped = usize::from(way.quick == way.whole || known.needs_new_data);
        for steps in [&way.quick, &way.whole].into_iter().skip(skipped) {
            self.player.close_other_tabs()?;
            self.player.renew_inputs(self.rng.u64(..));
            let mut is_done = true;
            for step in steps {
                is_done = is_done && self.attempt(step)?;
            }
            let spot = self.look()?;
            // What shows on the way was noted the first time, or comes of the shortcut.
            self.player.faults(&self.options.url)?;
            self.arrive(
                spot,
                if is_done { Arc::clone(&way) } else { Arc::new(Way::by(steps[0].clone())) },
            );
            if self.is_signed_out() {
                return self.sign_in_again().map(|()| None);
            }
            let mut moves = self.here.offers.moves.iter();
            let twin = moves.position(|offer| offer.identity == identity);
            if let Some(at) = self.offer_of(action).or(twin) {
                return Ok(Some(at));
            }
        }
        self.go_home().map(|()| None)
    }

    /// False if the page is not as the step needs it.
    pub(super) fn attempt(&mut self, step: &Step) -> Result<bool, Error> {
        let start = &self.options.url;
        match self.meanwhile(|player| player.perform(step, start)) {
            Ok(()) => {
                self.faults.remember(step);
                self.unreported_steps.push(step.clone());
                if let Some(Rest::Page(page)) = self.player.last_rest() {
                    self.last_page = page.clone();
                }
                Ok(true)
            }
            Err(replay::Error::Failed(_)) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    fn perform(&mut self, action: usize, at: usize) -> Result<Option<Taken>, Error> {
        if let Deed::Submit(form, ..) = self.here.offers.moves[at].deed
            && self.would_change_the_password(form)?
        {
            return Ok(self.skip(action, CHANGES_ACCESS));
        }
        let (offer, forms) = (&self.here.offers.moves[at], &self.here.offers.forms);
        let (pool, own_names) = (self.options.pool.as_ref(), &self.session.own_names);
        let sent = match offer.deed {
            Deed::Submit(form, Filling::Full, _) | Deed::Set(form, _, Some(_)) => Some(form),
            _ => None,
        };
        let mut draft = self.draft.take().map(|(_, draft)| draft).unwrap_or_else(|| {
            let form = sent.map(|form| &forms[form]);
            Draft::new(
                form.unwrap_or(&Form::default()),
                &self.map.accepted,
                self.rng.usize(..1 << 20),
            )
        });
        let tries = self.map.actions[action].tries;
        let mut hand = Hand { rng: &mut self.rng, pool, own_names, tries, draft: &draft };
        let (filling, needed, form) = match offer.deed.clone() {
            Deed::Steps(steps) => (Vec::new(), steps, None),
            Deed::Link(step, _) => (Vec::new(), vec![step], None),
            Deed::Submit(form, filling, step) => {
                (forms[form].fill(filling, &mut hand), vec![step], Some(form))
            }
            Deed::Set(form, field, step) => {
                let set = forms[form].fields[field].fill(&mut hand, draft.row);
                if set.is_none() && draft.sends == 0 {
                    return Ok(None);
                }
                (Vec::new(), set.into_iter().chain(step).collect(), Some(form))
            }
        };
        let (from, may_post) = (self.here.class.map_or(0, |class| class.state), offer.posts);
        let is_submit = matches!(offer.deed, Deed::Submit(_, Filling::Full, _));
        let sender = needed.last().and_then(|step| step.widget.clone()).filter(|_| is_submit);
        if let Some(form) = sent {
            draft.note(&forms[form], &[&filling[..], &needed].concat());
            self.draft = Some((action, draft));
        }
        let mut steps = Vec::new();
        // One field may hide another, and the form is worth sending without it.
        let patience = self.player.set_patience(Duration::ZERO);
        for step in filling {
            steps.extend(self.attempt(&step)?.then_some(step));
        }
        let asked =
            sender.map(|own| self.player.perform(&asking_the_browser(own), &self.options.url));
        self.player.set_patience(patience);
        if let Some(Err(error)) = asked
            && !matches!(error, replay::Error::Failed(_))
        {
            return Err(error.into());
        }
        match form.map(|form| self.check_instructions(form)).transpose()? {
            Some(Err(reason)) => return Ok(self.skip(action, &reason)),
            Some(Ok(checks)) => steps.extend(checks),
            None => {}
        }
        for step in needed {
            if !self.attempt(&step)? {
                return Ok(None);
            }
            steps.push(step);
        }
        let switch = Step::new(Action::SwitchTab);
        if self.player.has_new_tab()? && self.attempt(&switch)? {
            steps.push(switch);
        }
        Ok(Some(Taken { from, way: Arc::clone(&self.here.way), steps, may_post, form: sent }))
    }

    fn skip(&mut self, action: usize, reason: &str) -> Option<Taken> {
        let page = self.here.url.as_ref().unwrap_or(&self.options.url);
        self.map.skip(&self.map.actions[action].description.clone(), reason, page);
        self.policy.retire(action);
        None
    }

    /// Why the form must not be sent as it is, or the steps that make a replay check the same.
    fn check_instructions(&mut self, form: usize) -> Result<Result<Vec<Step>, String>, Error> {
        let mut checks = Vec::new();
        for field in self.here.offers.forms[form].of_kind(Kind::Instruction) {
            let value = match self.player.text_of(&field.widget) {
                Err(replay::Error::Failed(why)) => return Ok(Err(why)),
                value => value?,
            };
            match field.objection_to_value(&value, &self.options.url, self.options.pool.as_ref()) {
                Some(reason) => return Ok(Err(reason)),
                None if value.is_empty() || value.starts_with("http") => {}
                None => checks.push(Step::on(Action::Expect, field.widget.clone()).with(value)),
            }
        }
        Ok(Ok(checks))
    }

    fn conclude_action(
        &mut self,
        action: usize,
        taken: Taken,
        start: Instant,
    ) -> Result<(), Error> {
        self.await_answers()?;
        let spot = self.look()?;
        let is_slow = start.elapsed() > SLOW_ACTION && self.observer.is_none();
        let (traffic, has_new_request) = self.take_traffic();
        let reached_app = traffic.ran_code();
        self.events += 1;
        let is_lost = spot.offers.login.is_some() && self.options.login.is_some();
        let verdict = match taken.form.filter(|_| !is_lost) {
            Some(form) => self.judge_sending(form, &spot, &traffic),
            None => Verdict::default(),
        };
        let is_wrong = self.map.actions[action].filling == Some(Filling::Wrong)
            || (verdict.refusal.is_some() && verdict.goes_on);
        let first = &self.map.actions[action].way;
        let is_detour = first.quick == taken.way.quick && first.whole.len() < taken.way.whole.len();
        let base = if is_detour && self.options.is_looping() { first } else { &taken.way };
        let mut trail = base.then(&taken.steps);
        trail.writes |= traffic.requests().any(|(method, _)| method != "GET");
        let (has_failed, faults) = self.notice_faults(&trail, is_wrong)?;
        let has_moved = spot.loaded.document != self.here.loaded.document
            || spot.loaded.url != self.here.loaded.url;
        let is_link = self.map.actions[action].link.is_some();
        let (way, shortcut) =
            match is_link && !has_moved && !self.here.actions.contains(&Some(action)) {
                // It was a download, and the page is the one from before.
                true => (Arc::clone(&self.here.way), None),
                false => self.way_to(&spot, &taken, trail, is_link),
            };
        let is_first_try = self.map.actions[action].tries == 0;
        let is_second_look = is_link && !is_first_try && self.options.is_looping();
        let way = if is_second_look { Arc::new(self.map.after_last_write(&way)) } else { way };
        let to =
            spot.class.filter(|_| has_moved || !is_link).map_or(taken.from, |class| class.state);
        let flaw = match () {
            () if spot.class.is_none() => Some("it leaves the app"),
            () if has_failed => Some("the server fails"),
            () if is_slow => Some("it is slow"),
            () => None,
        };
        let class = spot.class.unwrap_or_default();
        let (is_new_state, identities) = (spot.is_new, self.map.identities.len());
        let url = self.map.actions[action].link.as_ref().map(|(_, url)| url);
        let is_numbered = self.options.is_looping() && url.is_some_and(has_numbered_name);
        let is_new_wording = self.map.is_new_wording(spot.wording);
        self.arrive(spot, way);
        let is_bare = self.map.identities.len() == identities && !self.here.offers.moves.is_empty();
        if is_link && is_first_try && is_bare && !is_slow {
            self.map.note_bare_page(action);
        }
        let is_news = match self.options.strategy {
            _ if is_numbered && is_new_wording => true,
            // A menu that folds up makes a state and shows nothing. Each link has a request of its own.
            Strategy::SaUcb if is_link => is_new_state || self.map.identities.len() > identities,
            Strategy::SaUcb => has_new_request || self.map.identities.len() > identities,
            _ => is_new_state,
        };
        let Taken { from, way, steps, .. } = taken;
        // What was done on the way since the action was first seen is no part of it.
        let first = &self.map.actions[action].way;
        let way = if first.whole.len() < way.whole.len() { Arc::clone(first) } else { way };
        let is_signed_out = self.is_signed_out();
        let flaw = flaw.or(is_signed_out.then_some(LEADS_TO_LOGIN));
        let was_refused = class.shows_errors || verdict.refusal.is_some();
        let trial =
            Trial { way, steps, to, route: class.route, shortcut, reached_app, was_refused, flaw };
        let steps = trips::steps_of(&self.map.actions[action], &trial, self.options.purpose);
        self.map.record(from, action, trial);
        let known = &mut self.map.actions[action];
        // What has been done to a record since it was made may stand in the way, as of its deletion.
        let deserves_new_data = self.options.is_looping()
            && taken.form.is_none()
            && known.way.writes
            && !known.needs_new_data
            && traffic.actions().iter().any(|request| request.writes && request.refusal.is_some());
        // The session may have timed out, so the action is tried again before it gets the blame.
        if is_signed_out && self.session.sign_in.is_some() {
            self.again = Some(action);
        } else if verdict.goes_on || deserves_new_data {
            known.needs_new_data |= deserves_new_data;
            (known.misses, self.again) = (0, Some(action));
        } else {
            (known.misses, known.tries) = (0, known.tries + 1);
            self.policy.learn(from, action, is_news);
        }
        let description = known.description.clone();
        if taken.form.is_some() && self.again.is_none() && verdict.refusal.is_none() {
            self.map.retire_twins(action, &mut self.policy);
        }
        let mut acted = run::Acted::default();
        (acted.number, acted.from, acted.to, acted.action) = (self.events, from, to, description);
        let requests = traffic.request_names().take(MOST_REQUESTS_TOLD);
        acted.requests = requests.map(|(_, name)| self.player.redact(&name)).collect();
        acted.faults = faults;
        // A search that finds nothing is an action, and its repetition with less text is none.
        let is_final = self.again.is_none() || (verdict.goes_on && verdict.refusal.is_none());
        let is_action = is_final && (has_new_request || (is_first_try && !verdict.is_widened));
        let occasion = if is_action { Occasion::Action } else { Occasion::Way };
        let mut sighting =
            self.sighting(occasion, &acted.action, traffic, trips::closing_tabs(steps));
        sighting.refusal = verdict.refusal.filter(|_| is_action);
        self.run.emit(Event::Acted(acted));
        self.report(sighting);
        match () {
            () if self.is_stopped() => Ok(()),
            () if is_signed_out => self.sign_in_again(),
            () if self.may_be_signed_out() => self.go_home(),
            () => Ok(()),
        }
    }

    /// A page with nothing on it may be how the app turns a stranger away.
    fn may_be_signed_out(&self) -> bool {
        let is_plain_answer = self.here.loaded.status == 200 && !self.here.loaded.was_redirected;
        self.here.offers.moves.is_empty()
            && self.session.sign_in.is_some()
            && !(is_plain_answer && self.options.is_looping())
    }

    /// The way to where an action has led, and the step that gets there by itself.
    fn way_to(
        &mut self,
        spot: &Spot,
        taken: &Taken,
        mut trail: Way,
        is_link: bool,
    ) -> (Arc<Way>, Option<Step>) {
        let (before, now) = (&self.here.loaded, &spot.loaded);
        let is_loaded = now.document != before.document;
        let page_of = |url: &str| url.split('#').next().map(String::from);
        if is_link && !is_loaded && page_of(&now.url) != page_of(&before.url) {
            self.links_load_pages = Some(false);
        } else if is_link && is_loaded {
            self.links_load_pages.get_or_insert(true);
        }
        let is_got =
            if is_loaded { !taken.may_post || now.was_redirected } else { now.url != before.url };
        let is_in_new_tab = taken.steps.iter().any(|step| step.action == Action::SwitchTab);
        let opening = spot.opening(&self.options.url).filter(|_| is_got && !is_in_new_tab);
        let shows_own_data = taken.steps.iter().flat_map(|step| &step.widget).any(|widget| {
            is_made_up(&widget.description)
                || widget.locator.iter().any(|query| query.index.is_some())
        }) || (trail.whole.len() > trail.quick.len() && may_be_a_record(spot));
        let stands_alone = is_loaded && !taken.may_post && !shows_own_data;
        if let Some(opening) = &opening {
            // A script that was told of a new fragment may not look at the one that it loads with.
            let bare = now
                .url
                .split_once('#')
                .and_then(|(bare, _)| bare.parse().ok())
                .filter(|_| !is_loaded);
            let first = bare.map(|bare| super::looking::opening(&bare, &self.options.url));
            trail.quick = first.into_iter().chain([opening.clone()]).collect();
            if stands_alone {
                (trail.whole, trail.writes) = (trail.quick.clone(), false);
            }
        }
        (Arc::new(trail), opening.filter(|_| stands_alone))
    }
}

/// Whether the address has an id, which may be that of something made on the way.
fn may_be_a_record(spot: &Spot) -> bool {
    spot.url
        .as_ref()
        .is_some_and(|url| url[url::Position::BeforePath..].contains(|c: char| c.is_ascii_digit()))
}
