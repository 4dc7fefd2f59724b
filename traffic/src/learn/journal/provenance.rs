//! Tells where each value of a request came from.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::spotting::{Wanted, by_position, is_id_name, stem};
use super::{Entry, Journal, is_asset};
use crate::extractor::{EACH, Extractor, visit_json};
use crate::learn::fields::{Field, Place, Section};
use crate::learn::identity::is_dispatcher;
use crate::learn::renewal;
use crate::routine::Source;
use crate::sessions::{is_opaque, is_token_name};
use crate::text::{Encoding, pattern};

const MAX_TRACED_FIELDS: usize = 64;
const MAX_SESSION_VALUES: usize = 32;
/// How many writes back a row's maker is looked for.
const MAX_WRITES: usize = 40;

static COUNTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)version|\brev|seq|execution|step"));
/// A date field sends its day in another form than it was typed in.
static DAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})([T ]\d\d:\d\d)?$"));
static SEARCHES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)search|find|filter|query|keyword|lookup|^q$"));
static BROWSERS_OWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(accept.*|user-agent|referer|origin|content-type|priority|range)$")
});

#[derive(Clone)]
pub(super) enum Origin {
    /// Signing in provides it, under this name.
    Session(String),
    /// The page copied this cookie, which the entry set.
    Cookie(String, Option<usize>),
    /// An answer handed it out.
    Token(Link),
    /// The id of a record that an earlier write made.
    Record(Link),
    /// It was typed or made for this earlier write, and names the record.
    Chosen(usize),
    /// The page makes it new each time.
    Made(Source),
    /// It is opaque, and nothing explains it.
    Unknown,
}

#[derive(Clone)]
pub(super) struct Link {
    pub(super) name: String,
    pub(super) provider: usize,
    pub(super) extractor: Extractor,
    /// The write that makes the record.
    pub(super) creator: Option<usize>,
    /// What was typed for the record, and stands next to its id.
    pub(super) near: Option<String>,
}

impl Origin {
    pub(super) fn provider(&self) -> Option<usize> {
        match self {
            Self::Token(link) | Self::Record(link) => Some(link.provider),
            Self::Cookie(_, setter) => *setter,
            _ => None,
        }
    }
}

/// The fields of the target and the body.
pub(super) fn content(sections: &[Section]) -> impl Iterator<Item = &Field> {
    sections.iter().filter(|own| !matches!(own.place, Place::Header(_))).flat_map(|own| &own.fields)
}

impl Entry {
    /// Each value that may have come from the app, with its section and field.
    pub(super) fn wanted(&self) -> impl Iterator<Item = ((usize, usize), Wanted<'_>)> {
        let sections = self.sections.iter().enumerate();
        let sections = sections.filter(
            |(_, own)| !matches!(&own.place, Place::Header(name) if BROWSERS_OWN.is_match(name)),
        );
        sections.flat_map(move |(at, section)| {
            section.fields.iter().enumerate().map(move |(index, field)| {
                let is_in_path = field.encoding == Encoding::Path && field.name.is_empty();
                let before = section.text[..field.range.start].rsplit('/').nth(1);
                let before = before.and_then(|segment| segment.split(';').next());
                let noun = before.filter(|_| is_in_path).unwrap_or(&field.name);
                let value = match section.place {
                    Place::Header(_) => without_scheme(&field.value),
                    _ => &field.value,
                };
                ((at, index), Wanted { noun, is_in_path, value, target: &self.exchange.target })
            })
        })
    }

    /// Whether the value may differ the next time, unlike a word of the route or of a choice.
    pub(super) fn is_data(&self, wanted: &Wanted) -> bool {
        let has_digit = wanted.value.contains(|c: char| c.is_ascii_digit());
        match wanted.is_in_path {
            true => {
                self.seen.route.split('/').all(|word| Encoding::Path.decode(word) != wanted.value)
            }
            false if is_dispatcher(wanted.noun) => false,
            false => {
                is_opaque(wanted.value) || wanted.is_id() || is_token_name(wanted.noun) || has_digit
            }
        }
    }

