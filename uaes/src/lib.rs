//! Finds each actionable element of a web page once, with a locator that lasts.
//!
//! [`Page::from_html`] reads saved markup, and a [`Scanner`] the page that a browser shows. A
//! [`Catalog`] merges pages, so that their navigation bar is one set of elements.
//!
//! ```
//! use uaes::{Action, Options, Page};
//!
//! let html = r#"<label>E-mail <input id="f-8231" type="email"></label><button>Save</button>"#;
//! let page = Page::from_html(html, &"http://localhost/".parse()?, &Options::default())?;
//! let field = &page.elements[0];
//! assert_eq!((field.name.as_str(), field.action), ("E-mail", Action::Type));
//! assert_eq!(
//!     field.locator.selenium(),
//!     r#"driver.find_element(By.XPATH, ".//label[normalize-space()='E-mail']//input")"#
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod address;
mod catalog;
mod controls;
mod element;
mod error;
mod identity;
mod live;
mod locator;
mod markup;
mod name;
mod page;
mod page_object;
mod paper;
mod role;
mod rows;
mod saved;
mod snippets;
mod tree;

pub use action::{Action, Choice, Constraints};
pub use address::{with_secrets_masked, without_secrets};
pub use catalog::{Catalog, Entry};
pub use element::{Element, Rectangle, Row};
pub use error::Error;
pub use fantoccini;
pub use live::{Note, Scanner};
pub use locator::{Basis, Locator};
pub use markup::{Document, Node};
pub use page::{Method, Options, Page};
pub use page_object::Language;
