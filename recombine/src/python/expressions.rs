//! Python's expressions as an outline's.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, walk_expr};
use ruff_python_ast::{Expr, ExprFString, FStringPart, InterpolatedStringElement, Number};
use ruff_text_size::Ranged;

use crate::outline::{Item, Kind, MAX_DEPTH, Node, unnamed};

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    depth: usize,
    /// Before Python 3.12 an f-string cannot hold its own kind of quotes, so nothing in one is edited.
    is_in_f_string: bool,
}

/// `c` for `c` and for `a.b.c`.
pub(super) fn own_name(node: &Expr) -> Option<&str> {
    match node {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}

pub(super) fn text_of(node: &Expr) -> Option<&str> {
    node.as_string_literal_expr().map(|string| string.value.to_str())
}

pub(super) fn lower(node: &Expr) -> Node {
    Context::default().lower(node)
}

struct Children(Context, Vec<Node>);

impl<'a> SourceOrderVisitor<'a> for Children {
    fn visit_expr(&mut self, node: &'a Expr) {
        self.1.push(self.0.lower(node));
    }
}

impl Context {
    fn lower(self, node: &Expr) -> Node {
        if self.depth > MAX_DEPTH {
            return Node::nothing();
        }
        let kind = Self { depth: self.depth + 1, ..self }.kind_of(node);
        let is_text =
            matches!(
                kind,
                Kind::Text(..)
                    | Kind::Name(_)
                    | Kind::Member(..)
                    | Kind::Index(..)
                    | Kind::Joined(_)
                    | Kind::Format(..)
            ) || node.as_call_expr().is_some_and(|call| own_name(&call.func) == Some("urljoin"));
        let is_editable = is_text && !self.is_in_f_string && !node.is_number_literal_expr();
        Node { span: is_editable.then(|| node.range().into()), kind }
    }

    fn all<'a>(self, nodes: impl IntoIterator<Item = &'a Expr>) -> Vec<Node> {
        nodes.into_iter().map(|node| self.lower(node)).collect()
    }

    fn kind_of(self, node: &Expr) -> Kind {
        let inner = |node| Box::new(self.lower(node));
        match node {
            Expr::StringLiteral(string) => {
                Kind::Text(string.value.to_str().into(), node.start().into())
            }
            Expr::FString(string) => {
                Kind::Joined(Self { is_in_f_string: true, ..self }.parts_of(string))
            }
            Expr::Name(name) => Kind::Name(name.id.to_string()),
            Expr::Attribute(attribute) => {
                Kind::Member(inner(&attribute.value), attribute.attr.to_string())
            }
            Expr::Subscript(item) => {
                let key = match item.slice.as_number_literal_expr().map(|number| &number.value) {
                    Some(Number::Int(number)) => Kind::Text(number.to_string(), 0).into(),
                    _ => self.lower(&item.slice),
                };
                Kind::Index(inner(&item.value), key.into())
            }
            Expr::BinOp(sum) if sum.op.is_add() => {
                Kind::Joined(self.all([&*sum.left, &*sum.right]))
            }
            Expr::BinOp(format) if format.op.is_mod() => {
                let values = format
                    .right
                    .as_tuple_expr()
                    .map_or(std::slice::from_ref(&*format.right), |own| &own.elts);
                Kind::Format(inner(&format.left), unnamed(self.all(values)))
            }
            Expr::Call(call) => {
                let keywords = call.arguments.keywords.iter();
                let keywords = keywords.map(|own| {
                    (own.arg.as_ref().map(|name| name.to_string()), self.lower(&own.value))
                });
                let arguments: Vec<Item> =
                    unnamed(self.all(&call.arguments.args)).into_iter().chain(keywords).collect();
                let receiver = call.func.as_attribute_expr().map(|method| inner(&method.value));
                match (receiver, own_name(&call.func).unwrap_or_default()) {
                    (Some(template), "format") => Kind::Format(template, arguments),
                    (receiver, name) => Kind::Call { receiver, name: name.into(), arguments },
                }
            }
            Expr::List(list) => Kind::List(unnamed(self.all(&list.elts))),
            Expr::Tuple(tuple) => Kind::List(unnamed(self.all(&tuple.elts))),
            Expr::Dict(dict) => {
                let items = dict.items.iter();
                Kind::List(
                    items
                        .map(|own| {
                            (
                                own.key.as_ref().and_then(text_of).map(Into::into),
                                self.lower(&own.value),
                            )
                        })
                        .collect(),
                )
            }
            Expr::Compare(compare) => {
                Kind::Compare(self.all([&*compare.left].into_iter().chain(&compare.comparators)))
            }
            Expr::Yield(result) => {
                Kind::Return(result.value.as_deref().map_or(Node::nothing().into(), inner))
            }
            _ => {
                let mut children = Children(self, Vec::new());
                walk_expr(&mut children, node);
                Kind::Other(children.1)
            }
        }
    }

    fn parts_of(self, string: &ExprFString) -> Vec<Node> {
        let text = |text: &str| Node::from(Kind::Text(text.into(), string.start().into()));
        let element = |element: &InterpolatedStringElement| match element {
            InterpolatedStringElement::Literal(literal) => text(&literal.value),
            InterpolatedStringElement::Interpolation(field) => self.lower(&field.expression),
        };
        let parts = string.value.iter().flat_map(|part| match part {
            FStringPart::Literal(literal) => vec![text(&literal.value)],
            FStringPart::FString(own) => own.elements.iter().map(element).collect(),
        });
        parts.collect()
    }
}
