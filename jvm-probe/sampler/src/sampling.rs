//! Notes each new object with its stack and the tag of the moment.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use crate::jni::{Jni, Object, Vm};
use crate::jvmti::Jvmti;
use crate::lock;
use crate::stacks::Stacks;

/// `heap` looks for the same number.
const MARK: i64 = i64::from_be_bytes(*b"leakhnd1");
const MAX_SAMPLES: usize = 1_000_000;
/// A thread notices a new interval only when its old countdown ends, so this is what it misses.
const IDLE_INTERVAL: i32 = 4096;
const NOTHING: u64 = u64::MAX;
/// Objects that stand for a descriptor. They are kept alive, to show whether the app closed them.
const DESCRIPTORS: [&CStr; 2] = [c"java/io/FileDescriptor", c"java/nio/file/DirectoryStream"];

static MIN_BYTES: AtomicU64 = AtomicU64::new(NOTHING);
/// Only objects whose class's signature has one of these are noted, unless there is none.
static CLASSES: RwLock<Vec<String>> = RwLock::new(Vec::new());
/// Whoever holds this must make no Java object, since that calls [`sampled`].
static STATE: Mutex<State> =
    Mutex::new(State { jvmti: None, is_prepared: false, sampling: None, survivors: None });

struct State {
    jvmti: Option<Jvmti>,
    is_prepared: bool,
    sampling: Option<Sampling>,
    survivors: Option<Object>,
}

#[derive(Default)]
struct Sampling {
    tag: u32,
    descriptor_classes: Vec<Object>,
    descriptors: Vec<Object>,
    samples: Vec<Sample>,
    stacks: Stacks,
}

struct Sample {
    weak: Object,
    stack: u32,
    tag: u32,
}

pub fn prepare(vm: Vm) -> Result<(), i32> {
    let is_sampling = lock(&STATE).sampling.is_some();
    enable(vm, if is_sampling { 0 } else { IDLE_INTERVAL })?;
    lock(&STATE).is_prepared = true;
    Ok(())
}

pub fn start(vm: Vm, jni: Jni, min_bytes: u64) -> Result<(), i32> {
    release(jni);
    let classes = DESCRIPTORS.iter().filter_map(|name| jni.find_class(name));
    let descriptor_classes = classes.filter_map(|class| jni.strong(class)).collect();
    lock(&STATE).sampling = Some(Sampling { descriptor_classes, ..Sampling::default() });
    enable(vm, 0).inspect_err(|_| release(jni))?;
    tag(0, min_bytes, Vec::new())
}

pub fn tag(tag: u32, min_bytes: u64, classes: Vec<String>) -> Result<(), i32> {
    *CLASSES.write().unwrap_or_else(PoisonError::into_inner) = classes;
    lock(&STATE).sampling.as_mut().ok_or(-1)?.tag = tag;
    MIN_BYTES.store(min_bytes, Ordering::Relaxed);
    Ok(())
}

fn enable(vm: Vm, interval: i32) -> Result<(), i32> {
    if let Some(jvmti) = lock(&STATE).jvmti {
        jvmti.set_interval(interval);
        return Ok(());
    }
    let jvmti = Jvmti::for_sampling(vm)?;
    jvmti.sample(sampled).inspect_err(|_| jvmti.dispose())?;
    jvmti.set_interval(interval);
    lock(&STATE).jvmti = Some(jvmti);
    // A thread notices the sampling only when it needs a new allocation buffer.
    jvmti.collect_garbage();
    Ok(())
}

extern "C" fn sampled(
    jvmti: Jvmti,
    jni: Jni,
    _: Object,
    object: Object,
    class: Object,
    bytes: i64,
) {
    if (bytes as u64) < MIN_BYTES.load(Ordering::Relaxed) || !is_wanted(jvmti, class) {
        return;
    }
    let calls = jvmti.stack();
    let mut state = lock(&STATE);
    let Some(sampling) = &mut state.sampling else { return };
    if sampling.samples.len() >= MAX_SAMPLES {
        sampling.make_room(jni);
    }
    if let Some(weak) = jni.weak(object) {
        let tag = sampling.tag;
        let stack = sampling.stacks.id_of(&calls, tag, jvmti, jni);
        sampling.samples.push(Sample { weak, stack, tag });
        if sampling.descriptor_classes.iter().any(|&class| jni.is_instance(object, class)) {
            sampling.descriptors.extend(jni.strong(object));
        }
    }
}

