//! Takes the cheapest sign of equivalence that is sure.

use scenario::Widget;

use super::{Model, guesses};
use crate::describe::RIVAL_SEPARATOR;
use crate::picture;
use crate::wording::{agreement, contradicts, words};

const LEAST_AGREEMENT: f64 = 0.75;
const LEAST_PICTURE_LIKENESS: f64 = 0.85;
const LEAST_LEAD: f64 = 0.15;
const NEAREST: usize = 3;

/// What was made of the candidates.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The candidate that is the widget, and why. `None` declines.
    pub taken: Option<(usize, String)>,
    /// The likeliest ones, with the confidence in each.
    pub nearest: Vec<(usize, f64)>,
}

/// Whether what an element is called rules out that it is the recorded one.
pub(crate) fn is_ruled_out(old: &Widget, name: &str) -> bool {
    let own = old.property("name").unwrap_or_default();
    let mut rivals = old.property("rivals").into_iter().flat_map(|all| all.split(RIVAL_SEPARATOR));
    words(own) != words(name) && (contradicts(own, name) || rivals.any(|rival| rival == name))
}

/// Finds the widget among the candidates.
pub fn choose(model: &Model, old: &Widget, candidates: &[Widget]) -> Choice {
    let guesses = guesses(model, old, candidates);
    let is_open =
        |at: &usize| candidates[*at].property("name").is_none_or(|name| !is_ruled_out(old, name));
    let open: Vec<usize> = (0..candidates.len()).filter(is_open).collect();
    let likeliest = guesses.first().filter(|best| {
        best.confidence >= model.threshold
            && open.contains(&best.candidate)
            && !is_another_field(old, &candidates[best.candidate])
    });
    let taken = by_properties(old, candidates, &open)
        .or_else(|| by_text(old, candidates, &open))
        .or_else(|| by_picture(old, candidates, &open))
        .or_else(|| {
            likeliest.map(|best| {
                (
                    best.candidate,
                    format!(
                        "it is the most alike in all, with a confidence of {:.2}",
                        best.confidence
                    ),
                )
            })
        });
    let mut nearest: Vec<_> =
        guesses.iter().map(|guess| (guess.candidate, guess.confidence)).collect();
    nearest.truncate(NEAREST);
    Choice { taken, nearest }
}

/// Fields are all alike in their looks, so a page's only one would pass for any other.
fn is_another_field(old: &Widget, new: &Widget) -> bool {
    let agreement_in = |key| old.property(key).zip(new.property(key)).map(|(a, b)| agreement(a, b));
    agreement_in("name") == Some(0.0)
        && agreement_in("field_name") == Some(0.0)
        && (old.property("id").is_none() || old.property("id") != new.property("id"))
}

/// An address or a name that nothing else has. Only a page that was searched gives a role.
fn by_properties(old: &Widget, candidates: &[Widget], open: &[usize]) -> Option<(usize, String)> {
    let is_named_so = |at: usize| {
        old.property("name").is_some() && candidates[at].property("name") == old.property("name")
    };
    [("test_id", "test id"), ("field_name", "name attribute"), ("href", "address")]
        .into_iter()
        .find_map(|(key, title)| {
            let value = old.property(key)?;
            let has_it = |at: &usize| {
                candidates[*at].property(key) == Some(value)
                    && candidates[*at].property("role").is_some()
            };
            let same: Vec<usize> = open.iter().copied().filter(has_it).collect();
            let named: Vec<usize> = same.iter().copied().filter(|&at| is_named_so(at)).collect();
            let at = match (&same[..], &named[..]) {
                // Links with one name and one address do the same.
                (_, &[at, ..]) if named.len() == 1 || key == "href" => at,
                (&[at], _) if !open.iter().any(|&other| is_named_so(other)) => at,
                _ => return None,
            };
            Some((at, format!("it has the same {title}")))
        })
}

fn by_text(old: &Widget, candidates: &[Widget], open: &[usize]) -> Option<(usize, String)> {
    let is_same_kind = |new: &Widget| {
        old.property("role").is_some() && new.property("role") == old.property("role")
    };
    let score = |new: &Widget| match (old.property("name"), new.property("name")) {
        (Some(a), Some(b)) => {
            let agreement = agreement(a, b);
            let bonus = f64::from(u8::from(words(a) == words(b)) + u8::from(is_same_kind(new)))
                * LEAST_LEAD
                * 1.01;
            if agreement >= LEAST_AGREEMENT { agreement + bonus } else { agreement }
        }
        // The only one of its kind in the right row needs no name.
        _ if old.property("context").is_some() && old.property("image").is_none() => {
            f64::from(u8::from(
                is_same_kind(new)
                    && (old.property("name").is_none() || new.property("name").is_none()),
            ))
        }
        _ => 0.0,
    };
    let at = clear_best(candidates, open, LEAST_AGREEMENT, score)?;
    let reason = match old.property("name").zip(candidates[at].property("name")) {
        Some((a, b)) if words(a) == words(b) => "it has the same name",
        Some(_) => "its name means the same",
        None => "it is the only one of its kind there",
    };
    Some((at, reason.into()))
}

fn by_picture(old: &Widget, candidates: &[Widget], open: &[usize]) -> Option<(usize, String)> {
    let image = old.property("image")?;
    let score =
        |new: &Widget| new.property("image").map_or(0.0, |own| picture::likeness(image, own));
    clear_best(candidates, open, LEAST_PICTURE_LIKENESS, score)
        .map(|at| (at, "it looks the same".into()))
}

fn clear_best(
    candidates: &[Widget],
    open: &[usize],
    least: f64,
    score: impl Fn(&Widget) -> f64,
) -> Option<usize> {
    let mut scores: Vec<(usize, f64)> =
        open.iter().map(|&at| (at, score(&candidates[at]))).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let &(best, top) = scores.first().filter(|(_, top)| *top >= least)?;
    let href = candidates[best].property("href");
    let second = scores[1..]
        .iter()
        .find(|(at, _)| href.is_none() || candidates[*at].property("href") != href);
    second.is_none_or(|(_, own)| top - own >= LEAST_LEAD).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(label: &str, name: &str) -> Widget {
        let mut widget = Widget::new(label, Vec::new());
        let properties =
            [("tag", "input"), ("role", "textbox"), ("xpath", "/html/body/form/input")];
        let properties = properties.into_iter().chain([("name", label), ("field_name", name)]);
        widget.properties.extend(properties.map(|(key, value)| (key.into(), value.into())));
        widget
    }

    #[test]
    fn a_pages_only_field_is_no_stand_in_for_one_that_asks_something_else() {
        let mut model = Model::built_in();
        model.threshold = 0.0;
        let choice = |new| choose(&model, &field("Domain name", "domain"), &[new]).taken;
        assert_eq!(choice(field("Search", "q")), None);
        assert!(choice(field("Domain of the site or its host", "host")).is_some());
    }
}
