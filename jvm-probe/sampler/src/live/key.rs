//! What is to be measured, as `heap::Growth::key` spells it.

use crate::rules::Cap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Entries,
    Links,
    Characters,
    Length,
}

/// Where below a holder an object is. Each part can only rise on the way down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub depth: u8,
    pub cap: Cap,
    pub per_thread: bool,
}

impl Place {
    pub const TOP: Self = Self { depth: 0, cap: Cap::None, per_thread: false };

    pub fn can_lead_to(self, other: Self) -> bool {
        self.depth <= other.depth && self.cap <= other.cap && self.per_thread <= other.per_thread
    }
}

pub struct Key {
    pub class: String,
    pub field: String,
    pub unit: Unit,
    pub place: Place,
}

impl Key {
    pub fn parse(text: &str) -> Option<Self> {
        let [holder, depth, unit, cap, per_thread] = text.split(';').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (class, field) = holder.rsplit_once('.')?;
        let unit = match unit {
            "Entries" => Unit::Entries,
            "Links" => Unit::Links,
            "Characters" => Unit::Characters,
            "Length" => Unit::Length,
            _ => return None,
        };
        let cap = match cap {
            "None" => Cap::None,
            "Suspected" => Cap::Suspected,
            "Expires" => Cap::Expires,
            _ => Cap::Entries(cap.strip_prefix("Entries(")?.strip_suffix(')')?.parse().ok()?),
        };
        let place = Place { depth: depth.parse().ok()?, cap, per_thread: per_thread.parse().ok()? };
        Some(Self { class: class.into(), field: field.into(), unit, place })
    }

    /// The size of two instances together.
    pub fn sum(&self, one: u64, other: u64) -> u64 {
        if self.unit == Unit::Length { one.max(other) } else { one + other }
    }
}
