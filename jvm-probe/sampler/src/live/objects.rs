//! Reads objects by their fields. A field is only ever read from an object of the class that was
//! seen to have it, so nothing that the app changes meanwhile can do harm.

use std::collections::HashSet;
use std::sync::Arc;

use super::counts::Count;
use crate::jni::{FieldId, Jni, Local, Vm};
use crate::jvmti::Jvmti;
use crate::names::binary_name;
use crate::rules::{
    ClassLimits, Role, Shape, class_shape, declares_insides, field_role, is_collection,
};

pub type ClassId = usize;

/// What is known of the classes. A class's tag is its id negated, less one; the tag of any other
/// object is the number of the last walk that met it.
pub struct Objects {
    pub jvmti: Jvmti,
    /// Has tags only during a pass over the heap. That looks up two tags for each object, which is
    /// quickest among few tags.
    pub finder: Jvmti,
    pub walks: i64,
    classes: Vec<Class>,
    collections: HashSet<String>,
}

struct Class {
    name: String,
    superclass: Option<ClassId>,
    layout: Option<Arc<Layout>>,
}

pub struct Layout {
    pub name: String,
    pub lineage: Vec<ClassId>,
    pub shape: Shape,
    pub limits: ClassLimits,
    pub count: Option<Count>,
    /// Of namesakes, the class's own come first.
    fields: Vec<Field>,
}

pub struct Field {
    pub id: FieldId,
    pub name: String,
    pub role: Role,
    pub declared_by: ClassId,
    /// Whether it belongs to what [`Layout::count`] counts.
    pub is_counted: bool,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Reference,
    Int,
    Long,
}

impl Kind {
    pub fn of(signature: &str) -> Option<Self> {
        match signature.chars().next()? {
            'L' | '[' => Some(Self::Reference),
            'I' => Some(Self::Int),
            'J' => Some(Self::Long),
            _ => None,
        }
    }
}

/// An object, with its class.
pub struct Instance {
    pub local: Local,
    pub class: Arc<Layout>,
}

impl Layout {
    pub fn id(&self) -> ClassId {
        self.lineage[0]
    }

    /// The fields that keep an object alive.
    pub fn references(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.kind == Kind::Reference && field.role != Role::Weak)
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.jvmti.dispose();
        self.finder.dispose();
    }
}

impl Objects {
    pub fn new(vm: Vm) -> Result<Self, i32> {
        let jvmti = Jvmti::for_tagging(vm)?;
        let finder = Jvmti::for_tagging(vm).inspect_err(|_| jvmti.dispose())?;
        Ok(Self { jvmti, finder, walks: 0, classes: Vec::new(), collections: HashSet::new() })
    }

    /// Drops all tags, since each is work for the collector.
    pub fn forget_tags(&mut self, vm: Vm) -> Result<(), i32> {
        std::mem::replace(&mut self.jvmti, Jvmti::for_tagging(vm)?).dispose();
        self.classes.clear();
        Ok(())
    }

    pub fn class_id(&mut self, jni: Jni, class: &Local) -> ClassId {
        if let Ok(id) = ClassId::try_from(-self.jvmti.tag(class) - 1) {
            return id;
        }
        let superclass = jni.superclass(class).map(|above| self.class_id(jni, &above));
        let signature = self.jvmti.class_signature(class.object);
        let internal = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
        let name = binary_name(internal.unwrap_or(&signature));
        let id = self.classes.len();
        self.classes.push(Class { name, superclass, layout: None });
        self.jvmti.set_tag(class, -(id as i64) - 1);
        if is_collection(&self.lineage_names(id)) {
            self.collections.insert(self.name(id).into());
        }
        id
    }

    pub fn name(&self, class: ClassId) -> &str {
        &self.classes[class].name
    }

