//! A page as it was at the moment of a user's input, which may be gone by the time it is searched.

use std::sync::Arc;

use serde::Deserialize;

use super::snapshot::{PARTS, Snapshot, marks};
use crate::page::Frame;
use crate::snippets::Snippets;
use crate::tree::MAX_NODES;
use crate::{Element, Error, Node, Options, Page};

/// One document, and one element in it.
#[derive(Clone, Debug, Deserialize)]
pub struct Note {
    json: String,
    index: usize,
}

impl Note {
    /// A JavaScript expression: a function that takes an element and gives its note, without
    /// scrolling or waiting.
    pub fn script(options: &Options) -> String {
        let body = format!("{}; return snapshot({}, {MAX_NODES}, target);", *PARTS, marks(options));
        format!("((target) => {{ {} }})", page_script::call(&body))
    }
}

impl Page {
    /// Searches the notes of a top page and of each frame down to an element. Gives the control that
    /// the element is part of, or with `is_exact`, or if there is none, the element itself.
    pub fn from_notes(
        notes: &[Note],
        is_exact: bool,
        options: &Options,
    ) -> Result<(Self, Element), Error> {
        let damaged = || Error::Script("a note names no element".into());
        let (mut page, mut frame, mut snippets) =
            (None::<Self>, Frame::default(), Snippets::new(&options.classes)?);
        for (number, note) in notes.iter().enumerate() {
            let Snapshot { tree, url, base, title, .. } = Snapshot::read(&note.json)?;
            let tree = Arc::new(tree);
            if note.index >= tree.len() || !tree[note.index].is_element() {
                return Err(damaged());
            }
            let frames = page.get_or_insert_with(|| Self::new(url, &title)).add(
                &tree,
                &base,
                &frame,
                options,
                &mut snippets,
            );
            if number + 1 < notes.len() {
                frame = frames.into_iter().find(|(id, _)| *id == note.index).ok_or_else(damaged)?.1;
            }
        }
        let page = page.ok_or_else(damaged)?;
        let (document, note) = page.documents.last().zip(notes.last()).ok_or_else(damaged)?;
        let (tree, number) = (&*document.tree, page.documents.len() - 1);
        let above = std::iter::successors(Some(note.index), |&id| {
            Some(tree.drawn_parent(id)).filter(|&parent| parent != 0)
        });
        let mut fields = above.map(|id| tree.control_of_label(id).unwrap_or(id));
        let control = fields
            .find_map(|id| page.elements.iter().find(|element| element.place == (number, id)));
        // A row that only reacts to the pointer is not what a click on its text is for.
        let control = control.filter(|own| {
            !is_exact && (own.action != crate::Action::Hover || own.place.1 == note.index)
        });
        let element = control
            .cloned()
            .or_else(|| page.element_at(Node { tree, id: note.index }, options))
            .ok_or_else(damaged)?;
        Ok((page, element))
    }
}
