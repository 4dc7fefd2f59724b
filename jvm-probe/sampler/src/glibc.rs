//! Stands in for the functions that the standard library and the unwinder take from a recent glibc,
//! and that musl or an older glibc lacks. The library's version script keeps them to itself.

use std::ffi::{c_int, c_void};

use crate::imports::each_library;

/// The start of a `dl_find_object`.
#[repr(C)]
struct FoundObject {
    flags: u64,
    start: usize,
    end: usize,
    link_map: usize,
    unwind_table: usize,
}

#[unsafe(no_mangle)]
extern "C" fn _dl_find_object(address: usize, found: *mut FoundObject) -> c_int {
    let mut status = -1;
    each_library(&mut |library| {
        let range = library.addresses();
        if range.contains(&address) {
            let (start, end, unwind_table) = (range.start, range.end, library.unwind_table());
            // SAFETY: the unwinder passes room for the answer.
            unsafe { found.write(FoundObject { flags: 0, start, end, link_map: 0, unwind_table }) };
            status = 0;
        }
    });
    status
}

// These two only size a buffer, or name the frames of a panic. Both go on after a failure.

#[unsafe(no_mangle)]
extern "C" fn fstat64(_: c_int, _: *mut c_void) -> c_int {
    -1
}

#[unsafe(no_mangle)]
extern "C" fn stat64(_: *const c_void, _: *mut c_void) -> c_int {
    -1
}
