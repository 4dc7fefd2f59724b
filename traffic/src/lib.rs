//! The proxy between the browser and the app. It records each round's requests and refuses every
//! origin that the user did not name.
//!
//! ```
//! use traffic::Proxy;
//!
//! let proxy = Proxy::start(&"http://localhost:8080".parse()?, &[])?;
//! println!("--proxy-server={}", proxy.address());
//! assert!(!proxy.take_round().reached_app());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod proxy;
mod round;
mod sessions;

pub use proxy::Proxy;
pub use round::Round;
