//! Python's statements, functions and classes as an outline's.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, walk_stmt};
use ruff_python_ast::{Decorator, Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::expressions::{lower, own_name, text_of};
use crate::outline::{Class, Form, Function, Kind, MAX_DEPTH, Node, Purpose, Statement, Unit};

const SET_UPS: &[&str] = &[
    "setUp",
    "setUpClass",
    "setup",
    "setup_method",
    "setup_class",
    "setup_function",
    "setup_module",
];

struct Reader<'a> {
    source: &'a str,
    unit: Unit,
    /// The class whose body is being read, with its `parametrize` marks.
    class: Option<&'a StmtClassDef>,
    /// The parts of the statement that is being read.
    parts: Vec<Node>,
    depth: usize,
}

pub(super) fn outline(source: &str, body: &[Stmt]) -> Unit {
    let mut reader =
        Reader { source, unit: Unit::default(), class: None, parts: Vec::new(), depth: 0 };
    let top = reader.block(body);
    Unit { top, ..reader.unit }
}

impl<'a> SourceOrderVisitor<'a> for Reader<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        let block = self.block(body);
        self.parts.push(Kind::Block(block).into());
    }

    fn visit_expr(&mut self, node: &'a Expr) {
        self.parts.push(lower(node));
    }

    fn visit_pattern(&mut self, _: &'a ruff_python_ast::Pattern) {}
}

impl<'a> Reader<'a> {
    fn block(&mut self, body: &'a [Stmt]) -> Vec<Statement> {
        self.depth += 1;
        let body = if self.depth > MAX_DEPTH { &[] } else { body };
        let block = body.iter().map(|statement| self.statement(statement)).collect();
        self.depth -= 1;
        block
    }

    fn statement(&mut self, statement: &'a Stmt) -> Statement {
        let span: std::ops::Range<usize> = statement.range().into();
        let node = self.node(statement);
        let targets = match statement {
            Stmt::Assign(assign) => &assign.targets[..],
            Stmt::AnnAssign(assign) => std::slice::from_ref(&*assign.target),
            _ => &[],
        };
        // A guard is put before a statement, and would take in what follows a semicolon.
        let starts_line = self.source[..span.start].trim_end_matches([' ', '\t', '\u{feff}']);
        let has_own_line = (starts_line.is_empty() || starts_line.ends_with('\n'))
            && !self.source[span.end..].trim_start_matches([' ', '\t']).starts_with(';');
        let form = match statement {
            Stmt::Return(_) | Stmt::Break(_) | Stmt::Continue(_) | Stmt::Raise(_) => Form::Leaving,
            Stmt::Expr(_) | Stmt::Assert(_) if has_own_line => Form::Simple,
            Stmt::Assign(_) if has_own_line && targets.iter().all(Expr::is_name_expr) => {
                Form::Simple
            }
            _ => Form::Compound,
        };
        let declares = targets.iter().flat_map(|target| lower(target).names()).collect();
        Statement { span, form, declares, node }
    }

