//! Tells the keys that are session ids.

use std::borrow::Cow;
use std::collections::HashSet;

use super::Heap;
use crate::graph::{Content, ObjectId};
use crate::platform::Shape;

const MAX_ID_BYTES: usize = 1024;
/// Servers' own sessions, each with the field of its id.
const SESSION_CLASSES: [(&str, &str); 5] = [
    ("org.apache.catalina.session.StandardSession", "id"),
    ("org.eclipse.jetty.server.session.SessionData", "_id"),
    ("org.eclipse.jetty.session.SessionData", "_id"),
    ("io.undertow.server.session.InMemorySessionManager$SessionImpl", "sessionId"),
    ("org.springframework.session.MapSession", "id"),
];

/// Session ids that the app was seen to hand out. A map keyed by them is a session store.
#[derive(Clone, Debug, Default)]
pub struct SessionIds {
    ids: HashSet<String>,
    pub(super) are_examples: bool,
}

impl FromIterator<String> for SessionIds {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self { ids: ids.into_iter().collect(), are_examples: false }
    }
}

impl SessionIds {
    /// Says that these are only some of the ids. One key then makes a map a session store, and the
    /// ids of the server's own sessions are read from the dump.
    #[must_use]
    pub fn as_examples(self) -> Self {
        Self { are_examples: true, ..self }
    }

    pub(super) fn completed(&self, heap: Heap) -> Cow<'_, Self> {
        let id_of = |object| {
            let class = heap.graph.class_name(object);
            let (_, field) = SESSION_CLASSES.iter().find(|(own, _)| *own == class)?;
            key_text(heap, heap.graph.follow(object, field)?)
        };
        let mut all = Cow::Borrowed(self);
        if self.are_examples {
            all.to_mut().ids.extend(heap.tree.reachable().filter_map(id_of));
        }
        all
    }

    pub(super) fn contains(&self, heap: Heap, key: ObjectId) -> bool {
        !self.ids.is_empty() && key_text(heap, key).is_some_and(|text| self.ids.contains(&text))
    }
}

fn key_text(Heap { graph, shapes, .. }: Heap, key: ObjectId) -> Option<String> {
    if graph.class_name(key) == "java.util.UUID" {
        let half = |field| graph.integer(key, field);
        let hex = format!("{:016x}{:016x}", half("mostSigBits")?, half("leastSigBits")?);
        return Some([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"));
    }
    let characters = graph.follow(key, "value")?;
    match (shapes.of(key), graph.content(characters)) {
        // Ids are ASCII, so the last byte of each of Java 8's characters is enough.
        (Shape::String, Content::Primitives { bytes, width }) if bytes.len() <= MAX_ID_BYTES => {
            Some(bytes.chunks_exact(width).map(|unit| char::from(unit[width - 1])).collect())
        }
        _ => None,
    }
}
