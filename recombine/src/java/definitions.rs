//! Java's classes and methods as an outline's, with what JUnit, TestNG and page factories make of
//! their annotations.

use std::path::PathBuf;

use tree_sitter::Node as Syntax;

use super::expressions::{Reader, children};
use crate::outline::{Class, Form, Function, Kind, Node, Purpose, Statement, Unit, unnamed};

const TESTS: &[&str] = &["Test", "ParameterizedTest", "RepeatedTest"];

struct Annotation<'t> {
    name: String,
    /// The unnamed one is `value`.
    arguments: Vec<(String, Syntax<'t>)>,
}

impl<'t> Annotation<'t> {
    fn argument(&self, key: &str) -> Option<Syntax<'t>> {
        self.arguments.iter().find(|(own, _)| own == key).map(|&(_, value)| value)
    }
}

pub(super) fn outline(source: &str, root: Syntax) -> Unit {
    let (reader, mut unit) = (Reader::new(source), Unit::default());
    let (mut package, mut main_class) = (PathBuf::new(), None);
    let mut pending: Vec<Syntax> = children(root).into_iter().rev().collect();
    while let Some(node) = pending.pop() {
        let dotted =
            || children(node).into_iter().map(|own| reader.text(own)).collect::<Vec<_>>().join(".");
        match node.kind() {
            "package_declaration" => package = dotted().split('.').map(str::trim).collect(),
            "import_declaration" => unit.imports.push(dotted()),
            "class_declaration"
            | "interface_declaration"
            | "record_declaration"
            | "enum_declaration" => {
                let is_public =
                    children(node).first().is_some_and(|own| reader.text(*own).contains("public"));
                if main_class.is_none() || is_public && node.parent() == Some(root) {
                    main_class = Some(reader.text_of(node, "name"));
                }
                pending.extend(class(reader, node, &mut unit).into_iter().rev());
            }
            _ => {}
        }
    }
    // An exported file is often not named after its class, which the compiler wants.
    unit.copy = package.join(format!("{}.java", main_class.unwrap_or("package-info")));
    unit
}

/// Gives the members that it has not read.
fn class<'t>(reader: Reader, node: Syntax<'t>, unit: &mut Unit) -> Vec<Syntax<'t>> {
    let name = reader.text_of(node, "name");
    let supers = ["superclass", "interfaces"]
        .into_iter()
        .filter_map(|field| node.child_by_field_name(field));
    let types = supers
        .flat_map(children)
        .flat_map(|own| if own.kind() == "type_list" { children(own) } else { vec![own] });
    let mut own = Class {
        name: name.into(),
        bases: types.map(|base| reader.simple_name(base).into()).collect(),
        fields: Vec::new(),
    };
    let components = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    own.fields.extend(components.into_iter().map(|component| Statement {
        span: component.byte_range(),
        form: Form::Compound,
        declares: vec![reader.text_of(component, "name").into()],
        node: Node::nothing(),
    }));
    let all_are_tests = annotations(reader, node).iter().any(|own| own.name == "Test");
    let (first, mut rest) = (unit.functions.len(), Vec::new());
    for member in node.child_by_field_name("body").map(children).unwrap_or_default() {
        match member.kind() {
            "field_declaration" | "constant_declaration" | "static_initializer" => {
                own.fields.push(field(reader, member))
            }
            "method_declaration" | "constructor_declaration" => {
                let mut function = method(reader, member, name);
                let is_public = reader.text(member).starts_with("public void");
                let is_old_style = function.name.starts_with("test")
                    && own.bases.iter().any(|base| base.ends_with("TestCase"));
                if function.purpose == Purpose::Helper
                    && is_public
                    && (all_are_tests || is_old_style)
                {
                    function.purpose = Purpose::Test;
                }
                unit.functions.push(function);
            }
            _ => rest.push(member),
        }
    }
    let functions = &mut unit.functions[first..];
    if functions.iter().any(|function| function.alias.as_deref() == Some(CLASS_ROWS)) {
        for constructor in
            functions.iter_mut().filter(|function| function.purpose == Purpose::Constructor)
        {
            let names = constructor.parameters.iter().map(|(name, _)| name.clone()).collect();
            constructor.rows.push((names, Node::call(None, CLASS_ROWS, Vec::new())));
        }
    }
    unit.classes.push(own);
    rest
}

/// The alias of the method that gives the rows of JUnit 4's `Parameterized`.
const CLASS_ROWS: &str = "@Parameters";

