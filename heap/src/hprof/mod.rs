//! The records of an HPROF file, as OpenJDK's `heapDumper.cpp` describes them.

mod cursor;
mod records;

pub(crate) use cursor::{Cursor, ValueType};
pub(crate) use records::{
    ClassRecord, INSTANCE, OBJECT_ARRAY, ObjectRecord, Records, RootKind, RootRecord, check_header,
};
