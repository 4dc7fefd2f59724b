//! The things whose growth is followed: a holder in the heap, or one of the process's counts.

use heap::{Growth, Keeper, Nature, Unit};
use jvm_probe::Figures;
use run::Kind;

use crate::measure::Measurement;
use crate::watch::Interval;

pub(crate) const COUNTS: [Kind; 4] = [Kind::File, Kind::Socket, Kind::Thread, Kind::Classloader];

#[derive(Clone, Debug)]
pub(crate) enum Gauge {
    Holder(Box<Growth>),
    Count(Kind),
}

impl Gauge {
    pub(crate) fn growth(&self) -> Option<&Growth> {
        match self {
            Self::Holder(growth) => Some(growth),
            Self::Count(_) => None,
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Holder(_) => Kind::Heap,
            Self::Count(kind) => *kind,
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Holder(growth) => &growth.holder,
            Self::Count(Kind::File) => "open files",
            Self::Count(Kind::Socket) => "open sockets",
            Self::Count(Kind::Thread) => "threads",
            Self::Count(_) => "loaded classes",
        }
    }

    /// Whether its name tells a developer where to look.
    pub(crate) fn is_telling(&self) -> bool {
        self.growth().is_some_and(|growth| !growth.in_jdk)
    }

    /// Whether it grows in jumps, as an array does that doubles when it is full.
    pub(crate) fn jumps(&self) -> bool {
        self.growth().is_some_and(|growth| growth.unit == Unit::Length)
    }

    pub(crate) fn is_built_like_a_cache(&self) -> bool {
        self.growth().is_some_and(|growth| growth.nature == Nature::MaybeCapped)
    }

    pub(crate) fn keepers(&self) -> Vec<Keeper> {
        match self {
            Self::Holder(growth) => {
                let holders = std::iter::once(&growth.holder).chain(&growth.also_held_by);
                holders.map(|holder| Keeper::Holder(holder.as_str().into())).collect()
            }
            Self::Count(Kind::Thread) => vec![Keeper::Threads],
            Self::Count(Kind::Classloader) => vec![Keeper::Classes],
            Self::Count(_) => vec![Keeper::Descriptors, Keeper::AbandonedDescriptors],
        }
    }

    pub(crate) fn size(&self, at: &Measurement) -> u64 {
        match self {
            Self::Holder(growth) => growth.size_in(&at.census),
            Self::Count(Kind::Thread) => at.census.threads(),
            Self::Count(Kind::Classloader) => at.census.classes(),
            Self::Count(kind) => descriptors(*kind, &at.figures),
        }
    }

    pub(crate) fn gain(&self, Interval { before, after, rounds }: Interval) -> f64 {
        let end = match self {
            Self::Holder(growth) => {
                return growth.gain(&before.census, &after.census, rounds) as f64;
            }
            // What only the collector closes was not closed by the app.
            Self::Count(kind @ (Kind::File | Kind::Socket)) => {
                self.size(after).max(descriptors(*kind, &after.before_collection))
            }
            Self::Count(_) => self.size(after),
        };
        end as f64 - self.size(before) as f64
    }

    /// Like [`Self::gain`], where other drives ran in the interval too. They may add to the
    /// process's counts, so these are taken from the `figures` around the rounds.
    pub(crate) fn own_gain(&self, interval: Interval, [first, last]: &[Figures; 2]) -> f64 {
        match self {
            // A remote JVM's threads show only in its dumps.
            Self::Count(Kind::Thread) if last.threads > 0 => {
                last.threads as f64 - first.threads as f64
            }
            Self::Count(kind @ (Kind::File | Kind::Socket)) => {
                descriptors(*kind, last) as f64 - descriptors(*kind, first) as f64
            }
            _ => self.gain(interval),
        }
    }

    pub(crate) fn rate(&self, interval: Interval) -> f64 {
        self.gain(interval) / interval.rounds.max(1) as f64
    }
}

fn descriptors(kind: Kind, figures: &Figures) -> u64 {
    if kind == Kind::Socket {
        figures.sockets
    } else {
        figures.descriptors.saturating_sub(figures.sockets)
    }
}
