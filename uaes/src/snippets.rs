//! The paper's search: pieces of a start tag that mark an element as actionable.

use aho_corasick::AhoCorasick;

use crate::Error;
use crate::tree::Node;

/// Table 1 of the paper.
pub(crate) const TAGS: &[&str] =
    &["a", "button", "input", "select", "textarea", "datalist", "details"];
pub(crate) const ATTRIBUTES: &[&str] = &["onclick", "href"];
const TYPES: &[&str] = &["button", "submit", "reset"];

/// Ours: attributes with which libraries bind a click.
#[rustfmt::skip]
pub(crate) const BINDINGS: &[&str] = &[
    "ng-click", "data-ng-click", "(click)", "routerlink", "ui-sref", "@click", "v-on:click",
    "x-on:click", "wire:click", "phx-click", "data-bs-toggle", "data-bs-dismiss", "data-toggle",
    "data-dismiss",
];

/// What a start tag has, the most telling last.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum Snippet {
    Binding,
    Paper,
    UsersClass,
}

pub(crate) struct Snippets {
    automaton: AhoCorasick,
    kinds: Vec<Snippet>,
    start_tag: String,
}

impl Snippets {
    pub(crate) fn new(classes: &[String]) -> Result<Self, Error> {
        let mut patterns = Vec::new();
        patterns.extend(TAGS.iter().map(|tag| (format!("<{tag} "), Snippet::Paper)));
        patterns.extend(ATTRIBUTES.iter().map(|name| (format!(" {name}="), Snippet::Paper)));
        patterns.extend(TYPES.iter().map(|kind| (format!(" type={kind} "), Snippet::Paper)));
        patterns.extend(BINDINGS.iter().map(|name| (format!(" {name}="), Snippet::Binding)));
        for class in classes {
            if class.is_empty() || class.contains(char::is_whitespace) {
                return Err(Error::NotAClass(class.clone()));
            }
            patterns.push((format!(" class={class} "), Snippet::UsersClass));
        }
        let (patterns, kinds): (Vec<_>, _) = patterns.into_iter().unzip();
        let automaton =
            AhoCorasick::new(patterns).map_err(|_| Error::NotAClass(classes.join(" ")))?;
        Ok(Self { automaton, kinds, start_tag: String::new() })
    }

    /// The tag is written anew and without most values, so that quoting, case and an attribute's
    /// text neither hide a snippet nor fake one.
    pub(crate) fn find(&mut self, element: &Node) -> Option<Snippet> {
        let tag = &mut self.start_tag;
        tag.clear();
        tag.extend(["<", &element.tag, " "]);
        for (name, value) in &element.attributes {
            match name.as_str() {
                "class" => element.classes().for_each(|class| tag.extend(["class=", class, " "])),
                "type" if !value.contains(' ') => tag.extend(["type=", &value.to_lowercase(), " "]),
                _ => tag.extend([name, "= "]),
            }
        }
        let found = self.automaton.find_overlapping_iter(tag.as_str());
        found.map(|found| self.kinds[found.pattern()]).max()
    }
}
