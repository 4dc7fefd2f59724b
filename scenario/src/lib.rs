//! What a user does to a web app: [`Step`]s, the [`Scenario`] files that keep them, and the
//! [`Graph`] of states that they lead through.
//!
//! ```
//! use scenario::{Action, Query, Scenario, Step, Widget};
//!
//! let search = Widget::new("the search field", vec![Query::css("#q")]);
//! let steps = vec![Step::new(Action::Open), Step::on(Action::Type, search).with("tea")];
//! let scenario = Scenario::new("Search", "http://localhost:8080".parse()?, steps);
//! assert_eq!(scenario.steps[1].to_string(), r#"type "tea" in the search field"#);
//! assert_eq!(Scenario::from_json(&scenario.to_json())?, scenario);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocks;
mod check_digits;
mod error;
mod file;
mod fresh;
mod graph;
mod import;
mod keys;
mod moving;
mod phrase;
mod session_ids;
mod step;
mod widget;

pub use blocks::partners;
pub use error::Error;
pub use file::{KnownFault, Scenario};
pub use fresh::{MADE_UP, shaped_like};
pub use graph::{Graph, State, Transition};
pub use keys::{chord, key_name, silent_key};
pub use session_ids::{mask_session_ids, session_ids_in, without_path_session};
pub use step::{Action, Input, Step};
pub use widget::{Boundary, Query, Rectangle, Selector, Widget, xpath_literal};