    /// The class, then its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].superclass)
    }

    fn lineage_names(&self, class: ClassId) -> Vec<&str> {
        self.lineage(class).map(|class| self.name(class)).collect()
    }

    fn declares_insides(&self, class: ClassId) -> bool {
        declares_insides(self.name(class), |name| self.collections.contains(name))
    }

    fn shape(&self, class: ClassId) -> Shape {
        let part = self.lineage(class).find(|&class| self.declares_insides(class));
        class_shape(&self.lineage_names(class), part.map(|part| self.name(part)))
    }

    fn lay_out(&self, jni: Jni, class: Local, id: ClassId) -> Layout {
        let signature = self.jvmti.class_signature(class.object);
        let shape = match signature.strip_prefix('[').map(Kind::of) {
            Some(Some(Kind::Reference)) => Shape::ObjectArray,
            Some(_) => Shape::PrimitiveArray,
            // A dump does not list classes as objects, and their tags are taken.
            None if self.name(id) == "java.lang.Class" => Shape::Hub,
            None => self.shape(id),
        };
        let names = self.lineage_names(id);
        let mut fields = Vec::new();
        let classes = std::iter::successors(Some(class), |class| jni.superclass(class));
        for (class, declared_by) in classes.zip(self.lineage(id)) {
            let name = self.name(declared_by);
            let role =
                field_role(name, self.shape(declared_by), self.declares_insides(declared_by));
            let is_counted = Count::covers(name);
            let declared = self.jvmti.fields(&class).into_iter().filter(|field| !field.is_static);
            fields.extend(declared.filter_map(|field| {
                let kind = Kind::of(&field.signature)?;
                Some(Field { id: field.id, name: field.name, role, declared_by, is_counted, kind })
            }));
        }
        let (limits, count) = (ClassLimits::new(&names), Count::of(&names));
        let lineage = self.lineage(id).collect();
        Layout { name: self.name(id).into(), lineage, shape, limits, count, fields }
    }
}

/// [`Objects`] in the hands of one thread.
pub struct Reader<'a> {
    pub jni: Jni,
    pub objects: &'a mut Objects,
}

impl Reader<'_> {
    pub fn instance(&mut self, local: Local) -> Option<Instance> {
        let class = self.jni.class_of(&local)?;
        let id = self.objects.class_id(self.jni, &class);
        if self.objects.classes[id].layout.is_none() {
            self.objects.classes[id].layout =
                Some(self.objects.lay_out(self.jni, class, id).into());
        }
        Some(Instance { local, class: self.objects.classes[id].layout.clone()? })
    }

    pub fn follow(&mut self, owner: &Instance, field: &str) -> Option<Instance> {
        let field = owner.class.field(field).filter(|field| field.kind == Kind::Reference)?;
        self.instance(self.jni.object_field(&owner.local, field.id)?)
    }

    /// The value of a field, or the length of its array.
    pub fn number(&mut self, owner: &Instance, name: &str) -> Option<i64> {
        let field = owner.class.field(name)?;
        match field.kind {
            Kind::Int => Some(self.jni.int_field(&owner.local, field.id).into()),
            Kind::Long => Some(self.jni.long_field(&owner.local, field.id)),
            Kind::Reference => {
                let array = self.follow(owner, name)?;
                self.length(&array).map(i64::from)
            }
        }
    }

    pub fn length(&self, array: &Instance) -> Option<i32> {
        let is_array = matches!(array.class.shape, Shape::ObjectArray | Shape::PrimitiveArray);
        is_array.then(|| self.jni.array_length(&array.local))
    }

    /// How many references it has as an array; 0 if it is none.
    pub fn slots(&self, array: &Instance) -> i32 {
        self.length(array).filter(|_| array.class.shape == Shape::ObjectArray).unwrap_or(0)
    }

    /// The index must be less than [`Self::slots`].
    pub fn element(&mut self, array: &Instance, index: i32) -> Option<Instance> {
        self.instance(self.jni.element(&array.local, index)?)
    }

    /// All that the object keeps alive: each with its field, unless it is in an array.
    pub fn targets<'i>(
        &self,
        owner: &'i Instance,
    ) -> impl Iterator<Item = (Option<&'i Field>, Local)> + use<'i> {
        let jni = self.jni;
        let of_field =
            move |field: &'i Field| Some((Some(field), jni.object_field(&owner.local, field.id)?));
        let of_slot = move |index| Some((None, jni.element(&owner.local, index)?));
        owner
            .class
            .references()
            .filter_map(of_field)
            .chain((0..self.slots(owner)).filter_map(of_slot))
    }
}
