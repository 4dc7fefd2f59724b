//! Judges what came of sending a form, and prepares the next try.

use traffic::Round;

use super::Explorer;
use super::looking::Spot;
use crate::refusals::{Answer, Refusal};

/// What came of an action.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) refusal: Option<String>,
    /// Whether the form is sent again at once, with other values.
    pub(super) goes_on: bool,
    /// Whether this try only served to see a search's results.
    pub(super) is_widened: bool,
}

impl Explorer<'_> {
    /// `form` is one of the page that is still the current one, and has led to `spot`.
    pub(super) fn judge_sending(&mut self, form: usize, spot: &Spot, traffic: &Round) -> Verdict {
        let Some((action, mut draft)) = self.draft.take() else { return Verdict::default() };
        let form = &self.here.offers.forms[form];
        let is_new_page = spot.loaded.document != self.here.loaded.document;
        let answer = Answer {
            before: &self.here.complaints,
            after: &spot.complaints,
            was_sent: traffic.ran_code() || is_new_page,
            is_form_shown: spot.is_dialog()
                || spot.offers.forms.iter().any(|own| own.is_like(form)),
            objection: objection_in(traffic, is_new_page),
        };
        let is_search = form.is_search(&self.map.actions[action].description);
        let mut verdict = Verdict { is_widened: draft.is_widened, ..Verdict::default() };
        match Refusal::of(form, answer) {
            _ if draft.is_widened => {}
            Some(refusal) if is_search && refusal.finds_nothing() => {
                verdict.goes_on = draft.widen(form)
            }
            Some(refusal) => {
                verdict.refusal = Some(self.player.redact(&refusal.describe(form)));
                verdict.goes_on = draft.correct(form, &refusal);
            }
            None => self.map.accepted.extend(draft.lessons()),
        }
        self.draft = verdict.goes_on.then_some((action, draft));
        verdict
    }
}

/// A page that has loaded well is read as the browser shows it, and not from its source.
fn objection_in(traffic: &Round, is_new_page: bool) -> Option<String> {
    let requests = traffic.actions();
    let sent = requests.iter().find(|request| request.writes).or(requests.first())?;
    let refusal = sent.refusal.as_ref().filter(|_| sent.status >= 400 || !is_new_page)?;
    Some(format!("it {refusal}"))
}
