//! A run's events as terminal text and as a result document.
//!
//! ```
//! use report::{Outcome, Summary};
//!
//! let summary: Summary = [run::Event::Started(run::Started::default())].iter().collect();
//! assert_eq!(summary.outcome(), Outcome::Incomplete);
//! assert_eq!(summary.to_json()["findings"], serde_json::json!([]));
//! ```

mod exploration;
mod summary;
mod terminal;
mod text;

pub use summary::{Outcome, Summary};
pub use terminal::Terminal;
pub use text::printable;
