//! Redirects the calls that loaded libraries make to functions of another, as the ELF
//! specification lays them out for 64-bit systems: each call goes through a slot in its own library.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_EH_FRAME: u32 = 0x6474_e550;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const WRITABLE_SEGMENT: u32 = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
/// The tags of each table of relocations, and of its size.
const RELOCATIONS: [(usize, usize); 2] = [(23, 2), (7, 8)];
/// `GLOB_DAT` and `JUMP_SLOT`. On other processors nothing is redirected.
const SLOT_KINDS: &[usize] = match () {
    () if cfg!(target_arch = "x86_64") => &[6, 7],
    () if cfg!(target_arch = "aarch64") => &[1025, 1026],
    () => &[],
};
const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;

#[repr(C)]
struct Loaded {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    count: u16,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _physical: usize,
    _in_file: usize,
    size: usize,
    _alignment: usize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    _info: u16,
    section: u16,
    _value_and_size: [usize; 2],
}

type Visit<'v> = &'v mut dyn FnMut(&Library);

unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: extern "C" fn(&Loaded, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn mprotect(start: *mut c_void, length: usize, access: c_int) -> c_int;
    safe fn getpagesize() -> c_int;
}

/// It cannot be unloaded while it is visited.
pub struct Library<'l> {
    /// Without its folder; empty for the program itself.
    pub name: &'l [u8],
    base: usize,
    segments: &'l [Segment],
}

pub fn each_library(mut visit: Visit) {
    extern "C" fn one(loaded: &Loaded, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader gives a C string, so many segments, and the pointer from below.
        let (path, segments, visit) = unsafe {
            let segments = std::slice::from_raw_parts(loaded.segments, loaded.count.into());
            (CStr::from_ptr(loaded.name).to_bytes(), segments, &mut *visit.cast::<Visit>())
        };
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        visit(&Library { name, base: loaded.base, segments });
        0
    }
    // SAFETY: `one` is called only during this call.
    unsafe { dl_iterate_phdr(one, (&raw mut visit).cast()) };
}

impl Library<'_> {
    pub fn addresses(&self) -> Range<usize> {
        self.ranges(PT_LOAD).reduce(|first, last| first.start..last.end).unwrap_or_default()
    }

    /// 0 if it has none.
    pub fn unwind_table(&self) -> usize {
        self.ranges(PT_GNU_EH_FRAME).next().map_or(0, |range| range.start)
    }

    /// `replace` gets each imported function's name and its slot's value, and may give another.
    pub fn redirect(&self, replace: impl Fn(&CStr, usize) -> Option<usize>) -> Option<()> {
        let (names, symbols) = (self.table(DT_STRTAB)?, self.table(DT_SYMTAB)? as *const Symbol);
        for (table, size) in RELOCATIONS {
            let Some((start, bytes)) = self.table(table).zip(self.entry(size)) else { continue };
            let count = bytes / size_of::<[usize; 3]>();
            // SAFETY: the library's dynamic section gives these tables, which the loader has used.
            let all = unsafe { std::slice::from_raw_parts(start as *const [usize; 3], count) };
            for &[offset, info, _] in all {
                if !SLOT_KINDS.contains(&(info as u32 as usize)) {
                    continue;
                }
                // SAFETY: as above; and a slot is an aligned address in the library's data.
                let (symbol, name, slot) = unsafe {
                    let symbol = &*symbols.add((info as u64 >> 32) as usize);
                    let name = CStr::from_ptr((names + symbol.name as usize) as *const c_char);
                    (symbol, name, AtomicUsize::from_ptr((self.base + offset) as *mut usize))
                };
                // A library that defines the function itself keeps it.
                if symbol.section == 0
                    && let Some(value) = replace(name, slot.load(Ordering::Relaxed))
                {
                    self.write(slot, value);
                }
            }
        }
        Some(())
    }

    fn write(&self, slot: &AtomicUsize, value: usize) {
        let (address, page_bytes) = (slot.as_ptr().addr(), getpagesize() as usize);
        let page_of = |address: usize| address / page_bytes * page_bytes;
        // The loader protects only the whole pages of that range.
        let is_protected = self
            .ranges(PT_GNU_RELRO)
            .any(|range| (page_of(range.start)..page_of(range.end)).contains(&address));
        let is_data = self
            .segments
            .iter()
            .any(|own| own.flags & WRITABLE_SEGMENT != 0 && self.range_of(own).contains(&address));
        // SAFETY: the page is this library's, and can be read throughout.
        let allow = |access| unsafe { mprotect(page_of(address) as _, page_bytes, access) } == 0;
        if is_data && (!is_protected || allow(PROT_READ | PROT_WRITE)) {
            slot.store(value, Ordering::Relaxed);
            let _ = is_protected && allow(PROT_READ);
        }
    }

    fn range_of(&self, segment: &Segment) -> Range<usize> {
        self.base + segment.address..self.base + segment.address + segment.size
    }

    fn ranges(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().filter(move |own| own.kind == kind).map(|own| self.range_of(own))
    }

    fn entry(&self, tag: usize) -> Option<usize> {
        let range = self.ranges(PT_DYNAMIC).next()?;
        let count = range.len() / size_of::<[usize; 2]>();
        // SAFETY: the segment is mapped, and consists of tags and values.
        let all = unsafe { std::slice::from_raw_parts(range.start as *const [usize; 2], count) };
        all.iter().take_while(|own| own[0] != 0).find(|own| own[0] == tag).map(|own| own[1])
    }

    /// glibc adds the base to these addresses when it loads a library, and musl does not.
    fn table(&self, tag: usize) -> Option<usize> {
        self.entry(tag)
            .map(|address| if address < self.base { address + self.base } else { address })
    }
}
