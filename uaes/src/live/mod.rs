//! Searches the page that a browser shows.

mod devtools;
mod note;
mod screenshot;
mod snapshot;

use std::time::{Duration, Instant};

use fantoccini::Client;
use fantoccini::elements::Element as WebElement;
use serde_json::json;

use crate::locator::{Boundary, Using};
use crate::page::{Frame, MOST_FRAMES};
use crate::snippets::Snippets;
use crate::{Error, Locator, Options, Page};
pub use note::Note;
use snapshot::Snapshot;

const WATCH: &str = include_str!("../../page/watch.js");
/// A page is at rest when it has loaded and nothing has changed for this long.
const QUIET_TIME: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Searches the pages of a WebDriver session, and finds elements again.
///
/// ```no_run
/// # async fn example(client: fantoccini::Client) -> Result<(), Box<dyn std::error::Error>> {
/// let scanner = uaes::Scanner::attach(&client).await?;
/// client.goto("http://localhost:8080").await?;
/// scanner.settle(std::time::Duration::from_secs(5)).await?;
/// let page = scanner.scan(&uaes::Options::default()).await?;
/// scanner.find(&page.elements[0].locator).await?.click().await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    client: Client,
    has_devtools: bool,
}

impl Scanner {
    /// In Chromium, has the current tab note listeners and closed shadow roots from now on, and
    /// learns those of the page that is open, though not those in its frames.
    pub async fn attach(client: &Client) -> Result<Self, Error> {
        let has_devtools = devtools::watch_new_documents(client).await?;
        if has_devtools {
            devtools::catch_up(client).await?;
        }
        Ok(Self { client: client.clone(), has_devtools })
    }

    /// Waits until the page has loaded, has no request under way and has stopped changing. Gives
    /// false if `limit` passed first.
    pub async fn settle(&self, limit: Duration) -> Result<bool, Error> {
        let script = page_script::call(&format!("{WATCH}; return activity();"));
        let start = Instant::now();
        let (mut last, mut since) = (serde_json::Value::Null, start);
        while start.elapsed() < limit {
            // A script fails when the page is replaced under it.
            let now = match self.client.execute(&script, Vec::new()).await.map_err(Error::from) {
                Err(Error::Script(_)) => serde_json::Value::Null,
                answer => answer?,
            };
            if now.is_null() || now != last {
                (last, since) = (now, Instant::now());
            } else if since.elapsed() >= QUIET_TIME {
                return Ok(true);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(false)
    }

    /// Searches the current tab and its frames as they are now. Nothing is clicked or hovered; the
    /// page is scrolled and put back. The client is left on the top page.
    pub async fn scan(&self, options: &Options) -> Result<Page, Error> {
        let snippets = Snippets::new(&options.classes)?;
        self.leave_frames().await?;
        let mut top = Snapshot::take(&self.client, options).await?;
        if self.has_devtools && devtools::adopt_closed_roots(&self.client, top.closed_roots).await {
            top = Snapshot::take(&self.client, options).await?;
        }
        let mut page = Page::new(top.url.clone(), &top.title);
        if top.status >= 400 {
            page.notice(format!("{} is an error page, with status {}", page.url, top.status));
        }
        let mut scan = Scan { client: &self.client, options, snippets, page, frames: 0 };
        scan.document(top, &Frame::default()).await?;
        Ok(scan.page)
    }

    /// The element of a locator. The client is left in that element's frame.
    pub async fn find(&self, locator: &Locator) -> Result<WebElement, Error> {
        self.leave_frames().await?;
        let (mut element, mut root) = (None::<WebElement>, None);
        for query in locator.queries() {
            let by = match query.using {
                Using::Css => fantoccini::Locator::Css(&query.value),
                Using::XPath => fantoccini::Locator::XPath(&query.value),
            };
            let matches = match (root.take(), element.take()) {
                (Some::<fantoccini::elements::ShadowRoot>(root), _) => root.find_all(by).await?,
                (None, Some(element)) => element.find_all(by).await?,
                (None, None) => self.client.find_all(by).await?,
            };
            let [found] = <[WebElement; 1]>::try_from(matches).map_err(|all| Error::NotUnique {
                selector: query.value.clone(),
                matches: all.len(),
            })?;
            match query.enter {
                Some(Boundary::Frame { .. }) => found.enter_frame().await?,
                Some(Boundary::Shadow { .. }) => root = Some(found.shadow_root().await?),
                None => element = Some(found),
            }
        }
        element.ok_or(Error::NotUnique { selector: locator.selenium(), matches: 0 })
    }

    async fn leave_frames(&self) -> Result<(), Error> {
        Ok(devtools::post(&self.client, "frame", json!({ "id": null })).await.map(drop)?)
    }
}

struct Scan<'a> {
    client: &'a Client,
    options: &'a Options,
    snippets: Snippets,
    page: Page,
    frames: usize,
}

impl Scan<'_> {
    async fn document(&mut self, snapshot: Snapshot, frame: &Frame) -> Result<(), Error> {
        if !snapshot.knows_listeners {
            self.page.notice(
                "listeners and closed shadow roots are not seen in a document that loaded unwatched, \
                 as all do in Firefox",
            );
        }
        let Snapshot { tree, base, frames: elements, .. } = snapshot;
        let frames = self.page.add(&tree.into(), &base, frame, self.options, &mut self.snippets);
        for (id, inner) in &frames {
            self.frames += 1;
            if self.frames > MOST_FRAMES {
                self.page.notice_frames_left_out();
                break;
            }
            // A frame may go or navigate at any time, and the rest of the page is still of use.
            let Some(element) = elements.get(id) else { continue };
            if let Err(error) = element.enter_frame().await {
                self.page.notice(format!("a frame is left out: {}", Error::from(error)));
                continue;
            }
            match Snapshot::take(self.client, self.options).await {
                Ok(snapshot) => Box::pin(self.document(snapshot, inner)).await?,
                Err(error) => self.page.notice(format!("a frame is left out: {error}")),
            }
            self.client.enter_parent_frame().await?;
        }
        if !frames.is_empty() {
            snapshot::restore_scrolling(self.client).await?;
        }
        Ok(())
    }
}
