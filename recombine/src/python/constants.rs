//! Follows constants through variables and helpers to where they are typed or opened.

use std::cell::Cell;
use std::ops::Range;

use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};
use ruff_text_size::Ranged;
use url::Url;

use super::index::{Call, Context, Index, Scope, own_name};
use crate::typed::{Keystrokes, Role, Typed, classify, mentions};

const MAX_HOPS: usize = 8;
/// Names that feed each other many times over would take for ever to follow.
const MAX_STEPS: usize = 200_000;
const MAX_CONSTANTS: usize = 2_000;
/// An XPath compares these with what the page shows; other attributes name the element.
const SHOWN_IN_XPATH: &[&str] = &["text()", "(.", "[.", "normalize-space", "@value", "@title"];

/// A string constant, and the names that it went by on its way to a use.
struct Origin<'a> {
    node: &'a Expr,
    text: &'a str,
    hints: Vec<String>,
}

struct Tracer<'i, 'a> {
    index: &'i Index<'a>,
    steps: Cell<usize>,
}

pub(super) fn typed(index: &Index) -> Vec<Typed> {
    let tracer = Tracer { index, steps: Cell::new(0) };
    let typing =
        index.calls.iter().filter(|call| matches!(call.name, "send_keys" | "send_keys_to_element"));
    let mut strokes: Vec<Keystrokes> = typing.flat_map(|call| tracer.keystrokes(call)).collect();
    strokes.truncate(MAX_CONSTANTS);
    let mut typed = classify(&strokes);
    let typed_places: Vec<Range<usize>> = strokes.into_iter().map(|stroke| stroke.place).collect();
    for value in typed.iter_mut().filter(|value| value.role != Role::Password) {
        let companions = index.literals.iter().filter(|literal| {
            let text = literal.node.as_string_literal_expr().map(|string| string.value.to_str());
            let text = text.unwrap_or_else(|| index.text(literal.node));
            let is_shown = match literal.context {
                Context::Shown => true,
                Context::XPath => SHOWN_IN_XPATH.iter().any(|mark| text.contains(mark)),
                Context::Other => false,
            };
            is_shown && !value.text.is_empty() && mentions(text, &value.text)
        });
        let places: Vec<Range<usize>> =
            companions.map(|literal| literal.node.range().into()).collect();
        value.places.extend(places.into_iter().filter(|place| !typed_places.contains(place)));
    }
    typed
}

pub(super) fn first_url(index: &Index) -> Option<Url> {
    let tracer = Tracer { index, steps: Cell::new(0) };
    let opened = index.calls.iter().filter(|call| call.name == "get").flat_map(|call| {
        call.node.arguments.args.iter().flat_map(|url| tracer.origins(url, call.scope, MAX_HOPS))
    });
    let anywhere =
        index.literals.iter().filter_map(|literal| literal.node.as_string_literal_expr());
    let texts =
        opened.map(|origin| origin.text).chain(anywhere.map(|string| string.value.to_str()));
    texts
        .filter_map(|text| Url::parse(text).ok())
        .find(|url| matches!(url.scheme(), "http" | "https"))
}

