//! Reads saved HTML, with no browser.

mod style;

use std::sync::Arc;

use html5ever::driver::parse_document;
use html5ever::tendril::TendrilSink;
use rustc_hash::FxHashMap;
use scraper::{Html, HtmlTreeSink};
use url::Url;

use crate::page::{Frame, MOST_FRAMES};
use crate::snippets::Snippets;
use crate::tree::{DOCUMENT, Flags, Id, MAX_DEPTH, MAX_NODES, Node, Tree};
use crate::{Error, Options, Page};

/// The parser's time grows with the square of the depth, so the limits are checked on the way.
const BYTES_BETWEEN_CHECKS: usize = 16 * 1024;

impl Page {
    /// Searches markup as it stands: no script is run, and nothing else is loaded. `url` is where
    /// it came from.
    pub fn from_html(html: &str, url: &Url, options: &Options) -> Result<Self, Error> {
        let mut snippets = Snippets::new(&options.classes)?;
        let mut page = Self::new(url.clone(), "");
        let mut waiting = vec![(html.to_owned(), Frame::default())];
        for count in 0.. {
            let Some((html, frame)) = waiting.pop() else { break };
            if count > MOST_FRAMES {
                page.notice_frames_left_out();
                break;
            }
            let tree = Arc::new(Tree::new(nodes(&parse(&html)?)));
            let first = |tag| tree.elements().find(|&id| tree[id].tag == tag);
            if let Some(title) = first("title").filter(|_| count == 0) {
                page.title = tree.text(title).into();
            }
            let is_sheet = |id: Id| tree[id].attribute("rel") == Some("stylesheet");
            if first("script").is_some() || tree.elements().any(is_sheet) {
                page.notice("scripts and linked style sheets take no effect without a browser");
            }
            let base = first("base").and_then(|id| url.join(tree[id].attribute("href")?).ok());
            let base = base.as_ref().unwrap_or(url);
            for (id, frame) in
                page.add(&tree, base, &frame, options, &mut snippets).into_iter().rev()
            {
                match tree[id].attribute("srcdoc") {
                    Some(html) => waiting.push((html.into(), frame)),
                    None => {
                        page.notice("frames that load another file are left out without a browser")
                    }
                }
            }
        }
        Ok(page)
    }
}

fn parse(mut html: &str) -> Result<Html, Error> {
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !html.is_empty() {
        let (part, rest) = html.split_at(html.floor_char_boundary(BYTES_BETWEEN_CHECKS));
        parser.process(part.into());
        html = rest;
        let document = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = document.tree.nodes();
        if nodes.len() > MAX_NODES {
            return Err(Error::TooLarge);
        }
        if nodes.next_back().is_some_and(|last| last.ancestors().nth(MAX_DEPTH).is_some()) {
            return Err(Error::TooDeep);
        }
    }
    Ok(parser.finish())
}

fn nodes(html: &Html) -> Vec<Node> {
    let mut nodes = vec![Node::default()];
    // By host and name.
    let mut slots: FxHashMap<(Id, String), Id> = FxHashMap::default();
    let mut waiting: Vec<_> =
        html.tree.root().children().rev().map(|n| (n, DOCUMENT, DOCUMENT)).collect();
    while let Some((source, parent, mut host)) = waiting.pop() {
        let (id, mut node) = (nodes.len(), Node { parent, ..Node::default() });
        let mut children: Vec<_> = source.children().collect();
        match source.value() {
            scraper::Node::Text(text) => node.text = Some(text.to_string()),
            scraper::Node::Element(template) if template.name() == "template" => {
                let is_first = id == parent + 1 && nodes[parent].is_element();
                let Some(mode) = shadow_mode(source.value()).filter(|_| is_first) else { continue };
                node.flags.set(Flags::CLOSED, mode == "closed");
                children = children.iter().flat_map(|content| content.children()).collect();
                host = parent;
            }
            scraper::Node::Element(element) => {
                node.tag = element.name().into();
                let pairs = element.attrs().map(|(name, value)| (name.into(), value.into()));
                node.attributes = pairs.collect();
                node.flags.set(Flags::FOREIGN, element.name.ns != html5ever::ns!(html));
                children.sort_by_key(|child| shadow_mode(child.value()).is_none());
            }
            _ => continue,
        }
        if node.tag == "slot" && host != DOCUMENT {
            slots.entry((host, node.attribute("name").unwrap_or_default().into())).or_insert(id);
        }
        if !slots.is_empty() && !node.is_root() {
            let name = node.attribute("slot").unwrap_or_default();
            node.slot = slots.get(&(parent, name.into())).copied();
        }
        nodes.push(node);
        waiting.extend(children.into_iter().rev().map(|child| (child, id, host)));
    }
    style::apply(&mut nodes);
    nodes
}

/// Browsers save a shadow root as a template with this attribute.
fn shadow_mode(node: &scraper::Node) -> Option<&str> {
    node.as_element().filter(|element| element.name() == "template")?.attr("shadowrootmode")
}
