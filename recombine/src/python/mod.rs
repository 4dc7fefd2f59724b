//! The Python front end: what a script is, what it types, and where it starts.

mod constants;
mod index;
mod style;

use std::path::Path;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Mod, PythonVersion};
use ruff_python_parser::{Mode, ParseOptions, lexer, parse};
use ruff_text_size::TextSize;
use url::Url;

use crate::Error;
use crate::typed::Typed;
pub(crate) use style::Style;

/// The parser recurses once for each token at worst, which these two keep within its stack.
const MAX_TOKENS_IN_A_STATEMENT: usize = 20_000;
const STACK_BYTES: usize = 512 * 1024 * 1024;

#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    pub(crate) style: Style,
    /// Whether running the file does more than define things.
    pub(crate) acts_at_top_level: bool,
    pub(crate) typed: Vec<Typed>,
    pub(crate) first_url: Option<Url>,
}

pub(crate) fn analyse(source: &str, path: &Path) -> Result<Analysis, Error> {
    if longest_statement(source) > MAX_TOKENS_IN_A_STATEMENT {
        return Err(Error::Unusable(path.into(), "the limit for a statement is 20,000 tokens"));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let work = thread.spawn_scoped(scope, || analyse_here(source, path));
        let outcome = work.map_err(|error| Error::Io(path.into(), error))?.join();
        outcome.unwrap_or_else(|_| Err(Error::Unusable(path.into(), "the parser failed on it")))
    })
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

fn analyse_here(source: &str, path: &Path) -> Result<Analysis, Error> {
    let syntax_error = |at: TextSize, problem: String| {
        let before = &source.as_bytes()[..at.to_usize().min(source.len())];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let text = source.lines().nth(line - 1).unwrap_or_default().trim_start();
        let is_python_2 =
            text.starts_with("print ") || text.starts_with("except ") && text.contains(',');
        let problem =
            if is_python_2 { "this is Python 2; scripts must be Python 3".into() } else { problem };
        Error::Syntax { path: path.into(), line, problem }
    };
    // Without a target version, Python 2's `except X, e:` passes as the syntax of 3.14.
    let options = ParseOptions::from(Mode::Module).with_target_version(PythonVersion::PY313);
    let parsed = parse(source, options)
        .map_err(|error| syntax_error(error.location.start(), error.error.to_string()))?;
    if let Some(error) = parsed.unsupported_syntax_errors().first() {
        return Err(syntax_error(error.range.start(), error.to_string()));
    }
    let body = match parsed.syntax() {
        Mod::Module(module) => module.body.as_slice(),
        Mod::Expression(_) => &[],
    };
    let index = index::Index::of(source, body);
    Ok(Analysis {
        style: Style::of(body, &index),
        acts_at_top_level: style::acts_at_top_level(&index),
        typed: constants::typed(&index),
        first_url: constants::first_url(&index),
    })
}
