//! The size of each object with all that it owns.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Heap;
use crate::graph::{Content, ObjectId};
use crate::platform::Shape;

pub(super) struct Sizes {
    pub(super) total: u64,
    /// Four bytes an object are enough for all but the few in `large`.
    small: Vec<u32>,
    large: FxHashMap<ObjectId, u64>,
}

impl Sizes {
    pub(super) fn new(heap: Heap) -> Self {
        let Heap { graph, shapes, tree } = heap;
        let direct_buffer =
            graph.classes.all.iter().position(|c| c.name == "java.nio.DirectByteBuffer");
        let own = |object| match shapes.of(object) {
            Shape::Buffer => buffer_bytes(heap, object),
            _ if Some(graph.class_of(object) as usize) == direct_buffer => {
                // A slice has no cleaner, and no memory of its own.
                let capacity =
                    graph.follow(object, "cleaner").and_then(|_| graph.integer(object, "capacity"));
                graph.used_bytes(object) + capacity.unwrap_or(0).clamp(0, i32::MAX.into()) as u64
            }
            _ => graph.used_bytes(object),
        };
        let small =
            graph.objects().map(|object| own(object).try_into().unwrap_or(u32::MAX)).collect();
        let mut sizes = Self { total: 0, small, large: FxHashMap::default() };
        for &object in tree.order.iter().rev() {
            match tree.ancestors(object).next() {
                // A buffer counts what is in use, and not its whole array.
                Some(owner) if shapes.of(owner) == Shape::Buffer => {}
                Some(owner) => sizes.add(owner, sizes.owned_by(object)),
                None => sizes.total += sizes.owned_by(object),
            }
        }
        sizes
    }

    pub(super) fn owned_by(&self, object: ObjectId) -> u64 {
        match self.small[object as usize] {
            u32::MAX => self.large.get(&object).copied().unwrap_or(u32::MAX.into()),
            bytes => bytes.into(),
        }
    }

    fn add(&mut self, object: ObjectId, bytes: u64) {
        let sum = self.owned_by(object) + bytes;
        self.small[object as usize] = sum.try_into().unwrap_or(u32::MAX);
        if sum >= u32::MAX.into() {
            self.large.insert(object, sum);
        }
    }
}

pub(super) fn buffer_length(heap: Heap, buffer: ObjectId) -> u32 {
    heap.graph.integer(buffer, "count").unwrap_or(0).clamp(0, i32::MAX.into()) as u32
}

fn buffer_bytes(heap: Heap, buffer: ObjectId) -> u64 {
    let graph = heap.graph;
    let array = graph.follow(buffer, "value").or_else(|| graph.follow(buffer, "buf"));
    let is_wide = graph.integer(buffer, "coder") == Some(1)
        || matches!(array.map(|a| graph.content(a)), Some(Content::Primitives { width: 2, .. }));
    u64::from(buffer_length(heap, buffer)) << u8::from(is_wide)
}
