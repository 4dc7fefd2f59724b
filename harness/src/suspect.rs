use run::{Finding, Frame};

use crate::Part;
use crate::gauge::Gauge;
use crate::room::Amounts;
use crate::verdict;

/// Something that grows with a workload's rounds, and has no verdict yet.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub(crate) gauge: Gauge,
    /// The gain in a whole round.
    pub(crate) per_round: f64,
    /// The gain in a second of the screening.
    pub(crate) per_second: f64,
    /// The rounds so far, and the size after them, at each measurement.
    pub(crate) sizes: Vec<(u64, u64)>,
    /// What to repeat to grow it; `None` for the whole round.
    pub(crate) part: Option<Part>,
    /// The gain in a round of that part.
    pub(crate) part_rate: f64,
    /// What a round of that part uses up, for this suspect and for all else.
    pub(crate) cost: Amounts,
    pub(crate) step: Option<String>,
    pub(crate) inputs: Vec<String>,
    /// The app's frames first.
    pub(crate) made_at: Vec<Frame>,
    /// The first frame of each stack that made something which it holds.
    pub(crate) sites: Vec<Frame>,
    /// Whether it counts descriptors that the app opens and then loses.
    pub(crate) is_abandoned: bool,
}

impl Suspect {
    pub(crate) fn new(gauge: Gauge, per_round: f64, sizes: Vec<(u64, u64)>) -> Self {
        Self {
            gauge,
            per_round,
            per_second: 0.0,
            sizes,
            part: None,
            part_rate: per_round,
            cost: Amounts::default(),
            step: None,
            inputs: Vec::new(),
            made_at: Vec::new(),
            sites: Vec::new(),
            is_abandoned: false,
        }
    }

    /// The holder, or what the process has ever more of.
    pub fn name(&self) -> &str {
        self.gauge.name()
    }

    /// What is known of it so far, as an `inconclusive` finding.
    pub fn to_finding(&self) -> Finding {
        let mut finding = verdict::describe(&[self]);
        finding.reason = format!("it grew in {} rounds, and was not driven further", self.rounds());
        finding
    }

    /// Takes what probes have added out of its rates.
    pub(crate) fn slow_down_to(&mut self, per_round: f64) {
        let share = per_round / self.per_round;
        // A trial is too short to tell a smaller difference from chance.
        if share < 0.8 {
            (self.per_round, self.part_rate) = (per_round, per_round);
            if let Gauge::Holder(growth) = &mut self.gauge {
                (growth.per_round, growth.bytes_per_round) =
                    (per_round, growth.bytes_per_round * share);
            }
        }
    }

    pub(crate) fn bytes_per_round(&self) -> f64 {
        self.gauge.growth().map_or(0.0, |growth| growth.bytes_per_round)
    }

    pub(crate) fn rounds(&self) -> u64 {
        self.sizes.last().map_or(0, |&(round, _)| round)
    }

    /// Whether one change of the code would end both.
    pub(crate) fn shares_cause_with(&self, other: &Self) -> bool {
        let is_effect_of = |effect: &Self, cause: &Self| {
            // A generated class is defined on another line than the one that keeps it.
            let is_same_place = |a: &Frame, b: &Frame| match effect.gauge.kind() {
                run::Kind::Classloader => (&a.class, &a.method) == (&b.class, &b.method),
                _ => a == b,
            };
            !effect.gauge.is_telling()
                && match effect.made_at.first() {
                    Some(site) => cause.sites.iter().any(|own| is_same_place(own, site)),
                    None => effect.step == cause.step && effect.inputs == cause.inputs,
                }
        };
        let is_alike = self.step == other.step && self.inputs == other.inputs;
        let has_same_site =
            !self.made_at.is_empty() && self.made_at.first() == other.made_at.first();
        (is_alike && has_same_site) || is_effect_of(self, other) || is_effect_of(other, self)
    }
}

/// Groups the suspects by cause. In each group, the one that gives it its name is first.
pub(crate) fn causes<'s>(suspects: impl IntoIterator<Item = &'s Suspect>) -> Vec<Vec<&'s Suspect>> {
    let mut suspects: Vec<&Suspect> = suspects.into_iter().collect();
    suspects.sort_by_key(|suspect| {
        let bytes = suspect.gauge.growth().map(|growth| growth.bytes_per_round as u64);
        (
            !suspect.gauge.is_telling(),
            suspect.made_at.is_empty(),
            std::cmp::Reverse(bytes),
            suspect.name(),
        )
    });
    let mut causes: Vec<Vec<&Suspect>> = Vec::new();
    for suspect in suspects {
        let is_own = |cause: &&mut Vec<&Suspect>| {
            // Two of the app's holders are not made one by an effect that might be either's.
            let members = if suspect.gauge.is_telling() { &cause[..1] } else { &cause[..] };
            members.iter().any(|member| member.shares_cause_with(suspect))
        };
        match causes.iter_mut().find(is_own) {
            Some(cause) => cause.push(suspect),
            None => causes.push(vec![suspect]),
        }
    }
    causes
}