    fn ids(&self) -> impl Iterator<Item = ((usize, usize), Wanted<'_>)> {
        let is_id = |id: &Wanted| id.is_id() && self.is_data(id) && !is_token_name(id.noun);
        let own =
            self.wanted().filter(|(at, _)| !matches!(self.sections[at.0].place, Place::Header(_)));
        own.filter(move |(_, id)| is_id(id))
    }

    /// The id of the row that it acts on.
    pub(super) fn row(&self) -> Option<((usize, usize), Wanted<'_>)> {
        self.ids().last()
    }

    /// Whether its path names a row of the same kind, as `/articles/7/like` does for an article.
    fn acts_on_such(&self, row: &Wanted) -> bool {
        self.ids().any(|(_, id)| id.is_in_path && id.noun == row.noun)
    }

    fn searches(&self) -> bool {
        let mut typed = content(&self.sections).filter(|field| self.typed.contains(&field.value));
        SEARCHES.is_match(&self.seen.name()) || typed.any(|field| SEARCHES.is_match(&field.name))
    }

    fn may_create(&self) -> bool {
        self.is_accepted_write() && !self.is_of_sign_in && !self.seen.deletes() && !self.searches()
    }

    /// Whether it only gives back what it was sent.
    fn echoes(&self, wanted: &Wanted) -> bool {
        let is_same_kind = |own: &Wanted| {
            is_opaque(own.value)
                || own.noun == wanted.noun
                || (own.is_id() && own.is_in_path != wanted.is_in_path)
        };
        self.wanted().any(|(_, own)| own.value == wanted.value && is_same_kind(&own))
    }
}

/// `x` of `Token x`.
fn without_scheme(value: &str) -> &str {
    value.split_once(' ').map(|(_, rest)| rest).filter(|rest| is_opaque(rest)).unwrap_or(value)
}

impl Journal {
    pub(super) fn origins(&self, position: usize) -> BTreeMap<(usize, usize), Origin> {
        let entry = &self.entries[&position];
        let is_typed = |wanted: &Wanted| entry.typed.iter().any(|text| text == wanted.value);
        let traced =
            entry.wanted().filter(|(_, own)| entry.is_data(own) || is_asset(&entry.exchange));
        let traced = traced.filter(|(_, own)| {
            !is_typed(own) || (own.is_id() && !own.is_in_path) || own.value.len() < 3
        });
        let mut traced: Vec<_> = traced.collect();
        traced.sort_by_key(|(_, own)| !is_token_name(own.noun) && !own.is_in_path);
        traced.truncate(MAX_TRACED_FIELDS);
        let found = traced.iter().filter_map(|(at, own)| Some((*at, self.origin(position, own)?)));
        let mut origins: BTreeMap<_, _> = found.collect();
        // A form repeats the id of its address in a field.
        for (at, wanted) in traced.iter().filter(|(_, own)| is_id_name(own.noun)) {
            let same = traced.iter().filter(|(_, other)| other.value == wanted.value);
            let record = same
                .filter_map(|(other, _)| origins.get(other))
                .find(|own| matches!(own, Origin::Record(_)));
            if let Some(record) =
                record.filter(|_| !matches!(origins.get(at), Some(Origin::Record(_))))
            {
                origins.insert(*at, record.clone());
            }
        }
        origins
    }

