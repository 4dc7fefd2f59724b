//! Sorts the objects that the sampler marked by who keeps them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Heap;
use super::scopes::Scopes;
use crate::graph::{Marked, ObjectId, Origin};
use crate::ownership::Via;
use crate::platform::Shape;

/// How far above an object its holders are looked for.
const REACH: usize = 32;

/// What keeps marked objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Keeper {
    /// This field.
    Holder(Arc<str>),
    /// They are running threads.
    Threads,
    /// They are loaded classes, or the loaders of such.
    Classes,
    /// They are open descriptors that the app can still reach.
    Descriptors,
    /// They are open descriptors that the app can no longer close.
    AbandonedDescriptors,
}

/// What an object is to its keeper, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Nearness {
    /// An element, a value or a link, below so many more collections.
    Element(u8),
    /// A node, a key or an array of the collection itself.
    Structure,
    /// Something that an element owns.
    Inner,
}

/// The objects of one keeper that one stack made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allocation {
    /// The sampler's id of the stack.
    pub stack: u32,
    /// What the objects are to their keeper.
    pub nearness: Nearness,
    /// How many they are.
    pub objects: u64,
    /// Their own size.
    pub bytes: u64,
}

pub(super) fn by_keeper(heap: Heap, scopes: &Scopes) -> FxHashMap<Keeper, Vec<Allocation>> {
    let graph = heap.graph;
    let roots = |wanted| -> FxHashSet<ObjectId> {
        graph.roots.iter().filter(|(origin, _)| *origin == wanted).map(|root| root.1).collect()
    };
    let (threads, loaders) = (roots(Origin::Thread), roots(Origin::ClassLoader));
    let descriptors = open_descriptors(graph.marked.iter().filter_map(|&(marked, stack)| {
        let Marked::Object(object) = marked else { return None };
        descriptor(heap, object, stack)
    }));
    let mut sums: FxHashMap<(Keeper, u32, Nearness), (u64, u64)> = FxHashMap::default();
    for &(marked, stack) in &graph.marked {
        let (mut keepers, mut bytes) = (vec![(Keeper::Classes, Nearness::Structure)], 0);
        if let Marked::Object(object) = marked {
            (keepers, bytes) = (holders_of(heap, scopes, object), graph.used_bytes(object));
            let resources = [
                threads.contains(&object).then_some(Keeper::Threads),
                loaders.contains(&object).then_some(Keeper::Classes),
                descriptors.get(&object).cloned(),
            ];
            keepers.extend(resources.into_iter().flatten().map(|k| (k, Nearness::Element(0))));
        }
        for (keeper, nearness) in keepers {
            let sum = sums.entry((keeper, stack, nearness)).or_default();
            *sum = (sum.0 + 1, sum.1 + bytes);
        }
    }
    let mut all: FxHashMap<Keeper, Vec<Allocation>> = FxHashMap::default();
    for ((keeper, stack, nearness), (objects, bytes)) in sums {
        all.entry(keeper).or_default().push(Allocation { stack, nearness, objects, bytes });
    }
    all
}

fn holders_of(heap: Heap, scopes: &Scopes, object: ObjectId) -> Vec<(Keeper, Nearness)> {
    let Heap { graph, shapes, tree } = heap;
    let Some(edge) = tree.edge(object) else { return Vec::new() };
    let is_key = matches!(edge.via, Via::Field(field) if graph.classes.field(field).name == "key");
    let shape = shapes.of(object);
    let is_table = shape == Shape::ObjectArray && !shapes.of(edge.owner).holds_element(shape);
    let is_structure = is_key || shape.is_part() || is_table;
    let depth = scopes.sites[scopes.held_at(object) as usize].depth;
    let own = if is_structure { Nearness::Structure } else { Nearness::Element(depth) };
    let mut holders: Vec<(Keeper, Nearness)> = Vec::new();
    for above in std::iter::once(object).chain(tree.ancestors(object)).take(REACH) {
        let scope_site = scopes.of(above).map(|scope| scopes.all[scope as usize].site);
        for site in std::iter::once(scopes.held_at(above)).chain(scope_site) {
            let keeper = Keeper::Holder(Arc::clone(scopes.holder(site)));
            if holders.iter().all(|(known, _)| *known != keeper) {
                holders.push((keeper, if above == object { own } else { Nearness::Inner }));
            }
        }
    }
    holders
}

/// An object that stands for a descriptor, and does not say that it is closed.
struct Descriptor {
    object: ObjectId,
    stack: u32,
    number: Option<i64>,
    is_reachable: bool,
}

fn descriptor(heap: Heap, object: ObjectId, stack: u32) -> Option<Descriptor> {
    let graph = heap.graph;
    let number = match graph.class_name(object) {
        "java.io.FileDescriptor" => Some(graph.integer(object, "fd").filter(|&own| own >= 0)?),
        "sun.nio.fs.UnixDirectoryStream" if graph.integer(object, "isClosed") == Some(0) => None,
        _ => return None,
    };
    Some(Descriptor { object, stack, number, is_reachable: heap.tree.edge(object).is_some() })
}

/// A socket keeps its number when it is closed, and shows that only by another one's having it too.
fn open_descriptors(all: impl Iterator<Item = Descriptor>) -> FxHashMap<ObjectId, Keeper> {
    let (reachable, mut dropped): (Vec<_>, Vec<_>) = all.partition(|own| own.is_reachable);
    let in_use: FxHashSet<i64> = reachable.iter().filter_map(|own| own.number).collect();
    let mut seen = FxHashSet::default();
    let mut is_its_own = |stack, number| !in_use.contains(&number) && seen.insert((stack, number));
    dropped.retain(|own| own.number.is_none_or(|number| is_its_own(own.stack, number)));
    let abandoned = dropped.iter().map(|own| (own.object, Keeper::AbandonedDescriptors));
    reachable.iter().map(|own| (own.object, Keeper::Descriptors)).chain(abandoned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a stack, a number, and whether the app can reach it.
    fn abandoned(all: &[(u32, i64, bool)]) -> usize {
        let descriptors = all.iter().zip(0..).map(|(&(stack, number, is_reachable), object)| {
            Descriptor { object, stack, number: Some(number), is_reachable }
        });
        let keepers = open_descriptors(descriptors);
        keepers.values().filter(|own| **own == Keeper::AbandonedDescriptors).count()
    }

    #[test]
    fn sockets_whose_numbers_were_taken_again_have_been_closed() {
        assert_eq!(abandoned(&[(1, 7, false), (1, 8, false), (1, 9, false)]), 3);
        assert_eq!(abandoned(&[(1, 7, false), (1, 7, false), (1, 7, false)]), 1);
        assert_eq!(abandoned(&[(1, 7, false), (2, 7, true), (1, 8, false), (2, 8, true)]), 0);
    }
}
