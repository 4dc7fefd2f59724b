//! Tells whether a form was refused, and changes its values until it is not.

use rustc_hash::FxHashMap;
use scenario::{Action, Input, Step};

use crate::complaints::{Complaint, LONGEST_COMPLAINT, reads_as_complaint};
use crate::corrections::{asks_for_the_same, corrections, finds_nothing, names_a_rule};
use crate::forms::{Field, Form, Kind};

/// An app may name one wrong field at a time.
const MOST_SENDS: usize = 16;
const MOST_VALUES_OF_A_FIELD: usize = 8;
/// For refusals that name no field.
const MOST_GUESSES: usize = 3;
const PASSWORD_LENGTHS: [u8; 3] = [12, 24, 8];

/// By the fields' handles. `None` leaves a field as it is.
pub(crate) type Values = FxHashMap<u64, Option<Input>>;

/// What came of sending a form.
#[derive(Default)]
pub(crate) struct Answer<'a> {
    pub(crate) before: &'a [Complaint],
    pub(crate) after: &'a [Complaint],
    pub(crate) was_sent: bool,
    pub(crate) is_form_shown: bool,
    /// What the app's answers themselves say against it, whether the page shows that or not.
    pub(crate) objection: Option<String>,
}

/// Messages, each with its field's place in the form if that is known.
pub(crate) struct Refusal(Vec<(Option<usize>, String)>);

impl Refusal {
    pub(crate) fn of(form: &Form, answer: Answer) -> Option<Self> {
        let at =
            |handle: Option<u64>| form.fields.iter().position(|own| Some(own.handle) == handle);
        let mut messages = Vec::new();
        for complaint in answer.after {
            let named = at(complaint.field).or_else(|| form.field_named_in(&complaint.text));
            let is_worded = reads_as_complaint(&complaint.text);
            let counts = match () {
                () if complaint.is_the_browsers => !answer.was_sent && named.is_some(),
                () if answer.before.contains(complaint) => false,
                () if answer.is_form_shown => {
                    is_worded
                        || named.or(at(complaint.follows)).is_some()
                        || complaint.field.is_none()
                }
                () => {
                    answer.objection.is_some()
                        || (is_worded && (complaint.is_marked || named.is_some()))
                }
            };
            messages
                .extend(counts.then(|| (named.or(at(complaint.follows)), complaint.text.clone())));
        }
        if messages.iter().all(|(_, text)| text.is_empty()) {
            let parts = answer.objection.iter().flat_map(|text| text.split("; "));
            messages.extend(parts.map(|text| (form.field_named_in(text), text.to_owned())));
        }
        (!messages.is_empty()).then_some(Self(messages))
    }

    /// Whether it only says that nothing was found, which for a search is a proper answer.
    pub(crate) fn finds_nothing(&self) -> bool {
        let mut texts =
            self.0.iter().map(|(_, text)| text).filter(|text| !text.is_empty()).peekable();
        texts.peek().is_some() && texts.all(|text| finds_nothing(text))
    }

    pub(crate) fn describe(&self, form: &Form) -> String {
        let has_message =
            |field| self.0.iter().any(|(own, text)| *own == field && !text.is_empty());
        let part = |(field, text): &(Option<usize>, String)| match field.map(|at| &form.fields[at])
        {
            Some(_) if text.is_empty() && has_message(*field) => None,
            Some(own) if text.is_empty() => Some(format!("{} is marked as invalid", own.widget)),
            Some(own) if form.field_named_in(text) != *field => {
                Some(format!("{}: {text}", own.widget))
            }
            _ => Some(text.clone()),
        };
        let mut parts: Vec<String> = self.0.iter().filter_map(part).collect();
        parts.dedup();
        parts.join("; ").chars().take(LONGEST_COMPLAINT).collect()
    }
}

/// One form's values, from its first sending to its last.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) values: Values,
    /// Picks the pool's row and the radio buttons.
    pub(crate) row: usize,
    pub(crate) sends: usize,
    /// Whether it is a search that is sent again only to see some results.
    pub(crate) is_widened: bool,
    guesses: usize,
    histories: FxHashMap<u64, History>,
}

#[derive(Default)]
struct History {
    /// The latest message first.
    said: String,
    refused: Vec<Option<Input>>,
}

impl Draft {
    /// Its empty fields start with what other forms have accepted.
    pub(crate) fn new(form: &Form, accepted: &Values, row: usize) -> Self {
        let empty = form.of_kind(Kind::Text).filter(|field| field.is_empty());
        let known = empty.filter_map(|own| Some((own.handle, accepted.get(&own.handle)?.clone())));
        Self { values: known.collect(), row, ..Self::default() }
    }

