//! What is known of a value without running anything.

use crate::outline::Span;

const MAX_PIECES: usize = 64;
const MAX_HOPS: usize = 16;
/// A list that is put into itself over and over doubles each time.
const MAX_SIZE: usize = 2_000;

/// An expression that a call can be put around.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) unit: usize,
    pub(crate) span: Span,
}

/// A constant text on its way.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) text: String,
    /// The unit and the offset at which it is written.
    pub(crate) origin: (usize, usize),
    /// The expressions that it has passed through, the earliest first.
    pub(crate) places: Vec<Place>,
    /// The variables and keys that it has gone by.
    pub(crate) names: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Value {
    /// The constant parts of a text, in their order.
    pub(crate) pieces: Vec<Piece>,
    /// Where the whole text is put together.
    pub(super) whole: Option<Place>,
    pub(super) items: Vec<(Option<String>, Value)>,
    pub(super) object: Option<usize>,
    /// Of an element: its locator, then its variable.
    pub(super) hints: Vec<String>,
    is_named: bool,
    size: usize,
}

impl Value {
    pub(super) fn of_text(text: &str, origin: (usize, usize)) -> Self {
        let piece = Piece { text: text.into(), origin, places: Vec::new(), names: Vec::new() };
        Self { pieces: vec![piece], ..Self::default() }
    }

    pub(super) fn of_object(object: usize) -> Self {
        Self { object: Some(object), ..Self::default() }
    }

    pub(super) fn of_hints(hints: Vec<String>) -> Self {
        Self { hints, ..Self::default() }
    }

    pub(super) fn of_items(mut items: Vec<(Option<String>, Self)>) -> Self {
        let mut size = 0;
        items.retain(|(_, item)| {
            size += item.size + 1;
            size <= MAX_SIZE
        });
        Self { items, size: size.min(MAX_SIZE), ..Self::default() }
    }

    /// The texts one after another, and of the rest what comes first.
    pub(super) fn merged(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all = values.into_iter().fold(Self::default(), |mut all, value| {
            all.pieces.extend(value.pieces);
            all.hints.extend(value.hints);
            if all.items.is_empty() {
                (all.items, all.size) = (value.items, value.size);
            }
            (all.whole, all.object) = (all.whole.or(value.whole), all.object.or(value.object));
            all.is_named |= value.is_named;
            all
        });
        all.pieces.truncate(MAX_PIECES);
        all.hints.truncate(MAX_HOPS);
        all
    }

    pub(super) fn pass(&mut self, place: &Place) {
        for piece in self.pieces.iter_mut().filter(|piece| piece.places.len() < MAX_HOPS) {
            piece.places.push(place.clone());
        }
    }

    /// An element keeps its first name only, since a helper's parameter says nothing about it.
    pub(super) fn named(mut self, name: &str) -> Self {
        for piece in self.pieces.iter_mut().filter(|piece| piece.names.len() < MAX_HOPS) {
            piece.names.push(name.into());
        }
        if self.pieces.is_empty() && !std::mem::replace(&mut self.is_named, true) {
            self.hints.push(name.into());
        }
        self
    }

    pub(crate) fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    /// What it says as a locator. Of a pair, the first text is only the strategy.
    pub(super) fn as_locator(&self) -> Vec<String> {
        let own = Some(self.text()).filter(|text| !text.is_empty());
        let with_text = self.items.iter().rev().find(|(_, item)| item.has_text());
        let inner = with_text.into_iter().flat_map(|(_, item)| item.as_locator());
        own.into_iter().chain(inner).chain(self.hints.iter().cloned()).collect()
    }

    pub(super) fn has_text(&self) -> bool {
        self.pieces.iter().any(|piece| !piece.text.is_empty())
            || self.items.iter().any(|(_, item)| item.has_text())
    }

    /// Its own pieces and those of its items.
    pub(super) fn all_pieces(&self) -> Vec<Piece> {
        let inner = self.items.iter().flat_map(|(_, item)| item.all_pieces());
        self.pieces.iter().cloned().chain(inner).collect()
    }

    pub(super) fn item(&self, key: &str) -> Option<&Self> {
        let by_key = self.items.iter().rfind(|(own, _)| own.as_deref() == Some(key));
        by_key.or_else(|| self.items.get(key.parse::<usize>().ok()?)).map(|(_, item)| item)
    }
}
