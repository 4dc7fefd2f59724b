//! Java's expressions and statements as an outline's.

use tree_sitter::Node as Syntax;

use crate::outline::{Form, Kind, MAX_DEPTH, Node, Statement, unnamed};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    source: &'a str,
    depth: usize,
    /// In an annotation, where no call may stand.
    is_frozen: bool,
}

pub(super) fn children(node: Syntax) -> Vec<Syntax> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, depth: 0, is_frozen: false }
    }

    pub(super) fn frozen(self) -> Self {
        Self { is_frozen: true, ..self }
    }

    pub(super) fn text(self, node: Syntax) -> &'a str {
        &self.source[node.byte_range()]
    }

    pub(super) fn text_of(self, node: Syntax, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |own| self.text(own))
    }

    /// `C` for `a.b.C<D>`.
    pub(super) fn simple_name(self, node: Syntax) -> &'a str {
        let plain = self.text(node).split('<').next().unwrap_or_default();
        plain.rsplit(['.', ' ']).next().unwrap_or_default()
    }

    pub(super) fn block(self, node: Syntax) -> Vec<Statement> {
        children(node).into_iter().map(|child| self.statement(child)).collect()
    }

    pub(super) fn statement(self, node: Syntax) -> Statement {
        let is_call =
            || node.named_child(0).is_some_and(|own| own.kind() != "assignment_expression");
        let form = match node.kind() {
            "return_statement"
            | "break_statement"
            | "continue_statement"
            | "throw_statement"
            | "explicit_constructor_invocation" => Form::Leaving,
            "local_variable_declaration" | "assert_statement" => Form::Simple,
            "expression_statement" if is_call() => Form::Simple,
            _ => Form::Compound,
        };
        let mut cursor = node.walk();
        let declarators = node.children_by_field_name("declarator", &mut cursor);
        let declares = declarators.map(|own| self.text_of(own, "name").into()).collect();
        Statement { span: node.byte_range(), form, declares, node: self.lower(node) }
    }

    pub(super) fn lower(self, node: Syntax) -> Node {
        if self.depth > MAX_DEPTH {
            return Node::nothing();
        }
        let kind = Self { depth: self.depth + 1, ..self }.kind_of(node);
        let is_text = matches!(
            kind,
            Kind::Text(..)
                | Kind::Name(_)
                | Kind::Member(..)
                | Kind::Index(..)
                | Kind::Joined(_)
                | Kind::Format(..)
        );
        Node { span: (is_text && !self.is_frozen).then(|| node.byte_range()), kind }
    }

    fn all(self, nodes: &[Syntax]) -> Vec<Node> {
        nodes.iter().map(|&node| self.lower(node)).collect()
    }

    fn kind_of(self, node: Syntax) -> Kind {
        let field = |name| node.child_by_field_name(name);
        let part = |name| field(name).map_or_else(Node::nothing, |own| self.lower(own));
        let name = || Node::name(self.text_of(node, "name"));
        let arguments = || unnamed(self.all(&field("arguments").map(children).unwrap_or_default()));
        let parts = || self.all(&children(node));
        match node.kind() {
            "string_literal" => Kind::Text(self.unescaped(node), node.start_byte()),
            "identifier" | "this" | "super" => Kind::Name(self.text(node).into()),
            "field_access" => {
                Kind::Member(part("object").into(), self.text_of(node, "field").into())
            }
            "array_access" => Kind::Index(
                part("array").into(),
                Node::from(Kind::Text(self.text_of(node, "index").into(), 0)).into(),
            ),
            "binary_expression" if self.text_of(node, "operator") == "+" => Kind::Joined(parts()),
            "method_invocation" => {
                let (receiver, mut arguments) =
                    (field("object").map(|own| self.lower(own)), arguments());
                match (self.text_of(node, "object"), self.text_of(node, "name"), receiver) {
                    ("String", "format", _) if !arguments.is_empty() => {
                        Kind::Format(arguments.remove(0).1.into(), arguments)
                    }
                    (_, "formatted", Some(template)) => Kind::Format(template.into(), arguments),
                    (_, name, receiver) => Node::call(receiver, name, arguments).kind,
                }
            }
            "object_creation_expression" => {
                Node::call(
                    None,
                    field("type").map_or("", |class| self.simple_name(class)),
                    arguments(),
                )
                .kind
            }
            "explicit_constructor_invocation" => {
                Node::call(Some(Node::name("this")), self.text_of(node, "constructor"), arguments())
                    .kind
            }
            "array_initializer" | "element_value_array_initializer" => Kind::List(unnamed(parts())),
            "array_creation_expression" | "cast_expression" => Kind::Other(vec![part("value")]),
            "variable_declarator" | "resource" => Node::assign(name(), part("value")).kind,
            "assignment_expression" => Node::assign(part("left"), part("right")).kind,
            "enhanced_for_statement" => {
                Kind::Each(name().into(), part("value").into(), part("body").into())
            }
            "return_statement" => Kind::Return(Node::from(Kind::Other(parts())).into()),
            "assert_statement" => Kind::Compare(parts()),
            "block" | "constructor_body" => Kind::Block(self.block(node)),
            "lambda_expression" => Kind::Other(vec![part("body")]),
            "modifiers" | "switch_label" | "method_reference" | "class_declaration"
            | "update_expression" => Kind::Other(Vec::new()),
            _ => Kind::Other(parts()),
        }
    }

    pub(super) fn unescaped(self, literal: Syntax) -> String {
        let mut units = Vec::new();
        for part in children(literal) {
            let text = self.text(part);
            match text.strip_prefix('\\').filter(|_| part.kind() == "escape_sequence") {
                Some("n") => units.push(10),
                Some("t") => units.push(9),
                Some("r") => units.push(13),
                Some(code) if code.starts_with('u') => {
                    units.extend(u16::from_str_radix(&code[1..], 16))
                }
                escaped => units.extend(escaped.unwrap_or(text).encode_utf16()),
            }
        }
        String::from_utf16_lossy(&units)
    }
}