fn annotations<'t>(reader: Reader, node: Syntax<'t>) -> Vec<Annotation<'t>> {
    let modifiers = children(node).into_iter().filter(|child| child.kind() == "modifiers");
    let annotation = |node: Syntax<'t>| {
        let argument = |own: Syntax<'t>| match own
            .child_by_field_name("value")
            .filter(|_| own.kind() == "element_value_pair")
        {
            Some(value) => (reader.text_of(own, "key").into(), value),
            None => ("value".into(), own),
        };
        let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
        let name = reader.simple_name(node.child_by_field_name("name")?).into();
        Some(Annotation { name, arguments: arguments.into_iter().map(argument).collect() })
    };
    modifiers.flat_map(children).filter_map(annotation).collect()
}

/// A page factory's field is the element that its annotation finds.
fn field(reader: Reader, node: Syntax) -> Statement {
    let mut statement = reader.statement(node);
    let find_by = annotations(reader, node).into_iter().find(|own| own.name == "FindBy");
    if let Some(((strategy, _), name)) =
        find_by.as_ref().and_then(|own| own.arguments.first()).zip(statement.declares.first())
    {
        let locator = find_by
            .iter()
            .flat_map(|own| &own.arguments)
            .map(|&(_, value)| reader.frozen().lower(value));
        let element = Node::call(Some(Node::name("By")), strategy, unnamed(locator));
        statement.node = Node::assign(Node::name(name), element);
    }
    statement
}

fn method(reader: Reader, node: Syntax, class: &str) -> Function {
    let (name, marks) = (reader.text_of(node, "name"), annotations(reader, node));
    let has = |wanted: &dyn Fn(&str) -> bool| marks.iter().any(|own| wanted(&own.name));
    let purpose = match name {
        _ if node.kind() == "constructor_declaration" => Purpose::Constructor,
        _ if has(&|mark| TESTS.contains(&mark)) => Purpose::Test,
        _ if name == "setUp" || has(&|mark| mark.starts_with("Before")) => Purpose::SetUp,
        "main" => Purpose::Main,
        _ => Purpose::Helper,
    };
    let parameter = |own: Syntax| {
        let declarator =
            children(own).into_iter().find(|child| child.kind() == "variable_declarator");
        let optional = annotations(reader, own).into_iter().find(|mark| mark.name == "Optional");
        let default = optional
            .and_then(|mark| mark.argument("value"))
            .map(|value| reader.frozen().lower(value));
        (reader.text_of(declarator.unwrap_or(own), "name").to_owned(), default)
    };
    let parameters = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    let parameters: Vec<_> = parameters.into_iter().map(parameter).collect();
    let names: Vec<String> = parameters.iter().map(|(name, _)| name.clone()).collect();
    let alias = marks.iter().find_map(|mark| match mark.name.as_str() {
        "DataProvider" => mark.argument("name").map(|own| reader.unescaped(own)),
        "Parameters" if parameters.is_empty() => Some(CLASS_ROWS.into()),
        _ => None,
    });
    Function {
        name: name.into(),
        alias,
        class: Some(class.into()),
        purpose,
        rows: marks
            .iter()
            .filter_map(|mark| Some((names.clone(), rows_of(reader, mark, name)?)))
            .collect(),
        parameters,
        body: node.child_by_field_name("body").map(|body| reader.block(body)).unwrap_or_default(),
    }
}

fn rows_of(reader: Reader, mark: &Annotation, method: &str) -> Option<Node> {
    let literals = |key| {
        let value = mark.argument(key)?;
        Some(if value.kind().ends_with("initializer") { children(value) } else { vec![value] })
    };
    let called = |name: &str| Node::call(None, name.rsplit('#').next().unwrap_or(name), Vec::new());
    match mark.name.as_str() {
        "Test" => Some(called(&reader.unescaped(mark.argument("dataProvider")?))),
        "MethodSource" => Some(called(
            &literals("value")
                .and_then(|all| Some(reader.unescaped(*all.first()?)))
                .unwrap_or(method.into()),
        )),
        "ValueSource" => {
            Some(Node::list(literals("strings")?.into_iter().map(|own| reader.frozen().lower(own))))
        }
        "CsvSource" => {
            let mut rows = Vec::new();
            for literal in literals("value").or_else(|| literals("textBlock"))? {
                let cell = |cell: &str| {
                    Kind::Text(cell.trim().trim_matches('\'').into(), literal.start_byte()).into()
                };
                let text = reader.unescaped(literal);
                rows.extend(text.trim().lines().map(|line| Node::list(line.split(',').map(cell))));
            }
            Some(Node::list(rows))
        }
        _ => None,
    }
}
