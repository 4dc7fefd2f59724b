//! Browser scripts in, one looping test out.
//!
//! A front end for each language reduces a syntax tree to an outline. One walk over the outlines
//! follows the constants to where they are used, and one plan of edits wraps them in calls. So a copy
//! keeps its comments, its formatting and its line numbers.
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

mod constants;
mod edits;
mod error;
mod export;
mod flow;
mod generate;
mod java;
mod login;
mod options;
mod outline;
mod plan;
mod pool;
mod python;
mod rust;
mod script;
mod shape;
mod sheet;
mod steps;
mod typed;
mod variables;

pub use constants::{Constant, Fate};
pub use error::Error;
pub use export::{Target, export};
pub use generate::{Written, recombine};
pub use options::{Length, OnFailure, Options};
pub use pool::Pool;
pub use script::{Language, Script};
pub use steps::Step;
pub use typed::{Role, roles};
