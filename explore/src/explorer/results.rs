//! Writes down what an exploration has found.

use std::time::Duration;

use run::{Event, LeftOut};
use rustc_hash::FxHashSet;

use super::Explorer;
use super::acting::LEADS_TO_LOGIN;
use crate::{Error, Purpose, Trip, trips};

const MOST_LISTED: usize = 500;
/// For a run whose budget is not one of time.
const MOST_TRIPS_TRIED: usize = 20;

impl Explorer<'_> {
    /// `ending` says why the wandering stopped. The results stand in any case.
    pub(super) fn conclude(&mut self, ending: Result<(), Error>) -> Result<Vec<Trip>, Error> {
        let folder = self.run.folder();
        self.map.graph.write(folder)?;
        let sign_in = self.session.sign_in.as_ref();
        let mut trips = match self.observer {
            Some(_) => Vec::new(),
            None => {
                trips::plan(&self.map, self.options.purpose, sign_in, &folder.join("scenarios"))?
            }
        };
        if ending.is_err() || self.observer.is_some() {
            self.deadline =
                Some(std::time::Instant::now() - self.options.budget.unwrap_or_default());
        }
        let mut explored = run::Explored::default();
        let confirmed = self.confirm_faults();
        let ending = ending.and(confirmed).and_then(|()| self.rehearse(&mut trips, &mut explored));
        self.describe(&trips, &mut explored);
        match ending {
            Err(_) if self.cancel.is_requested() => {}
            // A login that has never worked is a fault in the set-up.
            Err(error) if self.session.sign_in.is_some() && !self.session.has_worked => {
                return Err(error);
            }
            Err(error) => explored.error = Some(self.player.redact(&error.to_string())),
            Ok(()) => {}
        }
        if self.session.seeks_login() && !self.cancel.is_requested() && !self.is_stopped() {
            explored.error.get_or_insert("no login form was found, so nothing was done as the user; --login takes a scenario".into());
        }
        if self.is_stopped() && self.has_hope() && !self.cancel.is_requested() {
            explored.error.get_or_insert("there was no time to try every control, so the app may have more actions; a larger --budget finds them".into());
        }
        if !self.refused_origins.is_empty() {
            let origins: Vec<&str> = self.refused_origins.iter().map(String::as_str).collect();
            self.run.notice(format!(
                "the pages could not load from {}; --allow-origin lets them",
                origins.join(", ")
            ));
        }
        self.run.emit(Event::Explored(explored));
        Ok(trips)
    }

    /// Plays the trips in the time that is left, and mends those that fail.
    fn rehearse(
        &mut self,
        trips: &mut Vec<Trip>,
        explored: &mut run::Explored,
    ) -> Result<(), Error> {
        let mut at = 0;
        while at < trips.len().min(MOST_TRIPS_TRIED)
            && self.options.purpose == Purpose::Testing
            && self.has_time(Duration::ZERO)
        {
            let Some(playback) = self.play_anew(&trips[at].scenario())? else { break };
            let Some(step) = playback.failure() else {
                at += 1;
                continue;
            };
            let dropped = trips[at].repair(step).or_else(|_| {
                let trip = trips.remove(at);
                std::fs::remove_file(trip.file()).map(|()| trip.actions().next().map(String::from))
            });
            explored
                .left_out
                .extend(dropped?.map(|action| left_out(&action, "it cannot be repeated", "")));
        }
        explored.replayed = at;
        Ok(())
    }

    fn describe(&self, trips: &[Trip], explored: &mut run::Explored) {
        let (map, folder) = (&self.map, self.run.folder());
        explored.seed = self.options.seed;
        let tried = map.actions.iter().filter(|action| action.tries > 0);
        let mut identities: FxHashSet<u64> = tried.map(|action| action.identity).collect();
        explored.taken = identities.len();
        explored.graph = folder.join("graph.json").display().to_string();
        explored.scenarios = trips.iter().map(|trip| trip.file().display().to_string()).collect();
        let skipped =
            map.skipped.iter().map(|(action, (reason, url))| left_out(action, reason, url));
        explored.skipped = skipped.collect();
        let is_looping = self.options.purpose == Purpose::Looping;
        for action in &map.actions {
            let is_open = action.trial.is_some()
                || (!map.skipped.contains_key(&action.description)
                    && identities.insert(action.identity));
            let reason = match &action.trial {
                _ if !is_open => None,
                // Each trip takes the action that first led there, by signing in.
                Some(trial) if trial.flaw == Some(LEADS_TO_LOGIN) && action.misses == 0 => None,
                Some(trial) => trial.flaw.filter(|_| is_looping && self.observer.is_none()),
                None if action.misses > 0 => Some("it could not be reached again"),
                None => Some("it was not tried"),
            };
            let url = &map.graph.states[action.state].url;
            explored
                .left_out
                .extend(reason.map(|reason| left_out(&action.description, reason, url)));
        }
        explored.actions = identities.len();
        explored.left_out.truncate(MOST_LISTED);
    }
}

fn left_out(action: &str, reason: &str, url: &str) -> LeftOut {
    let mut entry = LeftOut::default();
    (entry.action, entry.reason, entry.url) = (action.into(), reason.into(), url.into());
    entry
}
