//! Numbers the objects in the order of their addresses, in eight bytes each.

use rustc_hash::FxHashMap;

use super::ObjectId;
use crate::hprof::ObjectRecord;

/// The table of 64 kB regions is small enough to stay in the processor's cache.
const REGION_BITS: u32 = 16;
const OFFSET_BITS: u32 = u64::BITS - REGION_BITS;

pub(super) struct Index {
    /// The address within its region, above the offset in the file.
    entries: Vec<u64>,
    /// The range of `entries` in each region.
    regions: FxHashMap<u64, (ObjectId, ObjectId)>,
}

impl Index {
    pub(super) fn new(mut objects: Vec<ObjectRecord>) -> Self {
        // A dump is a few runs in address order, which the stable sort only has to merge.
        objects.sort_by_key(|object| object.id);
        let mut end = 0;
        let regions =
            objects.chunk_by(|a, b| a.id >> REGION_BITS == b.id >> REGION_BITS).map(|region| {
                let start = end;
                end += region.len() as ObjectId;
                (region[0].id >> REGION_BITS, (start, end))
            });
        let regions = regions.collect();
        let entries = objects.iter().map(|object| object.id << OFFSET_BITS | object.offset as u64);
        Self { entries: entries.collect(), regions }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn offset(&self, object: ObjectId) -> usize {
        (self.entries[object as usize] & ((1 << OFFSET_BITS) - 1)) as usize
    }

    /// Most references lead to a neighbour, so the search starts at `near`.
    pub(super) fn find(&self, id: u64, near: ObjectId) -> Option<ObjectId> {
        let &(start, end) = self.regions.get(&(id >> REGION_BITS))?;
        let (region, wanted) = (&self.entries[start as usize..end as usize], id << OFFSET_BITS);
        let guess = match (start..end).contains(&near) {
            true => (near - start) as usize,
            false => ((wanted >> OFFSET_BITS) as usize * region.len()) >> REGION_BITS,
        };
        let (mut low, mut high, mut stride) = (guess, guess + 1, 2);
        while low > 0 && region[low] >= wanted {
            (high, low, stride) = (low + 1, low.saturating_sub(stride), stride * 4);
        }
        while high < region.len() && region[high - 1] < wanted {
            (low, high, stride) = (high, (high + stride).min(region.len()), stride * 4);
        }
        let place = low + region[low..high].partition_point(|&entry| entry < wanted);
        (region.get(place)? >> OFFSET_BITS == wanted >> OFFSET_BITS)
            .then_some(start + place as ObjectId)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_objects_that_are_there_from_anywhere() {
        let mut random = fastrand::Rng::with_seed(1);
        let ids: Vec<u64> = (1..40_000).filter(|_| random.bool()).map(|n| n * 8).collect();
        let index =
            Index::new(ids.iter().rev().map(|&id| ObjectRecord { id, offset: 7 }).collect());
        for id in (0..41_000).map(|n| n * 8) {
            let found = index.find(id, random.u32(..ids.len() as u32));
            assert_eq!(found, ids.binary_search(&id).ok().map(|place| place as u32), "{id}");
        }
    }
}
