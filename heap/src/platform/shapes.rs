//! Tells a collection's insides from the objects that a developer wrote.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::graph::{ClassId, Classes, Content, FieldId, Graph, ObjectId};

/// What an object is to the measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// An object whose fields can be holders.
    Plain,
    /// A thread, class loader or the like: it reaches everything and explains nothing.
    Hub,
    /// A collection or a wrapper.
    Container,
    /// Another way into a collection that has a better owner.
    View,
    /// One entry of a collection.
    Node,
    /// A part of a collection that is no entry.
    Filler,
    /// An entry that its map drops once the key is unreachable.
    WeakEntry,
    Reference,
    ThreadLocal,
    /// Text or bytes of which `count` are in use.
    Buffer,
    String,
    ObjectArray,
    PrimitiveArray,
}

impl Shape {
    /// Whether what it refers to counts towards the field that holds it.
    pub(crate) fn has_insides(self) -> bool {
        !matches!(self, Self::Plain | Self::Hub | Self::String | Self::PrimitiveArray)
    }

    pub(crate) fn is_part(self) -> bool {
        matches!(self, Self::Node | Self::Filler | Self::WeakEntry)
    }

    /// Whether its reference to `target` leads from a collection to an element.
    pub(crate) fn holds_element(self, target: Self) -> bool {
        matches!(self, Self::Node | Self::WeakEntry | Self::ObjectArray) && !target.is_part()
    }
}

/// What a field is to the measurement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Holder,
    Inside,
    /// Keeps nothing alive.
    Weak,
}

/// Classes that have a shape of their own, and pass it to their subclasses.
const BASES: &[(&str, Shape)] = &[
    ("java.lang.String", Shape::String),
    ("java.lang.AbstractStringBuilder", Shape::Buffer),
    ("java.io.ByteArrayOutputStream", Shape::Buffer),
    ("java.io.CharArrayWriter", Shape::Buffer),
    ("java.io.StringWriter", Shape::Container),
    ("java.io.PrintWriter", Shape::Container),
    ("java.io.FilterOutputStream", Shape::Container),
    ("java.lang.ThreadLocal", Shape::ThreadLocal),
    ("java.lang.ThreadLocal$ThreadLocalMap", Shape::Container),
    ("java.lang.ThreadLocal$ThreadLocalMap$Entry", Shape::WeakEntry),
    ("java.util.WeakHashMap$Entry", Shape::WeakEntry),
    ("java.lang.ref.Reference", Shape::Reference),
    ("java.util.concurrent.ConcurrentHashMap$TreeBin", Shape::Filler),
    ("java.util.concurrent.ConcurrentSkipListMap$Index", Shape::Filler),
    ("java.lang.Thread", Shape::Hub),
    ("java.lang.ThreadGroup", Shape::Hub),
    ("java.lang.ClassLoader", Shape::Hub),
    ("java.lang.Module", Shape::Hub),
];

/// Whoever extends one of these has written a collection.
const COLLECTION_BASES: &[&str] =
    &["java.util.AbstractCollection", "java.util.AbstractMap", "java.util.Dictionary"];

/// Beginnings of the names of collections, caches and listener lists.
const COLLECTION_PREFIXES: &[&str] = &[
    "java.util.concurrent.",
    "java.util.function.",
    "java.beans.ChangeListenerMap",
    "java.beans.PropertyChangeSupport",
    "javax.swing.event.EventListenerList",
    "com.carrotsearch.hppc.",
    "com.github.benmanes.caffeine.cache.",
    "com.google.common.cache.",
    "com.google.common.collect.",
    "gnu.trove.",
    "io.vavr.collection.",
    "it.unimi.dsi.fastutil.",
    "kotlin.collections.",
    "org.apache.commons.collections",
    "org.eclipse.collections.",
    "org.jctools.",
    "org.springframework.cache.caffeine.CaffeineCache",
    "org.springframework.util.ConcurrentLruCache",
    "org.springframework.util.LinkedCaseInsensitiveMap",
    "org.springframework.util.MultiValueMapAdapter",
    "scala.collection.",
];

