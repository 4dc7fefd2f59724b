//! Reads what `page/snapshot.js` writes.

use std::sync::LazyLock;

use fantoccini::Client;
use fantoccini::elements::Element as WebElement;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::WATCH;
use crate::tree::{Flags, Id, MAX_NODES, Node, Tree};
use crate::{Error, Options, Rectangle, snippets};

const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";
const REACH: &str =
    concat!(include_str!("../../page/flags.js"), include_str!("../../page/reach.js"));
pub(super) static PARTS: LazyLock<String> = LazyLock::new(|| {
    let parts = [
        WATCH,
        REACH,
        include_str!("../../page/handlers.js"),
        include_str!("../../page/rules.js"),
        include_str!("../../page/snapshot.js"),
    ];
    parts.concat()
});
/// What may be a control or stand in for one, beside the paper's snippets.
const TAGS: &[&str] = &["label", "summary", "audio", "video", "iframe", "frame"];
const ATTRIBUTES: &[&str] = &["role", "contenteditable", "draggable"];

pub(super) struct Snapshot {
    pub(super) tree: Tree,
    pub(super) url: Url,
    pub(super) base: Url,
    pub(super) title: String,
    /// HTTP's, or 0.
    pub(super) status: u16,
    pub(super) knows_listeners: bool,
    pub(super) closed_roots: usize,
    pub(super) frames: FxHashMap<Id, WebElement>,
    /// Each frame's place among the elements that the script gives with its text.
    frame_numbers: Vec<(Id, usize)>,
}

#[derive(Deserialize)]
struct Written {
    url: Url,
    base: String,
    title: String,
    status: u16,
    knows_listeners: bool,
    closed_roots: usize,
    texts: Vec<String>,
    nodes: Vec<WrittenNode>,
}

/// A position in [`Written::texts`].
type Text = usize;

/// A list in this order, which may end early. 0 stands for no slot and for no text.
#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenNode {
    parent: Id,
    slot: Id,
    text: Text,
    tag: Text,
    attributes: Vec<(Text, Text)>,
    flags: u32,
    extra: Extra,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    #[serde(rename = "r")]
    rectangle: Option<[i32; 4]>,
    #[serde(rename = "c")]
    added_text: Option<Box<(String, String)>>,
    #[serde(rename = "h")]
    hover_trigger: Option<Id>,
    #[serde(rename = "w")]
    frame: Option<usize>,
}

pub(super) fn marks(options: &Options) -> Value {
    let set = |lists: &[&[&str]]| -> Map<String, Value> {
        lists.concat().into_iter().map(|name| (name.into(), true.into())).collect()
    };
    json!({
        "tags": set(&[snippets::TAGS, TAGS]),
        "attributes": set(&[snippets::ATTRIBUTES, snippets::BINDINGS, ATTRIBUTES]),
        "classes": options.classes,
    })
}

impl Snapshot {
    /// Of the frame that the client is in.
    pub(super) async fn take(client: &Client, options: &Options) -> Result<Self, Error> {
        let script = format!("{}return snapshot(arguments[0], arguments[1]);", *PARTS);
        let script = page_script::call(&script);
        let answer = client.execute(&script, vec![marks(options), MAX_NODES.into()]).await?;
        if answer == "too large" {
            return Err(Error::TooLarge);
        }
        let mut snapshot = Self::read(answer["json"].as_str().unwrap_or_default())?;
        let frames = snapshot.frame_numbers.iter().filter_map(|&(id, number)| {
            let reference = answer["frames"][number][ELEMENT_KEY].as_str()?.to_owned();
            Some((id, WebElement::from_element_id(client.clone(), reference.into())))
        });
        snapshot.frames = frames.collect();
        Ok(snapshot)
    }

    /// It has no frame that could be entered.
    pub(super) fn read(json: &str) -> Result<Self, Error> {
        let written: Written =
            serde_json::from_str(json).map_err(|error| Error::Script(error.to_string()))?;
        let numbered = written.nodes.iter().enumerate();
        let frame_numbers =
            numbered.filter_map(|(id, node)| Some((id, node.extra.frame?))).collect();
        let nodes = written.nodes.into_iter().map(|node| node.read(&written.texts));
        let nodes = nodes.collect::<Option<Vec<_>>>().filter(|nodes| is_in_order(nodes));
        Ok(Self {
            frames: FxHashMap::default(),
            frame_numbers,
            tree: Tree::new(nodes.ok_or(Error::Script("its nodes are out of order".into()))?),
            base: written.base.parse().unwrap_or_else(|_| written.url.clone()),
            url: written.url,
            title: written.title,
            status: written.status,
            knows_listeners: written.knows_listeners,
            closed_roots: written.closed_roots,
        })
    }
}

/// The page can tamper with the script, and the tree must be able to trust its input.
fn is_in_order(nodes: &[Node]) -> bool {
    let mut open: Vec<Id> = vec![0];
    let is_in_place = |(id, node): (Id, &Node)| {
        open.truncate(open.iter().rposition(|&above| above == node.parent).map_or(0, |at| at + 1));
        let is_in_place = !open.is_empty()
            && (node.tag.is_empty() || node.text.is_none())
            && node.slot.is_none_or(|slot| slot < id)
            && node.hover_trigger.is_none_or(|trigger| trigger < nodes.len());
        open.push(id);
        is_in_place
    };
    nodes.first().is_some_and(|root| root.tag.is_empty() && root.text.is_none() && root.parent == 0)
        && nodes.iter().enumerate().skip(1).all(is_in_place)
}

impl WrittenNode {
    fn read(self, texts: &[String]) -> Option<Node> {
        let (text, extra) = (|at: Text| texts.get(at).cloned(), self.extra);
        let pair = |(name, value)| text(name).zip(text(value));
        let rectangle = |[x, y, width, height]: [i32; 4]| Rectangle { x, y, width, height };
        Some(Node {
            parent: self.parent,
            tag: text(self.tag)?,
            text: text(self.text).filter(|_| self.text != 0),
            attributes: self.attributes.into_iter().map(pair).collect::<Option<_>>()?,
            flags: Flags::from_bits_truncate(self.flags),
            slot: Some(self.slot).filter(|&slot| slot != 0),
            hover_trigger: extra.hover_trigger,
            rectangle: extra.rectangle.map(rectangle),
            added_text: extra.added_text,
        })
    }
}

/// Scrolling in a frame scrolls the documents around it too.
pub(super) async fn restore_scrolling(client: &Client) -> Result<(), Error> {
    let script = page_script::call(&[WATCH, REACH, "restoreScrolling();"].concat());
    Ok(client.execute(&script, Vec::new()).await.map(drop)?)
}
