//! The paper's set of (tag, locator, urls), over all pages seen.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Element, Locator, Page};

/// The elements of several pages, each once.
#[derive(Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    by_identity: FxHashMap<u64, usize>,
}

/// An element, and the pages that have it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// As it is on the first of its pages.
    #[serde(flatten)]
    pub element: Element,
    /// In the order in which they were added.
    pub urls: Vec<String>,
    /// By address, for the pages on which it needs another locator.
    pub other_locators: std::collections::BTreeMap<String, Locator>,
}

impl Catalog {
    /// Adds a page's elements, and gives the position of each in [`entries`](Self::entries).
    /// Those that are new are added at the end.
    pub fn add(&mut self, page: &Page) -> Vec<usize> {
        let url = page.url.to_string();
        let add = |element: &Element| {
            let position = *self.by_identity.entry(element.identity).or_insert(self.entries.len());
            if position == self.entries.len() {
                let (urls, other_locators) = Default::default();
                self.entries.push(Entry { element: element.clone(), urls, other_locators });
            }
            let entry = &mut self.entries[position];
            if !entry.urls.contains(&url) {
                entry.urls.push(url.clone());
                if entry.element.locator != element.locator {
                    entry.other_locators.insert(url.clone(), element.locator.clone());
                }
            }
            position
        };
        page.elements.iter().map(add).collect()
    }

    /// In the order in which they were first seen.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}
