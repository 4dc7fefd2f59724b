//! The Java front end.

mod definitions;
mod expressions;
mod project;

use std::path::Path;

use tree_sitter::{Node as Syntax, Parser};

use crate::Error;
use crate::edits::Edit;
use crate::outline::{Purpose, Unit};
use crate::script::Style;
pub(crate) use project::{files_used_by, write};

const DRIVERS: &[&str] = &[
    "ChromeDriver",
    "ChromiumDriver",
    "FirefoxDriver",
    "EdgeDriver",
    "SafariDriver",
    "InternetExplorerDriver",
    "OperaDriver",
    "PhantomJSDriver",
];
const SHARED_DRIVER: &str = "leakhound.SharedDriver";

pub(crate) fn parse(source: &str, path: &Path) -> Result<(Unit, Style), Error> {
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_java::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(source, None));
    let tree = tree.ok_or(Error::Unusable(path.into(), "the parser failed on it"))?;
    let root = tree.root_node();
    if root.has_error() {
        let mut wrong = root;
        while let Some(inner) = wrong.children(&mut wrong.walk()).find(Syntax::has_error) {
            wrong = inner;
        }
        let problem = if wrong.is_missing() {
            format!("`{}` is missing", wrong.kind())
        } else {
            "this is no Java".into()
        };
        return Err(Error::Syntax {
            path: path.into(),
            line: wrong.start_position().row + 1,
            problem,
        });
    }
    let mut unit = definitions::outline(source, root);
    note_drivers_and_constants(source, root, &mut unit);
    let style = style_of(&unit, source);
    Ok((unit, style))
}

fn style_of(unit: &Unit, source: &str) -> Style {
    let has = |purpose| unit.functions.iter().any(|function| function.purpose == purpose);
    let imports = |start: &str| unit.imports.iter().any(|import| import.starts_with(start));
    let is_abstract =
        unit.classes.iter().any(|class| source.contains(&format!("abstract class {}", class.name)));
    match has(Purpose::Test) && !is_abstract {
        true if imports("org.testng.annotations") || source.contains("@org.testng") => {
            Style::Testng
        }
        true if source.contains("org.junit.jupiter") && !imports("org.junit.Test") => Style::Junit5,
        true => Style::Junit4,
        false if has(Purpose::Main) => Style::Plain,
        false => Style::Helper,
    }
}

/// One walk over all the nodes, which needs no recursion.
fn note_drivers_and_constants(source: &str, root: Syntax, unit: &mut Unit) {
    let text = |node: Syntax| &source[node.byte_range()];
    let is_driver = |node| DRIVERS.contains(&text(node).rsplit('.').next().unwrap_or_default());
    let mut pending = vec![(root, false)];
    while let Some((node, mut is_constant)) = pending.pop() {
        let field = |name| node.child_by_field_name(name);
        let mut replace =
            |node: Syntax, text: &str| unit.edits.push(Edit::instead(node.byte_range(), text));
        match node.kind() {
            "annotation" | "switch_label" => is_constant = true,
            "identifier" if is_constant => _ = unit.compile_time_names.insert(text(node).into()),
            "type_identifier" | "scoped_type_identifier" if is_driver(node) => {
                replace(node, SHARED_DRIVER);
                continue;
            }
            "method_reference" if text(node).ends_with("new") => {
                let class = node.named_child(0).filter(|&class| is_driver(class));
                class.into_iter().for_each(|class| replace(class, SHARED_DRIVER));
                continue;
            }
            "object_creation_expression" => {
                field("type")
                    .filter(|&class| text(class) == "RemoteWebDriver")
                    .into_iter()
                    .for_each(|class| replace(class, SHARED_DRIVER));
            }
            "method_invocation" if text(node).starts_with("WebDriverManager.") => {
                match field("name").map(text) {
                    Some("setup") => replace(node, "leakhound.Run.needsNoDownload()"),
                    Some("create") => replace(node, "new leakhound.SharedDriver()"),
                    _ => {}
                }
                continue;
            }
            "method_invocation" if text(node).starts_with("System.exit(") => {
                field("object").into_iter().for_each(|system| replace(system, "leakhound.Run"));
            }
            _ => {}
        }
        pending.extend(node.named_children(&mut node.walk()).map(|child| (child, is_constant)));
    }
}