    fn origin(&self, position: usize, wanted: &Wanted) -> Option<Origin> {
        let entry = &self.entries[&position];
        let made = renewal::source(&entry.exchange, wanted.noun, wanted.value);
        // A file's new address is the whole point of asking for it again, whoever made it.
        if let Some(source) = made.clone().filter(|_| is_asset(&entry.exchange)) {
            return Some(Origin::Made(source));
        }
        let is_telling = is_opaque(wanted.value);
        let is_token = is_token_name(wanted.noun) && !wanted.is_in_path;
        let mut cookies = entry.exchange.cookies().filter(|_| is_telling || is_token);
        let cookie = cookies
            .find(|(_, own)| *own == wanted.value || Encoding::Path.decode(own) == wanted.value);
        if let Some((name, setter)) =
            cookie.and_then(|(name, _)| Some((name, self.cookie_setters.get(name)?)))
        {
            return Some(Origin::Cookie(
                name.into(),
                Some(*setter).filter(|at| !self.sign_in.contains(at)),
            ));
        }
        if let Some(name) = self.session_values.get(wanted.value).filter(|_| !entry.is_of_sign_in) {
            return Some(Origin::Session(name.clone()));
        }
        if !is_token
            && !entry.is_of_sign_in
            && let Some(origin) = self.record_origin(position, wanted)
        {
            return Some(origin);
        }
        // A row that was there before keeps its id, and no other row is deleted in its place.
        let is_row = wanted.is_id() && !is_token && (entry.seen.deletes() || !is_telling);
        let may_change = is_telling || is_token || COUNTER.is_match(wanted.noun);
        if !is_row
            && may_change
            && let Some(link) = self.token(position, wanted, is_token)
        {
            return Some(Origin::Token(link));
        }
        let mut earlier = self.entries.range(..position).map(|(_, own)| &own.exchange.answer);
        // A checksum is short, and the page may have computed it all the same.
        let is_long_number = wanted.value.bytes().filter(u8::is_ascii_digit).count() >= 8
            && !DAY.is_match(wanted.value);
        let may_be_computed = made.is_some() || is_telling || is_token || is_long_number;
        if !may_be_computed
            || earlier.any(|answer| memchr::memmem::find(answer, wanted.value.as_bytes()).is_some())
        {
            return None;
        }
        let is_new_id =
            renewal::is_uuid(wanted.value) && !is_token && (entry.seen.writes || !wanted.is_id());
        let made = made.or_else(|| is_new_id.then(|| renewal::random_like(wanted.value)));
        Some(made.map_or(Origin::Unknown, Origin::Made))
    }

    fn record_origin(&self, position: usize, wanted: &Wanted) -> Option<Origin> {
        let chose_it = |own: &Entry| {
            let is_made = |(at, field): ((usize, usize), Wanted)| {
                field.value == wanted.value && matches!(own.origins.get(&at), Some(Origin::Made(_)))
            };
            let is_name = wanted.value.contains(char::is_alphabetic)
                && own.typed.iter().any(|text| text == wanted.value);
            own.may_create()
                && ((is_name && own.carries(wanted.value)) || own.wanted().any(is_made))
        };
        let chooser =
            self.entries.range(..position).rfind(|(_, own)| wanted.is_id() && chose_it(own));
        match chooser {
            Some((&creator, _)) => Some(Origin::Chosen(creator)),
            None => self.creation(position, wanted).map(Origin::Record),
        }
    }

