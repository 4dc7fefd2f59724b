//! Tells when the environment that holds the tags may be replaced.
//!
//! HotSpot frees a disposed environment's table of tags, 600 kB or more, only in the next garbage
//! collection. Without this limit they pile up in a JVM that seldom collects.

use crate::jni::{Jni, Object};

#[derive(Default)]
pub struct Renewal {
    pub is_wanted: bool,
    /// A weak reference to garbage that was made at the last renewal.
    garbage: Option<Object>,
}

impl Renewal {
    /// Whether one is wanted, and a collection has run since the last. It then counts as done.
    pub fn take(&mut self, jni: Jni) -> bool {
        let is_due = self.is_wanted && self.garbage.is_none_or(|weak| jni.is_gone(weak));
        if is_due {
            self.end(jni);
            let array = jni.long_array(&[0]).and_then(|array| jni.own(array));
            self.garbage = array.and_then(|array| jni.weak(array.object));
        }
        is_due
    }

    pub fn end(&mut self, jni: Jni) {
        self.is_wanted = false;
        self.garbage.take().into_iter().for_each(|weak| jni.delete_weak(weak));
    }
}
