//! The Rust front end.

mod definitions;
mod expressions;
mod manifest;
mod project;

use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use crate::Error;
use crate::outline::{Purpose, Unit};
use crate::script::Style;
pub(crate) use project::{files_used_by, write};

const MAX_TOKENS_IN_A_STATEMENT: usize = 5_000;

pub(crate) fn parse(source: &str, path: &Path) -> Result<(Unit, Style), Error> {
    let error = |span: proc_macro2::Span, problem| Error::Syntax {
        path: path.into(),
        line: span.start().line,
        problem,
    };
    // Spaces in the place of a byte order mark keep the offsets.
    let text = source.strip_prefix('\u{feff}').map_or(source.into(), |rest| format!("   {rest}"));
    let tokens: TokenStream = text.parse().map_err(|own: proc_macro2::LexError| {
        error(own.span(), "a bracket or a quote is not closed".into())
    })?;
    if longest_statement(&tokens) > MAX_TOKENS_IN_A_STATEMENT {
        return Err(Error::Unusable(path.into(), "the limit for a statement is 5,000 tokens"));
    }
    let file = syn::parse2(tokens).map_err(|own| error(own.span(), own.to_string()))?;
    let unit = definitions::outline(source, &file);
    let has = |purpose| unit.functions.iter().any(|function| function.purpose == purpose);
    let style = match (has(Purpose::Main), has(Purpose::Test)) {
        (true, _) => Style::Plain,
        (false, true) => Style::CargoTest,
        (false, false) => Style::Helper,
    };
    Ok((unit, style))
}

/// A statement counts the tokens before it in those that it is inside of.
fn longest_statement(tokens: &TokenStream) -> usize {
    let (mut pending, mut longest) = (vec![(tokens.clone(), 0)], 0);
    while let Some((stream, outer)) = pending.pop() {
        let (mut count, mut follows_block) = (outer, false);
        for token in stream {
            let starts_item = matches!(&token, TokenTree::Ident(word) if ["fn", "impl", "struct"].iter().any(|own| word == own));
            count = if follows_block && starts_item { outer + 1 } else { count + 1 };
            longest = longest.max(count);
            match token {
                TokenTree::Group(group) => {
                    follows_block = true;
                    pending.push((group.stream(), count));
                }
                TokenTree::Punct(mark) if mark.as_char() == ';' => count = outer,
                _ => {}
            }
        }
    }
    longest
}
