//! Collections that carry their own limit.

use crate::graph::{ClassId, Graph, ObjectId};

/// What keeps a collection from growing for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cap {
    None,
    /// Made to evict, but a dump does not show when.
    Suspected,
    Entries(u64),
    Expires,
}

struct Rule {
    class: &'static str,
    /// The one field that the limit applies to, if not to the whole object.
    only_field: Option<&'static str>,
    /// A number, or an array whose length is the limit.
    limit_field: &'static str,
    expiry_fields: &'static [&'static str],
}

const fn limited(class: &'static str, limit_field: &'static str) -> Rule {
    Rule { class, only_field: None, limit_field, expiry_fields: &[] }
}

const RULES: &[Rule] = &[
    limited("java.util.concurrent.ArrayBlockingQueue", "items"),
    limited("java.util.concurrent.LinkedBlockingQueue", "capacity"),
    limited("java.util.concurrent.LinkedBlockingDeque", "capacity"),
    limited("org.springframework.util.ConcurrentLruCache", "capacity"),
    limited("org.springframework.util.ConcurrentLruCache", "sizeLimit"),
    limited("com.google.common.collect.EvictingQueue", "maxSize"),
    limited("org.apache.commons.collections.map.LRUMap", "maxSize"),
    limited("org.apache.commons.collections4.map.LRUMap", "maxSize"),
    limited("org.apache.commons.collections4.queue.CircularFifoQueue", "maxElements"),
    limited("org.h2.util.SmallLRUCache", "size"),
    limited("org.apache.tomcat.util.collections.ConcurrentLruCache$LimitedLinkedHashMap", "limit"),
    // A pool starts a thread for each task until it has its core size.
    Rule {
        only_field: Some("workers"),
        ..limited("java.util.concurrent.ThreadPoolExecutor", "maximumPoolSize")
    },
    Rule {
        only_field: Some("workers"),
        ..limited("java.util.concurrent.ScheduledThreadPoolExecutor", "corePoolSize")
    },
    Rule {
        expiry_fields: &["expireAfterWriteNanos", "expireAfterAccessNanos"],
        ..limited("com.google.common.cache.LocalCache", "maxWeight")
    },
    Rule {
        expiry_fields: &["expiresAfterWriteNanos", "expiresAfterAccessNanos"],
        ..limited("com.github.benmanes.caffeine.cache.BoundedLocalCache", "maximum")
    },
];

pub(crate) struct Limits {
    rules_of_classes: Vec<Vec<&'static Rule>>,
    suspected: Vec<bool>,
}

impl Limits {
    pub(crate) fn new(graph: &Graph) -> Self {
        let classes = &graph.classes;
        let ids = || 0..classes.all.len() as ClassId;
        let names = |class| classes.lineage(class).map(|class| classes.get(class).name.as_str());
        let rules = |class| {
            names(class).flat_map(|name| RULES.iter().filter(move |rule| rule.class == name))
        };
        // Overriding `removeEldestEntry` is the usual reason to extend `LinkedHashMap`.
        let extends_lru = |class| names(class).skip(1).any(|n| n == "java.util.LinkedHashMap");
        Self {
            rules_of_classes: ids().map(|class| rules(class).collect()).collect(),
            suspected: ids().map(extends_lru).collect(),
        }
    }

    /// The limit that `object` sets on the named field, or with `None` on all that it holds.
    pub(crate) fn cap(&self, graph: &Graph, object: ObjectId, field: Option<&str>) -> Cap {
        let class = graph.class_of(object) as usize;
        let rules = self.rules_of_classes[class].iter().filter(|rule| rule.only_field == field);
        let known = rules.filter_map(|rule| rule.read(graph, object)).next();
        let suspected = field.is_none() && self.suspected[class];
        known.unwrap_or(if suspected { Cap::Suspected } else { Cap::None })
    }
}

impl Rule {
    fn read(&self, graph: &Graph, object: ObjectId) -> Option<Cap> {
        let slots = || Some(graph.array_length(graph.follow(object, self.limit_field)?)? as i64);
        // "No limit" is spelled as -1 or as the largest int.
        let is_set = |limit: &i64| (1..i64::from(i32::MAX)).contains(limit);
        let limit = graph.integer(object, self.limit_field).or_else(slots).filter(is_set);
        let expires = |field: &&str| graph.integer(object, field).is_some_and(|nanos| nanos > 0);
        match limit {
            Some(limit) => Some(Cap::Entries(limit as u64)),
            None => self.expiry_fields.iter().any(expires).then_some(Cap::Expires),
        }
    }
}
