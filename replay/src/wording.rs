//! How alike two labels are in what they say.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// The first of each stands for the others.
#[rustfmt::skip]
const SYNONYMS: &[&[&str]] = &[
    &["login", "signin", "logon"],
    &["logout", "signout", "logoff"],
    &["signup", "register", "join", "enroll"],
    &["add", "new", "create"],
    &["delete", "remove", "destroy", "trash", "discard"],
    &["edit", "change", "modify"],
    &["search", "find", "lookup"],
    &["save", "store"],
    &["submit", "send"],
    &["next", "continue", "proceed", "forward"],
    &["previous", "prev", "back"],
    &["close", "dismiss"],
    &["cart", "basket", "bag", "trolley"],
    &["settings", "preferences", "options"],
    &["help", "support"],
    &["buy", "purchase"],
    &["completed", "complete", "done", "finished"],
    &["phone", "telephone", "tel", "mobile"],
    &["zip", "postcode"],
    &["surname", "lastname"],
    &["todo", "task"],
    &["show", "view", "display"],
    &["ok", "okay", "yes", "confirm"],
    &["cancel", "abort"],
    &["reset", "clear"],
];
/// Two labels with different words of one of these are of different controls.
#[rustfmt::skip]
const OPPOSITES: &[&[&str]] = &[
    &["add", "delete", "edit", "save", "submit", "cancel", "reset", "search", "next", "previous", "close", "login", "logout", "signup", "copy", "print"],
    &["top", "bottom", "left", "right", "up", "down"],
    &["first", "middle", "last"],
    &["start", "stop", "end"],
    &["min", "max"],
    &["from", "to"],
    &["import", "export"],
    &["enable", "disable"],
    &["ok", "no", "cancel"],
    &["accept", "reject", "decline"],
    &["billing", "shipping"],
];
/// A control with one of these may change data.
#[rustfmt::skip]
const COMMITTING: &[&str] = &[
    "save", "submit", "delete", "reset", "ok", "pay", "buy", "order", "checkout", "apply", "update", "publish",
    "login", "logout", "signup", "approve", "cancel",
];
/// These say nothing of what a control is for.
const FILLERS: &[&str] = &["a", "an", "the", "my", "your", "please", "now", "here", "this"];
/// These are written as one word or as two.
const COMPOUNDS: &[&str] = &[
    "login", "logon", "logout", "logoff", "signin", "signout", "signup", "email", "username",
    "lastname", "checkout",
];
/// Longer texts are compared by their words alone.
const LONGEST_SPELLED: usize = 80;

/// In lower case, also from `camelCase` and `snake_case`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for character in text.chars() {
        if character.is_alphanumeric() {
            if !last.is_alphanumeric() || (last.is_lowercase() && character.is_uppercase()) {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(character.to_lowercase()));
        }
        last = character;
    }
    words.dedup_by(|next, word| {
        let is_compound =
            COMPOUNDS.iter().any(|whole| whole.strip_prefix(word.as_str()) == Some(next));
        word.push_str(if is_compound { next } else { "" });
        is_compound
    });
    words
}

/// The same for a word's synonyms and its plural.
pub(crate) fn stem(word: &str) -> String {
    let singular = word
        .strip_suffix('s')
        .filter(|rest| rest.len() > 2 && !rest.ends_with('s'))
        .unwrap_or(word);
    static FIRSTS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        SYNONYMS.iter().flat_map(|group| group.iter().map(|&word| (word, group[0]))).collect()
    });
    FIRSTS.get(word).or(FIRSTS.get(singular)).copied().unwrap_or(singular).into()
}

fn stems(text: &str) -> BTreeSet<String> {
    words(text)
        .iter()
        .filter(|word| !FILLERS.contains(&word.as_str()))
        .map(|word| stem(word))
        .collect()
}

/// The share of their words that they have in common, from 0 to 1.
pub(crate) fn agreement(a: &str, b: &str) -> f64 {
    let (own, other) = (stems(a), stems(b));
    let shared =
        2.0 * own.intersection(&other).count() as f64 / (own.len() + other.len()).max(1) as f64;
    if !a.trim().is_empty() && a.trim() == b.trim() { 1.0 } else { shared }
}

pub(crate) fn contradicts(a: &str, b: &str) -> bool {
    let is_count = |text: &str| text.contains(['(', '[']);
    let (own, other) = (stems(a), stems(b));
    let differs_in = |is_meant: &dyn Fn(&str) -> bool| {
        own.difference(&other).any(|word| is_meant(word))
            && other.difference(&own).any(|word| is_meant(word))
    };
    // Sending a form is saving it.
    let is_synonym = |set: &BTreeSet<String>| {
        set.len() == 1 && ["save", "submit"].iter().any(|&word| set.contains(word))
    };
    (OPPOSITES.iter().any(|group| differs_in(&|word| group.contains(&word)))
        && !(is_synonym(&own) && is_synonym(&other)))
        || (!is_count(a) && differs_in(&|word| word.contains(char::is_numeric)))
}

pub(crate) fn commits(name: &str) -> bool {
    stems(name).iter().any(|word| COMMITTING.contains(&word.as_str()))
}

/// By their letters, from 0 to 1.
pub(crate) fn resemblance(a: &str, b: &str) -> f64 {
    let is_comparable = |text: &str| (1..=LONGEST_SPELLED).contains(&text.len());
    if is_comparable(a) && is_comparable(b) { strsim::sorensen_dice(a, b) } else { 0.0 }
}
