//! Moves a scenario to another instance of its app, or to another page.

use url::{Position, Url};

use crate::import::resolve_addresses;
use crate::{Action, Input, Scenario};

impl Scenario {
    /// The same scenario for another instance or page. An address that is only an origin keeps the
    /// start page's path. For a Selenium IDE project, a folder is its base URL.
    #[must_use]
    pub fn at(self, url: &Url) -> Self {
        let is_origin = &url[Position::BeforePath..] == "/";
        let has_base = self.takes_as_base(url);
        let climbs = self.first_address().is_some_and(|first| first.starts_with(".."));
        let mut moved = self.for_app(url);
        // A folder that would have no bearing on the start page is meant as that page.
        let is_placed = has_base && (climbs || moved.url.path().starts_with(url.path()));
        if !is_origin && !is_placed {
            moved.url = url.clone();
        }
        moved
    }

    /// The same scenario for the app at this address, of which only the origin counts. For a
    /// Selenium IDE project, a folder is its base URL.
    #[must_use]
    pub fn for_app(mut self, app: &Url) -> Self {
        if self.takes_as_base(app) {
            let base = on_origin_of(&self.url, app);
            let mut steps = self.steps.clone();
            let openings = steps.iter_mut().filter(|step| step.action == Action::Open);
            openings.zip(&self.addresses).for_each(|(step, given)| step.input.clone_from(given));
            if let Ok(start) = resolve_addresses(&mut steps, Some(base)) {
                (self.url, self.steps) = (start, steps);
            }
        }
        self.url = on_origin_of(app, &self.url);
        self
    }

    fn takes_as_base(&self, url: &Url) -> bool {
        let Some(first) = self.first_address() else { return false };
        let is_folder = url.path().ends_with('/') && url.path() != "/";
        let is_first_page = url.path() != "/" && url.join(first).is_ok_and(|own| own == *url);
        (is_folder || is_first_page) && url.path() != self.url.path()
    }

    fn first_address(&self) -> Option<&str> {
        match self.addresses.first()? {
            Some(Input::Text(text) | Input::Template(text)) => Some(text),
            _ => None,
        }
    }
}

fn on_origin_of(origin: &Url, page: &Url) -> Url {
    let mut moved = origin.clone();
    moved.set_path(page.path());
    moved.set_query(page.query());
    moved.set_fragment(page.fragment());
    moved
}
