//! One script's way through a hunt: measured in the browser, then screened without it if possible.

use std::cell::RefCell;
use std::rc::Rc;

use explore::Trip;
use harness::{Halt, Profile, Screening, Workload};
use jvm_probe::Counters;
use recombine::{Language, Script};
use run::{Event, Finding, Verdict};
use scenario::Scenario;

use crate::Error;
use crate::booth::Booth;
use crate::docket::Docket;
use crate::requests::RequestWorkload;
use crate::runner::Runner;
use crate::script::ScriptWorkload;
use crate::suite::name_of;

pub(crate) struct Candidate<'a> {
    /// Set if it may be joined with others.
    pub(crate) script: Option<&'a Script>,
    trip: Option<Rc<RefCell<Trip>>>,
    pub(crate) in_browser: Runner<'a>,
    pub(crate) amplified: Option<Runner<'a>>,
    /// `None` until it has run in the browser.
    pub(crate) profile: Option<Profile>,
    /// The holders that its amplified screening accounts for, until the rest is looked into.
    accounted: Option<Vec<String>>,
    booth: &'a Booth<'a>,
    workload: Rc<RefCell<ScriptWorkload<'a>>>,
}

impl<'a> Candidate<'a> {
    pub(crate) fn of_script(booth: &'a Booth<'a>, script: &'a Script) -> Result<Self, Error> {
        let candidate = Self::new(booth, ScriptWorkload::new(booth, vec![script])?);
        // Building a joined test costs other languages more than it saves.
        let is_joinable = script.language() == Language::Python && !script.is_recombined();
        Ok(Self { script: is_joinable.then_some(script), ..candidate })
    }

    pub(crate) fn of_scenario(booth: &'a Booth<'a>, name: String, scenario: Scenario) -> Self {
        Self::new(booth, ScriptWorkload::of_scenario(booth, name, scenario, None))
    }

    pub(crate) fn of_trip(booth: &'a Booth<'a>, trip: Trip) -> Self {
        let (name, scenario) = (name_of(trip.file()), trip.scenario());
        let trip = Some(Rc::new(RefCell::new(trip)));
        let candidate =
            Self::new(booth, ScriptWorkload::of_scenario(booth, name, scenario, trip.clone()));
        Self { trip, ..candidate }
    }

    fn new(booth: &'a Booth<'a>, workload: ScriptWorkload<'a>) -> Self {
        let workload = Rc::new(RefCell::new(workload));
        Self {
            script: None,
            trip: None,
            in_browser: Runner::of_script(&workload),
            amplified: None,
            profile: None,
            accounted: None,
            booth,
            workload,
        }
    }

    /// The halves of a trip that has more than one action. The run is told of them.
    pub(crate) fn divide(&self) -> Option<[Self; 2]> {
        let halves = self
            .trip
            .as_ref()?
            .borrow()
            .halves()
            .ok()??
            .map(|half| Self::of_trip(self.booth, half));
        let mut divided = run::Divided::default();
        divided.name = self.name().into();
        divided.parts = halves.iter().map(|half| half.name().into()).collect();
        self.booth.rig.run.emit(Event::Divided(divided));
        Some(halves)
    }

    pub(crate) fn name(&self) -> &str {
        self.in_browser.name()
    }

    /// Runs it in the browser, unless it has run. False means that it failed, which is then told.
    pub(crate) fn measure(
        &mut self,
        docket: &mut Docket<'a>,
        counters: Option<&mut Counters>,
    ) -> Result<bool, Halt> {
        if self.profile.is_none() {
            let profile = self.booth.rig.harness().profile(&mut self.in_browser, counters);
            let mut failure = Screening::default();
            failure.halt = profile.halt.clone();
            let filed = docket.file(&self.in_browser, failure, &profile.growth);
            self.profile = Some(profile);
            filed?;
        }
        Ok(self.profile.as_ref().is_some_and(|profile| profile.halt.is_none()))
    }

