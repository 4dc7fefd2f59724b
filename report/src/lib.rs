//! A run's events as terminal text, a result document, a page, and CI's formats.
//!
//! ```
//! use report::{Outcome, Summary};
//!
//! let summary: Summary = [run::Event::Started(run::Started::default())].iter().collect();
//! assert_eq!(summary.outcome(), Outcome::Incomplete);
//! assert_eq!(summary.to_json()["findings"], serde_json::json!([]));
//! ```

mod baseline;
mod ci;
mod comparison;
mod coverage;
mod exploration;
mod figures;
mod html;
mod kept_lines;
mod priority;
mod report;
mod sources;
mod status;
mod summary;
mod terminal;
mod text;
mod told;

pub use baseline::Baseline;
pub use html::{CHART_SCRIPT, STYLE, trace};
pub use report::{Error, Report};
pub use sources::Sources;
pub use summary::{Outcome, Summary};
pub use terminal::Terminal;
pub use text::printable;
