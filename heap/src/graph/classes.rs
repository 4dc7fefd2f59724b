//! Classes and their fields, with each instance's layout worked out.

use rustc_hash::FxHashMap;

use super::names::binary_name;
use crate::Error;
use crate::hprof::{ClassRecord, Records, ValueType};

const MAX_INHERITANCE_DEPTH: usize = 256;
const MAX_LAID_OUT_FIELDS: usize = 50_000_000;
const HEADER_BYTES: usize = 12;
pub(super) const REFERENCE_BYTES: usize = 4;

pub(crate) type ClassId = u32;
pub(crate) type FieldId = u32;

pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) superclass: Option<ClassId>,
    /// Every instance field, by name; of namesakes, this class's own first.
    pub(crate) layout: Vec<Slot>,
    pub(super) instance_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) field: FieldId,
    pub(crate) value_type: ValueType,
    pub(super) offset: usize,
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) declared_by: ClassId,
}

pub(crate) struct Classes {
    pub(crate) all: Vec<Class>,
    pub(crate) fields: Vec<Field>,
    by_dump_id: FxHashMap<u64, ClassId>,
}

impl Classes {
    /// Stands for primitive arrays, and for arrays whose class the dump leaves out.
    pub(super) const ANY_ARRAY: ClassId = 0;

    pub(super) fn new(records: &Records) -> Result<Self, Error> {
        let by_dump_id = records.classes.iter().map(|class| class.id).zip(1..).collect();
        let any_array =
            Class { name: "array".into(), superclass: None, layout: vec![], instance_bytes: 0 };
        let mut classes = Self { all: vec![any_array], fields: Vec::new(), by_dump_id };
        let mut own_fields = vec![Vec::new()];
        for (record, id) in records.classes.iter().zip(1..) {
            let declare = |&(name, value_type)| {
                (classes.add_field(id, records.symbol(name).into()), value_type)
            };
            own_fields.push(record.fields.iter().map(declare).collect());
            classes.all.push(Class {
                name: binary_name(&records.class_name(record.id)),
                superclass: classes.find(record.superclass),
                layout: Vec::new(),
                instance_bytes: 0,
            });
        }
        let mut laid_out = 0;
        for (record, id) in records.classes.iter().zip(1..) {
            laid_out += classes.lay_out(id, record, &own_fields, records.id_size)?;
            if laid_out > MAX_LAID_OUT_FIELDS {
                return Err(Error::TooLarge { what: "fields", limit: MAX_LAID_OUT_FIELDS });
            }
        }
        Ok(classes)
    }

    pub(super) fn find(&self, dump_id: u64) -> Option<ClassId> {
        self.by_dump_id.get(&dump_id).copied()
    }

    pub(super) fn add_field(&mut self, declared_by: ClassId, name: String) -> FieldId {
        self.fields.push(Field { name, declared_by });
        (self.fields.len() - 1) as FieldId
    }

    pub(crate) fn get(&self, class: ClassId) -> &Class {
        &self.all[class as usize]
    }

    pub(crate) fn field(&self, field: FieldId) -> &Field {
        &self.fields[field as usize]
    }

    /// The class, then its superclasses.
    pub(crate) fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.get(class).superclass)
    }

    pub(crate) fn lineage_names(&self, class: ClassId) -> Vec<&str> {
        self.lineage(class).map(|class| self.get(class).name.as_str()).collect()
    }

    pub(crate) fn slot(&self, class: ClassId, name: &str) -> Option<Slot> {
        self.get(class).layout.iter().copied().find(|slot| self.field(slot.field).name == name)
    }

    fn lay_out(
        &mut self,
        class: ClassId,
        record: &ClassRecord,
        own_fields: &[Vec<(FieldId, ValueType)>],
        id_size: usize,
    ) -> Result<usize, Error> {
        if self.lineage(class).nth(MAX_INHERITANCE_DEPTH).is_some() {
            let problem = "a class inherits from itself";
            return Err(Error::Damaged { offset: record.offset, problem });
        }
        let (mut layout, mut offset, mut bytes) = (Vec::new(), 0, HEADER_BYTES);
        for &(field, value_type) in self.lineage(class).flat_map(|id| &own_fields[id as usize]) {
            layout.push(Slot { field, value_type, offset });
            offset += value_type.width(id_size);
            bytes += value_type.width(REFERENCE_BYTES);
        }
        // JVMs list fields in different orders, and the order decides between two ends of a chain.
        layout.sort_by_key(|slot| &self.field(slot.field).name);
        let class = &mut self.all[class as usize];
        (class.layout, class.instance_bytes) = (layout, bytes.next_multiple_of(8));
        Ok(class.layout.len())
    }
}
