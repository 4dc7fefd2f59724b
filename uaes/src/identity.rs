//! What makes elements on two pages the same one.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use url::Url;

use crate::Element;
use crate::locator::without_digits;
use crate::tree::{Id, Node, Tree};

/// Tags, roles and words of an id or a class that mark what pages have in common.
#[rustfmt::skip]
const REGIONS: &[&str] = &[
    "header", "footer", "nav", "aside", "banner", "contentinfo", "navigation", "complementary",
    "navbar", "sidebar", "topbar", "menubar", "masthead",
];
/// What is inside one of these belongs to its page, even in a `header` or a `nav`.
const CONTENT: &[&str] = &["main", "article", "dialog", "pagination", "pager", "wizard"];

pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

pub(crate) struct Identities<'a> {
    tree: &'a Tree,
    url: &'a Url,
    /// For each node: the outermost shared region around it, and whether it is in page content.
    regions: Vec<(Option<&'static str>, bool)>,
    headings: Vec<Id>,
    seen: FxHashMap<u64, u32>,
}

impl<'a> Identities<'a> {
    pub(crate) fn new(tree: &'a Tree, url: &'a Url) -> Self {
        let mut regions = vec![(None, false); tree.len()];
        for id in 1..tree.len() {
            let (region, is_content) = regions[tree.drawn_parent(id)];
            let is_content = is_content || marked(&tree[id], CONTENT).is_some();
            let region = region.or_else(|| marked(&tree[id], REGIONS)).filter(|_| !is_content);
            regions[id] = (region, is_content);
        }
        let headings = tree.elements().filter(|&id| tree[id].is_heading()).collect();
        Self { tree, url, regions, headings, seen: FxHashMap::default() }
    }

    /// A link is the same wherever it leads to the same place from the same region. A button's
    /// effect cannot be seen, so it is the same only in a region that pages share, or under the
    /// same address and heading.
    pub(crate) fn of(&mut self, id: Id, element: &Element, frame: u64) -> u64 {
        let (node, (region, _)) = (&self.tree[id], self.regions[id]);
        let raw = node.attribute("href").unwrap_or_default().trim();
        let is_real_link = !matches!(raw, "" | "#" | "#!") && !raw.starts_with("javascript:");
        let place = (region.is_none() && !is_real_link).then(|| {
            let before = self.headings.partition_point(|&heading| heading < id);
            let heading = before.checked_sub(1).map(|at| self.tree.text(self.headings[at]));
            (self.url.as_str(), heading.map(without_digits))
        });
        // A link within the page, such as "Top", is one element on all pages.
        let is_within = raw.starts_with('#') || !is_real_link;
        let target = if is_within { Some(raw) } else { element.href.as_deref() };
        let effect = (target, node.attribute("onclick"), node.attribute("name"));
        let same = hash((frame, &node.tag, without_digits(&element.name), region, place, effect));
        let earlier = self.seen.entry(same).or_default();
        *earlier += 1;
        hash((same, *earlier))
    }
}

fn marked(node: &Node, words: &[&'static str]) -> Option<&'static str> {
    // Classes on these describe the layout, as in `has-sidebar`.
    if matches!(&*node.tag, "" | "html" | "body") {
        return None;
    }
    let names = [Some(&*node.tag), node.attribute("role"), node.attribute("id")];
    let mut names = names.into_iter().flatten().chain(node.classes());
    names.find_map(|name| {
        let name = name.strip_prefix("site-").or(name.strip_prefix("page-")).unwrap_or(name);
        words.iter().copied().find(|word| word.eq_ignore_ascii_case(name))
    })
}
