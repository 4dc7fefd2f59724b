//! Ranks test scripts by their risk of leaking: features in, scores out.
//!
//! The method is the pairwise linear RankingSVM of Li and Li, "Memory Leak Test Acceleration
//! Based on Script Prediction and Reconstruction". A score only orders the work; it is no verdict.
//!
//! ```
//! use leakpred::{Model, Table};
//!
//! let measured = Table::from_csv("script,new,label\nsmall,10,0\nmiddle,50,4\nlarge,90,12\n")?;
//! let model = Model::train(&measured)?;
//! let ranking = model.rank(&Table::from_csv("script,new\nlogin,20\nimport,700\n")?)?;
//! assert_eq!(ranking.scripts[0].name, "import");
//! # Ok::<(), leakpred::Error>(())
//! ```

mod editing;
mod error;
mod evaluation;
mod feature;
mod model;
mod table;
mod training;

pub use editing::{relabel, remeasure};
pub use error::Error;
pub use evaluation::Evaluation;
pub use feature::Feature;
pub use model::{Model, Ranking, Score};
pub use table::{Row, Table};
