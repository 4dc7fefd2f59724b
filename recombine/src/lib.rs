//! Selenium scripts in, one looping test out.
//!
//! A script is read by its syntax tree, to find the constants that it types. Its copy differs only
//! where such a constant is wrapped in a call, so comments, formatting and line numbers stay.
//!
//! ```
//! use recombine::{Options, Script, recombine};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("search.py");
//! std::fs::write(&path, "driver.find_element('name', 'q').send_keys('teapot')")?;
//! let written = recombine(&[Script::read(&path)?], &Options::default(), &folder.path().join("out"))?;
//! assert_eq!(written.values, ["q"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod export;
mod generate;
mod pool;
mod python;
mod script;
mod typed;

pub use error::Error;
pub use export::{Target, export};
pub use generate::{Length, Options, Written, recombine};
pub use pool::Pool;
pub use script::Script;
pub use typed::{Role, roles};
