//! What a page says against a form's values, and about which field.

use std::sync::LazyLock;

use regex::Regex;
use scenario::{Action, Step, Widget};
use uaes::{Node, Page};

use crate::places::{has_class, has_role, tag_path};
use crate::words::{hash, pattern};

const VALIDITY: &str = include_str!("../page/validity.js");
const INVALID_MARK: &str = "data-leakhound-invalid";
pub(crate) const LONGEST_COMPLAINT: usize = 300;
const MOST_COMPLAINTS: usize = 200;
/// In levels up to the element that has both.
const FARTHEST_FROM_ITS_FIELD: usize = 3;

static WORDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b( required | mandatory | must | should\ (be|have|contain|match) | (has|have|needs?)\ to\ be
        | can\ ?not | can't | (may|could|does|do)\ ?(not|n't) | invalid | incorrect | illegal | malformed | wrong
        | not\ (an?\ )?(valid|allowed|accepted|number|recogni[sz]ed) | unknown | rejected | refused | failed | errors?
        | missing | already | too\ (short|long|small|large|big|low|high|weak|young|old|early|late) | out\ of\ (range|bounds)
        | please\ (enter|provide|select|choose|fill|use|accept|correct) | enter\ a\ valid
        | not\ (been\ )?found | no\ (\w+\ ){0,2}(found|results?|match\w*) | nothing\ found
        | ungültig\w* | erforderlich | muss | invalide | obligatoire | doit | inválid[oa] | obligatorio | debe )\b",
    )
});
static PRAISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(success\w*|saved|added|created|updated|deleted|removed|sent|booked|submitted|thanks?|welcome|done)\b",
    )
});
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(not|cannot|no|nothing|already|failed|invalid|error|must be)\b|n't")
});

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Complaint {
    /// Empty for a field that is only marked.
    pub(crate) text: String,
    /// The field that the markup ties it to.
    pub(crate) field: Option<u64>,
    /// The field that it stands behind.
    pub(crate) follows: Option<u64>,
    /// Whether the markup calls it an error.
    pub(crate) is_marked: bool,
    pub(crate) is_the_browsers: bool,
}

/// Tells a form's fields apart, and is the same on the page that answers the form.
pub(crate) fn handle(field: Node) -> u64 {
    let names = ["name", "aria-label", "id", "placeholder"];
    match names.into_iter().find_map(|name| field.attribute(name).filter(|own| !own.is_empty())) {
        Some(name) => hash(name),
        None => {
            let places: Vec<_> = field.ancestors().take(2).map(Node::index).collect();
            hash((tag_path(field), field.index(), places))
        }
    }
}

/// Lets the next scan see what the browser has against the form that `sender` sends.
pub(crate) fn asking_the_browser(sender: Widget) -> Step {
    let script = format!("{VALIDITY}markInvalidFields(element, '{INVALID_MARK}');");
    Step::on(Action::Script, sender).with(script)
}

pub(crate) fn reads_as_complaint(text: &str) -> bool {
    WORDING.is_match(text) && !is_praise(text)
}

fn is_praise(text: &str) -> bool {
    PRAISE.is_match(text) && !DENIAL.is_match(text)
}

/// Hints read alike, so only those count that were not there before the form was sent.
pub(crate) fn complaints(page: &Page) -> Vec<Complaint> {
    let mut all = Vec::new();
    for document in &page.documents {
        let fields: Vec<Node> = document.nodes().filter(|&node| is_field(node)).collect();
        all.extend(fields.iter().filter_map(|&field| mark_on(field)));
        let remarks = document.nodes().filter_map(|node| remark(node, &fields));
        all.extend(remarks.take(MOST_COMPLAINTS));
    }
    all
}

fn is_field(node: Node) -> bool {
    let is_button =
        matches!(node.attribute("type"), Some("hidden" | "submit" | "button" | "reset"));
    matches!(node.tag(), "input" | "select" | "textarea") && !is_button
}

fn is_marked(node: Node) -> bool {
    let errors = ["error", "errors", "errorlist", "errornote", "err", "invalid", "danger"];
    // Angular marks an untouched form with `ng-invalid`.
    (has_class(node, &errors) || has_role(node, &["alert"]))
        && !has_class(node, &["success", "info", "ng", "btn"])
}

fn mark_on(field: Node) -> Option<Complaint> {
    let message = field.attribute(INVALID_MARK);
    let is_invalid = field.attribute("aria-invalid") == Some("true") || is_marked(field);
    (message.is_some() || is_invalid).then(|| Complaint {
        text: message.unwrap_or_default().into(),
        field: Some(handle(field)),
        follows: None,
        is_marked: true,
        is_the_browsers: message.is_some(),
    })
}

fn remark(node: Node, fields: &[Node]) -> Option<Complaint> {
    let letters = |own: Node| own.text().bytes().filter(|&byte| byte != b' ').count();
    let is_prose = node.is_shown()
        && node.text().len() <= LONGEST_COMPLAINT
        && !matches!(node.tag(), "a" | "button" | "option" | "textarea" | "script" | "style")
        && letters(node) > node.children().map(letters).sum();
    let is_record = |row: Node| row.tag() == "tr" && row.children().count() > 2;
    if !is_prose || (node.form().is_none() && node.row().is_some_and(is_record)) {
        return None;
    }
    let text = node.texts().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let mut around = node.ancestors().take(2).filter(|own| own.tag() != "form");
    let is_marked = (is_marked(node) || (node.tag() != "label" && around.any(is_marked)))
        && text.contains(char::is_alphabetic)
        && !is_praise(&text);
    (is_marked || reads_as_complaint(&text)).then(|| Complaint {
        text,
        field: named_field(node, fields).or_else(|| only_field_near(node, fields)),
        follows: field_before(node, fields),
        is_marked,
        is_the_browsers: false,
    })
}

/// By ARIA's references, or by an attribute such as `for="iban"` or `id="iban-error"`.
fn named_field(node: Node, fields: &[Node]) -> Option<u64> {
    let is_about = |own: Node, field: Node| {
        let id = own.attribute("id").unwrap_or_default();
        let references = ["aria-errormessage", "aria-describedby"].map(|key| field.attribute(key));
        let names = ["name", "id"].map(|key| field.attribute(key));
        let subjects = [own.attribute("for"), id.rsplit_once(['-', '.', '_']).map(|parts| parts.0)];
        references.into_iter().flatten().flat_map(str::split_whitespace).any(|other| other == id)
            || subjects.iter().any(|subject| subject.is_some() && names.contains(subject))
    };
    let mut holders = std::iter::once(node).chain(node.ancestors().take(1));
    holders.find_map(|own| fields.iter().copied().find(|&field| is_about(own, field))).map(handle)
}

fn only_field_near(node: Node, fields: &[Node]) -> Option<u64> {
    let around = std::iter::once(node).chain(node.ancestors().take(FARTHEST_FROM_ITS_FIELD));
    let mut around = around.take_while(|own| !matches!(own.tag(), "form" | "main" | "body"));
    let group = around.find(|own| fields.iter().any(|&field| own.contains(field)))?;
    let mut inside = fields.iter().copied().filter(|&field| group.contains(field)).map(handle);
    inside.next().filter(|&first| inside.all(|other| other == first))
}

fn field_before(node: Node, fields: &[Node]) -> Option<u64> {
    let form = node.form()?;
    let is_before = |field: &&Node| form.contains(**field) && field.position() < node.position();
    fields.iter().rfind(is_before).copied().map(handle)
}
