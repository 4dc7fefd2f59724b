//! A workload that is shared, so that a verdict can become a test while the harness still drives it.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use harness::{Halt, Outline, Part, ROUNDS_FOR_A_LEAK, Sessions, Workload};

use crate::driven::DrivenWorkload;
use crate::regression::Requests;
use crate::requests::RequestWorkload;
use crate::script::ScriptWorkload;

#[derive(Clone)]
pub(crate) struct Runner<'a> {
    name: String,
    engine: Engine<'a>,
}

#[derive(Clone)]
enum Engine<'a> {
    Requests(Rc<RefCell<RequestWorkload>>),
    Browser(Rc<RefCell<ScriptWorkload<'a>>>),
    Driven(Rc<RefCell<DrivenWorkload<'a>>>),
}

impl<'a> Runner<'a> {
    pub(crate) fn of_requests(workload: RequestWorkload) -> Self {
        Self { name: workload.name().into(), engine: Engine::Requests(Rc::new(workload.into())) }
    }

    pub(crate) fn of_script(workload: &Rc<RefCell<ScriptWorkload<'a>>>) -> Self {
        Self { name: workload.borrow().name().into(), engine: Engine::Browser(Rc::clone(workload)) }
    }

    pub(crate) fn of_driver(workload: DrivenWorkload<'a>) -> Self {
        Self { name: workload.name().into(), engine: Engine::Driven(Rc::new(workload.into())) }
    }

    /// For one that is not amplified, unless the user says how many.
    pub(crate) fn rounds_for_a_suspect(&self) -> u64 {
        match &self.engine {
            Engine::Driven(workload) => workload.borrow().rounds_for_a_suspect(),
            _ => ROUNDS_FOR_A_LEAK,
        }
    }

    pub(crate) fn is_amplified(&self) -> bool {
        matches!(self.engine, Engine::Requests(_))
    }

    pub(crate) fn for_a_test(&self, part: Option<&Part>) -> Option<Requests> {
        match &self.engine {
            Engine::Requests(workload) => workload.borrow_mut().for_a_test(part),
            _ => None,
        }
    }

    fn workload(&self) -> RefMut<'_, dyn Workload + 'a> {
        match &self.engine {
            Engine::Requests(workload) => workload.borrow_mut(),
            Engine::Browser(workload) => workload.borrow_mut(),
            Engine::Driven(workload) => workload.borrow_mut(),
        }
    }
}

impl Workload for Runner<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn set_up(&mut self) -> Result<(), Halt> {
        self.workload().set_up()
    }

    fn run_rounds(&mut self, rounds: u64, sessions: Sessions) -> Result<(), Halt> {
        self.workload().run_rounds(rounds, sessions)
    }

    fn tear_down(&mut self) {
        self.workload().tear_down();
    }

    fn session_ids(&self) -> Vec<String> {
        self.workload().session_ids()
    }

    fn sees_all_sessions(&self) -> bool {
        self.workload().sees_all_sessions()
    }

    fn outline(&self) -> Outline {
        self.workload().outline()
    }

    fn run_part(&mut self, rounds: u64, part: &Part) -> Result<(), Halt> {
        self.workload().run_part(rounds, part)
    }
}
