//! A JVMTI library that notes which stack made each object, for a few rounds.
//!
//! Each `load` of the library is one request, given as its options:
//!
//! - `start BYTES` notes every object of at least that size.
//! - `collect FILE` stops, writes the survivors' stacks to the file, and leaves the survivors where
//!   a heap dump shows them: in one `Object[]`, behind a `long[]` of a mark and their stacks' ids.
//! - `release` forgets everything.

#![allow(unsafe_code)]

mod jni;
mod jvmti;
mod stacks;

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jni::{Jni, Object, Vm};
use jvmti::Jvmti;
use stacks::Stacks;

/// `heap` looks for the same number.
const MARK: i64 = i64::from_be_bytes(*b"leakhnd1");
const MAX_SAMPLES: usize = 1_000_000;
/// Sampling slows the app, so it ends by itself if leakhound is killed.
const MAX_TIME: Duration = Duration::from_secs(300);
/// Objects that stand for a descriptor. They are kept alive, to show whether the app closed them.
const DESCRIPTORS: [&CStr; 2] = [c"java/io/FileDescriptor", c"java/nio/file/DirectoryStream"];

static MIN_BYTES: AtomicI64 = AtomicI64::new(0);
static STATE: Mutex<State> = Mutex::new(State { sampling: None, survivors: None });

struct State {
    sampling: Option<Sampling>,
    survivors: Option<Object>,
}

struct Sampling {
    jvmti: Jvmti,
    start: Instant,
    descriptor_classes: Vec<Object>,
    descriptors: Vec<Object>,
    /// Weak references, and their stacks.
    samples: Vec<(Object, u32)>,
    stacks: Stacks,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Serves one request. The result is 0, JVMTI's error number, or -1.
///
/// # Safety
///
/// Only a JVM calls this, with itself and a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnAttach(vm: Vm, options: *const c_char, _: *mut c_void) -> i32 {
    if options.is_null() {
        return -1;
    }
    // SAFETY: the JVM passes a C string that outlives the call.
    let request = unsafe { CStr::from_ptr(options) }.to_string_lossy();
    let outcome = vm.jni().and_then(|jni| match request.split_once(' ') {
        Some(("start", bytes)) => start(vm, jni, bytes.parse().map_err(|_| -1)?),
        Some(("collect", file)) => collect(jni, file),
        _ => {
            release(jni);
            Ok(())
        }
    });
    outcome.err().unwrap_or(0)
}

fn start(vm: Vm, jni: Jni, min_bytes: i64) -> Result<(), i32> {
    release(jni);
    let jvmti = Jvmti::new(vm)?;
    MIN_BYTES.store(min_bytes, Ordering::Relaxed);
    let descriptor_classes = DESCRIPTORS.iter().filter_map(|name| jni.find_class(name));
    let sampling = Sampling {
        jvmti,
        start: Instant::now(),
        descriptor_classes: descriptor_classes.filter_map(|class| jni.strong(class)).collect(),
        descriptors: Vec::new(),
        samples: Vec::new(),
        stacks: Stacks::default(),
    };
    state().sampling = Some(sampling);
    jvmti.sample_every_object(sampled).inspect_err(|_| release(jni))?;
    // A thread notices the sampling only when it needs a new allocation buffer.
    jvmti.collect_garbage();
    Ok(())
}

extern "C" fn sampled(jvmti: Jvmti, jni: Jni, _: Object, object: Object, _: Object, bytes: i64) {
    if bytes < MIN_BYTES.load(Ordering::Relaxed) {
        return;
    }
    let calls = jvmti.stack();
    let mut state = state();
    let Some(sampling) = &mut state.sampling else { return };
    if sampling.start.elapsed() > MAX_TIME {
        drop(state);
        return release(jni);
    }
    if sampling.samples.len() < MAX_SAMPLES
        && let Some(weak) = jni.weak(object)
    {
        sampling.samples.push((weak, sampling.stacks.id_of(calls, jvmti, jni)));
        if sampling.descriptor_classes.iter().any(|&class| jni.is_instance(object, class)) {
            sampling.descriptors.extend(jni.strong(object));
        }
    }
}

fn collect(jni: Jni, file: &str) -> Result<(), i32> {
    let sampling = state().sampling.take().ok_or(-1)?;
    sampling.jvmti.stop_sampling();
    sampling.jvmti.collect_garbage();
    let alive: Vec<_> = sampling.samples.iter().filter(|(weak, _)| !jni.is_gone(*weak)).collect();
    let ids = || alive.iter().map(|&&(_, stack)| stack);
    let numbers: Vec<i64> = std::iter::once(MARK).chain(ids().map(i64::from)).collect();
    let survivors = jni.long_array(&numbers).and_then(|numbers| {
        let objects: Vec<_> = std::iter::once(numbers).chain(alive.iter().map(|s| s.0)).collect();
        jni.strong(jni.object_array(&objects)?)
    });
    state().survivors = survivors;
    let written = std::fs::write(file, sampling.stacks.describe(ids()));
    sampling.end(jni);
    survivors.and(written.ok()).ok_or(-1)
}

fn release(jni: Jni) {
    let (sampling, survivors) = {
        let mut state = state();
        (state.sampling.take(), state.survivors.take())
    };
    if let Some(sampling) = sampling {
        sampling.jvmti.stop_sampling();
        sampling.end(jni);
    }
    survivors.into_iter().for_each(|array| jni.delete_strong(array));
}

impl Sampling {
    fn end(self, jni: Jni) {
        self.samples.into_iter().for_each(|(weak, _)| jni.delete_weak(weak));
        let strong = self.descriptors.into_iter().chain(self.descriptor_classes);
        strong.for_each(|object| jni.delete_strong(object));
        self.jvmti.dispose();
    }
}
