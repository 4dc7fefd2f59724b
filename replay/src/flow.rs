//! Finds the next step, through conditions and loops.

use std::collections::HashMap;

use scenario::{Action, Step};
use serde_json::Value;

use crate::{Error, Player};

/// As in Selenium IDE.
const MOST_TURNS: usize = 1_000;

pub(crate) struct Flow<'a> {
    steps: &'a [Step],
    partners: Vec<Option<usize>>,
    /// The turns so far of each loop that is running, by its first step.
    turns: HashMap<usize, usize>,
    /// Whether the condition before the next branch was false.
    seeks_branch: bool,
}

impl<'a> Flow<'a> {
    pub(crate) fn new(steps: &'a [Step]) -> Result<Self, Error> {
        let partners = scenario::partners(steps)
            .map_err(|(at, why)| Error::Use(format!("step {} {why}", at + 1)))?;
        Ok(Self { steps, partners, turns: HashMap::new(), seeks_branch: false })
    }

    /// For a step that steers: the position to go on at.
    pub(crate) fn steer(&mut self, at: usize, player: &mut Player) -> Result<Option<usize>, Error> {
        let (step, partner) = (&self.steps[at], self.partners[at].unwrap_or(at));
        let is_sought = std::mem::take(&mut self.seeks_branch);
        let is_true = |player: &mut Player| player.evaluate(step, "!!").map(|value| value == true);
        Ok(Some(match step.action {
            Action::ElseIf | Action::Else if !is_sought => partner,
            Action::If | Action::ElseIf => {
                self.seeks_branch = !is_true(player)?;
                if self.seeks_branch { partner } else { at + 1 }
            }
            Action::End if self.steps[partner].action != Action::If => partner,
            Action::Else | Action::Do | Action::End => at + 1,
            Action::RepeatIf => self.turn(at, is_true(player)?)?.map_or(at + 1, |_| partner),
            Action::While => self.turn(at, is_true(player)?)?.map_or(partner + 1, |_| at + 1),
            Action::Times => {
                let wanted = player.evaluate(step, "+")?.as_f64().unwrap_or(0.0);
                self.turn(at, (self.turns_of(at) as f64) < wanted)?.map_or(partner + 1, |_| at + 1)
            }
            Action::ForEach => {
                let item: Option<Value> =
                    player.evaluate(step, "")?.get(self.turns_of(at)).cloned();
                let turn = self.turn(at, item.is_some())?;
                player.inputs.variables.extend(step.variable.clone().zip(item));
                turn.map_or(partner + 1, |_| at + 1)
            }
            _ => return Ok(None),
        }))
    }

    fn turns_of(&self, at: usize) -> usize {
        self.turns.get(&at).copied().unwrap_or(0)
    }

    /// `None` ends the loop.
    fn turn(&mut self, at: usize, goes_on: bool) -> Result<Option<()>, Error> {
        let turns = self.turns.remove(&at).unwrap_or(0) + 1;
        if goes_on && turns > MOST_TURNS {
            return Err(Error::Failed(format!(
                "the loop has run {MOST_TURNS} times, which is the limit"
            )));
        }
        Ok(goes_on.then(|| _ = self.turns.insert(at, turns)))
    }
}
