//! Reads the sizes of holders while the app runs. It keeps nothing alive and calls no Java code.

mod counts;
mod key;
mod objects;
mod owners;
mod renewal;
mod walk;

use std::cmp::Reverse;

use crate::jni::{Jni, Local, Object, Vm};
use key::{Key, Unit};
use objects::{Objects, Reader};
use owners::{Owners, Way};
use renewal::Renewal;
use walk::{Size, TooLarge, Walk};

const MAX_OWNERS: usize = 4096;
/// Where a walk takes more, a holder's inner collections are kept in place of its owners.
const QUICK_STEPS: u64 = 20_000;

pub struct Watch {
    objects: Objects,
    renewal: Renewal,
    /// `None` for those that cannot be read.
    holders: Vec<Option<Holder>>,
}

struct Holder {
    key: Key,
    owners: Vec<Owner>,
    is_too_large: bool,
}

struct Owner {
    weak: Object,
    way: Way,
    size: Size,
    is_gone: bool,
    /// What it shares with an owner that is gone, whose last size includes it.
    inherited: u64,
}

impl Watch {
    pub fn new(vm: Vm) -> Result<Self, i32> {
        Ok(Self { objects: Objects::new(vm)?, renewal: Renewal::default(), holders: Vec::new() })
    }

    pub fn replace(&mut self, vm: Vm, jni: Jni, keys: &str) -> Result<(), i32> {
        self.clear(jni);
        let keys: Vec<_> = keys.lines().map(Key::parse).collect();
        let owners = Owners::find(jni, &mut self.objects, &keys)?;
        for (index, key) in keys.into_iter().enumerate() {
            let candidates = key.zip(owners.of(index));
            let holder = candidates.and_then(|(key, owners)| self.holder(jni, key, owners).ok());
            self.holders.push(holder);
        }
        self.renewal.is_wanted = true;
        self.forget_tags_if_due(vm, jni)
    }

    fn forget_tags_if_due(&mut self, vm: Vm, jni: Jni) -> Result<(), i32> {
        if self.renewal.take(jni) { self.objects.forget_tags(vm) } else { Ok(()) }
    }

    pub fn end(mut self, jni: Jni) {
        self.clear(jni);
        self.renewal.end(jni);
    }

    fn clear(&mut self, jni: Jni) {
        let owners = self.holders.drain(..).flatten().flat_map(|holder| holder.owners);
        owners.for_each(|owner| jni.delete_weak(owner.weak));
    }

    /// Lines: the number of classes, and then each size, or nothing.
    pub fn read(&mut self, vm: Vm, jni: Jni) -> Result<String, i32> {
        self.forget_tags_if_due(vm, jni)?;
        let mut text = format!("{}\n", self.objects.jvmti.loaded_classes(jni).len());
        for holder in &mut self.holders {
            let reader = Reader { jni, objects: &mut self.objects };
            let size = holder.as_mut().and_then(|holder| holder.read(reader));
            text += &size.map_or("\n".into(), |size| format!("{size}\n"));
        }
        Ok(text)
    }

    fn holder(
        &mut self,
        jni: Jni,
        key: Key,
        candidates: Vec<(&Local, Way)>,
    ) -> Result<Holder, TooLarge> {
        // Each thread's value, a string and a chain's first link are replaced as they grow.
        let has_lasting_insides = key.place.depth > 0
            && !key.place.per_thread
            && matches!(key.unit, Unit::Entries | Unit::Characters);
        let mut insides = None;
        if has_lasting_insides {
            let mut walk = Walk::new(Reader { jni, objects: &mut self.objects }, &key);
            walk.innermost = Some(Vec::new());
            measure_all(&mut walk, &candidates)?;
            insides = walk.innermost.filter(|_| walk.steps > QUICK_STEPS);
        }
        let candidates = insides.as_ref().map_or(candidates, |insides| {
            insides.iter().map(|(inner, place)| (inner, Way::Within(*place))).collect()
        });
        let mut walk = Walk::new(Reader { jni, objects: &mut self.objects }, &key);
        let mut sized: Vec<_> =
            measure_all(&mut walk, &candidates)?.into_iter().zip(candidates).collect();
        drop(walk);
        sized.sort_by_key(|(size, _)| Reverse(size.count));
        let owners = sized.into_iter().take(MAX_OWNERS).filter_map(|(size, (owner, way))| {
            Some(Owner { weak: jni.weak(owner.object)?, way, size, is_gone: false, inherited: 0 })
        });
        Ok(Holder { key, owners: owners.collect(), is_too_large: false })
    }
}

impl Holder {
    fn read(&mut self, reader: Reader) -> Option<u64> {
        self.is_too_large = self.is_too_large || self.update(reader).is_err();
        let sizes =
            self.owners.iter().map(|owner| owner.size.count.saturating_sub(owner.inherited));
        (!self.is_too_large).then(|| sizes.fold(0, |sum, size| self.key.sum(sum, size)))
    }

    fn update(&mut self, reader: Reader) -> Result<(), TooLarge> {
        let (jni, mut one_has_gone) = (reader.jni, false);
        let mut walk = Walk::new(reader, &self.key);
        for owner in self.owners.iter_mut().filter(|owner| !owner.is_gone) {
            let Some(object) = jni.upgrade(owner.weak) else {
                (owner.is_gone, one_has_gone) = (true, true);
                continue;
            };
            let size = measure(&mut walk, &object, owner.way)?;
            if one_has_gone && owner.size.overlaps && self.key.unit != Unit::Length {
                owner.inherited += size.count.saturating_sub(owner.size.count);
            }
            owner.size = size;
        }
        Ok(())
    }
}

fn measure(walk: &mut Walk, owner: &Local, way: Way) -> Result<Size, TooLarge> {
    let top = way.follow(walk.reader.jni, owner);
    top.map_or(Ok(Size::default()), |(top, place)| walk.measure(top, place))
}

fn measure_all(walk: &mut Walk, owners: &[(&Local, Way)]) -> Result<Vec<Size>, TooLarge> {
    owners.iter().map(|&(owner, way)| measure(walk, owner, way)).collect()
}
