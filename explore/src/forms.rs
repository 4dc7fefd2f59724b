//! Fields that are filled in together, and the steps that fill them.

use std::sync::LazyLock;

use fastrand::Rng;
use recombine::{Pool, Role};
use regex::Regex;
use scenario::{Action, Input, Step, Widget};
use uaes::{Choice, Constraints, Element, Node};
use url::Url;

use crate::guard::{Guard, Signs};
use crate::values::{Wish, sample_file};
use crate::words::{hash, pattern, without_data, words};

const MOST_FIELDS: usize = 60;
const MOST_OF_ONE_NAME: usize = 2;
const PASSWORD_LENGTH: u8 = 16;

static OWN_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(user ?name|login|user id)\b"));

/// How a form is filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Filling {
    /// Every field gets a valid value.
    Full,
    /// Only the required ones do.
    Least,
    /// Some get values that should be refused.
    Wrong,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    Password,
    /// A host, an address, a path or a command, on which the server might act.
    Instruction,
    Select,
    Checkbox,
    Radio,
    File,
}

pub(crate) struct Field {
    pub(crate) widget: Widget,
    pub(crate) kind: Kind,
    /// Why it is left as it is.
    pub(crate) objection: Option<&'static str>,
    /// Whether changing it sends the form or leaves the page.
    pub(crate) acts: bool,
    /// Its `name`, its id and its label.
    names: [String; 3],
    words: String,
    placeholder: String,
    given: String,
    is_checked: bool,
    constraints: Constraints,
    options: Vec<Choice>,
}

#[derive(Default)]
pub(crate) struct Form {
    pub(crate) fields: Vec<Field>,
}

/// What the values depend on.
pub(crate) struct Hand<'a> {
    pub(crate) rng: &'a mut Rng,
    pub(crate) pool: Option<&'a Pool>,
    /// What the login typed, which is never replaced.
    pub(crate) own_names: &'a [String],
    /// How often this form was sent this way before.
    pub(crate) tries: usize,
}

fn role(words: &str, text: &str) -> Role {
    recombine::roles(&[(words, text)])[0]
}

impl Field {
    pub(crate) fn of(element: &Element, node: Node, widget: Widget, guard: &Guard) -> Option<Self> {
        let attribute = |name| node.attribute(name).unwrap_or_default().to_owned();
        let names = [attribute("name"), attribute("id"), element.name.clone()];
        let given = if node.tag() == "textarea" { node.text().into() } else { attribute("value") };
        let words = words(&format!("{} {}", names.join(" "), attribute("autocomplete")));
        let constraints = element.constraints.clone().unwrap_or_default();
        let is_instruction =
            role(&words, "some words") == Role::Instruction || given.contains("://");
        let kind = match (element.action, constraints.r#type.as_deref(), element.role.as_deref()) {
            (uaes::Action::Type, Some("password"), _) => Kind::Password,
            (uaes::Action::Type, Some("url"), _) => Kind::Instruction,
            (uaes::Action::Type, Some("text" | "search") | None, _) if is_instruction => {
                Kind::Instruction
            }
            (uaes::Action::Type, ..) => Kind::Text,
            (uaes::Action::Select, ..) => Kind::Select,
            (uaes::Action::Upload, ..) => Kind::File,
            (_, _, Some("checkbox" | "switch")) => Kind::Checkbox,
            (_, _, Some("radio")) => Kind::Radio,
            _ => return None,
        };
        let is_choice = matches!(kind, Kind::Select | Kind::Checkbox | Kind::Radio);
        let markup = names[..2].join(" ");
        let signs = Signs { name: &element.name, markup: &markup, target: "" };
        let objection = guard.objection_to_field(signs, is_choice);
        let is_safe = |option: &&Choice| {
            guard
                .objection(Signs { name: &option.label, markup: &option.value, target: "" })
                .is_none()
                && !(is_instruction || option.value.contains("://"))
        };
        Some(Self {
            widget,
            kind,
            objection,
            acts: is_choice
                && node
                    .attribute("onchange")
                    .is_some_and(|code| code.contains("submit") || code.contains("location")),
            placeholder: attribute("placeholder"),
            is_checked: element.checked == Some(true),
            options: element.options.iter().filter(is_safe).take(200).cloned().collect(),
            names,
            words,
            given,
            constraints,
        })
    }

