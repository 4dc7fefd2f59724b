//! What is known about the JDK and common libraries, as tables.

mod holders;
mod limits;
mod shapes;

pub use holders::Nature;
pub(crate) use holders::{database_of, is_jdk, is_runtime_bookkeeping, nature_of};
pub(crate) use limits::{Cap, Limits};
pub(crate) use shapes::{Role, Shape, Shapes};