const NODE_ENDINGS: &[&str] = &["Node", "Entry"];
const VIEW_MARKS: &[&str] =
    &["$Unmodifiable", "KeySet", "Values", "EntrySet", "Iterator", "$Itr", "$SubList"];

pub(crate) struct Shapes {
    of_objects: Vec<Shape>,
    of_fields: Vec<Role>,
}

impl Shapes {
    pub(crate) fn new(graph: &Graph) -> Self {
        let classes = &graph.classes;
        let ids = || 0..classes.all.len() as ClassId;
        let name = |class| classes.get(class).name.as_str();
        let collections: FxHashSet<&str> = ids()
            .filter(|&class| classes.lineage(class).any(|c| COLLECTION_BASES.contains(&name(c))))
            .map(name)
            .collect();
        let declares_insides: Vec<bool> =
            ids().map(|class| is_collection_part(name(class), &collections)).collect();
        let of_classes: Vec<Shape> =
            ids().map(|class| class_shape(classes, class, &declares_insides)).collect();
        let of_objects = graph.objects().map(|id| match graph.content(id) {
            Content::Fields(_) => of_classes[graph.class_of(id) as usize],
            Content::References(_) => Shape::ObjectArray,
            Content::Primitives { .. } => Shape::PrimitiveArray,
        });
        let of_fields = classes.fields.iter().map(|field| {
            let class = field.declared_by;
            let has_own_shape = || base_shape(name(class)).is_some_and(|shape| shape != Shape::Hub);
            if name(class) == "java.lang.ref.Reference" {
                Role::Weak
            } else if of_classes[class as usize] == Shape::Hub {
                Role::Holder
            } else if declares_insides[class as usize] || has_own_shape() {
                Role::Inside
            } else {
                Role::Holder
            }
        });
        Self { of_objects: of_objects.collect(), of_fields: of_fields.collect() }
    }

    pub(crate) fn of(&self, object: ObjectId) -> Shape {
        self.of_objects[object as usize]
    }

    /// The role of a field; an array's slots, which have none, are its insides.
    pub(crate) fn role(&self, field: Option<FieldId>) -> Role {
        field.map_or(Role::Inside, |field| self.of_fields[field as usize])
    }
}

fn base_shape(name: &str) -> Option<Shape> {
    BASES.iter().find(|(base, _)| *base == name).map(|&(_, shape)| shape)
}

fn is_collection_part(name: &str, collections: &FxHashSet<&str>) -> bool {
    let is_node_of = |outer| collections.contains(outer) && is_node_name(name);
    name.strip_prefix("java.util.").is_some_and(|rest| !rest.contains('.'))
        || COLLECTION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || collections.contains(name)
        || name.rsplit_once('$').is_some_and(|(outer, _)| is_node_of(outer))
        // A lambda's fields have made-up names; whoever holds the lambda holds what it captured.
        || name.ends_with("$$Lambda")
}

fn is_node_name(name: &str) -> bool {
    NODE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn class_shape(classes: &Classes, class: ClassId, declares_insides: &[bool]) -> Shape {
    let names = || classes.lineage(class).map(|class| classes.get(class).name.as_str());
    if let Some(shape) = names().find_map(base_shape) {
        return shape;
    }
    let Some(part) = classes.lineage(class).find(|&class| declares_insides[class as usize]) else {
        return Shape::Plain;
    };
    let name = &classes.get(part).name;
    if names().any(is_node_name) && !name.ends_with("$$Lambda") {
        Shape::Node
    } else if VIEW_MARKS.iter().any(|mark| name.contains(mark)) && !name.ends_with("$KeySetView") {
        // `ConcurrentHashMap.newKeySet()` is a view by name only: it is the set itself.
        Shape::View
    } else {
        Shape::Container
    }
}
