//! Collections that know their own size, which spares the walk over their entries.

use super::objects::{Instance, Reader};

/// How to read the number that a census would count, up to a constant.
#[derive(Clone, Copy)]
pub enum Count {
    /// A number, or an array that is always full.
    Field(&'static str),
    /// A number, where each key and each value has a slot.
    Doubled(&'static str),
    Atomic(&'static str),
    /// That of the `ConcurrentHashMap` in this field.
    Map(&'static str),
    Cells,
    Ring,
}

const CAFFEINE: &str = "com.github.benmanes.caffeine.cache.";
const COUNTS: &[(&str, Count)] = &[
    ("java.util.ArrayDeque", Count::Ring),
    ("java.util.ArrayList", Count::Field("size")),
    ("java.util.HashMap", Count::Field("size")),
    ("java.util.Hashtable", Count::Field("count")),
    ("java.util.IdentityHashMap", Count::Doubled("size")),
    ("java.util.LinkedList", Count::Field("size")),
    ("java.util.PriorityQueue", Count::Field("size")),
    ("java.util.Properties", Count::Map("map")),
    ("java.util.TreeMap", Count::Field("size")),
    ("java.util.Vector", Count::Field("elementCount")),
    ("java.util.concurrent.ArrayBlockingQueue", Count::Field("count")),
    ("java.util.concurrent.ConcurrentHashMap", Count::Cells),
    ("java.util.concurrent.CopyOnWriteArrayList", Count::Field("array")),
    ("java.util.concurrent.LinkedBlockingDeque", Count::Field("count")),
    ("java.util.concurrent.LinkedBlockingQueue", Count::Atomic("count")),
    ("java.util.concurrent.PriorityBlockingQueue", Count::Field("size")),
    ("java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", Count::Field("size")),
    ("com.github.benmanes.caffeine.cache.BoundedLocalCache", Count::Map("data")),
    ("com.google.common.cache.LocalCache$Segment", Count::Field("count")),
];

impl Count {
    pub fn of(lineage: &[&str]) -> Option<Self> {
        let row = |name| COUNTS.iter().find(|(class, _)| class == name);
        lineage.iter().find_map(row).map(|&(_, count)| count)
    }

    /// Whether a count stands for the fields of this class too. It does not for an app's subclass.
    pub fn covers(class: &str) -> bool {
        class.starts_with("java.") || class.starts_with(CAFFEINE) || Self::of(&[class]).is_some()
    }

    /// `None` if this version of the class is built otherwise.
    pub fn read(self, reader: &mut Reader, collection: &Instance) -> Option<i64> {
        match self {
            Self::Field(name) => reader.number(collection, name),
            Self::Doubled(name) => Some(reader.number(collection, name)? * 2),
            Self::Atomic(name) => {
                let atomic = reader.follow(collection, name)?;
                reader.number(&atomic, "value")
            }
            Self::Map(name) => {
                let map = reader.follow(collection, name)?;
                Self::Cells.read(reader, &map)
            }
            Self::Cells => {
                let mut sum = reader.number(collection, "baseCount")?;
                if let Some(cells) = reader.follow(collection, "counterCells") {
                    for index in 0..reader.slots(&cells) {
                        let cell = reader.element(&cells, index);
                        sum += cell.and_then(|cell| reader.number(&cell, "value")).unwrap_or(0);
                    }
                }
                Some(sum)
            }
            Self::Ring => {
                let mut number = |name| reader.number(collection, name);
                (number("tail")? - number("head")?).checked_rem_euclid(number("elements")?)
            }
        }
    }
}
