//! Finds the classes and the objects that have the holders' fields.

use std::collections::{HashMap, HashSet};

use super::key::{Key, Place};
use super::objects::{ClassId, Kind, Objects};
use crate::jni::{FieldId, Jni, Local};
use crate::jvmti::Jvmti;

/// The most owners of one holder that are looked at.
const MAX_CANDIDATES: usize = 100_000;

/// The way from an owner to what is measured.
#[derive(Clone, Copy)]
pub enum Way {
    Static(FieldId),
    Field(FieldId),
    /// The owner is itself a collection within the holder's.
    Within(Place),
}

impl Way {
    pub fn follow(self, jni: Jni, owner: &Local) -> Option<(Local, Place)> {
        match self {
            Self::Static(field) => Some((jni.static_field(owner, field)?, Place::TOP)),
            Self::Field(field) => Some((jni.object_field(owner, field)?, Place::TOP)),
            Self::Within(place) => Some((jni.upgrade(owner.object)?, place)),
        }
    }
}

#[derive(Default)]
pub struct Owners {
    classes: HashMap<ClassId, Local>,
    /// For each key, the classes that have its field, their own or inherited.
    ways: Vec<Vec<(ClassId, Way)>>,
    instances: HashMap<ClassId, Vec<Local>>,
    /// The keys of classes that have not run yet. All that those hold is constants.
    unlinked: HashSet<usize>,
}

impl Owners {
    pub fn find(jni: Jni, objects: &mut Objects, keys: &[Option<Key>]) -> Result<Self, i32> {
        let loaded = objects.jvmti.loaded_classes(jni).into_iter();
        let classes = loaded.map(|class| (objects.class_id(jni, &class), class)).collect();
        let mut owners = Self { classes, ways: vec![Vec::new(); keys.len()], ..Self::default() };
        owners.find_ways(objects, keys);
        let of_instances =
            owners.ways.iter().flatten().filter(|(_, way)| matches!(way, Way::Field(_)));
        owners.instances = of_instances.map(|&(class, _)| (class, Vec::new())).collect();
        if !owners.instances.is_empty() {
            let found = owners.find_instances(jni, objects.finder);
            for (class, instances) in &owners.instances {
                let tagged = instances.iter().chain([&owners.classes[class]]);
                tagged.for_each(|object| objects.finder.set_tag(object, 0));
            }
            found?;
        }
        Ok(owners)
    }

    /// `None` if no loaded class has the field, or if too many objects do.
    pub fn of(&self, key: usize) -> Option<Vec<(&Local, Way)>> {
        let mut all = Vec::new();
        for (class, way) in &self.ways[key] {
            match way {
                Way::Static(_) => all.push((&self.classes[class], *way)),
                _ => all.extend(self.instances[class].iter().map(|owner| (owner, *way))),
            }
        }
        let is_found = !self.ways[key].is_empty() || self.unlinked.contains(&key);
        (is_found && all.len() <= MAX_CANDIDATES).then_some(all)
    }

    fn find_ways(&mut self, objects: &Objects, keys: &[Option<Key>]) {
        let mut by_class: HashMap<&str, Vec<(usize, &str)>> = HashMap::new();
        for (index, key) in keys.iter().enumerate() {
            key.iter().for_each(|k| by_class.entry(&k.class).or_default().push((index, &k.field)));
        }
        let mut inherited: HashMap<ClassId, Vec<(usize, FieldId)>> = HashMap::new();
        for (&id, class) in &self.classes {
            let Some(wanted) = by_class.get(objects.name(id)) else { continue };
            let fields = objects.jvmti.fields(class);
            if fields.is_empty() {
                self.unlinked.extend(wanted.iter().map(|&(key, _)| key));
            }
            for field in fields.iter().filter(|f| Kind::of(&f.signature) == Some(Kind::Reference)) {
                for &(key, _) in wanted.iter().filter(|(_, name)| *name == field.name) {
                    if field.is_static {
                        self.ways[key].push((id, Way::Static(field.id)));
                    } else {
                        inherited.entry(id).or_default().push((key, field.id));
                    }
                }
            }
        }
        for &id in self.classes.keys() {
            for &(key, field) in objects.lineage(id).filter_map(|c| inherited.get(&c)).flatten() {
                self.ways[key].push((id, Way::Field(field)));
            }
        }
    }

    fn find_instances(&mut self, jni: Jni, jvmti: Jvmti) -> Result<(), i32> {
        let mut lists: Vec<_> = self.instances.iter_mut().collect();
        for (tag, (class, _)) in (1..).zip(&lists) {
            jvmti.set_tag(&self.classes[class], tag);
        }
        let index = |tag: i64| (tag - 1) as usize;
        let mut counts = vec![0; lists.len()];
        let found = jvmti.instances(jni, |tag| {
            counts.get_mut(index(tag)).is_some_and(|count| {
                *count += 1;
                *count <= MAX_CANDIDATES + 1
            })
        })?;
        for owner in found {
            let tag = jni.class_of(&owner).map_or(0, |class| jvmti.tag(&class));
            if let Some((_, list)) = lists.get_mut(index(tag)) {
                list.push(owner);
            }
        }
        Ok(())
    }
}