    pub(crate) fn key(&self) -> u64 {
        let name = if self.names[0].is_empty() { &self.names[2] } else { &self.names[0] };
        hash((self.kind as u8, without_data(name)))
    }

    pub(crate) fn choices(&self) -> usize {
        self.options.len()
    }

    fn pooled(&self, pool: Option<&Pool>, row: usize) -> Option<Input> {
        self.names.iter().find_map(|name| pool?.value_for(name, row)).map(Input::from)
    }

    /// Gives it a valid value, or another one.
    pub(crate) fn fill(&self, hand: &mut Hand, row: usize) -> Option<Step> {
        let step = |action| Step::on(action, self.widget.clone());
        let pooled = self.pooled(hand.pool, row);
        match self.kind {
            _ if self.objection.is_some() => None,
            Kind::Text | Kind::Instruction if pooled.is_some() => {
                pooled.map(|text| step(Action::Type).with(text))
            }
            Kind::Text if self.is_kept(hand) => None,
            Kind::Text => {
                let suggested =
                    hand.rng.choice(&self.options).map(|option| option.value.as_str().into());
                Some(
                    step(Action::Type)
                        .with(suggested.unwrap_or_else(|| self.wish().valid(hand.rng))),
                )
            }
            Kind::Select => {
                let real: Vec<_> =
                    self.options.iter().filter(|option| !option.value.is_empty()).collect();
                let chosen = pooled
                    .or_else(|| hand.rng.choice(real).map(|option| option.label.as_str().into()));
                chosen.map(|label| step(Action::Select).with(label))
            }
            Kind::Checkbox | Kind::Radio => Some(step(Action::Check)),
            Kind::File => Some(step(Action::Upload).with(sample_file(&self.constraints))),
            Kind::Password | Kind::Instruction => None,
        }
    }

    /// A date or an amount that is there is known to be valid, and a login must go on working.
    fn is_kept(&self, hand: &Hand) -> bool {
        let is_secret = role(&self.words, "some words") == Role::Password;
        let is_fixed = role("", &self.given) != Role::Text || OWN_NAME.is_match(&self.words);
        is_secret || (!self.given.is_empty() && (is_fixed || hand.own_names.contains(&self.given)))
    }

    fn wish(&self) -> Wish<'_> {
        Wish { constraints: &self.constraints, words: &self.words, placeholder: &self.placeholder }
    }

    /// Why the form must not be sent while this field has that value.
    pub(crate) fn objection_to_value(
        &self,
        value: &str,
        app: &Url,
        pool: Option<&Pool>,
    ) -> Option<String> {
        let is_the_apps = Url::parse(value).is_ok_and(|url| url.origin() == app.origin());
        let is_in_memory =
            value.starts_with("jdbc:") && value.contains(":mem") && !value.contains(['/', ';']);
        let is_the_users = pool.is_some_and(|pool| pool.column_with(value).is_some());
        let field = &self.widget.description;
        match value.trim() {
            "" if self.constraints.required => {
                Some(format!("{field} needs a value, which only --pool can give"))
            }
            "" => None,
            _ if is_the_apps || is_in_memory || is_the_users => None,
            _ => Some(format!("{field} holds a host, a path or a command")),
        }
    }
}

impl Form {
    pub(crate) fn add(&mut self, field: Field) {
        let namesakes = self.fields.iter().filter(|own| own.key() == field.key()).count();
        // A list has a checkbox in each row, and one radio button is picked of many.
        let is_enough = field.kind == Kind::Checkbox && namesakes >= MOST_OF_ONE_NAME;
        if self.fields.len() < MOST_FIELDS && !is_enough {
            self.fields.push(field);
        }
    }

