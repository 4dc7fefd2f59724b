//! Rounds that somebody else runs: a command, a test at its checkpoints, or a function.

mod arrivals;
mod engines;

use std::io;

use harness::{Halt, Sessions, Workload};
use jvm_probe::Wire;
use run::Frame;

use crate::context::Context;
use crate::regression::Requests;
use crate::requests::RequestWorkload;
use crate::results::Results;
use crate::ways_in;
use arrivals::Arrivals;
use engines::{Checkpointed, Engine, Function};

const MOST_SESSION_IDS: usize = 10_000;
/// Of each message, in the rounds that a regression test is learned from and in the later ones.
const BYTES_TO_KEEP: [u32; 2] = [1 << 20, 1 << 16];
const UNSEEN: &str = "it is not checked that the app gets any request";

type Announce<'a> = Box<dyn FnOnce(&str) -> io::Result<()> + 'a>;

/// What uses the app in place of a script.
pub struct Driver<'a> {
    pub(crate) name: String,
    way: Way<'a>,
}

enum Way<'a> {
    Command(String),
    Waiting(Announce<'a>),
    Function(Function<'a>),
}

impl<'a> Driver<'a> {
    /// A shell command that runs one round and ends, or that loops by the checkpoint protocol.
    pub fn command(name: &str, command: &str) -> Self {
        Self { name: name.into(), way: Way::Command(command.into()) }
    }

    /// A test that runs already. `announce` tells it the address for the checkpoint protocol.
    pub fn waiting(name: &str, announce: impl FnOnce(&str) -> io::Result<()> + 'a) -> Self {
        Self { name: name.into(), way: Way::Waiting(Box::new(announce)) }
    }

    /// A function that runs the round of this number, from 1.
    pub fn function(name: &str, round: impl FnMut(u64) -> Result<(), String> + 'a) -> Self {
        Self { name: name.into(), way: Way::Function(Box::new(round)) }
    }
}

pub(crate) struct DrivenWorkload<'a> {
    name: String,
    engine: Box<dyn Engine + 'a>,
    rounds: u64,
    session_ids: Vec<String>,
    context: &'a Context<'a>,
    /// Makes this run's values differ from an earlier one's.
    first_serial: u64,
    /// `None` where the JVM cannot show its requests, or a test need not send any.
    wire: Option<Wire>,
    arrivals: Arrivals,
    /// A test checks its own answers, and may well ask for an error.
    is_a_command: bool,
}

impl<'a> DrivenWorkload<'a> {
    pub(crate) fn new<'d: 'a>(
        Driver { name, way }: Driver<'d>,
        context: &'a Context<'a>,
    ) -> io::Result<Self> {
        let is_a_command = matches!(way, Way::Command(_));
        let mut wire =
            (is_a_command || context.url.has_host()).then(|| open_wire(context)).flatten();
        // The driver's own cookies are not seen, but a stranger's show which maps hold sessions.
        let session_ids = context.options.access.session_ids_at(&context.url, context.cancel);
        let passed = wire.as_ref().and_then(|own| own.take(BYTES_TO_KEEP[0]).ok());
        let has_missed_that =
            passed.is_some_and(|own| own.exchanges.is_empty() && own.other_reads == 0);
        // A JVM that the user has named may instead be another one than the app's.
        if has_missed_that && context.options.pid.is_none() {
            context
                .run
                .notice(format!("the server reads its connections in an unknown way; {UNSEEN}"));
            wire = None;
        }
        let engine: Box<dyn Engine> = match way {
            Way::Command(command) => Box::new(Checkpointed::new(Some(command), context)?),
            Way::Function(function) => Box::new(function),
            Way::Waiting(announce) => {
                let engine = Checkpointed::new(None, context)?;
                announce(engine.url())?;
                Box::new(engine)
            }
        };
        let (first_serial, arrivals) = (fastrand::u64(1 << 40..1 << 41), Arrivals::default());
        Ok(Self {
            name,
            engine,
            rounds: 0,
            session_ids,
            context,
            first_serial,
            wire,
            arrivals,
            is_a_command,
        })
    }

    /// Lists the requests of its rounds as actions, and says why they prove nothing if that is so.
    pub(crate) fn tell_requests(&self, results: &mut Results) {
        if self.wire.is_some() {
            results.set_doubt(&self.name, self.arrivals.doubt());
        }
        for request in self.arrivals.regular() {
            match &request.refusal {
                None => results.coverage.add_to_script(&self.name, request),
                Some(why) if self.is_a_command => {
                    results.coverage.add_refused(&self.name, request, why)
                }
                Some(_) => {}
            }
        }
    }

    /// The method and the route of the request that runs `stack`. The JVM may have `seen` one.
    pub(crate) fn step_of(&self, seen: Option<&str>, stack: &[Frame]) -> Option<String> {
        self.arrivals.route_of(seen).or_else(|| {
            let declared =
                (self.arrivals.regular().count() > 1).then(|| ways_in::routes(self.context));
            declared.flatten().and_then(|spec| ways_in::route_that_runs(stack, &spec))
        })
    }

    /// Its requests, if the app takes them from leakhound too.
    pub(crate) fn for_a_test(&mut self) -> Option<Requests> {
        let wire = self.wire.as_ref()?;
        let learned =
            RequestWorkload::of_driver(&self.name, self.arrivals.first_rounds(), self.context);
        // Those requests were none of the driver's.
        let _ = wire.take(BYTES_TO_KEEP[1]);
        let complain = |why: &String| {
            self.context.run.notice(format!("{} gets no regression test: {why}", self.name));
        };
        learned.inspect_err(complain).ok().map(|own| own.whole())
    }
}

fn open_wire(context: &Context) -> Option<Wire> {
    let opened = context.app.attached().map(Wire::open);
    let why = match opened {
        Some(Ok(wire)) => return Some(wire),
        Some(Err(jvm_probe::Error::Cancelled)) => return None,
        Some(Err(error)) => error.to_string(),
        None => "the JVM is remote".into(),
    };
    context.run.notice(format!("{why}; {UNSEEN}"));
    None
}

impl Workload for DrivenWorkload<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn run_rounds(&mut self, rounds: u64, _: Sessions) -> Result<(), Halt> {
        for _ in 0..rounds {
            let loans = self.context.loans.as_ref();
            loans.map(|loans| loans.admit(&self.name)).transpose().map_err(Halt::Failed)?;
            self.rounds += 1;
            let value = scenario::shaped_like("leakhoundvalue", self.first_serial + self.rounds);
            self.session_ids.extend(self.engine.run_round(self.rounds, &value)?);
            self.session_ids.truncate(MOST_SESSION_IDS);
            if let Some(wire) = &self.wire {
                let is_learned = self.rounds >= arrivals::FIRST_ROUNDS as u64;
                let passed = wire.take(BYTES_TO_KEEP[usize::from(is_learned)])?;
                self.arrivals.add_round(&passed.exchanges, passed.other_reads > 0, &value);
            }
        }
        Ok(())
    }

    fn session_ids(&self) -> Vec<String> {
        self.session_ids.clone()
    }

    fn sees_all_sessions(&self) -> bool {
        false
    }
}
