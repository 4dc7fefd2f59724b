//! Recognises the same element in each row of a list.

use rustc_hash::{FxHashMap, FxHashSet};
use scenario::{mask_session_ids, without_path_session};

use crate::address::has_secret;
use crate::identity::hash;
use crate::locator::without_digits;
use crate::tree::{Id, Tree};

/// How far above an element its row may be.
const DEEPEST: usize = 8;

/// Elements at the same path below rows with the same parent.
pub(crate) struct Kind {
    pub(crate) list: Id,
    /// From the row down to the element: each tag, with its position among those in its parent.
    pub(crate) path: Vec<(String, usize)>,
    /// Positions in the slice that was searched.
    pub(crate) members: Vec<usize>,
}

/// A menu is a list too, so rows count as such only where some element repeats in most of them:
/// by its name, or by a target that differs only in an id. The rest of those rows then follows.
pub(crate) fn kinds(tree: &Tree, elements: &[(Id, &str)]) -> Vec<Kind> {
    let positions = positions_among_equals(tree);
    // By level, list and path.
    let mut columns: FxHashMap<(usize, Id, u64), Vec<usize>> = FxHashMap::default();
    for (member, &(id, _)) in elements.iter().enumerate() {
        let mut path = 0;
        for (level, row) in std::iter::once(id).chain(tree.ancestors(id)).take(DEEPEST).enumerate()
        {
            path = hash((path, &tree[row].tag));
            if positions[row].1 > 1 && tree[tree[row].parent].is_element() {
                columns.entry((level, tree[row].parent, path)).or_default().push(member);
            }
            path = hash((path, positions[row].0));
        }
    }
    let mut columns: Vec<_> = columns.into_iter().filter(|(_, rows)| rows.len() > 1).collect();
    columns.sort_unstable_by_key(|((level, ..), members)| (*level, members[0]));
    let purposes: Vec<u64> = elements.iter().map(|&(id, name)| purpose(tree, id, name)).collect();
    let usual_purpose = |members: &[usize]| {
        let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
        members.iter().for_each(|&member| *counts.entry(purposes[member]).or_default() += 1);
        let is_usual = |most: usize| most > 1 && most * 4 > members.len() * 3 - 1;
        counts.into_iter().find(|&(_, most)| is_usual(most)).map(|(purpose, _)| purpose)
    };
    let row_of = |member: usize, level: usize| {
        let id = elements[member].0;
        std::iter::once(id).chain(tree.ancestors(id)).nth(level).unwrap_or(id)
    };
    let (mut lists, mut usual_rows) = (FxHashSet::default(), FxHashSet::default());
    for ((level, list, _), members) in &columns {
        let Some(usual) = usual_purpose(members) else { continue };
        let alike = members.iter().filter(|&&member| purposes[member] == usual);
        usual_rows.extend(alike.map(|&member| row_of(member, *level)));
        lists.insert((*list, &tree[row_of(members[0], *level)].tag));
    }
    let mut is_taken = vec![false; elements.len()];
    let mut kinds = Vec::new();
    for ((level, list, _), mut members) in columns {
        let is_in_a_list = lists.contains(&(list, &tree[row_of(members[0], level)].tag));
        // A link whose row has nothing of the usual only stands beside the list.
        members.retain(|&member| {
            !tree[elements[member].0].has("href") || usual_rows.contains(&row_of(member, level))
        });
        if is_in_a_list && members.len() > 1 && members.iter().all(|&member| !is_taken[member]) {
            members.iter().for_each(|&member| is_taken[member] = true);
            let id = elements[members[0]].0;
            let up = std::iter::once(id).chain(tree.ancestors(id)).take(level + 1);
            let mut path: Vec<_> = up.map(|id| (tree[id].tag.clone(), positions[id].0)).collect();
            path.reverse();
            kinds.push(Kind { list, path, members });
        }
    }
    kinds
}

/// Each element's position among its siblings with the same tag, from 1, and their number.
fn positions_among_equals(tree: &Tree) -> Vec<(usize, usize)> {
    let mut counts: FxHashMap<(Id, &str), usize> = FxHashMap::default();
    let mut positions = vec![(0, 0); tree.len()];
    for id in tree.elements() {
        let count = counts.entry((tree[id].parent, &tree[id].tag)).or_default();
        *count += 1;
        positions[id].0 = *count;
    }
    tree.elements().for_each(|id| positions[id].1 = counts[&(tree[id].parent, &*tree[id].tag)]);
    positions
}

fn purpose(tree: &Tree, id: Id, name: &str) -> u64 {
    let node = &tree[id];
    // A session id makes no link one to a record.
    let href = node.attribute("href").map(|href| match has_secret(href) {
        true => mask_session_ids(&without_path_session(href)),
        false => href.into(),
    });
    match href {
        Some(href) if href.contains(|letter: char| letter.is_ascii_digit()) => {
            let parts = href.split(['/', '=', '&', '?', '#', ';']).filter(|part| !is_id(part));
            hash(parts.map(without_digits).collect::<Vec<_>>())
        }
        _ if !name.is_empty() => hash(without_digits(name)),
        href => {
            let marks =
                ["name", "class", "type"].map(|key| node.attribute(key).map(without_digits));
            let icon = tree.inside(id).find(|&id| tree[id].is_element()).map(|id| &tree[id]);
            hash((href, marks, icon.map(|icon| &icon.attributes)))
        }
    }
}

/// A word with a digit or two, such as `oauth2` or `h2-console`, is a name.
fn is_id(part: &str) -> bool {
    let digits = part.matches(char::is_numeric).count();
    let mut words = part.split(|letter: char| !letter.is_alphanumeric());
    let is_code = |word: &str| {
        let letters = word.trim_end_matches(char::is_numeric);
        word.contains(char::is_numeric)
            && (letters.contains(char::is_numeric)
                || letters.chars().all(|own| own.is_uppercase() || own.is_ascii_hexdigit()))
    };
    digits > 2 || words.any(is_code)
}
