//! Algorithm 1 of the paper as it stands, to compare with.

use rustc_hash::FxHashSet;

use crate::controls::is_enabled_and_shown;
use crate::identity::hash;
use crate::locator::Key;
use crate::snippets::{Snippet, Snippets};
use crate::tree::{Id, Tree};

/// Table 1's keys, which come after the inner text.
const KEYS: &[&str] = &["id", "name", "placeholder", "tooltip", "aria-label", "value", "class"];

pub(crate) struct Found<'a> {
    pub(crate) id: Id,
    pub(crate) key: Key<'a>,
    pub(crate) identity: u64,
}

/// Elements with the same keys are one, and one that has no key of its own is dropped.
pub(crate) fn find<'a>(tree: &'a Tree, snippets: &mut Snippets) -> Vec<Found<'a>> {
    let (mut identities, mut taken) = (FxHashSet::default(), FxHashSet::default());
    let mut found = Vec::new();
    for id in tree.elements().filter(|&id| tree.root(id) == 0 && is_enabled_and_shown(tree, id)) {
        if snippets.find(&tree[id]) < Some(Snippet::Paper) {
            continue;
        }
        let is_secret = tree[id].input_type() == Some("password");
        let attributes = KEYS.iter().filter(|&&name| !is_secret || name != "value");
        let attributes =
            attributes.filter_map(|&name| Some(Key::attribute(name, tree[id].attribute(name)?)));
        let text = Some(tree.text(id)).filter(|text| !text.is_empty());
        let keys: Vec<Key> = text.map(Key::text).into_iter().chain(attributes).collect();
        let identity = hash(&keys);
        if identities.insert(identity)
            && let Some(key) = keys.into_iter().find(|key| taken.insert(key.clone()))
        {
            found.push(Found { id, key, identity });
        }
    }
    found
}