    /// The write that made the record with this id, if the id first showed after one.
    fn creation(&self, position: usize, wanted: &Wanted) -> Option<Link> {
        let is_number = wanted.value.bytes().all(|byte| byte.is_ascii_digit());
        if !wanted.is_id() && !is_number && !is_opaque(wanted.value) {
            return None;
        }
        let first_creator = self.entries.range(..position).find(|(_, own)| own.may_create())?.0;
        let mut earlier = self.entries.range(..position);
        let (&provider, shown, found) =
            earlier.find_map(|(at, own)| Some((at, own, wanted.spot(&own.exchange)?)))?;
        if provider < *first_creator || shown.echoes(wanted) {
            return None;
        }
        let all = shown.exchange.matches(&found);
        let is_alone = all.iter().all(|own| own == wanted.value);
        let head = self.head_of(provider);
        let link = |creator: usize, extractor, near| {
            let name = format!("{} {provider}.{creator}", wanted.noun);
            Some(Link { name, provider, extractor, creator: Some(creator), near })
        };
        let is_in_list = found.json.as_ref().is_some_and(|path| path.iter().any(|key| key == EACH));
        let is_direct = found.header.is_some() || (found.json.is_some() && !is_in_list);
        // A job tells what it has made when it is done.
        let job = shown.origins.values().find_map(|own| match own {
            Origin::Record(link) => link.creator,
            _ => None,
        });
        if let Some(job) = job.filter(|_| is_direct && self.is_polled(provider)) {
            return link(job, Extractor { awaited: true, ..found }, None);
        }
        if head == provider && is_direct && shown.may_create() {
            return link(provider, found, None);
        }
        if !wanted.is_id() && !is_number {
            return None;
        }
        // The same page without the id shows after which write the record came.
        let mut before = self.entries.range(..provider);
        let lacking = before
            .rfind(|(_, own)| own.exchange.path() == shown.exchange.path() && !own.seen.writes);
        let since = lacking
            .filter(|(_, own)| own.exchange.target == shown.exchange.target)
            .map(|(&at, _)| at);
        let writes = self.entries.range(since.unwrap_or(0)..=provider).rev();
        let writes: Vec<_> = writes.filter(|(_, own)| own.may_create()).take(MAX_WRITES).collect();
        for &(&creator, write) in &writes {
            for text in write.typed.iter().filter(|text| text.len() >= 3 && write.carries(text)) {
                let beside = [0, -1]
                    .map(|index| Extractor { index, ..found.clone() })
                    .into_iter()
                    .find(|own| {
                        let answer = &shown.exchange;
                        own.find(&answer.answer_headers, &answer.answer, text).as_deref()
                            == Some(wanted.value)
                    });
                let is_mentioned =
                    memchr::memmem::find(&shown.exchange.answer, text.as_bytes()).is_some();
                if let Some(extractor) = beside.filter(|_| is_mentioned) {
                    return link(creator, extractor, Some(text.clone()));
                }
            }
        }
        // Others use the app too, so the last write may have nothing to do with the new row.
        let is_related = |&&(&at, write): &&(&usize, &Entry)| {
            let leads_there = self
                .follower_of(at)
                .is_some_and(|next| self.entries[&next].exchange.path() == shown.exchange.path());
            let words = |entry: &Entry| {
                let route = entry.seen.route.split(|c: char| !c.is_alphabetic()).map(stem);
                route.filter(|word| word.len() > 3).collect::<HashSet<_>>()
            };
            write.round == shown.round || leads_there || !words(write).is_disjoint(&words(shown))
        };
        let mut makers = writes.iter().filter(|(_, write)| !write.acts_on_such(wanted));
        let &(&creator, _) = makers.find(is_related)?;
        if since.is_none() && !(creator == head && is_alone) {
            return None;
        }
        let mut numbers = all.iter().map(|own| own.parse::<u64>().ok());
        let highest = wanted.value.parse().is_ok_and(|id: u64| numbers.all(|own| own <= Some(id)));
        let placed = by_position(found, &shown.exchange, wanted.value)?;
        link(creator, Extractor { highest, ..placed }, None)
            .filter(|own| highest || matches!(own.extractor.index, 0 | -1))
    }

    /// The latest answer of the session that handed the value out, and a read rather than a write.
    fn token(&self, position: usize, wanted: &Wanted, is_token: bool) -> Option<Link> {
        let entry = &self.entries[&position];
        let earlier = self.entries.range(entry.session..position).rev();
        let usable = earlier.filter(|(_, own)| {
            own.exchange.is_whole
                && !own.echoes(wanted)
                && (entry.is_of_sign_in || !(own.is_of_sign_in && own.seen.writes))
        });
        let (reads, writes): (Vec<_>, Vec<_>) = usable.partition(|(_, own)| !own.seen.writes);
        let mut providers = reads.into_iter().chain(writes);
        let (&provider, shown, found) =
            providers.find_map(|(at, own)| Some((at, own, wanted.spot(&own.exchange)?)))?;
        let is_listed = shown.exchange.matches(&found).iter().any(|own| own != wanted.value);
        if is_listed && wanted.is_id() && !is_token {
            return None;
        }
        let extractor = by_position(found, &shown.exchange, wanted.value)?;
        let place = match entry.is_of_sign_in {
            true => format!("of the sign-in {}", provider - entry.session),
            false => provider.to_string(),
        };
        let name = format!("{} {place}.{}", wanted.noun, extractor.index);
        Some(Link { name, provider, extractor, creator: None, near: None })
    }

