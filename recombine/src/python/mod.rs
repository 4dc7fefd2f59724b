//! The Python front end.

mod definitions;
mod expressions;
mod imports;
mod style;

use std::path::{Path, PathBuf};

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Mod, PythonVersion};
use ruff_python_parser::{Mode, ParseOptions, lexer};
use ruff_text_size::TextSize;
use serde_json::json;

use crate::Error;
use crate::outline::{Unit, line_of};
use crate::plan::{Output, Part, embedded};
use crate::script::Style;
pub(crate) use imports::files_used_by;

const MAX_TOKENS_IN_A_STATEMENT: usize = 20_000;

pub(crate) fn parse(source: &str, path: &Path) -> Result<(Unit, Style), Error> {
    if longest_statement(source) > MAX_TOKENS_IN_A_STATEMENT {
        return Err(Error::Unusable(path.into(), "the limit for a statement is 20,000 tokens"));
    }
    let syntax_error = |at: TextSize, problem: String| {
        let line = line_of(source, at.into());
        let text = source.lines().nth(line - 1).unwrap_or_default().trim_start();
        let is_python_2 =
            text.starts_with("print ") || text.starts_with("except ") && text.contains(',');
        let problem =
            if is_python_2 { "this is Python 2; scripts must be Python 3".into() } else { problem };
        Error::Syntax { path: path.into(), line, problem }
    };
    // Without a target version, Python 2's `except X, e:` passes as the syntax of 3.14.
    let options = ParseOptions::from(Mode::Module).with_target_version(PythonVersion::PY313);
    let parsed = ruff_python_parser::parse(source, options)
        .map_err(|error| syntax_error(error.location.start(), error.error.to_string()))?;
    if let Some(error) = parsed.unsupported_syntax_errors().first() {
        return Err(syntax_error(error.range.start(), error.to_string()));
    }
    let body = match parsed.syntax() {
        Mod::Module(module) => module.body.as_slice(),
        Mod::Expression(_) => &[],
    };
    Ok((definitions::outline(source, body), style::of(body)))
}

fn longest_statement(source: &str) -> usize {
    let mut lexer = lexer::lex(source, Mode::Module);
    let (mut longest, mut current) = (0, 0);
    loop {
        current = match lexer.next_token() {
            TokenKind::EndOfFile => return longest,
            TokenKind::Newline => 0,
            TokenKind::NonLogicalNewline | TokenKind::Comment => current,
            _ => current + 1,
        };
        longest = longest.max(current);
    }
}

pub(crate) fn write(parts: &mut [Part], output: &mut Output) -> Result<PathBuf, Error> {
    let runtime = embedded!["python/leakhound_runtime":
        "__init__.py", "checkpoint.py", "drivers.py", "legacy.py", "looping.py", "pages.py", "plan.py",
        "rounds.py", "running.py", "session.py", "substitution.py", "values.py"
    ];
    for (name, source) in runtime {
        output.add(Path::new("leakhound_runtime").join(name), source);
    }
    for (part, number) in parts.iter_mut().zip(1..) {
        let (units, mut files) = (&part.script.whole().units, Vec::new());
        let is_changed = |&at: &usize| at == 0 || units[at].source != part.copies[at];
        for at in (0..units.len()).filter(is_changed) {
            let stem = units[at].path.file_stem().unwrap_or_default().to_string_lossy();
            // With neither `test` at its start nor at its end, pytest does not collect it.
            let suffix = if at == 0 { number.to_string() } else { format!("{number}_{at}") };
            let copy = format!("copies/copy_of_{stem}_{suffix}.py");
            output.add_copy(&copy, "#", &part.copies[at]);
            let original = if part.script.is_scenario {
                copy.clone()
            } else {
                output.way_to(&units[at].path)?
            };
            files.push(json!({ "original": original, "copy": copy }));
        }
        let roots = imports::roots_in_use(units).into_iter().map(|root| output.way_to(&root));
        part.particulars = json!({ "uses_playwright": part.script.uses_playwright(), "files": files, "paths": roots.collect::<Result<Vec<_>, _>>()? });
    }
    let [(name, test)] = embedded!["python": "test_recombined.py"];
    Ok(output.add_marked(name, "#", test))
}
