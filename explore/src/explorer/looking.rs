//! Finds out where the browser is, and what can be done there.

use std::sync::Arc;
use std::time::Duration;

use browser::{Loaded, Rest};
use run::Event;
use scenario::{Action, Step};
use uaes::Page;
use url::{Position, Url};

use super::Explorer;
use crate::Error;
use crate::complaints::{Complaint, complaints, reads_as_complaint};
use crate::map::Way;
use crate::moves::{Offers, Outlook};
use crate::route::{fragment_route, without_fragment};
use crate::states::Class;
use crate::words::{hash, without_data};

/// A page with nothing to act on may be waiting for a timer.
const WAITS_FOR_CONTROLS: [u64; 3] = [100, 200, 400];
const ATTEMPTS_TO_SCAN: usize = 3;
const THUMBNAIL_WIDTH: u32 = 280;
const MOST_THUMBNAILS: usize = 1_000;
/// A picture costs as much as a page.
const MOST_THUMBNAILS_FOR_LOOPING: usize = 12;

/// Where the browser is.
#[derive(Default)]
pub(super) struct Spot {
    /// `None` outside the app, and on the browser's own error page.
    pub(super) class: Option<Class>,
    /// Without a fragment that only names a place on the page.
    pub(super) url: Option<Url>,
    /// Of the page, or of the one below the dialog.
    pub(super) loaded: Loaded,
    pub(super) way: Arc<Way>,
    pub(super) offers: Offers,
    /// Each offered move's action, once the spot is on the map.
    pub(super) actions: Vec<Option<usize>>,
    /// Whether its state had not been seen before.
    pub(super) is_new: bool,
    pub(super) complaints: Vec<Complaint>,
    /// Equal for pages that differ only in numbers and made-up words.
    pub(super) wording: u64,
    /// Whether its address has a session id, under whichever name.
    is_secret: bool,
    title: String,
    dialog: Option<String>,
}

impl Spot {
    pub(super) fn is_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    /// Whether opening its address would show the same, as far as that can be told from it.
    pub(super) fn opening(&self, start: &Url) -> Option<Step> {
        let whole: Url = self
            .loaded
            .url
            .parse()
            .ok()
            .filter(|_| self.class.is_some() && self.dialog.is_none())?;
        let is_secret = uaes::without_secrets(whole.clone())[Position::BeforePath..]
            != whole[Position::BeforePath..];
        (!is_secret && !self.is_secret).then(|| opening(&whole, start))
    }
}

pub(super) fn opening(url: &Url, start: &Url) -> Step {
    let open = Step::new(Action::Open);
    match &url[Position::BeforePath..] {
        _ if url.origin() != start.origin() => open.with(url.as_str()),
        path if path == &start[Position::BeforePath..] => open,
        // It would read as a host.
        path if path.starts_with("//") => open.with(format!("/.{path}")),
        path => open.with(path),
    }
}

fn wording(page: &Page) -> u64 {
    let body = page.documents.iter().flat_map(|own| own.nodes()).find(|own| own.tag() == "body");
    hash(body.map(|body| without_data(body.text())))
}