    pub(crate) fn key(&self) -> u64 {
        let typed =
            self.fields.iter().filter(|field| !matches!(field.kind, Kind::Checkbox | Kind::Radio));
        hash(typed.map(Field::key).collect::<std::collections::BTreeSet<_>>())
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.kind == kind)
    }

    /// The name's field and the password's, if it has exactly one password.
    pub(crate) fn login_fields(&self) -> Option<(Option<&Field>, &Field)> {
        let at = self.fields.iter().position(|field| field.kind == Kind::Password)?;
        let user = self.fields[..at].iter().rfind(|field| field.kind == Kind::Text);
        (self.of_kind(Kind::Password).count() == 1).then_some((user, &self.fields[at]))
    }

    /// Whether it sets the password of an account that exists. A new account's has an empty name.
    pub(crate) fn changes_a_password(&self) -> bool {
        let is_new = self.of_kind(Kind::Text).any(|field| field.given.is_empty());
        matches!((self.of_kind(Kind::Password).count(), is_new), (3.., _) | (2, false))
    }

    pub(crate) fn fillings(&self) -> Vec<Filling> {
        let free = || self.fields.iter().filter(|field| field.objection.is_none() && !field.acts);
        let is_optional =
            |field: &Field| !field.constraints.required && field.kind != Kind::Instruction;
        let is_login = self.login_fields().is_some();
        let has_options = free().any(is_optional) && !is_login;
        let has_text = free().any(|field| field.kind == Kind::Text) && !is_login;
        let all =
            [(Filling::Full, true), (Filling::Least, has_options), (Filling::Wrong, has_text)];
        all.into_iter().filter(|(_, is)| *is).map(|(filling, _)| filling).collect()
    }

    pub(crate) fn fill(&self, filling: Filling, hand: &mut Hand) -> Vec<Step> {
        let (row, mut steps) = (hand.rng.usize(..1 << 20), Vec::new());
        let user = self.login_fields().and_then(|(user, _)| user).map(|field| &field.widget);
        // The first wrong try spoils every field, and each later one a single field.
        let spoiled = hand.rng.choice(self.of_kind(Kind::Text).collect::<Vec<_>>()).map(Field::key);
        let mut confirmable: Option<Input> = None;
        for field in self.fields.iter().filter(|field| !field.acts && Some(&field.widget) != user) {
            let step = |action| Step::on(action, field.widget.clone());
            let is_free = field.objection.is_none();
            let is_spoiled =
                filling == Filling::Wrong && (hand.tries == 0 || spoiled == Some(field.key()));
            let is_needed = field.constraints.required || field.kind == Kind::Radio;
            let own = match field.kind {
                Kind::Text if is_spoiled && is_free && !field.is_kept(hand) => {
                    Some(step(Action::Type).with(field.wish().wrong(hand.tries)))
                }
                Kind::Password if is_free && self.login_fields().is_none() => {
                    Some(step(Action::Type).with(Input::NewPassword(PASSWORD_LENGTH)))
                }
                _ if filling == Filling::Least && !is_needed => None,
                Kind::Radio if !self.is_picked(field, row) => None,
                Kind::Checkbox if is_free && hand.tries > 0 && hand.rng.bool() => {
                    Some(step(Action::Uncheck))
                }
                // What is ticked already, such as "Active", is what makes the record work.
                Kind::Checkbox if field.is_checked => None,
                Kind::Text if field.words.contains("confirm") || field.words.contains("repeat") => {
                    confirmable.clone().map(|input| step(Action::Type).with(input))
                }
                _ => field.fill(hand, row),
            };
            if let Some(own) = own.filter(|own| own.action != Action::Uncheck || !field.is_checked)
            {
                confirmable =
                    own.input.clone().filter(|_| field.kind == Kind::Text).or(confirmable);
                steps.push(own);
            }
        }
        steps
    }

    fn is_picked(&self, radio: &Field, row: usize) -> bool {
        let group: Vec<_> =
            self.of_kind(Kind::Radio).filter(|own| own.names[0] == radio.names[0]).collect();
        std::ptr::eq(group[row % group.len()], radio)
    }
}