impl<'a> Tracer<'_, 'a> {
    fn keystrokes(&self, call: &Call<'a>) -> Vec<Keystrokes> {
        let receiver = call.node.func.as_attribute_expr().map(|method| &*method.value);
        let field = receiver.map_or_else(Vec::new, |element| self.element_hints(element, call));
        let arguments = call.node.arguments.args.iter();
        let origins = arguments.flat_map(|argument| self.origins(argument, call.scope, MAX_HOPS));
        let stroke = |origin: Origin| Keystrokes {
            text: origin.text.into(),
            place: origin.node.range().into(),
            hints: [field.clone(), origin.hints].concat(),
        };
        origins.map(stroke).collect()
    }

    /// The locator of the element that is typed into, and the variable that holds it.
    fn element_hints(&self, element: &'a Expr, call: &Call<'a>) -> Vec<String> {
        let mut assigned = self.assigned(element, call.scope).into_iter().map(|(value, _)| value);
        let latest = assigned.rfind(|value| value.start() < call.node.start());
        let finder = latest.unwrap_or(element).as_call_expr();
        let mut hints = finder.map_or_else(Vec::new, |finder| self.locator_hints(finder, None));
        hints.extend(own_name(element).map(String::from));
        hints
    }

    /// What a call's arguments say about an element, the last first.
    fn locator_hints(&self, call: &'a ExprCall, except: Option<&'a Expr>) -> Vec<String> {
        let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
        let has_strategy = own_name(&call.func) == Some("find_element") && call.arguments.len() > 1;
        let arguments = call.arguments.args.iter().skip(has_strategy.into());
        let mut pending: Vec<&Expr> = arguments.chain(keywords).collect();
        pending.retain(|argument| except.is_none_or(|except| !std::ptr::eq(except, *argument)));
        let mut hints = Vec::new();
        while let Some(argument) = pending.pop() {
            match argument {
                Expr::StringLiteral(string) => {
                    hints.push(string.value.to_str().into());
                    // An earlier string is only the strategy.
                    break;
                }
                Expr::Tuple(tuple) => pending.extend(&tuple.elts),
                Expr::Call(inner) => pending.extend(&inner.arguments.args),
                Expr::Starred(starred) => pending.push(&starred.value),
                Expr::Attribute(attribute) if self.index.text(&*attribute.value) != "By" => {
                    hints.push(attribute.attr.to_string());
                }
                _ => {}
            }
        }
        hints
    }

    fn origins(&self, node: &'a Expr, scope: Scope<'a>, hops: usize) -> Vec<Origin<'a>> {
        self.steps.set(self.steps.get() + 1);
        if hops == 0 || self.steps.get() > MAX_STEPS {
            return Vec::new();
        }
        let within = |part| self.origins(part, scope, hops - 1);
        match node {
            Expr::StringLiteral(string) => {
                vec![Origin { node, text: string.value.to_str(), hints: Vec::new() }]
            }
            Expr::BinOp(sum) if sum.op.is_add() => {
                within(&sum.left).into_iter().chain(within(&sum.right)).collect()
            }
            Expr::FString(string) => {
                let parts = string.value.elements().filter_map(|part| part.as_interpolation());
                let names =
                    parts.map(|part| &*part.expression).filter(|part| own_name(part).is_some());
                names.flat_map(within).collect()
            }
            Expr::Name(_) | Expr::Attribute(_) | Expr::Subscript(_) => {
                let assigned = self.assigned(node, scope).into_iter();
                let mut found: Vec<Origin> = assigned
                    .flat_map(|(value, scope)| self.origins(value, scope, hops - 1))
                    .collect();
                if let (Expr::Name(name), Some(function)) = (node, scope) {
                    found.extend(self.passed_as(&name.id, function, hops - 1));
                }
                let name = own_name(node).unwrap_or_else(|| self.index.text(node));
                found.iter_mut().for_each(|origin| origin.hints.push(name.into()));
                found
            }
            _ => Vec::new(),
        }
    }

    /// The values that a variable, an attribute or an item is given.
    fn assigned(&self, target: &'a Expr, scope: Scope<'a>) -> Vec<(&'a Expr, Scope<'a>)> {
        let all = |text| self.index.assignments.get(text).into_iter().flatten().copied();
        let text = self.index.text(target);
        let in_scope = |text, wanted: Scope<'a>| {
            let is_same =
                move |scope: &Scope| scope.map(Ranged::range) == wanted.map(Ranged::range);
            all(text).filter(move |(_, scope)| is_same(scope))
        };
        match target {
            Expr::Name(_) => {
                let local: Vec<_> = in_scope(text, scope).collect();
                let is_parameter = scope.is_some_and(|function| function.parameters.includes(text));
                if local.is_empty() && !is_parameter {
                    in_scope(text, None).collect()
                } else {
                    local
                }
            }
            Expr::Attribute(attribute)
                if matches!(self.index.text(&*attribute.value), "self" | "cls") =>
            {
                all(text).chain(in_scope(attribute.attr.as_str(), None)).collect()
            }
            _ => all(text).collect(),
        }
    }

    /// The constants that the file's calls of `function` pass for its parameter `name`.
    fn passed_as(&self, name: &str, function: &'a StmtFunctionDef, hops: usize) -> Vec<Origin<'a>> {
        let parameters = &function.parameters;
        let names =
            parameters.posonlyargs.iter().chain(&parameters.args).map(|p| p.name().as_str());
        let position =
            names.filter(|&name| name != "self" && name != "cls").position(|n| n == name);
        if !parameters.includes(name) {
            return Vec::new();
        }
        // Only a helper that types once is told the field by another parameter.
        let takes_locator = self.typing_calls_in(function) == 1;
        let mut found = Vec::new();
        for call in self.index.calls.iter().filter(|call| call.name == function.name.as_str()) {
            let arguments = &call.node.arguments;
            let Some(argument) =
                arguments.find_argument_value(name, position.unwrap_or(usize::MAX))
            else {
                continue;
            };
            let field = if takes_locator {
                self.locator_hints(call.node, Some(argument))
            } else {
                Vec::new()
            };
            for mut origin in self.origins(argument, call.scope, hops) {
                origin.hints.splice(0..0, field.clone());
                found.push(origin);
            }
        }
        found
    }

    fn typing_calls_in(&self, function: &StmtFunctionDef) -> usize {
        let is_inside = |call: &&Call| function.range().contains_range(call.node.range());
        self.index.calls.iter().filter(is_inside).filter(|call| call.name == "send_keys").count()
    }
}
