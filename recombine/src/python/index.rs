//! One walk over a module, which lists what the other steps ask about.

use std::collections::HashMap;

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

/// The function that some code is in; `None` at the top level and in a class's body.
pub(super) type Scope<'a> = Option<&'a StmtFunctionDef>;

pub(super) struct Call<'a> {
    /// The function's or the method's own name.
    pub(super) name: &'a str,
    pub(super) node: &'a ExprCall,
    pub(super) scope: Scope<'a>,
    /// Whether the call is a statement, and so is made for its effect.
    pub(super) stands_alone: bool,
}

/// A string or an f-string, with what its surroundings make of it.
pub(super) struct Literal<'a> {
    pub(super) node: &'a Expr,
    pub(super) context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// It is compared with what the page shows.
    Shown,
    XPath,
    Other,
}

pub(super) struct Index<'a> {
    pub(super) source: &'a str,
    pub(super) calls: Vec<Call<'a>>,
    /// The values given to each target, by the target's source text.
    pub(super) assignments: HashMap<&'a str, Vec<(&'a Expr, Scope<'a>)>>,
    pub(super) literals: Vec<Literal<'a>>,
    scope: Scope<'a>,
    context: Context,
    statement_value: Option<&'a Expr>,
    in_f_string: bool,
}

impl<'a> Index<'a> {
    pub(super) fn of(source: &'a str, body: &'a [Stmt]) -> Self {
        let mut index = Self {
            source,
            calls: Vec::new(),
            assignments: HashMap::new(),
            literals: Vec::new(),
            scope: None,
            context: Context::Other,
            statement_value: None,
            in_f_string: false,
        };
        index.visit_body(body);
        index
    }

    pub(super) fn text(&self, node: &impl Ranged) -> &'a str {
        &self.source[node.range()]
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) {
        self.assignments.entry(self.text(target)).or_default().push((value, self.scope));
    }

    /// What the arguments of a call, or the items of a locator's tuple, are.
    fn context_of_items(&self, function: &str, first: Option<&Expr>) -> Context {
        let strategy = first.map_or("", |first| self.text(first)).to_lowercase().replace(' ', "_");
        let strategy = strategy.trim_matches(['"', '\'']);
        let is_by = |way: &str| function.ends_with(way) || strategy.ends_with(way);
        let compares = ["assert", "text_to_be", "title_", "url_", "select_by_visible_text"];
        if is_by("link_text") {
            Context::Shown
        } else if is_by("xpath") {
            Context::XPath
        } else if strategy.starts_with("by.")
            || function.starts_with("find_")
            || function.starts_with("get_")
        {
            Context::Other
        } else if compares.iter().any(|start| function.starts_with(start)) {
            Context::Shown
        } else {
            self.context
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Index<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let outer = (self.scope, self.context);
        match statement {
            Stmt::FunctionDef(function) => self.scope = Some(function),
            Stmt::Assert(_) => self.context = Context::Shown,
            Stmt::Expr(expression) => self.statement_value = Some(&expression.value),
            Stmt::Assign(assign) => {
                assign.targets.iter().for_each(|t| self.assign(t, &assign.value))
            }
            Stmt::AnnAssign(assign) => {
                assign.value.iter().for_each(|v| self.assign(&assign.target, v))
            }
            _ => {}
        }
        walk_stmt(self, statement);
        (self.scope, self.context) = outer;
    }

    fn visit_expr(&mut self, node: &'a Expr) {
        let outer = (self.context, self.in_f_string);
        match node {
            Expr::Call(call) => {
                let name = own_name(&call.func).unwrap_or_default();
                let stands_alone =
                    self.statement_value.is_some_and(|value| std::ptr::eq(value, node));
                self.calls.push(Call { name, node: call, scope: self.scope, stands_alone });
                self.context = self.context_of_items(name, call.arguments.args.first());
            }
            Expr::Tuple(tuple) => self.context = self.context_of_items("", tuple.elts.first()),
            Expr::Compare(_) => self.context = Context::Shown,
            Expr::Subscript(_) => self.context = Context::Other,
            // Before Python 3.12 an f-string cannot hold its own kind of quotes, so nothing inside
            // one is edited.
            Expr::StringLiteral(_) | Expr::FString(_) if !self.in_f_string => {
                self.literals.push(Literal { node, context: self.context });
                self.in_f_string = true;
            }
            _ => {}
        }
        walk_expr(self, node);
        (self.context, self.in_f_string) = outer;
    }
}

/// `c` for `c` and for `a.b.c`.
pub(super) fn own_name(node: &Expr) -> Option<&str> {
    match node {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}