    /// Whether it can be cleared together with others, in the browser.
    pub(crate) fn is_quiet(&self) -> bool {
        let is_open = |finding: &Finding| finding.verdict == Verdict::Inconclusive;
        self.script.is_some()
            && self.workload.borrow().is_joinable()
            && self.profile.as_ref().is_some_and(|p| !p.growth.iter().any(is_open))
    }

    /// Screens its requests. The inner error means that it needs the browser, and says why if
    /// amplifying was tried.
    pub(crate) fn screen_amplified(
        &mut self,
        docket: &mut Docket<'a>,
    ) -> Result<Result<(), Option<String>>, Halt> {
        let (rig, profile) = (self.booth.rig, self.profile.clone().unwrap_or_default());
        // The trials that verify the requests would fill the heap.
        let is_too_heavy =
            profile.survived_bytes * 400.0 > rig.app.probe().limits()?.heap_bytes as f64;
        if !rig.options.amplify || is_too_heavy {
            return Ok(Err(None));
        }
        let recordings = self.workload.borrow_mut().take_recordings();
        let screened =
            RequestWorkload::learned(self.name(), &recordings, self.booth).and_then(|workload| {
                let mut runner = Runner::of_requests(workload);
                let screening = docket.screen(&mut runner, profile.survived_bytes);
                match &screening.halt {
                    Some(halt) if !halt.ends_the_run() => {
                        Err(format!("without the browser, {halt}"))
                    }
                    _ => Ok((runner, screening)),
                }
            });
        let (runner, screening) = match screened {
            Ok(screened) => screened,
            Err(reason) => return rig.harness().may_go_on().map(|()| Err(Some(reason))),
        };
        let mut accounted = screening.accounted_for.clone();
        docket.file(&runner, screening, &profile.growth)?;
        self.amplified = Some(runner);
        for known in profile.growth.iter().filter(|finding| finding.verdict > Verdict::Inconclusive)
        {
            docket.ledger.tell(self.name(), known.clone());
        }
        accounted.extend(docket.timers.iter().cloned());
        let is_complete = missed(&profile, &accounted).is_empty();
        self.accounted = Some(accounted).filter(|_| !is_complete);
        Ok(Ok(()))
    }

    pub(crate) fn is_trip(&self) -> bool {
        self.trip.is_some()
    }

    pub(crate) fn has_a_rest(&self) -> bool {
        self.accounted.is_some()
    }

    /// Looks into what grew in the browser and not without it. Mostly that was only warming up.
    pub(crate) fn screen_the_rest(&mut self, docket: &mut Docket<'a>) -> Result<(), Halt> {
        let Some((accounted, profile)) = self.accounted.take().zip(self.profile.clone()) else {
            return Ok(());
        };
        let first = missed(&profile, &accounted);
        self.profile = None;
        let is_steady = self.measure(docket, None)?
            && self
                .profile
                .iter()
                .flat_map(|again| missed(again, &accounted))
                .any(|holder| first.contains(&holder));
        self.profile = Some(profile);
        if is_steady {
            let mut screening = docket.screen(&mut self.in_browser, 0.0);
            screening
                .suspects
                .retain(|suspect| !accounted.iter().any(|name| name == suspect.name()));
            for suspect in &screening.suspects {
                let message = format!(
                    "{} grows {} only in the browser, which is slow",
                    self.name(),
                    suspect.name()
                );
                self.booth.rig.run.notice(message);
            }
            docket.file(&self.in_browser, screening, &[])?;
        }
        Ok(())
    }

    pub(crate) fn screen_in_browser(&mut self, docket: &mut Docket<'a>) -> Result<(), Halt> {
        let profile = self.profile.clone().unwrap_or_default();
        let screening = docket.screen(&mut self.in_browser, profile.survived_bytes);
        docket.file(&self.in_browser, screening, &profile.growth)
    }
}

/// The holders that grew in a profile and are not accounted for.
fn missed(profile: &Profile, accounted: &[String]) -> Vec<String> {
    let open = profile.growth.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
    open.filter_map(|finding| finding.holder.clone())
        .filter(|holder| !accounted.contains(holder))
        .collect()
}
