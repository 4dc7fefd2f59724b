//! All that rests on `/proc`.

mod attach;
mod figures;
mod owner;
mod processes;
mod published;

pub(crate) use attach::AttachSocket;
pub(crate) use figures::{figures_of, limits_of};
pub(crate) use owner::Owner;
pub(crate) use processes::listener_on;
pub(crate) use published::{HeapCounters, heap_used_by, local_jvms};
