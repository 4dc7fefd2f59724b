//! Waits until a page has finished reacting.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use crate::{Error, Window};

const SCRIPT: &str = include_str!("../page/rest.js");
/// For a page that has loaded and goes on changing.
const TIME_TO_REST: Duration = Duration::from_secs(2);
/// What follows a write needs its effect, and a first login on a cold server takes this long.
const TIME_TO_WRITE: Duration = Duration::from_secs(15);
const MOST_ENDLESS_REQUESTS: usize = 100;
/// What a driver says when a page is replaced under a script.
const PAGE_REPLACED: &[&str] = &[
    "javascript error",
    "script timeout",
    "unknown error",
    "aborted by navigation",
    "no such frame",
    "no such execution context",
];

/// What a tab shows once it is at rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rest {
    /// A page.
    Page(Loaded),
    /// An alert, a confirmation or a prompt, with its text.
    Dialog(String),
}

/// The top document of a tab.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Loaded {
    /// As the browser has it, with any session id.
    pub url: String,
    /// Differs for each load.
    pub document: f64,
    /// HTTP's, or 0.
    pub status: u16,
    /// Whether the server sent the browser on to this address.
    pub was_redirected: bool,
    /// Whether it is longer than the window.
    pub can_scroll: bool,
    /// False if the time ran out first.
    pub is_at_rest: bool,
    is_loading: bool,
    requests: Vec<String>,
    writes: Vec<String>,
}

impl Window {
    /// Has the current tab note its requests and timers from its next page on.
    pub fn track_work(&self) -> Result<(), Error> {
        self.preload(&page_script::preload(&format!("{SCRIPT}; pendingWork();")))
    }

    /// Has the current tab run a script in each new document, before the document's own.
    pub fn preload(&self, source: &str) -> Result<(), Error> {
        self.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }))
            .map(drop)
    }

    /// Waits until the top page and its frames have loaded, and the requests, short timers and
    /// animations that the last input started are over. A page that is still arriving after
    /// `time_to_load` is stopped.
    pub fn rest(&self, time_to_load: Duration) -> Result<Rest, Error> {
        // chromedriver's `execute/async` needs more of the page's built-ins than a promise does.
        let script =
            format!("{SCRIPT}; return new Promise((answer) => rest(...arguments, answer));");
        let (start, mut is_writing) = (Instant::now(), false);
        loop {
            let is_late = start.elapsed() >= time_to_load;
            let limit = if is_late && !is_writing { 0 } else { TIME_TO_REST.as_millis() };
            let arguments = json!([limit, *self.endless_requests.borrow()]);
            let page = match self.execute(&script, arguments) {
                Err(error) if error.is_one_of(&["unexpected alert open"]) => None,
                Err(error) if error.is_one_of(PAGE_REPLACED) && !is_late => None,
                // A dialog that opens under a script makes its answer null.
                answer => serde_json::from_value::<Loaded>(answer?).ok(),
            };
            match page {
                Some(page) if page.is_loading && !is_late => {}
                Some(page) if self.awaits_a_write(&page) && start.elapsed() < TIME_TO_WRITE => {
                    is_writing = true
                }
                Some(page) => return self.leave_behind(page).map(Rest::Page),
                None => match self.dialog()? {
                    Some(text) => return Ok(Rest::Dialog(text)),
                    None if is_late => return Err(Error::Unresponsive),
                    None => {}
                },
            }
        }
    }

    /// The text of the dialog that is open.
    pub fn dialog(&self) -> Result<Option<String>, Error> {
        match self.get("alert/text") {
            Err(error) if error.is_one_of(&["no such alert"]) => Ok(None),
            text => Ok(Some(text?.as_str().unwrap_or_default().into())),
        }
    }

    fn awaits_a_write(&self, page: &Loaded) -> bool {
        let endless = self.endless_requests.borrow();
        !page.is_loading && page.writes.iter().any(|path| !endless.contains(path))
    }

    fn leave_behind(&self, page: Loaded) -> Result<Loaded, Error> {
        if page.is_loading {
            self.execute("builtIns().callOut(stop, window);", json!([]))?;
        }
        let mut endless = self.endless_requests.borrow_mut();
        // A request that has outlasted one wait is a long poll, and would outlast each.
        if !page.is_at_rest && endless.len() < MOST_ENDLESS_REQUESTS {
            endless.extend(page.requests.iter().cloned());
        }
        Ok(page)
    }
}
