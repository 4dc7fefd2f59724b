//! The JNI functions in use. The numbers are their places in the tables of `jni.h`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

const JNI_VERSION_1_8: i32 = 0x0001_0008;

/// What the JVM hands out for an interface: a pointer to a pointer to its functions.
pub type Interface = *const *const *const c_void;

/// Calls the function at `index` of an interface, which takes the interface itself first.
macro_rules! call {
    ($interface:expr, $index:expr, fn($($parameter:ty),*) $(-> $result:ty)? $(, $argument:expr)*) => {{
        type Function = extern "C" fn($crate::jni::Interface, $($parameter),*) $(-> $result)?;
        // SAFETY: the interface comes from the JVM, and each use states its function's signature.
        let function = unsafe { (*$interface).add($index).cast::<Function>().read() };
        function($interface, $($argument),*)
    }};
}
pub(crate) use call;

/// A reference to a Java object.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(*mut c_void);

// SAFETY: only global references, which every thread may use, are stored.
unsafe impl Send for Object {}

impl Object {
    pub const NULL: Self = Self(null_mut());
}

/// The `JavaVM`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(Interface);

impl Vm {
    pub fn interface(self, version: i32) -> Result<Interface, i32> {
        let mut interface = null();
        match call!(self.0, 6, fn(*mut Interface, i32) -> i32, &raw mut interface, version) {
            0 => Ok(interface),
            error => Err(error),
        }
    }

    pub fn jni(self) -> Result<Jni, i32> {
        self.interface(JNI_VERSION_1_8).map(Jni)
    }
}

/// The calling thread's `JNIEnv`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(Interface);

impl Jni {
    pub fn find_class(self, name: &CStr) -> Option<Object> {
        self.checked(call!(self.0, 6, fn(*const c_char) -> Object, name.as_ptr()))
    }

    pub fn strong(self, object: Object) -> Option<Object> {
        self.checked(call!(self.0, 21, fn(Object) -> Object, object))
    }

    pub fn weak(self, object: Object) -> Option<Object> {
        self.checked(call!(self.0, 226, fn(Object) -> Object, object))
    }

    pub fn delete_strong(self, object: Object) {
        call!(self.0, 22, fn(Object), object);
    }

    pub fn delete_local(self, object: Object) {
        call!(self.0, 23, fn(Object), object);
    }

    pub fn delete_weak(self, object: Object) {
        call!(self.0, 227, fn(Object), object);
    }

    pub fn is_gone(self, weak: Object) -> bool {
        call!(self.0, 24, fn(Object, Object) -> u8, weak, Object::NULL) != 0
    }

    pub fn is_instance(self, object: Object, class: Object) -> bool {
        call!(self.0, 32, fn(Object, Object) -> u8, object, class) != 0
    }

    pub fn long_array(self, numbers: &[i64]) -> Option<Object> {
        let length = i32::try_from(numbers.len()).ok()?;
        let array = self.checked(call!(self.0, 180, fn(i32) -> Object, length))?;
        call!(self.0, 212, fn(Object, i32, i32, *const i64), array, 0, length, numbers.as_ptr());
        Some(array)
    }

    /// A weak reference that has been cleared leaves its slot empty.
    pub fn object_array(self, objects: &[Object]) -> Option<Object> {
        let length = i32::try_from(objects.len()).ok()?;
        let class = self.find_class(c"java/lang/Object")?;
        let array =
            call!(self.0, 172, fn(i32, Object, Object) -> Object, length, class, Object::NULL);
        let array = self.checked(array)?;
        for (index, &object) in (0..).zip(objects) {
            call!(self.0, 174, fn(Object, i32, Object), array, index, object);
        }
        Some(array)
    }

    /// A null comes with an exception, which must not reach the app.
    fn checked(self, object: Object) -> Option<Object> {
        if object == Object::NULL {
            call!(self.0, 17, fn());
        }
        Some(object).filter(|&object| object != Object::NULL)
    }
}