impl Explorer<'_> {
    /// The spot has no way yet. Its state is on the map, and its actions are not.
    pub(super) fn look(&mut self) -> Result<Spot, Error> {
        let mut spot = self.look_until_it_holds_still()?;
        for id in self.proxy.secret_ids().iter().filter(|id| traffic::is_opaque(id)) {
            self.player.keep_secret(id);
        }
        spot.is_secret = self.has_session_id(&spot.loaded.url);
        spot.is_new = spot.class.is_some_and(|class| class.state == self.map.graph.states.len());
        if spot.is_new {
            self.add_state(&spot);
        }
        Ok(spot)
    }

    pub(super) fn has_session_id(&self, address: &str) -> bool {
        let ids = self.proxy.secret_ids();
        ids.iter().any(|id| address.contains(id) && traffic::is_opaque(id))
    }

    fn add_state(&mut self, spot: &Spot) {
        let (mut state, mut reached) = (scenario::State::default(), run::Reached::default());
        (state.id, state.url, state.title, state.dialog) = (
            self.map.graph.states.len(),
            self.address_of(spot).into(),
            spot.title.clone(),
            spot.dialog.clone(),
        );
        (reached.id, reached.url, reached.title, reached.dialog) =
            (state.id, state.url.clone(), state.title.clone(), state.dialog.clone());
        let is_looping = self.options.is_looping();
        let is_pictured =
            state.id < if is_looping { MOST_THUMBNAILS_FOR_LOOPING } else { MOST_THUMBNAILS };
        let picture = is_pictured.then(|| self.player.picture(THUMBNAIL_WIDTH)).flatten();
        reached.thumbnail = picture.and_then(|picture| self.run.store_picture(&picture));
        self.map.graph.states.push(state);
        self.run.emit(Event::Reached(reached));
    }

    fn address_of(&self, spot: &Spot) -> Url {
        let url = spot.url.as_ref().unwrap_or(&self.options.url);
        self.player.redact(url.as_str()).parse().unwrap_or_else(|_| self.map.graph.url.clone())
    }

    fn look_until_it_holds_still(&mut self) -> Result<Spot, Error> {
        let mut attempts = 1;
        loop {
            let looked = match self.meanwhile(|player| player.rest())? {
                Rest::Dialog(text) => return Ok(self.look_at_dialog(self.player.redact(&text))),
                Rest::Page(loaded) => self.look_at_page(loaded),
                _ => return Ok(Spot::default()),
            };
            match looked {
                // The page has gone on by itself, or has opened a dialog.
                Err(Error::Replay(replay::Error::Page(_))) if attempts < ATTEMPTS_TO_SCAN => {
                    attempts += 1;
                    self.player.expect_change();
                }
                other => return other,
            }
        }
    }

    fn outlook(&self, class: Class) -> Outlook<'_> {
        Outlook {
            options: self.options,
            guard: &self.guard,
            class,
            seeks_login: self.session.seeks_login(),
        }
    }

    fn look_at_dialog(&mut self, text: String) -> Spot {
        let url = self.last_page.url.parse().ok().map(uaes::without_secrets);
        let class = self.states.of_dialog(url.as_ref(), &self.faults.last_step(), &text);
        // A question that asks for a confirmation may warn too.
        let is_complaint = reads_as_complaint(&text) && !text.contains('?');
        let complaint = Complaint { text: text.clone(), ..Complaint::default() };
        Spot {
            complaints: Vec::from_iter(is_complaint.then_some(complaint)),
            class: Some(class),
            url,
            loaded: self.last_page.clone(),
            offers: Offers::of_dialog(&text, self.outlook(class)),
            title: self.here.title.clone(),
            dialog: Some(text),
            ..Spot::default()
        }
    }

    fn look_at_page(&mut self, loaded: Loaded) -> Result<Spot, Error> {
        self.last_page = loaded.clone();
        let is_allowed = |url: Url| {
            self.options.is_inside(&url)
                && (url == self.options.url || !self.guard.avoids(&url[Position::BeforePath..]))
        };
        if !loaded.url.parse().is_ok_and(is_allowed) {
            return Ok(Spot { loaded, ..Spot::default() });
        }
        let mut page = self.scan(&loaded)?;
        if let Some(before) = &self.here.url
            && loaded.document == self.here.loaded.document
            && fragment_route(&page.url).is_none()
            && page.url.fragment().is_some()
            && without_fragment(&page.url) == without_fragment(before)
        {
            page.url = before.clone();
        }
        let class = self.states.classify(&page, loaded.status >= 400);
        let mut offers = Offers::of_page(&page, self.outlook(class));
        if loaded.can_scroll {
            offers.add_plain(Step::new(Action::Scroll), 0.25, self.outlook(class));
        }
        if self.player.tabs() > 1 {
            offers.add_plain(Step::new(Action::CloseTab), 0.3, self.outlook(class));
        }
        Ok(Spot {
            class: Some(class),
            complaints: complaints(&page),
            wording: wording(&page),
            url: Some(page.url),
            loaded,
            offers,
            title: page.title,
            ..Spot::default()
        })
    }

    fn scan(&mut self, loaded: &Loaded) -> Result<Page, Error> {
        let discovery = &self.options.discovery;
        let mut page = self.meanwhile(|player| player.scan(discovery))?;
        for wait in WAITS_FOR_CONTROLS {
            let has_scripts = page
                .documents
                .iter()
                .flat_map(|own| own.nodes())
                .any(|node| node.tag() == "script");
            if !page.elements.is_empty()
                || !has_scripts
                || loaded.document == self.here.loaded.document
            {
                break;
            }
            page = self.meanwhile(|player| {
                std::thread::sleep(Duration::from_millis(wait));
                player.scan(discovery)
            })?;
        }
        Ok(page)
    }

    /// Puts the spot's actions on the map, and makes it the current one.
    pub(super) fn arrive(&mut self, mut spot: Spot, mut way: Arc<Way>) {
        let (known, is_new) = (self.map.actions.len(), spot.is_new);
        if let Some(class) = spot.class {
            let url = self.address_of(&spot);
            spot.offers.skipped.iter().for_each(|(what, why)| self.map.skip(what, why, &url));
            // Its form is sent by signing in, and in no other way.
            if spot.offers.login.is_some() && self.options.login.is_some() {
                spot.offers
                    .moves
                    .retain(|offer| !matches!(offer.deed, crate::moves::Deed::Submit(..)));
            }
            let keys: Vec<u64> = spot.offers.moves.iter().map(|offer| offer.key).collect();
            if self.player.tabs() == 1 {
                way = self.map.shortest_way(hash((class.state, &url, keys)), way);
            }
            let moves = spot.offers.moves.iter();
            spot.actions = moves
                .map(|offer| self.map.note(offer, class.state, &way, &mut self.policy))
                .collect();
        }
        self.here = Spot { way, ..spot };
        if is_new || known != self.map.actions.len() {
            self.last_news = self.events;
        }
    }
}
