//! Tells how a script wants to be run.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, walk_stmt};
use ruff_python_ast::{Stmt, StmtClassDef};

use super::expressions::own_name;
use crate::script::Style;

/// Calls that a module makes to prepare itself, and not to test anything.
const PREPARATIONS: &[&str] = &[
    "append",
    "insert",
    "add_argument",
    "add_experimental_option",
    "basicConfig",
    "setLevel",
    "addHandler",
    "load_dotenv",
    "filterwarnings",
    "simplefilter",
    "implicitly_wait",
    "maximize_window",
    "set_window_size",
    "setup",
];

/// The names of the calls that a module makes for their effect.
#[derive(Default)]
struct TopCalls<'a>(Vec<&'a str>);

impl<'a> SourceOrderVisitor<'a> for TopCalls<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        if !statement.is_function_def_stmt() && !statement.is_class_def_stmt() {
            self.0.extend(called_by(statement));
            walk_stmt(self, statement);
        }
    }
}

fn called_by(statement: &Stmt) -> Option<&str> {
    own_name(&statement.as_expr_stmt()?.value.as_call_expr()?.func)
}

pub(super) fn of(body: &[Stmt]) -> Style {
    let tests: Vec<(&str, Style)> = body.iter().filter_map(test_in).collect();
    let mut calls = TopCalls::default();
    calls.visit_body(body);
    let runs_main_on_import = body.iter().any(|statement| called_by(statement) == Some("main"));
    if tests.is_empty() && calls.0.iter().all(|call| PREPARATIONS.contains(call)) {
        Style::Helper
    } else if tests.is_empty()
        || runs_main_on_import
        || tests.iter().any(|test| calls.0.contains(&test.0))
    {
        Style::Plain
    } else if tests.iter().all(|&(_, style)| style == Style::Unittest) {
        Style::Unittest
    } else {
        Style::Pytest
    }
}

fn test_in(statement: &Stmt) -> Option<(&str, Style)> {
    match statement {
        Stmt::FunctionDef(function) if is_test_function(statement) => {
            Some((&function.name, Style::Pytest))
        }
        Stmt::ClassDef(class) if class.body.iter().any(is_test_function) => {
            Some((&class.name, class_style(class)?))
        }
        _ => None,
    }
}

fn is_test_function(statement: &Stmt) -> bool {
    statement.as_function_def_stmt().is_some_and(|function| function.name.starts_with("test"))
}

fn class_style(class: &StmtClassDef) -> Option<Style> {
    let mut bases = class.bases().iter().filter_map(own_name).filter(|&base| base != "object");
    match bases.next() {
        Some("TestCase") if class.decorator_list.is_empty() => Some(Style::Unittest),
        // pytest runs it whatever the base class in another file turns out to be.
        Some(_) => Some(Style::Pytest),
        None => class.name.starts_with("Test").then_some(Style::Pytest),
    }
}
