//! Decides by their uses which constants get new values, and where in the source.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::flow::{Deed, Piece, Place, Use, Value};
use crate::outline::Unit;
use crate::shape::is_date;
use crate::typed::{Role, field_name, mentions, pattern, roles};

static QUERY_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[?&]([\w.-]+)=([\w.@-]+)(?:$|\b)"));
static KEY_AT_THE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[?&]([\w.-]+)=$"));
/// Other values in an address mostly choose what the page does.
static FREE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(q|s|kw)$|query|search|term|keyword|text|title|message|comment")
});

/// A constant that a script types, selects or puts into an address, and what becomes of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constant {
    /// The file that it is written in.
    pub file: PathBuf,
    /// The line there, from 1.
    pub line: usize,
    /// Its field, which is also its column in a pool. No two that change have the same name.
    pub name: String,
    /// `None` for a password.
    pub text: Option<String>,
    /// What it is in each round.
    pub fate: Fate,
    /// Why.
    pub reason: String,
}

/// What a constant is in each round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// A new value of its shape.
    Generated,
    /// The next value of the pool.
    Pooled,
    /// Itself.
    Kept,
}

/// What a value is to the app.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Typed(Role),
    Choice,
    Parameter,
}

/// Equal texts that belong together, in any of the scripts.
pub(crate) struct Group {
    pub(crate) text: String,
    pub(crate) nature: Nature,
    pub(crate) fields: Vec<String>,
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    /// By script; and whether it is an address there.
    pub(crate) places: Vec<(usize, Place, bool)>,
    /// Why it cannot change, whatever it is.
    pub(crate) obstacle: Option<String>,
    pub(crate) shown: usize,
    is_new_account: bool,
}

/// What a script types, with its role.
pub(crate) struct Stroke<'u> {
    pub(crate) at: usize,
    pub(crate) role: Role,
    pub(crate) piece: Option<&'u Piece>,
    pub(crate) hints: Vec<String>,
    is_new_account: bool,
}

pub(crate) fn strokes<'u>(uses: &'u [Use]) -> Vec<Stroke<'u>> {
    let mut typed = Vec::new();
    for (at, own) in uses.iter().enumerate() {
        if let Deed::Typed { field, value, names } = &own.deed {
            let piece = telling_piece(value);
            let names = piece.map_or(names, |piece| &piece.names);
            let text = if value.pieces.is_empty() { "some text".into() } else { value.text() };
            typed.push((at, piece, [&field[..], names].concat(), text));
        }
    }
    let words: Vec<String> = typed.iter().map(|(_, _, hints, _)| hints.join(" ")).collect();
    let fields =
        words.iter().zip(&typed).map(|(words, (.., text))| (words.as_str(), text.as_str()));
    let roles = roles(&fields.collect::<Vec<_>>());
    let stroke =
        |(index, (at, piece, hints, text)): (usize, (usize, Option<&'u Piece>, _, String))| {
            // A mailbox at a domain that is written elsewhere might be a stranger's.
            let is_part_of_address = text.starts_with('@')
                || text.contains('@') && piece.is_some_and(|piece| piece.text != text);
            let role = if roles[index] == Role::Text && is_part_of_address {
                Role::Constrained
            } else {
                roles[index]
            };
            let is_new_account =
                roles[index..].windows(2).take(4).any(|pair| pair == [Role::Password; 2]);
            Stroke { at, role, piece, hints, is_new_account }
        };
    typed.into_iter().enumerate().map(stroke).collect()
}

/// Of a text that is put together, the first variable, or else the first part with a letter.
fn telling_piece(value: &Value) -> Option<&Piece> {
    let worded = || value.pieces.iter().filter(|piece| piece.text.contains(char::is_alphanumeric));
    worded().find(|piece| !piece.names.is_empty()).or(worded().next())
}

/// Groups the constants of one script after another.
#[derive(Default)]
pub(crate) struct Grouping {
    pub(crate) groups: Vec<Group>,
    by_text: HashMap<(String, bool), usize>,
}

/// One script, and the expressions in it that must keep their text.
struct Scene<'s> {
    script: usize,
    units: &'s [Unit],
    relied_on: HashSet<&'s Place>,
}

