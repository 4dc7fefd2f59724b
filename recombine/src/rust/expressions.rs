//! Rust's expressions and statements as an outline's.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, Macro, Member, Pat, Stmt, Token};

use crate::edits::Edit;
use crate::outline::{Form, Kind, MAX_DEPTH, Node, Span, Statement, unnamed};

const WEBDRIVER: &str = "leakhound_runtime::webdriver()";

pub(super) struct Reader<'a> {
    source: &'a str,
    pub(super) edits: Vec<Edit>,
    /// In a constant, where no call may stand.
    pub(super) is_frozen: bool,
    depth: usize,
    /// The parts of the expression that is being read.
    parts: Vec<Node>,
}

fn span_of(node: &impl Spanned) -> Span {
    node.span().byte_range()
}

pub(super) fn pattern(node: &Pat) -> Node {
    match node {
        Pat::Ident(name) => Node::name(&name.ident.to_string()),
        Pat::Type(typed) => pattern(&typed.pat),
        Pat::Reference(reference) => pattern(&reference.pat),
        Pat::Tuple(tuple) => Node::list(tuple.elems.iter().map(pattern)),
        _ => Node::nothing(),
    }
}

fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl<'t> Visit<'t> for Reader<'_> {
    fn visit_expr(&mut self, node: &'t Expr) {
        let part = self.lower(node);
        self.parts.push(part);
    }

    fn visit_block(&mut self, block: &'t Block) {
        let block = self.block(block);
        self.parts.push(Kind::Block(block).into());
    }

    fn visit_pat(&mut self, _: &'t Pat) {}

    fn visit_type(&mut self, _: &'t syn::Type) {}

    fn visit_attribute(&mut self, _: &'t syn::Attribute) {}
}

impl<'a> Reader<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, edits: Vec::new(), is_frozen: false, depth: 0, parts: Vec::new() }
    }

    pub(super) fn block(&mut self, block: &Block) -> Vec<Statement> {
        block.stmts.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Stmt) -> Statement {
        let (form, declares, node) = match statement {
            Stmt::Local(local) => {
                let target = pattern(&local.pat);
                let value =
                    local.init.as_ref().map_or_else(Node::nothing, |init| self.lower(&init.expr));
                let form = if target.names().is_empty() && !matches!(local.pat, Pat::Wild(_)) {
                    Form::Compound
                } else {
                    Form::Simple
                };
                (form, target.names(), Node::assign(target, value))
            }
            Stmt::Expr(node, semicolon) => {
                let form = match node {
                    Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => Form::Leaving,
                    Expr::ForLoop(_) | Expr::While(_) | Expr::Assign(_) => Form::Compound,
                    _ if semicolon.is_some() => Form::Simple,
                    _ => Form::Leaving,
                };
                (form, Vec::new(), self.lower(node))
            }
            Stmt::Macro(call) => {
                let form = if call.semi_token.is_some() { Form::Simple } else { Form::Leaving };
                (form, Vec::new(), self.expand(&call.mac).into())
            }
            Stmt::Item(syn::Item::Const(own)) => return self.constant(&own.ident, &own.expr),
            Stmt::Item(_) => (Form::Leaving, Vec::new(), Node::nothing()),
        };
        Statement { span: span_of(statement), form, declares, node }
    }

    pub(super) fn constant(&mut self, name: &syn::Ident, value: &Expr) -> Statement {
        let (span, name) = (span_of(value), name.to_string());
        let was_frozen = std::mem::replace(&mut self.is_frozen, true);
        let node = Node::assign(Node::name(&name), self.lower(value));
        self.is_frozen = was_frozen;
        Statement { span, form: Form::Leaving, declares: vec![name], node }
    }

    fn lower(&mut self, node: &Expr) -> Node {
        if self.depth > MAX_DEPTH {
            return Node::nothing();
        }
        self.depth += 1;
        let kind = self.kind_of(node);
        self.depth -= 1;
        // Wrapping a variable would move it, so only a constant's name is.
        let is_constant = |name: &str| !name.contains(char::is_lowercase);
        let is_text = match (&kind, node) {
            (Kind::Name(name) | Kind::Member(_, name), Expr::Path(_)) => is_constant(name),
            (Kind::Text(..), Expr::Lit(_)) | (Kind::Format(..), Expr::Macro(_)) => true,
            _ => false,
        };
        Node { span: (is_text && !self.is_frozen).then(|| span_of(node)), kind }
    }

    fn all<'e>(&mut self, nodes: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
        nodes.into_iter().map(|node| self.lower(node)).collect()
    }

    fn kind_of(&mut self, node: &Expr) -> Kind {
        match node {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                Kind::Text(text.value(), span_of(text).start)
            }
            Expr::Path(path) => match &names_of(&path.path)[..] {
                [.., owner, name] => Kind::Member(Node::name(owner).into(), name.clone()),
                names => Kind::Name(names.concat()),
            },
            Expr::Field(field) => {
                Kind::Member(self.lower(&field.base).into(), member_name(&field.member))
            }
            Expr::MethodCall(call) => {
                let on = &self.source[span_of(&call.receiver)];
                if call.method == "connect"
                    && (on.contains("ClientBuilder") || on.contains("builder"))
                {
                    self.edits.extend(
                        call.args.first().map(|address| Edit::instead(span_of(address), WEBDRIVER)),
                    );
                }
                let (receiver, arguments) =
                    (self.lower(&call.receiver), unnamed(self.all(&call.args)));
                Node::call(Some(receiver), &call.method.to_string(), arguments).kind
            }
            Expr::Call(call) => self.call(call),
            Expr::Struct(own) => {
                let fields = own
                    .fields
                    .iter()
                    .map(|field| (Some(member_name(&field.member)), self.lower(&field.expr)));
                Node::call(None, &names_of(&own.path).pop().unwrap_or_default(), fields.collect())
                    .kind
            }
            Expr::Macro(call) => self.expand(&call.mac),
            Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_)) => {
                Kind::Joined(self.all([&*sum.left, &*sum.right]))
            }
            Expr::Binary(test) if matches!(test.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                Kind::Compare(self.all([&*test.left, &*test.right]))
            }
            Expr::Array(array) => Kind::List(unnamed(self.all(&array.elems))),
            Expr::Tuple(tuple) => Kind::List(unnamed(self.all(&tuple.elems))),
            Expr::Assign(assign) => {
                Node::assign(self.lower(&assign.left), self.lower(&assign.right)).kind
            }
            Expr::ForLoop(each) => {
                let (list, body) =
                    (self.lower(&each.expr), Node::from(Kind::Block(self.block(&each.body))));
                Kind::Each(pattern(&each.pat).into(), list.into(), body.into())
            }
            Expr::Return(result) => {
                Kind::Return(Node::from(Kind::Other(self.all(result.expr.as_deref()))).into())
            }
            _ => {
                let outer = std::mem::take(&mut self.parts);
                visit::visit_expr(self, node);
                Kind::Other(std::mem::replace(&mut self.parts, outer))
            }
        }
    }

    fn call(&mut self, call: &syn::ExprCall) -> Kind {
        let names =
            if let Expr::Path(path) = &*call.func { names_of(&path.path) } else { Vec::new() };
        let (owner, name) = match &names[..] {
            [.., owner, name] => (Some(owner.as_str()), name.as_str()),
            [name] => (None, name.as_str()),
            [] => (None, ""),
        };
        match (owner, name, call.args.first()) {
            (Some("WebDriver"), "managed", Some(capabilities)) => {
                let start = span_of(&call.func).end - name.len()..span_of(capabilities).start;
                self.edits.push(Edit::instead(start, format!("new({WEBDRIVER}, ")));
            }
            (
                Some("WebDriver" | "Client"),
                "new" | "builder" | "with_capabilities" | "new_with_config",
                Some(address),
            ) => {
                self.edits.push(Edit::instead(span_of(address), WEBDRIVER));
            }
            _ => {}
        }
        Node::call(owner.map(Node::name), name, unnamed(self.all(&call.args))).kind
    }

    /// Only macros whose arguments are known to be expressions are looked into.
    fn expand(&mut self, call: &Macro) -> Kind {
        let arguments = call
            .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
            .unwrap_or_default();
        match (names_of(&call.path).pop().unwrap_or_default().as_str(), arguments.first()) {
            ("format", Some(template)) => {
                let template = Node { span: None, ..self.lower(template) };
                let argument = |own: &Expr| match own {
                    Expr::Assign(named) => {
                        (Some(self.source[span_of(&named.left)].into()), self.lower(&named.right))
                    }
                    _ => (None, self.lower(own)),
                };
                Kind::Format(template.into(), arguments.iter().skip(1).map(argument).collect())
            }
            ("vec", _) => Kind::List(unnamed(self.all(&arguments))),
            ("assert" | "ensure", _) => Kind::Compare(self.all(arguments.iter().take(1))),
            ("assert_eq" | "assert_ne", _) => Kind::Compare(self.all(arguments.iter().take(2))),
            _ => Kind::Other(Vec::new()),
        }
    }
}

pub(super) fn names_of(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}
