//! What a front end makes of a source file: the little of any language that values flow through.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use crate::edits::Edit;

/// Deeper expressions are not looked into.
pub(crate) const MAX_DEPTH: usize = 200;

pub(crate) type Span = Range<usize>;
/// With its keyword, key or field name.
pub(crate) type Item = (Option<String>, Node);

/// One source file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    pub(crate) path: PathBuf,
    /// Where its copy goes, from the folder of the script's copies.
    pub(crate) copy: PathBuf,
    pub(crate) source: String,
    /// What runs when the file is loaded.
    pub(crate) top: Vec<Statement>,
    pub(crate) classes: Vec<Class>,
    pub(crate) functions: Vec<Function>,
    /// In the language's own notation.
    pub(crate) imports: Vec<String>,
    /// Constants that the compiler needs to know, such as those in annotations.
    pub(crate) compile_time_names: HashSet<String>,
    /// What hands it the shared browser.
    pub(crate) edits: Vec<Edit>,
}

impl Unit {
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        line_of(&self.source, offset)
    }
}

pub(crate) fn line_of(source: &str, offset: usize) -> usize {
    source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) bases: Vec<String>,
    pub(crate) fields: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Helper,
    Constructor,
    /// The framework calls it before the tests.
    SetUp,
    /// It gives its result to a parameter of its name.
    Fixture,
    Test,
    Main,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// What a data provider is asked for by.
    pub(crate) alias: Option<String>,
    pub(crate) class: Option<String>,
    pub(crate) purpose: Purpose,
    /// With their defaults, and without `self`.
    pub(crate) parameters: Vec<(String, Option<Node>)>,
    /// Parameters, and what gives a list of rows for them.
    pub(crate) rows: Vec<(Vec<String>, Node)>,
    pub(crate) body: Vec<Statement>,
}

/// Whether other code may be put around a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// It may be skipped or repeated.
    Simple,
    /// It may be repeated.
    Compound,
    /// It leaves its block, or gives the block's value.
    Leaving,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) form: Form,
    /// The local variables that it brings in.
    pub(crate) declares: Vec<String>,
    pub(crate) node: Node,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Set where a call that gives a text may stand in its place.
    pub(crate) span: Option<Span>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// With the offset at which it is written.
    Text(String, usize),
    Name(String),
    Member(Box<Node>, String),
    Index(Box<Node>, Box<Node>),
    Call {
        receiver: Option<Box<Node>>,
        name: String,
        arguments: Vec<Item>,
    },
    /// Texts that are put together.
    Joined(Vec<Node>),
    /// A template with `{}` or `%s`, and what goes into it.
    Format(Box<Node>, Vec<Item>),
    List(Vec<Item>),
    Assign(Box<Node>, Box<Node>),
    /// A target, the list of its values, and the body.
    Each(Box<Node>, Box<Node>, Box<Node>),
    /// An assertion or a comparison.
    Compare(Vec<Node>),
    Return(Box<Node>),
    Block(Vec<Statement>),
    /// Runs only if its file is the script.
    IfMain(Box<Node>),
    /// Its value is that of its parts.
    Other(Vec<Node>),
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self { span: None, kind }
    }
}

impl Node {
    pub(crate) fn nothing() -> Self {
        Kind::Other(Vec::new()).into()
    }

    pub(crate) fn name(name: &str) -> Self {
        Kind::Name(name.into()).into()
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Kind::List(unnamed(items)).into()
    }

    pub(crate) fn assign(target: Self, value: Self) -> Self {
        Kind::Assign(target.into(), value.into()).into()
    }

    pub(crate) fn call(receiver: Option<Self>, name: &str, arguments: Vec<Item>) -> Self {
        Kind::Call { receiver: receiver.map(Box::new), name: name.into(), arguments }.into()
    }

    /// The names that it binds as a target.
    pub(crate) fn names(&self) -> Vec<String> {
        match &self.kind {
            Kind::Name(name) => vec![name.clone()],
            Kind::List(items) => items.iter().flat_map(|(_, item)| item.names()).collect(),
            _ => Vec::new(),
        }
    }
}

pub(crate) fn unnamed(nodes: impl IntoIterator<Item = Node>) -> Vec<Item> {
    nodes.into_iter().map(|node| (None, node)).collect()
}
