//! A widget's properties, in the forms that are compared.

use std::collections::BTreeSet;

use scenario::{Rectangle, Widget};

use crate::wording::{stem, words};

pub(super) type Bag = BTreeSet<String>;

pub(super) struct Look {
    pub(super) tag: String,
    pub(super) id: String,
    pub(super) name: String,
    pub(super) classes: Bag,
    /// Without its origin, query and fragment.
    pub(super) path: String,
    pub(super) href: String,
    /// Its words in order.
    pub(super) text: String,
    pub(super) text_words: Bag,
    /// Of its id and its name.
    pub(super) name_words: Bag,
    pub(super) class_words: Bag,
    pub(super) path_words: Bag,
    /// Of all that says what it is for.
    pub(super) all_words: Bag,
    pub(super) neighbours: Bag,
    /// The steps of its absolute XPath.
    pub(super) steps: Vec<String>,
    /// The nearest id above it.
    pub(super) anchor: String,
    pub(super) rectangle: Option<Rectangle>,
}

fn bag(text: &str) -> Bag {
    words(text).iter().map(|word| stem(word)).collect()
}

impl Look {
    pub(super) fn of(widget: &Widget) -> Self {
        let get = |key: &str| widget.property(key).unwrap_or_default();
        let shown =
            [get("text"), get("alt"), get("name")].into_iter().find(|text| !text.trim().is_empty());
        let shown = shown.unwrap_or_default();
        let href =
            Some(get("href")).filter(|href| !href.starts_with("javascript:")).unwrap_or_default();
        let after_origin =
            href.split_once("://").map_or(href, |(_, rest)| rest.trim_start_matches(|c| c != '/'));
        let path = after_origin
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .trim_end_matches('/')
            .to_lowercase();
        let last_part = path.rsplit('/').next().unwrap_or_default();
        let names = format!("{} {}", get("id"), get("field_name"));
        Self {
            tag: get("tag").to_lowercase(),
            id: get("id").into(),
            name: get("field_name").into(),
            classes: get("class").split_whitespace().map(String::from).collect(),
            href: href.trim_end_matches(['/', '#']).to_lowercase(),
            text: words(shown).join(" "),
            text_words: bag(shown),
            name_words: bag(&names),
            class_words: bag(get("class")),
            path_words: bag(href),
            all_words: bag(&format!("{shown} {} {} {names} {last_part}", get("alt"), get("name"))),
            neighbours: bag(get("neighbours")),
            steps: get("xpath")
                .split('/')
                .filter(|step| !step.is_empty())
                .map(String::from)
                .collect(),
            anchor: get("anchor").into(),
            rectangle: widget.rectangle,
            path,
        }
    }

    pub(super) fn tags(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.steps.iter().map(|step| step.split('[').next().unwrap_or_default())
    }

    /// The steps down to the link or the button that it is, or is in.
    fn control(&self) -> Option<&[String]> {
        self.tags().position(|tag| matches!(tag, "a" | "button")).map(|at| &self.steps[..=at])
    }

    pub(super) fn is_in_control(&self) -> bool {
        self.control().is_some()
    }

    /// Whether a click on either would do the same.
    pub(super) fn is_one_with(&self, other: &Self) -> bool {
        let is_nested =
            self.steps.starts_with(&other.steps) || other.steps.starts_with(&self.steps);
        let is_alike =
            self.overlap(other) >= 0.5 || (!self.text.is_empty() && self.text == other.text);
        let is_placed = !self.steps.is_empty() && !other.steps.is_empty();
        std::ptr::eq(self, other)
            || (is_placed
                && ((is_nested && is_alike)
                    || (self.is_in_control() && self.control() == other.control())))
    }

    /// Intersection over union.
    pub(super) fn overlap(&self, other: &Self) -> f64 {
        let Some((a, b)) = self.rectangle.zip(other.rectangle) else { return 0.0 };
        let shared = |start: [i32; 2], size: [i32; 2]| {
            let end = |at: usize| f64::from(start[at]) + f64::from(size[at]);
            (end(0).min(end(1)) - f64::from(start[0].max(start[1]))).max(0.0)
        };
        let both =
            shared([a.x, b.x], [a.width, b.width]) * shared([a.y, b.y], [a.height, b.height]);
        let area = |own: Rectangle| f64::from(own.width) * f64::from(own.height);
        both / (area(a) + area(b) - both).max(1.0)
    }
}
