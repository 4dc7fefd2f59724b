//! A Chromium that leakhound starts and always stops, and the WebDriver endpoint that lends it
//! to a user's script.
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
mod error;
mod lending;
mod programs;
mod session;

pub use chromium::Browser;
pub use error::Error;
pub use programs::Programs;
