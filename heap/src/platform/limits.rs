//! Collections that carry their own limit.

use super::rules::{Cap, ClassLimits};
use crate::graph::{ClassId, Graph, ObjectId};

pub(crate) struct Limits(Vec<ClassLimits>);

impl Limits {
    pub(crate) fn new(graph: &Graph) -> Self {
        let limits = |class| ClassLimits::new(&graph.classes.lineage_names(class));
        Self((0..graph.classes.all.len() as ClassId).map(limits).collect())
    }

    /// The limit that `object` sets on the named field, or with `None` on all that it holds.
    pub(crate) fn cap(&self, graph: &Graph, object: ObjectId, field: Option<&str>) -> Cap {
        self.0[graph.class_of(object) as usize].cap(field, |name| {
            let slots = || Some(graph.array_length(graph.follow(object, name)?)? as i64);
            graph.integer(object, name).or_else(slots)
        })
    }
}
