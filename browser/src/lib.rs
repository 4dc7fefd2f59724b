//! Browsers that leakhound starts and always stops: a [`Browser`] that it lends to a user's script
//! through a WebDriver endpoint, and a [`Window`] that it drives itself.
//!
//! ```no_run
//! use browser::{Browser, Programs};
//! use supervise::Cancel;
//!
//! let programs = Programs::find(None, None)?;
//! let app = "http://localhost:8080".parse()?;
//! let browser = Browser::start(&programs, "127.0.0.1:3128".parse()?, &[app], &Cancel::new())?;
//! println!("webdriver.Remote({:?})", browser.endpoint());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chromium;
mod driver;
mod early_end;
mod error;
mod lending;
mod lent;
mod programs;
mod rest;
mod session;
mod shooting;
mod shot;
mod window;

pub use error::{Error, advice_on};
pub use lent::Browser;
pub use programs::{FirefoxPrograms, Programs};
pub use rest::{Loaded, Rest};
pub use shot::Shot;
pub use window::{Setup, Window};
