//! Writes tiny HPROF dumps.

use std::collections::BTreeMap;

pub type Id = u64;

#[derive(Default)]
pub struct Heap {
    symbols: Vec<String>,
    classes: BTreeMap<String, Class>,
    objects: Vec<u8>,
    last_id: Id,
}

#[derive(Clone, Default)]
struct Class {
    id: Id,
    superclass: Option<String>,
    /// A name that ends in `#` is an `int`'s.
    fields: Vec<String>,
    statics: Vec<(String, Id)>,
}

fn put(bytes: &mut Vec<u8>, parts: &[(u64, usize)]) {
    parts.iter().for_each(|&(value, width)| bytes.extend(&value.to_be_bytes()[8 - width..]));
}

impl Heap {
    pub fn new_id(&mut self) -> Id {
        self.last_id += 16;
        self.last_id
    }

    pub fn declare(&mut self, name: &str, superclass: Option<&str>, fields: &[&str]) -> Id {
        if !self.classes.contains_key(name) {
            let (id, superclass) = (self.new_id(), superclass.map(Into::into));
            let fields = fields.iter().map(|&field| field.into()).collect();
            self.classes.insert(name.into(), Class { id, superclass, fields, statics: Vec::new() });
        }
        self.classes[name].id
    }

    /// A class that is not declared yet gets the fields that its first object sets.
    pub fn object(&mut self, class: &str, values: &[(&str, u64)]) -> Id {
        let id = self.new_id();
        self.object_at(id, class, values)
    }

    pub fn object_at(&mut self, id: Id, class: &str, values: &[(&str, u64)]) -> Id {
        let class_id =
            self.declare(class, None, &values.iter().map(|value| value.0).collect::<Vec<_>>());
        let lineage = std::iter::successors(self.classes.get(class), |c| {
            self.classes.get(c.superclass.as_ref()?)
        });
        let mut content = Vec::new();
        for field in lineage.flat_map(|class| &class.fields) {
            let value =
                values.iter().find(|(name, _)| name == field).map_or(0, |&(_, value)| value);
            put(&mut content, &[(value, if field.ends_with('#') { 4 } else { 8 })]);
        }
        put(
            &mut self.objects,
            &[(0x21, 1), (id, 8), (0, 4), (class_id, 8), (content.len() as u64, 4)],
        );
        self.objects.extend(content);
        id
    }

    pub fn array(&mut self, elements: &[Id]) -> Id {
        let (id, class) = (self.new_id(), self.declare("[Ljava/lang/Object;", None, &[]));
        put(
            &mut self.objects,
            &[(0x22, 1), (id, 8), (0, 4), (elements.len() as u64, 4), (class, 8)],
        );
        elements.iter().for_each(|&element| put(&mut self.objects, &[(element, 8)]));
        id
    }

    pub fn bytes(&mut self, content: &[u8]) -> Id {
        let id = self.new_id();
        put(&mut self.objects, &[(0x23, 1), (id, 8), (0, 4), (content.len() as u64, 4), (8, 1)]);
        self.objects.extend(content);
        id
    }

    pub fn string(&mut self, text: &str) -> Id {
        let value = self.bytes(text.as_bytes());
        self.object("java/lang/String", &[("value", value)])
    }

    pub fn list(&mut self, elements: &[Id]) -> Id {
        let array = self.array(elements);
        self.object("java/util/ArrayList", &[("elementData", array)])
    }

    pub fn map(&mut self, entries: &[(Id, Id)]) -> Id {
        let mut node = |&(key, value)| {
            self.object("java/util/HashMap$Node", &[("key", key), ("value", value)])
        };
        let nodes: Vec<Id> = entries.iter().map(&mut node).collect();
        let table = self.array(&nodes);
        self.object("java/util/HashMap", &[("table", table)])
    }

    pub fn set_static(&mut self, class: &str, field: &str, object: Id) {
        self.declare(class, None, &[]);
        self.classes.get_mut(class).unwrap().statics.push((field.into(), object));
    }

    fn symbol(&mut self, text: &str) -> u64 {
        self.symbols.push(text.trim_end_matches('#').into());
        self.symbols.len() as u64
    }

    pub fn finish(mut self) -> Vec<u8> {
        let (mut records, mut entries) = (Vec::new(), Vec::new());
        for (serial, (name, class)) in (1..).zip(self.classes.clone()) {
            let mut loaded = Vec::new();
            put(&mut loaded, &[(serial, 4), (class.id, 8), (0, 4), (self.symbol(&name), 8)]);
            records.push((0x02, loaded));
            let superclass = class.superclass.map_or(0, |name| self.classes[&name].id);
            put(&mut entries, &[(0x20, 1), (class.id, 8), (0, 4), (superclass, 8)]);
            entries.extend([0; 5 * 8 + 4 + 2]);
            put(&mut entries, &[(class.statics.len() as u64, 2)]);
            for (name, object) in &class.statics {
                put(&mut entries, &[(self.symbol(name), 8), (2, 1), (*object, 8)]);
            }
            put(&mut entries, &[(class.fields.len() as u64, 2)]);
            for name in &class.fields {
                put(
                    &mut entries,
                    &[(self.symbol(name), 8), (if name.ends_with('#') { 10 } else { 2 }, 1)],
                );
            }
        }
        let symbols = (1u64..)
            .zip(&self.symbols)
            .map(|(id, text)| (0x01, [&id.to_be_bytes(), text.as_bytes()].concat()));
        let heap = [(0x1c, [entries, self.objects].concat()), (0x2c, Vec::new())];
        let mut dump = b"JAVA PROFILE 1.0.2\0".to_vec();
        put(&mut dump, &[(8, 4), (0, 8)]);
        for (tag, body) in symbols.chain(records).chain(heap) {
            put(&mut dump, &[(tag, 1), (0, 4), (body.len() as u64, 4)]);
            dump.extend(body);
        }
        dump
    }
}
