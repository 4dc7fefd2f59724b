//! Several browsers on one map. Only one explorer thinks at a time: it has all that is known, and
//! hands that on while it waits for its browser.

use std::collections::BTreeSet;
use std::mem::swap;
use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex, PoisonError};

use replay::Player;
use scenario::Step;

use super::Explorer;
use super::faults::Faults;
use crate::map::Map;
use crate::policy::Policy;
use crate::{Options, States};

/// What the explorers have found out together.
pub(super) struct Knowledge {
    states: States,
    policy: Policy,
    map: Map,
    faults: Faults,
    sign_in: Option<Step>,
    has_signed_in: bool,
    events: u64,
    last_news: u64,
    links_load_pages: Option<bool>,
    refused_origins: BTreeSet<String>,
}

impl Knowledge {
    /// What stands in for the knowledge while another explorer has it.
    pub(super) fn blank(options: &Options) -> Self {
        Self {
            states: States::default(),
            policy: Policy::new(options.strategy, options.seed),
            map: Map::new(options.url.clone(), options.purpose),
            faults: Faults::default(),
            sign_in: None,
            has_signed_in: false,
            events: 0,
            last_news: 0,
            links_load_pages: None,
            refused_origins: BTreeSet::new(),
        }
    }
}

/// Where the knowledge lies while no explorer has it.
#[derive(Default)]
pub(super) struct Table {
    knowledge: Mutex<Option<Knowledge>>,
    laid_down: Condvar,
    pub(super) is_stopped: AtomicBool,
}

impl Explorer<'_> {
    /// Lets the others go on during work that needs only the browser.
    pub(super) fn meanwhile<T>(&mut self, work: impl FnOnce(&mut Player) -> T) -> T {
        if self.options.browsers <= 1 {
            return work(&mut self.player);
        }
        self.lay_down();
        let outcome = work(&mut self.player);
        self.take_up();
        outcome
    }

    pub(super) fn lay_down(&mut self) {
        let mut knowledge = Knowledge::blank(self.options);
        self.exchange(&mut knowledge);
        *self.table.knowledge.lock().unwrap_or_else(PoisonError::into_inner) = Some(knowledge);
        self.table.laid_down.notify_one();
    }

    pub(super) fn take_up(&mut self) {
        let place = self.table.knowledge.lock().unwrap_or_else(PoisonError::into_inner);
        let place = self.table.laid_down.wait_while(place, |knowledge| knowledge.is_none());
        if let Some(mut knowledge) = place.unwrap_or_else(PoisonError::into_inner).take() {
            self.exchange(&mut knowledge);
        }
    }

    fn exchange(&mut self, other: &mut Knowledge) {
        swap(&mut self.states, &mut other.states);
        self.policy.exchange(&mut other.policy);
        swap(&mut self.map, &mut other.map);
        self.faults.exchange(&mut other.faults);
        swap(&mut self.session.sign_in, &mut other.sign_in);
        swap(&mut self.session.has_worked, &mut other.has_signed_in);
        swap(&mut self.events, &mut other.events);
        swap(&mut self.last_news, &mut other.last_news);
        swap(&mut self.links_load_pages, &mut other.links_load_pages);
        swap(&mut self.refused_origins, &mut other.refused_origins);
    }
}