    fn node(&mut self, statement: &'a Stmt) -> Node {
        let kind = match statement {
            Stmt::FunctionDef(function) => return self.function(function),
            Stmt::ClassDef(class) => return self.class(class),
            Stmt::Assign(assign) => Kind::Other(
                assign
                    .targets
                    .iter()
                    .map(|own| Node::assign(lower(own), lower(&assign.value)))
                    .collect(),
            ),
            Stmt::AnnAssign(assign) => Kind::Other(
                assign
                    .value
                    .iter()
                    .map(|own| Node::assign(lower(&assign.target), lower(own)))
                    .collect(),
            ),
            Stmt::Return(result) => {
                Kind::Return(result.value.as_deref().map_or_else(Node::nothing, lower).into())
            }
            Stmt::Assert(assert) => Kind::Compare(vec![lower(&assert.test)]),
            Stmt::For(each) => {
                let body = Node::from(Kind::Block(self.block(&each.body)));
                Kind::Each(lower(&each.target).into(), lower(&each.iter).into(), body.into())
            }
            Stmt::With(with) => {
                let bind = |item: &ruff_python_ast::WithItem| {
                    Node::assign(
                        item.optional_vars.as_deref().map_or_else(Node::nothing, lower),
                        lower(&item.context_expr),
                    )
                };
                let mut parts: Vec<Node> = with.items.iter().map(bind).collect();
                parts.push(Kind::Block(self.block(&with.body)).into());
                Kind::Other(parts)
            }
            Stmt::If(guard) if self.source[guard.test.range()].contains("__main__") => {
                Kind::IfMain(Node::from(Kind::Block(self.block(&guard.body))).into())
            }
            Stmt::Import(import) => {
                self.unit.imports.extend(import.names.iter().map(|alias| alias.name.to_string()));
                return Node::nothing();
            }
            Stmt::ImportFrom(import) => {
                let dots = ".".repeat(import.level as usize);
                let module = import.module.as_ref().map(|module| format!("{dots}{module}"));
                let prefix = module.as_ref().map_or(dots, |module| format!("{module}."));
                self.unit.imports.extend(module);
                self.unit
                    .imports
                    .extend(import.names.iter().map(|alias| format!("{prefix}{}", alias.name)));
                let renamed = import
                    .names
                    .iter()
                    .filter_map(|alias| Some((alias.asname.as_ref()?, &alias.name)));
                Kind::Other(
                    renamed
                        .map(|(new, old)| Node::assign(Node::name(new), Node::name(old)))
                        .collect(),
                )
            }
            Stmt::Delete(_) | Stmt::AugAssign(_) => return Node::nothing(),
            _ => {
                let outer = std::mem::take(&mut self.parts);
                walk_stmt(self, statement);
                Kind::Other(std::mem::replace(&mut self.parts, outer))
            }
        };
        kind.into()
    }

    fn class(&mut self, class: &'a StmtClassDef) -> Node {
        let outer = self.class.replace(class);
        let fields = self.block(&class.body);
        self.class = outer;
        let bases = class.bases().iter().filter_map(own_name).map(String::from).collect();
        self.unit.classes.push(Class { name: class.name.to_string(), bases, fields });
        Node::nothing()
    }

    fn function(&mut self, function: &'a StmtFunctionDef) -> Node {
        let class = self.class.take();
        let body = self.block(&function.body);
        self.class = class;
        let (name, decorators) = (function.name.as_str(), &function.decorator_list);
        let decorator =
            |word: &str| decorators.iter().find(|own| decorator_name(own) == Some(word));
        let purpose = match decorator("fixture") {
            Some(fixture) if self.source[fixture.range()].contains("autouse") => Purpose::SetUp,
            Some(_) => Purpose::Fixture,
            None if name == "__init__" => Purpose::Constructor,
            None if SET_UPS.contains(&name) => Purpose::SetUp,
            None if name.starts_with("test") => Purpose::Test,
            None => Purpose::Helper,
        };
        let parameters =
            function.parameters.iter().filter(|own| !matches!(own.name().as_str(), "self" | "cls"));
        let marks =
            decorators.iter().chain(class.into_iter().flat_map(|class| &class.decorator_list));
        self.unit.functions.push(Function {
            name: name.into(),
            alias: None,
            class: class.map(|class| class.name.to_string()),
            purpose,
            parameters: parameters
                .map(|own| (own.name().to_string(), own.default().map(lower)))
                .collect(),
            rows: marks.filter_map(rows_of).collect(),
            body,
        });
        // A property is read as a field is.
        match decorator("property") {
            Some(_) => Node::assign(Node::name(name), Node::call(None, name, Vec::new())),
            None => Node::nothing(),
        }
    }
}

fn decorator_name(decorator: &Decorator) -> Option<&str> {
    own_name(decorator.expression.as_call_expr().map_or(&decorator.expression, |call| &call.func))
}

fn rows_of(decorator: &Decorator) -> Option<(Vec<String>, Node)> {
    let arguments = &decorator.expression.as_call_expr()?.arguments;
    match decorator_name(decorator)? {
        "parametrize" => {
            let names = match arguments.find_argument_value("argnames", 0)? {
                Expr::List(list) => list.elts.iter().filter_map(text_of).collect(),
                Expr::Tuple(tuple) => tuple.elts.iter().filter_map(text_of).collect(),
                other => text_of(other)?.split(',').map(str::trim).collect::<Vec<_>>(),
            };
            Some((
                names.into_iter().map(String::from).collect(),
                lower(arguments.find_argument_value("argvalues", 1)?),
            ))
        }
        "fixture" => {
            Some((vec!["request".into()], lower(&arguments.find_keyword("params")?.value)))
        }
        _ => None,
    }
}
