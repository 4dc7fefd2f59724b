//! Counts what lies below a holder, by the rules of `heap`'s census.
//!
//! A census gives an object that two holders reach to one of them. A walk cannot know which, and
//! counts it for both.

use std::collections::VecDeque;

use super::key::{Key, Place, Unit};
use super::objects::{ClassId, Instance, Reader};
use crate::jni::Local;
use crate::rules::{LINK_REACH, MAX_DEPTH, PIN_REACH, Role, Shape, is_real_queue};

/// The most references that one holder's size may take.
const MAX_STEPS: u64 = 500_000;
/// How many references are searched for a weak entry's key.
const PIN_STEPS: usize = 64;

/// The walk took more than [`MAX_STEPS`].
pub struct TooLarge;

/// One pass over the instances of one holder, which meets no object twice.
pub struct Walk<'a> {
    pub reader: Reader<'a>,
    pub steps: u64,
    /// If this is set, the collections at the key's depth are listed here instead of counted.
    pub innermost: Option<Vec<(Local, Place)>>,
    key: &'a Key,
    first_number: i64,
    size: Size,
    open: Vec<(Instance, Place)>,
    thread_tables: Option<Vec<Instance>>,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub count: u64,
    /// Whether something was left out because an earlier instance has it too.
    pub overlaps: bool,
}

impl<'a> Walk<'a> {
    pub fn new(reader: Reader<'a>, key: &'a Key) -> Self {
        let (first_number, size) = (reader.objects.walks + 1, Size::default());
        let (open, thread_tables) = (Vec::new(), None);
        Self { reader, steps: 0, innermost: None, key, first_number, size, open, thread_tables }
    }

    pub fn measure(&mut self, top: Local, place: Place) -> Result<Size, TooLarge> {
        self.reader.objects.walks += 1;
        if let Some(top) = self.step(top)? {
            self.reach(top, place, place, None)?;
        }
        while let Some((object, place)) = self.open.pop() {
            self.expand(&object, place)?;
        }
        Ok(std::mem::take(&mut self.size))
    }