/// Walking a stack takes far longer than this.
fn is_wanted(jvmti: Jvmti, class: Object) -> bool {
    let wanted = CLASSES.read().unwrap_or_else(PoisonError::into_inner);
    wanted.is_empty() || {
        let signature = jvmti.class_signature(class);
        wanted.iter().any(|part| signature.contains(part.as_str()))
    }
}

pub fn collect(jni: Jni, file: &str) -> Result<(), i32> {
    MIN_BYTES.store(NOTHING, Ordering::Relaxed);
    let (jvmti, sampling) = {
        let mut state = lock(&STATE);
        state.jvmti.zip(state.sampling.take()).ok_or(-1)?
    };
    // The array would keep garbage alive, so this cannot be left to the dump.
    jvmti.collect_garbage();
    release(jni);
    let alive: Vec<_> = sampling.samples.iter().filter(|s| !jni.is_gone(s.weak)).collect();
    let ids = || alive.iter().map(|sample| sample.stack);
    let numbers: Vec<i64> = std::iter::once(MARK).chain(ids().map(i64::from)).collect();
    let survivors = jni.long_array(&numbers).and_then(|numbers| {
        let objects: Vec<_> =
            std::iter::once(numbers).chain(alive.iter().map(|s| s.weak)).collect();
        jni.strong(jni.object_array(&objects)?)
    });
    lock(&STATE).survivors = survivors;
    let written = std::fs::write(file, sampling.stacks.describe(ids()));
    sampling.end(jni);
    survivors.and(written.ok()).ok_or(-1)
}

/// Forgets the samples, and goes back to how it was before `start`.
pub fn release(jni: Jni) {
    MIN_BYTES.store(NOTHING, Ordering::Relaxed);
    let mut state = lock(&STATE);
    if state.is_prepared {
        state.jvmti.inspect(|jvmti| jvmti.set_interval(IDLE_INTERVAL));
    } else if let Some(jvmti) = state.jvmti.take() {
        jvmti.stop_sampling();
        jvmti.dispose();
    }
    let (sampling, survivors) = (state.sampling.take(), state.survivors.take());
    drop(state);
    sampling.into_iter().for_each(|sampling| sampling.end(jni));
    survivors.into_iter().for_each(|array| jni.delete_strong(array));
}

pub fn end(jni: Jni) {
    lock(&STATE).is_prepared = false;
    release(jni);
}

impl Sampling {
    /// Drops the dead, and then half of the largest tag's samples until a quarter is free.
    fn make_room(&mut self, jni: Jni) {
        self.drop_samples(jni, |sample| jni.is_gone(sample.weak));
        while self.samples.len() > MAX_SAMPLES / 4 * 3 {
            let mut counts: HashMap<u32, usize> = HashMap::new();
            self.samples.iter().for_each(|sample| *counts.entry(sample.tag).or_default() += 1);
            let largest = counts.into_iter().max_by_key(|&(_, count)| count).map(|(tag, _)| tag);
            // Every second one would spare the same stacks of a loop each time.
            let mut turn = 0_u32;
            self.drop_samples(jni, |sample| {
                let is_of_largest = Some(sample.tag) == largest;
                turn += u32::from(is_of_largest);
                is_of_largest && turn.count_ones() % 2 == 1
            });
        }
    }

    fn drop_samples(&mut self, jni: Jni, mut is_dropped: impl FnMut(&Sample) -> bool) {
        let dropped = self.samples.extract_if(.., |sample| is_dropped(sample));
        dropped.for_each(|sample| jni.delete_weak(sample.weak));
    }

    fn end(self, jni: Jni) {
        self.samples.into_iter().for_each(|sample| jni.delete_weak(sample.weak));
        let strong = self.descriptors.into_iter().chain(self.descriptor_classes);
        strong.for_each(|object| jni.delete_strong(object));
    }
}