    /// Keeps the values that these steps give.
    pub(crate) fn note(&mut self, form: &Form, steps: &[Step]) {
        self.sends += 1;
        for step in steps.iter().filter(|step| matches!(step.action, Action::Type | Action::Select))
        {
            let field = form.fields.iter().find(|own| Some(&own.widget) == step.widget.as_ref());
            let field = field.filter(|own| form.original_of(own).is_none());
            self.values.extend(field.map(|own| (own.handle, step.input.clone())));
        }
    }

    /// The values that it took a refusal to find.
    pub(crate) fn lessons(&self) -> impl Iterator<Item = (u64, Option<Input>)> {
        let is_learned =
            |handle| self.histories.get(handle).is_some_and(|own| !own.said.is_empty());
        let typed = self
            .values
            .iter()
            .filter(|(_, value)| matches!(value, Some(Input::Text(_) | Input::Fresh(_))));
        typed
            .filter(move |(handle, _)| is_learned(handle))
            .map(|(&handle, value)| (handle, value.clone()))
    }

    /// Makes a search ask for as little as it can. False if it has done so.
    pub(crate) fn widen(&mut self, form: &Form) -> bool {
        let least = |own: &Field| own.wish().constraints.required.then(|| "a".into());
        self.values.extend(form.of_kind(Kind::Text).map(|own| (own.handle, least(own))));
        !std::mem::replace(&mut self.is_widened, true)
    }

    /// Changes the values that were refused. False if nothing is left to try.
    pub(crate) fn correct(&mut self, form: &Form, refusal: &Refusal) -> bool {
        let said = |field: Option<usize>| {
            let about = refusal.0.iter().filter(|(own, _)| *own == field);
            about.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
        };
        let is_named = |at: &usize| refusal.0.iter().any(|(own, _)| *own == Some(*at));
        let mut suspects: Vec<_> =
            (0..form.fields.len()).filter(is_named).map(|at| (at, said(Some(at)))).collect();
        if suspects.is_empty() {
            suspects = self.guess(form, &said(None));
        }
        let changed = suspects.iter().filter(|(at, said)| self.change(form, *at, said)).count();
        changed > 0 && self.sends < MOST_SENDS
    }

    /// The fields that a message which names none may be about.
    fn guess(&mut self, form: &Form, said: &str) -> Vec<(usize, String)> {
        let typed = (0..form.fields.len()).filter(|&at| form.fields[at].kind == Kind::Text);
        let typed: Vec<usize> = typed.collect();
        if let [only] = typed[..] {
            self.guesses += usize::from(!reads_as_complaint(said));
            return Vec::from_iter((self.guesses <= MOST_GUESSES).then(|| (only, said.into())));
        }
        self.guesses += 1;
        // A field that takes any word is the likeliest to want what a message asks for.
        let (plain, special): (Vec<usize>, Vec<usize>) =
            typed.into_iter().partition(|&at| form.fields[at].wish().takes_any_word());
        let turn = self.guesses - 1;
        match plain.get(turn).filter(|_| names_a_rule(said)) {
            Some(&at) if turn < MOST_VALUES_OF_A_FIELD => {
                // The field before it was not the one, and gets its plain word back.
                if let Some(last) = turn.checked_sub(1).map(|last| form.fields[plain[last]].handle)
                {
                    self.values.remove(&last);
                    self.histories.remove(&last);
                }
                vec![(at, said.into())]
            }
            _ if turn < MOST_GUESSES => special.into_iter().map(|at| (at, String::new())).collect(),
            _ => Vec::new(),
        }
    }

