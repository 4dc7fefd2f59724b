//! Tells how a script wants to be run.

use ruff_python_ast::{Stmt, StmtClassDef};
use serde::Serialize;

use super::index::{Index, own_name};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Style {
    /// Run from top to bottom.
    Plain,
    Unittest,
    Pytest,
}

impl Style {
    pub(super) fn of(body: &[Stmt], index: &Index) -> Self {
        let tests: Vec<(&str, Self)> = body.iter().filter_map(test_in).collect();
        let is_called_by_file =
            |name: &str| index.calls.iter().any(|call| call.scope.is_none() && call.name == name);
        let runs_main_on_import = body.iter().any(|statement| {
            let call =
                statement.as_expr_stmt().and_then(|statement| statement.value.as_call_expr());
            call.is_some_and(|call| index.text(&*call.func) == "unittest.main")
        });
        if tests.is_empty() || runs_main_on_import || tests.iter().any(|t| is_called_by_file(t.0)) {
            Self::Plain
        } else if tests.iter().all(|&(_, style)| style == Self::Unittest) {
            Self::Unittest
        } else {
            Self::Pytest
        }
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

pub(super) fn acts_at_top_level(index: &Index) -> bool {
    let mut calls = index.calls.iter().filter(|call| call.scope.is_none() && call.stands_alone);
    calls.any(|call| !PREPARATIONS.contains(&call.name))
}
