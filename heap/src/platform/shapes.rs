//! Tells a collection's insides from the objects that a developer wrote.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::rules::{Role, Shape, class_shape, declares_insides, field_role, is_collection};
use crate::graph::{ClassId, Content, FieldId, Graph, ObjectId};

pub(crate) struct Shapes {
    of_objects: Vec<Shape>,
    of_fields: Vec<Role>,
}

impl Shapes {
    pub(crate) fn new(graph: &Graph) -> Self {
        let classes = &graph.classes;
        let ids = || 0..classes.all.len() as ClassId;
        let name = |class| classes.get(class).name.as_str();
        let collections: FxHashSet<&str> =
            ids().filter(|&class| is_collection(&classes.lineage_names(class))).map(name).collect();
        let insides: Vec<bool> = ids()
            .map(|class| declares_insides(name(class), |name| collections.contains(name)))
            .collect();
        let part = |class| classes.lineage(class).find(|&c| insides[c as usize]).map(name);
        let of_classes: Vec<Shape> =
            ids().map(|class| class_shape(&classes.lineage_names(class), part(class))).collect();
        let of_objects = graph.objects().map(|id| match graph.content(id) {
            Content::Fields(_) => of_classes[graph.class_of(id) as usize],
            Content::References(_) => Shape::ObjectArray,
            Content::Primitives { .. } => Shape::PrimitiveArray,
        });
        let of_fields = classes.fields.iter().map(|field| {
            let class = field.declared_by;
            field_role(name(class), of_classes[class as usize], insides[class as usize])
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
