//! Writes a page's elements as a Selenium page object.

use minijinja::{Environment, context};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::locator::{Query, java_string, string};
use crate::{Element, Error, Page};

/// A Java class holds some 65,000 constants, and each method takes a few.
const MOST_METHODS: usize = 5_000;
const MOST_WORDS: usize = 5;
/// Up to this many rows have methods of their own, beside the one for all rows.
const FEW_ROWS: usize = 3;
/// The templates use these names themselves.
#[rustfmt::skip]
const TAKEN: &[&str] = &[
    "By", "List", "Object", "Override", "String", "SearchContext", "WebDriver", "WebElement", "None",
    "True", "False",
];

/// What a page object is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// Python 3.8 or later, with Selenium 4.
    Python,
    /// Java 11 or later, with Selenium 4.
    Java,
}

#[derive(Serialize)]
struct Method {
    words: Vec<String>,
    is_list: bool,
    queries: Vec<Query>,
}

impl Page {
    /// The source of a class with a method for each element, and one for each kind of row element.
    pub fn page_object(&self, language: Language, class: &str) -> Result<String, Error> {
        let is_name = class.starts_with(|first: char| first.is_ascii_uppercase())
            && class.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_name || TAKEN.contains(&class) {
            return Err(Error::NotAClassName(class.into()));
        }
        let methods = self.methods();
        if methods.len() > MOST_METHODS {
            let count = methods.len();
            return Err(Error::PageObject(format!(
                "it would have {count} methods, and the limit is {MOST_METHODS}"
            )));
        }
        let (template, literal): (_, fn(&str) -> String) = match language {
            Language::Python => (include_str!("../templates/page_object.py.jinja"), string),
            Language::Java => (include_str!("../templates/PageObject.java.jinja"), java_string),
        };
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_keep_trailing_newline(true);
        environment.add_filter("literal", literal);
        let source =
            environment.render_str(template, context! { class, methods, url => self.url.as_str() });
        source.map_err(|error| Error::PageObject(error.to_string()))
    }

    fn methods(&self) -> Vec<Method> {
        let (mut methods, mut taken) = (Vec::new(), FxHashSet::default());
        let mut add = |mut words: Vec<String>, is_list, queries| {
            // Java's names have no separator, so that `a_1` and `a1` would meet there.
            let plain = words.concat();
            let number = (1..).find(|number| taken.insert(format!("{plain}{}", suffix(*number))));
            words.extend(number.filter(|number| *number > 1).map(suffix));
            methods.push(Method { words, is_list, queries });
        };
        let revealed = self.elements.iter().flat_map(|element| &element.reveals);
        for element in self.elements.iter().chain(revealed).take(MOST_METHODS * 20) {
            if let Some(row) = element.row.as_ref().filter(|row| row.index == 0) {
                let of_kind = self
                    .elements
                    .iter()
                    .filter(|other| other.row.as_ref().is_some_and(|r| r.kind == row.kind));
                let first = words(element);
                let shared = of_kind.map(words).take(10).fold(first, |shared, other| {
                    shared.into_iter().filter(|word| other.contains(word)).collect()
                });
                let start = if shared.len() > 1 { None } else { Some("row".into()) };
                let mut plural: Vec<String> = start.into_iter().chain(shared).collect();
                plural
                    .last_mut()
                    .into_iter()
                    .for_each(|noun| *noun += if noun.ends_with(['x', 'h']) { "es" } else { "s" });
                add(plural, true, row.all.queries());
            }
            if element.row.as_ref().is_none_or(|row| row.instances <= FEW_ROWS) {
                add(words(element), false, element.locator.queries());
            }
        }
        methods
    }
}

fn suffix(number: usize) -> String {
    if number > 1 { number.to_string() } else { String::new() }
}

/// At least two, in ASCII, so that no method is named as a keyword is.
fn words(element: &Element) -> Vec<String> {
    let name = match element.name.as_str() {
        "" => apart_at_capitals(element.display_name()),
        name => name.into(),
    };
    let name = deunicode::deunicode(&name).to_ascii_lowercase().replace('\'', "");
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut words: Vec<String> = words
        .filter(|word| !word.is_empty())
        .take(MOST_WORDS)
        .map(|word| word.chars().take(30).collect())
        .collect();
    if words.first().is_none_or(|first| first.starts_with(|letter: char| letter.is_ascii_digit())) {
        words.insert(0, if words.is_empty() { "unnamed" } else { "number" }.into());
    }
    let noun = match element.role.as_deref() {
        _ if element.tag == "select" => "select",
        Some("textbox" | "searchbox" | "spinbutton" | "combobox") => "field",
        Some(role) if crate::role::is_widget(role) => role,
        _ => "control",
    };
    words.push(noun.into());
    words
}

/// `first Name` for `firstName`.
fn apart_at_capitals(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        text.extend((letter.is_uppercase() && text.ends_with(char::is_lowercase)).then_some(' '));
        text.push(letter);
    }
    text
}