    fn change(&mut self, form: &Form, at: usize, said: &str) -> bool {
        let field = &form.fields[at];
        let earlier = form.fields[..at].iter().rev().filter(|own| own.kind == Kind::Text);
        let mut earlier = earlier.filter_map(|own| self.values.get(&own.handle)?.clone());
        let must_equal = earlier.next().filter(|_| asks_for_the_same(said));
        let current = self.values.get(&field.handle).cloned().flatten();
        let history = self.histories.entry(field.handle).or_default();
        if !history.said.contains(said) {
            history.said = format!("{said}\n{}", history.said);
        }
        history.refused.push(current.clone());
        let choices: Vec<Input> = match field.kind {
            _ if field.objection.is_some() || history.refused.len() >= MOST_VALUES_OF_A_FIELD => {
                return false;
            }
            Kind::Text if !field.is_secret() => {
                let own = corrections(&field.wish(), &history.said, current.as_ref());
                must_equal.into_iter().chain(own).collect()
            }
            Kind::Select => field.labels().map(Input::from).collect(),
            Kind::Password => PASSWORD_LENGTHS.map(Input::NewPassword).into(),
            Kind::Radio => {
                self.row += 1;
                return history.refused.len() < MOST_GUESSES;
            }
            _ => return false,
        };
        // What the app itself has put there comes before all but the best guess.
        let mut choices: Vec<_> = choices.into_iter().map(Some).collect();
        let place = if field.is_empty() { MOST_VALUES_OF_A_FIELD - 2 } else { 1 };
        choices.insert(place.min(choices.len()), None);
        let next = choices.into_iter().find(|choice| !history.refused.contains(choice));
        next.map(|next| self.values.insert(field.handle, next)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use uaes::Page;

    use super::*;
    use crate::complaints::complaints;
    use crate::forms::{Filling, Hand};
    use crate::values::text_of;

    const FIELDS: &str = "<p><label>Holder <input name=holder></label></p>";

    fn page(html: &str) -> Page {
        Page::from_html(html, &"http://localhost/".parse().unwrap(), &Default::default()).unwrap()
    }

    fn form_with(account: &str) -> String {
        format!(
            "<form>{FIELDS}{account}<p>Fields with a star are required</p><button>Pay</button></form>"
        )
    }

    fn refusal(answer: &str) -> (Form, Option<Refusal>) {
        let blank = page(&form_with("<label>Account <input name=acct></label>"));
        let (before, after) = (complaints(&blank), complaints(&page(answer)));
        let (form, is_form_shown) = (Form::of_page(&blank), answer.contains("<form"));
        let answer = Answer { before: &before, after: &after, is_form_shown, ..Answer::default() };
        let refusal = Refusal::of(&form, answer);
        (form, refusal)
    }

    fn typed(form: &Form, draft: &mut Draft, seed: u64) -> Vec<String> {
        let rng = &mut Rng::with_seed(seed);
        let steps = form
            .fill(Filling::Full, &mut Hand { rng, pool: None, own_names: &[], tries: 0, draft });
        draft.note(form, &steps);
        steps.iter().flat_map(|step| &step.input).map(|input| text_of(input).into()).collect()
    }

    #[test]
    fn a_message_is_tied_to_its_field_however_the_page_shows_it() {
        let answers = [
            form_with("<div class=has-error><input name=acct><span>Nope</span></div>"),
            form_with("<input name=acct><span>must be an IBAN</span>"),
            form_with("<input name=acct aria-invalid=true>"),
            form_with("<input name=acct aria-describedby=why>") + "<p id=why role=alert>Nope</p>",
            form_with("<input name=acct>") + "<ul><li>Account is invalid</li></ul>",
            form_with(r#"<b id=acct.errors class=error>Nope</b><input name=acct>"#),
            "<h1>The account is not valid</h1>".into(),
        ];
        for answer in answers {
            let Refusal(messages) = refusal(&answer).1.expect(&answer);
            assert!(messages.iter().all(|(field, _)| *field == Some(1)), "{answer}: {messages:?}");
        }
    }

    #[test]
    fn hints_praise_and_records_are_no_refusal() {
        let additions = [
            "",
            "<p role=alert>Saved. You should be told soon.</p>",
            "<p class=error hidden>Account is invalid</p>",
            "<table><tr><td>1<td>Monday<td>failed</table>",
        ];
        for addition in additions {
            assert!(
                refusal(&(form_with("<input name=acct>") + addition)).1.is_none(),
                "{addition}"
            );
        }
        assert!(refusal("<p>Orders cannot be changed later</p>").1.is_none());
    }

    #[test]
    fn only_the_refused_value_changes_and_other_forms_learn_of_it() {
        let (form, refusal) =
            refusal(&form_with("<input name=acct><span>is no valid IBAN: wrong length</span>"));
        let mut draft = Draft::default();
        let first = typed(&form, &mut draft, 1);

        assert!(draft.correct(&form, &refusal.unwrap()));

        let second = typed(&form, &mut draft, 2);
        assert_eq!(second, [&first[0], "DE89370400440532013000"]);
        let other = typed(&form, &mut Draft::new(&form, &draft.lessons().collect(), 0), 3);
        assert!(other[0] != second[0] && other[1] == second[1]);
    }

    #[test]
    fn a_form_that_takes_nothing_is_given_up() {
        for answer in
            [form_with("<input name=acct class=error>"), "<p class=error>Invalid IBAN</p>".into()]
        {
            let (form, refusal) = refusal(&answer);
            let (refusal, mut draft) = (refusal.unwrap(), Draft::default());
            let goes_on = |seed: &u64| {
                !typed(&form, &mut draft, *seed).is_empty() && draft.correct(&form, &refusal)
            };
            assert!((1..MOST_VALUES_OF_A_FIELD).contains(&(0..100).take_while(goes_on).count()));
        }
    }
}