    fn step(&mut self, target: Local) -> Result<Option<Instance>, TooLarge> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(TooLarge) } else { Ok(self.reader.instance(target)) }
    }

    fn is_wanted(&self, unit: Unit, place: Place) -> bool {
        unit == self.key.unit && place == self.key.place
    }

    fn add(&mut self, unit: Unit, place: Place, count: i64) {
        if self.is_wanted(unit, place) {
            self.size.count = self.key.sum(self.size.count, count.max(0) as u64);
        }
    }

    fn is_first_visit(&mut self, object: &Instance) -> bool {
        let (jvmti, number) = (self.reader.objects.jvmti, self.reader.objects.walks);
        let last = jvmti.tag(&object.local);
        self.size.overlaps |= (self.first_number..number).contains(&last);
        if last < self.first_number {
            jvmti.set_tag(&object.local, number);
        }
        last < self.first_number
    }

    /// The object is held at `outer`, and its own insides, if it has any, are at `inner`.
    fn reach(
        &mut self,
        object: Instance,
        outer: Place,
        mut inner: Place,
        owner: Option<ClassId>,
    ) -> Result<(), TooLarge> {
        let shape = object.class.shape;
        match shape {
            Shape::Plain if self.is_wanted(Unit::Links, outer) => return self.count_links(object),
            Shape::String | Shape::PrimitiveArray if self.is_wanted(Unit::Length, outer) => {
                let length = self.reader.length(&object).map(i64::from);
                let length = length.or_else(|| self.reader.number(&object, "value"));
                self.add(Unit::Length, outer, length.unwrap_or(0));
            }
            Shape::Container => {
                let cap = object.class.limits.cap(None, |name| self.reader.number(&object, name));
                inner.cap = inner.cap.max(cap);
            }
            _ => {}
        }
        if !shape.has_insides()
            || !inner.can_lead_to(self.key.place)
            || !self.is_first_visit(&object)
        {
            return Ok(());
        }
        let is_wrapper = matches!(shape, Shape::Container | Shape::View);
        if is_wrapper && inner == outer && owner == Some(object.class.id()) {
            self.add(Unit::Entries, inner, 1);
        }
        match &mut self.innermost {
            Some(found) if inner.depth == self.key.place.depth => found.push((object.local, inner)),
            _ => self.open.push((object, inner)),
        }
        Ok(())
    }

    fn expand(&mut self, owner: &Instance, place: Place) -> Result<(), TooLarge> {
        let shape = owner.class.shape;
        let below = Place { depth: (place.depth + 1).min(MAX_DEPTH), ..place };
        let elements_matter = below.can_lead_to(self.key.place)
            || matches!(self.key.unit, Unit::Links | Unit::Length);
        let count = owner.class.count.filter(|_| !elements_matter);
        let count = count.and_then(|count| count.read(&mut self.reader, owner));
        self.add(Unit::Entries, place, count.unwrap_or(0));
        match shape {
            Shape::Buffer => {
                let characters = self.reader.number(owner, "count");
                self.add(Unit::Characters, place, characters.unwrap_or(0));
                return Ok(());
            }
            Shape::ThreadLocal if elements_matter => {
                for value in self.thread_values(owner) {
                    self.reach(value, place, Place { per_thread: true, ..below }, None)?;
                }
            }
            _ => {}
        }
        let counts_entries = self.is_wanted(Unit::Entries, place);
        let mut is_entry = counts_entries
            && (shape == Shape::Node
                || shape == Shape::WeakEntry && self.pins_referent(owner, owner));
        for (field, target) in self.reader.targets(owner) {
            if field.is_some_and(|f| f.role != Role::Inside || f.is_counted && count.is_some()) {
                continue;
            }
            let Some(target) = self.step(target)? else { continue };
            let is_element = shape.holds_element(target.class.shape);
            if counts_entries && is_element {
                match shape {
                    Shape::ObjectArray if !self.clears_itself(&target, &target) => {
                        self.size.count += 1
                    }
                    Shape::Node => is_entry &= !self.clears_itself(&target, owner),
                    _ => {}
                }
            }
            let is_value = field.is_some_and(|field| matches!(&*field.name, "value" | "val"));
            is_entry &= !(shape == Shape::Node && is_value && target.class.shape == Shape::Node);
            let mut inner = if is_element { below } else { place };
            if let Some(field) = field.filter(|_| target.class.shape == Shape::Container) {
                let number = |name: &str| self.reader.number(owner, name);
                inner.cap = inner.cap.max(owner.class.limits.cap(Some(&field.name), number));
            }
            self.reach(target, place, inner, Some(owner.class.id()))?;
        }
        self.size.count += u64::from(is_entry);
        Ok(())
    }

    fn count_links(&mut self, first: Instance) -> Result<(), TooLarge> {
        // Each with the classes of the links among it and its nearest owners.
        let mut open = Vec::new();
        if self.is_first_visit(&first) {
            let mut links = [None; LINK_REACH];
            links[0] = Some(first.class.id());
            open.push((first, links));
        }
        while let Some((owner, links)) = open.pop() {
            for (field, target) in self.reader.targets(&owner) {
                let Some(target) = self.step(target)? else { continue };
                let (class, shape) = (&target.class, target.class.shape);
                let shares_base = field.is_some_and(|f| class.lineage.contains(&f.declared_by));
                let is_link = shape == Shape::Plain
                    && (links[0].is_some() && shares_base || links.contains(&Some(class.id())));
                let mut links = links;
                links.rotate_right(1);
                links[0] = is_link.then_some(class.id());
                let leads_on = shape == Shape::Plain || shape.has_insides();
                if leads_on && links.iter().any(Option::is_some) && self.is_first_visit(&target) {
                    self.size.count += u64::from(is_link);
                    open.push((target, links));
                }
            }
        }
        Ok(())
    }

    /// Whether this is a soft or weak reference whose owner is told to drop it.
    fn clears_itself(&mut self, object: &Instance, entry: &Instance) -> bool {
        object.class.shape == Shape::Reference
            && self.reader.follow(object, "queue").is_some_and(|q| is_real_queue(&q.class.name))
            && !self.pins_referent(object, entry)
    }

    fn pins_referent(&mut self, reference: &Instance, entry: &Instance) -> bool {
        let Some(key) = self.reader.follow(reference, "referent") else { return false };
        let targets = self.reader.targets(entry).map(|(_, target)| (target, 1));
        let mut open: VecDeque<_> = targets.take(PIN_STEPS).collect();
        for left in (0..PIN_STEPS).rev() {
            let Some((target, distance)) = open.pop_front() else { break };
            if self.reader.jni.is_same(target.object, key.local.object) {
                return true;
            }
            self.steps += 1;
            let Some(owner) = self.reader.instance(target) else { continue };
            let is_neighbour = owner.class.id() == entry.class.id();
            if distance < PIN_REACH && owner.class.shape != Shape::Hub && !is_neighbour {
                let targets = self.reader.targets(&owner).take(left.saturating_sub(open.len()));
                open.extend(targets.map(|(_, target)| (target, distance + 1)));
            }
        }
        false
    }

    /// Looks in each thread's table as `ThreadLocalMap.getEntry` does.
    fn thread_values(&mut self, thread_local: &Instance) -> Vec<Instance> {
        let reader = &mut self.reader;
        let tables = self.thread_tables.get_or_insert_with(|| thread_tables(reader));
        self.steps += tables.len() as u64;
        let hash = reader.number(thread_local, "threadLocalHashCode").unwrap_or(0) as i32;
        let value_in = |table: &Instance| {
            let slots = reader.slots(table);
            for probe in 0..slots {
                let entry = reader.element(table, hash.wrapping_add(probe).rem_euclid(slots))?;
                let key = reader.follow(&entry, "referent");
                if key.is_some_and(|key| {
                    reader.jni.is_same(key.local.object, thread_local.local.object)
                }) {
                    return reader.follow(&entry, "value");
                }
            }
            None
        };
        tables.iter().filter_map(value_in).collect()
    }
}

fn thread_tables(reader: &mut Reader) -> Vec<Instance> {
    let mut tables = Vec::new();
    for thread in reader.objects.jvmti.threads(reader.jni) {
        let Some(thread) = reader.instance(thread) else { continue };
        for field in ["threadLocals", "inheritableThreadLocals"] {
            let map = reader.follow(&thread, field);
            tables.extend(map.and_then(|map| reader.follow(&map, "table")));
        }
    }
    tables
}
