//! A JVMTI library that notes which stack made each object, and reads the sizes of holders.
//!
//! Each `load` of the library is one request, given as its options:
//!
//! - `open FILE` comes first. The end of leakhound's lock on that file counts as a `close`.
//! - `prepare` keeps the threads ready to sample, until `rest`.
//! - `start BYTES` notes every object of at least that size.
//! - `tag TAG BYTES` changes that size, and the tag under which objects are noted.
//! - `collect FILE` stops, writes the survivors' stacks to the file, and leaves the survivors where
//!   a heap dump shows them: in one `Object[]`, behind a `long[]` of a mark and their stacks' ids.
//! - `release` forgets the samples.
//! - `watch FILE` finds the holders whose keys are the file's lines.
//! - `read FILE` writes the number of classes, and a line for the size of each holder.
//! - `malloc FILE` writes what native methods have taken and not freed, since it was first asked.
//! - `lend CLASS` hands that class of the Java agent the instances that it asks for.
//! - `close` forgets everything.

#![allow(unsafe_code)]

mod glibc;
mod imports;
mod jni;
mod jvmti;
mod lending;
mod live;
mod malloc;
#[path = "../../../heap/src/graph/names.rs"]
mod names;
#[path = "../../../heap/src/platform/rules.rs"]
mod rules;
mod sampling;
mod stacks;

use std::ffi::{CStr, c_char, c_void};
use std::fs::{self, File};
use std::panic::catch_unwind;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jni::{Jni, Vm};
use live::Watch;

/// Locked for the whole of a request. There is none before `open` and after `close`.
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

struct Session {
    watch: Watch,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
    // A panic that left this function would abort the JVM.
    let outcome = catch_unwind(|| serve(vm, vm.jni()?, &request));
    outcome.unwrap_or(Err(-1)).err().unwrap_or(0)
}

fn serve(vm: Vm, jni: Jni, request: &str) -> Result<(), i32> {
    let mut session = lock(&SESSION);
    jni.expect_many_locals();
    let (verb, argument) = request.split_once(' ').unwrap_or((request, ""));
    let Some(Session { watch }) = &mut *session else {
        if verb != "open" {
            return Err(-1);
        }
        let watch = Watch::new(vm)?;
        // The JVM may unload a library whose first request fails, so the thread starts last.
        close_when_unlocked(vm, argument).map_err(|_| -1)?;
        *session = Some(Session { watch });
        return Ok(());
    };
    match verb {
        "prepare" => sampling::prepare(vm)?,
        "rest" => sampling::end(jni),
        "start" => sampling::start(vm, jni, number(argument)?)?,
        "tag" => {
            let mut words = argument.split(' ');
            let (tag, min_bytes) = words.next().zip(words.next()).ok_or(-1)?;
            sampling::tag(number(tag)?, number(min_bytes)?, words.map(Into::into).collect())?;
        }
        "collect" => sampling::collect(jni, argument)?,
        "release" => sampling::release(jni),
        "watch" => watch.replace(vm, jni, &fs::read_to_string(argument).map_err(|_| -1)?)?,
        "read" => fs::write(argument, watch.read(vm, jni)?).map_err(|_| -1)?,
        "malloc" => fs::write(argument, malloc::read(vm)?).map_err(|_| -1)?,
        "lend" => lending::lend(vm, jni, argument).ok_or(-1)?,
        "close" => close(jni, session.take()),
        _ => return Err(-1),
    }
    Ok(())
}

fn number<T: FromStr>(text: &str) -> Result<T, i32> {
    text.parse().map_err(|_| -1)
}

fn close(jni: Jni, session: Option<Session>) {
    sampling::end(jni);
    malloc::end();
    if let Some(session) = session {
        session.watch.end(jni);
    }
}

/// Sampling slows the app and shuts out other profilers, so it must end if leakhound is killed.
fn close_when_unlocked(vm: Vm, file: &str) -> std::io::Result<()> {
    let file = File::open(file)?;
    let wait = move || {
        while file.lock_shared().is_err_and(|e| e.kind() == std::io::ErrorKind::Interrupted) {}
        let session = lock(&SESSION).take();
        if session.is_some() {
            vm.attached(|jni| close(jni, session));
        }
    };
    std::thread::Builder::new().name("leakhound".into()).spawn(wait).map(drop)
}
