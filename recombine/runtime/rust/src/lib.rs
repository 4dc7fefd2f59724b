//! What a test made by `leakhound recombine` needs to run.
//!
//! Each script stays a program of its own. The test runs it once in each round, serves it the shared
//! browser over WebDriver, and answers the calls below, which `recombine` puts into its copy.

mod browser;
mod http;
mod looping;
mod plan;
mod rounds;
mod script;
mod session;
mod user;
mod values;

use serde_json::{Value, json};

pub use looping::run;

/// The environment variable that tells a script where its test listens.
const RUNNER: &str = "LEAKHOUND_RUNNER";

type Result<T = ()> = std::result::Result<T, String>;

/// A text that keeps its type when it is varied.
pub trait Text: AsRef<str> {
    /// The same kind of text.
    fn of(text: String) -> Self;
}

impl Text for String {
    fn of(text: String) -> Self {
        text
    }
}

impl Text for &str {
    fn of(text: String) -> Self {
        text.leak()
    }
}

/// The address of the shared browser.
pub fn webdriver() -> &'static str {
    std::env::var(RUNNER).expect("a copy is run by its test, with `cargo run`").leak()
}

fn ask(question: &str, body: Value) -> Value {
    let answer = http::value_of("POST", &format!("{}leakhound/{question}", webdriver()), &body);
    answer.unwrap_or_else(|error| panic!("{error}"))
}

/// Puts the current values where `text` has the named constants.
pub fn vary<T: Text>(text: T, names: &[&str]) -> T {
    let varied = ask("vary", json!({ "text": text.as_ref(), "names": names }));
    T::of(varied.as_str().unwrap_or_default().into())
}

/// The same after an address's origin, and encoded.
pub fn vary_address<T: Text>(address: T, names: &[&str]) -> T {
    let varied = ask("vary_address", json!({ "text": address.as_ref(), "names": names }));
    T::of(varied.as_str().unwrap_or_default().into())
}

/// Whether the login that follows is needed.
pub fn signs_in() -> bool {
    ask("signs_in", json!({})) == true
}

/// Ends a login.
pub fn signed_in() {
    ask("signed_in", json!({}));
}

/// Whether the looped steps have another round.
pub fn again() -> bool {
    ask("again", json!({})) == true
}