    /// For a row that was there before: an earlier write that makes such a row, and its id.
    pub(super) fn like_row(&self, position: usize, row: &Wanted) -> Option<Link> {
        let places = row.usual_places();
        let ids_in = |entry: &Entry| {
            let mut ids: Vec<String> =
                places.iter().flat_map(|own| entry.exchange.matches(own)).collect();
            visit_json(&entry.exchange.answer, &mut |path, id| {
                ids.extend(row.fits(path, &entry.exchange).then_some(id));
            });
            let location = places
                .iter()
                .map(|own| Extractor { header: Some("location".into()), ..own.clone() });
            ids.extend(location.flat_map(|own| entry.exchange.matches(&own)));
            ids
        };
        let (mut known, mut new, mut since_write) = (HashSet::new(), Vec::new(), usize::MAX);
        for (_, entry) in self.entries.range(..position) {
            since_write = if entry.may_create() { 0 } else { since_write.saturating_add(1) };
            let unknown = ids_in(entry).into_iter().filter(|id| known.insert(id.clone()));
            new.extend(unknown.filter(|_| since_write < 10));
        }
        // A write that renames a row shows a new id too.
        let makes_a_row =
            |link: &Link| link.creator.iter().all(|at| !self.entries[at].acts_on_such(row));
        let latest = new.iter().rev().take(MAX_WRITES);
        latest
            .filter_map(|value| self.creation(position, &Wanted { value, ..*row }))
            .find(makes_a_row)
    }

    /// Signing in is played once for all actions, so it takes all that a later one may need.
    pub(super) fn note_session_values(&mut self) {
        self.handed_out.clear();
        for &position in &self.sign_in {
            let entry = &self.entries[&position];
            for (at, wanted) in entry.wanted().filter(|(_, own)| is_opaque(own.value)) {
                if let Some(Origin::Token(link)) = entry.origins.get(&at) {
                    self.session_values.insert(wanted.value.into(), link.name.clone());
                }
            }
            let mut values: Vec<(String, String)> = Vec::new();
            visit_json(&entry.exchange.answer, &mut |path, value| {
                values.push((path.join("."), value))
            });
            for (name, value) in &entry.exchange.answer_headers {
                let value = without_scheme(value.to_str().unwrap_or_default());
                values
                    .extend(is_token_name(name.as_str()).then(|| (name.to_string(), value.into())));
            }
            let text = String::from_utf8_lossy(&entry.exchange.answer);
            values.extend(
                (!text.trim().contains(['{', '"', '<']))
                    .then(|| ("token".into(), text.trim().into())),
            );
            values.retain(|(key, value)| {
                entry.seen.writes && is_opaque(value) && !key.contains(EACH)
            });
            values.sort_by_key(|(key, _)| !is_token_name(key));
            for (key, value) in values.into_iter().take(MAX_SESSION_VALUES) {
                let wanted = Wanted { noun: &key, is_in_path: false, value: &value, target: "" };
                let Some(extractor) = wanted.spot(&entry.exchange) else { continue };
                let name =
                    format!("{} {key}", if is_token_name(&key) { "session" } else { "signed-in" });
                self.handed_out.push((
                    position,
                    name.clone(),
                    Extractor { optional: true, ..extractor },
                ));
                self.session_values.insert(value, name);
            }
        }
    }
}