impl Grouping {
    pub(crate) fn add(&mut self, script: usize, units: &[Unit], uses: &[Use]) {
        let strokes = strokes(uses);
        let mut relied_on = HashSet::new();
        for own in uses {
            if let Deed::Relied(pieces) = &own.deed {
                relied_on.extend(pieces.iter().flat_map(|piece| &piece.places));
            }
        }
        let scene = Scene { script, units, relied_on };
        let (mut strokes, mut in_fields) = (strokes.iter().peekable(), Vec::new());
        for (at, own) in uses.iter().enumerate() {
            match &own.deed {
                Deed::Typed { .. } => {
                    if let Some(stroke @ Stroke { piece: Some(piece), .. }) =
                        strokes.next_if(|next| next.at == at)
                    {
                        let group =
                            self.group(&scene, piece, Nature::Typed(stroke.role), &stroke.hints);
                        group.is_new_account |= stroke.is_new_account;
                        group.follow(&scene, piece, own.is_looped);
                    }
                }
                Deed::Selected { field, value } => {
                    if let Some(piece) = telling_piece(value) {
                        let hints = [&field[..], &piece.names].concat();
                        self.group(&scene, piece, Nature::Choice, &hints).follow(
                            &scene,
                            piece,
                            own.is_looped,
                        );
                    }
                }
                Deed::Opened { value, place } => {
                    for (piece, key) in parameters(value) {
                        let is_free = FREE_KEY.is_match(&key)
                            && roles(&[(&key, &piece.text)]) == [Role::Text];
                        let is_secret = roles(&[(&key, &piece.text)]) == [Role::Password];
                        let nature = match (is_free, is_secret) {
                            (true, _) => Nature::Typed(Role::Text),
                            (_, true) => Nature::Typed(Role::Password),
                            _ => Nature::Parameter,
                        };
                        let group = self.group(&scene, &piece, nature, &[key]);
                        match place {
                            Some(place) => group.places.push((script, place.clone(), true)),
                            None => group.follow(&scene, &piece, own.is_looped),
                        }
                    }
                }
                Deed::Shown(pieces) if own.is_in_a_field => in_fields.extend(pieces),
                Deed::Shown(pieces) => {
                    pieces.iter().for_each(|piece| self.follow_shown(&scene, piece, own.is_looped))
                }
                _ => {}
            }
        }
        in_fields.into_iter().for_each(|piece| self.follow_shown(&scene, piece, true));
    }

    /// What a page shows before a text is typed is not that text.
    fn follow_shown(&mut self, scene: &Scene, piece: &Piece, is_looped: bool) {
        for group in self.groups.iter_mut().filter(|group| mentions(&piece.text, &group.text)) {
            if group.nature != Nature::Typed(Role::Password) {
                group.shown += 1;
                group.follow(scene, piece, is_looped);
            }
        }
    }

    fn group(
        &mut self,
        scene: &Scene,
        piece: &Piece,
        nature: Nature,
        hints: &[String],
    ) -> &mut Group {
        let key = (piece.text.clone(), nature == Nature::Typed(Role::Password));
        let index = *self.by_text.entry(key).or_insert(self.groups.len());
        if index == self.groups.len() {
            let unit = &scene.units[piece.origin.0];
            self.groups.push(Group {
                text: piece.text.clone(),
                nature,
                fields: Vec::new(),
                file: unit.path.clone(),
                line: unit.line_of(piece.origin.1),
                places: Vec::new(),
                obstacle: None,
                shown: 0,
                is_new_account: false,
            });
        }
        let group = &mut self.groups[index];
        // The stricter use decides, except that an account which was just made is signed in to.
        group.nature = match (group.nature, nature) {
            (own, Nature::Typed(Role::Login)) if group.is_new_account => own,
            (own, Nature::Parameter) => own,
            (Nature::Parameter | Nature::Typed(Role::Text), other) => other,
            (own, _) => own,
        };
        let field = field_name(hints);
        if !group.fields.contains(&field) {
            group.fields.push(field);
        }
        group
    }
}

impl Group {
    /// Notes the earliest expression on the piece's way that no locator has passed through.
    fn follow(&mut self, scene: &Scene, piece: &Piece, is_looped: bool) {
        let unit = &scene.units[piece.origin.0];
        let here = || format!("{}, line {}", unit.path.display(), unit.line_of(piece.origin.1));
        match piece.places.iter().find(|place| !scene.relied_on.contains(place)) {
            _ if !is_looped => {
                self.obstacle = Some("it is used outside the steps that are looped".into())
            }
            Some(place) => self.places.push((scene.script, place.clone(), false)),
            None => {
                self.obstacle = Some(format!("its use from {} cannot be rewritten safely", here()))
            }
        }
    }

    pub(crate) fn is_date(&self) -> bool {
        self.nature == Nature::Typed(Role::Constrained) && is_date(&self.text)
    }
}

/// The query values of an address, and the variables in its path, each with its key.
fn parameters(address: &Value) -> Vec<(Piece, String)> {
    let (mut found, mut before) = (Vec::new(), String::new());
    for piece in &address.pieces {
        let key = KEY_AT_THE_END.captures(&before).map(|key| key[1].to_owned());
        let is_segment =
            before.ends_with('/') && !before.ends_with("//") && !piece.text.contains(['/', '?']);
        match key.or(piece.names.first().filter(|_| is_segment).cloned()) {
            Some(key) if piece.text.contains(char::is_alphanumeric) => {
                found.push((piece.clone(), key))
            }
            _ => {
                for pair in QUERY_VALUE.captures_iter(&piece.text) {
                    // An encoded value goes on after the match.
                    if !piece.text[pair.get_match().end()..].starts_with(['%', '+']) {
                        found.push((
                            Piece { text: pair[2].into(), ..piece.clone() },
                            pair[1].into(),
                        ));
                    }
                }
            }
        }
        before += &piece.text;
    }
    found
}
