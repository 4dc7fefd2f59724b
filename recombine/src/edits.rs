//! The plan of edits to a source file, and the few that differ between languages.

use crate::Language;
use crate::outline::Span;

/// Text to put around a span, or in its place. No edit adds a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub(crate) span: Span,
    before: String,
    after: String,
    keeps_source: bool,
}

impl Edit {
    pub(crate) fn around(span: Span, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { span, before: before.into(), after: after.into(), keeps_source: true }
    }

    pub(crate) fn instead(span: Span, text: impl Into<String>) -> Self {
        Self { span, before: text.into(), after: String::new(), keeps_source: false }
    }
}

/// Edits nest as the syntax does; of two on one span, the earlier is the outer.
pub(crate) fn apply(source: &str, edits: &[Edit]) -> String {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
    edits.dedup();
    let (mut copy, mut done) = (String::new(), 0);
    let mut open: Vec<&Edit> = Vec::new();
    for next in edits.into_iter().map(Some).chain([None]) {
        let start = next.map_or(source.len(), |edit| edit.span.start);
        while let Some(ended) = open.pop_if(|edit| edit.span.end <= start) {
            copy += &source[done..ended.span.end];
            copy += &ended.after;
            done = ended.span.end;
        }
        // What was in a replaced span is gone.
        if start < done {
            continue;
        }
        copy += &source[done..start];
        done = start;
        let Some(edit) = next else { break };
        copy += &edit.before;
        if edit.keeps_source {
            open.push(edit);
        } else {
            copy.extend(source[edit.span.clone()].matches(['\r', '\n']));
            done = edit.span.end;
        }
    }
    copy
}

impl Language {
    /// Has the runtime put this round's values into a text, or into an address.
    pub(crate) fn varying(self, span: Span, names: &[&str], is_address: bool) -> Edit {
        let names: Vec<String> = names.iter().map(|name| self.literal(name)).collect();
        let names = names.join(", ");
        let function = match (self, is_address) {
            (Self::Python, false) => "leakhound.vary(",
            (Self::Python, true) => "leakhound.vary_address(",
            (Self::Java, false) => "leakhound.Run.vary(",
            (Self::Java, true) => "leakhound.Run.varyAddress(",
            (Self::Rust, false) => "leakhound_runtime::vary(",
            (Self::Rust, true) => "leakhound_runtime::vary_address(",
        };
        let after =
            if self == Self::Rust { format!(", &[{names}])") } else { format!(", {names})") };
        Edit::around(span, function, after)
    }

    /// Skips these statements in a session that is signed in.
    pub(crate) fn signing_in(self, statements: &[Span]) -> Vec<Edit> {
        let whole = statements[0].start..statements[statements.len() - 1].end;
        match self {
            Self::Java => vec![Edit::around(
                whole,
                "if (leakhound.Run.signsIn()) { ",
                " leakhound.Run.signedIn(); }",
            )],
            Self::Rust => {
                vec![Edit::around(
                    whole,
                    "if leakhound_runtime::signs_in() { ",
                    " leakhound_runtime::signed_in(); }",
                )]
            }
            // A block would need a line of its own.
            Self::Python => {
                let guard = |span: &Span| {
                    let question =
                        if span.start == whole.start { "signs_in()" } else { "is_signing_in" };
                    let after = if span.end == whole.end { "; leakhound.signed_in()" } else { "" };
                    Edit::around(span.clone(), format!("if leakhound.{question}: "), after)
                };
                statements.iter().map(guard).collect()
            }
        }
    }

    /// Repeats these statements. Python's runtime does that by their lines.
    pub(crate) fn looping(self, span: Span) -> Option<Edit> {
        match self {
            Self::Java => Some(Edit::around(span, "do { ", " } while (leakhound.Run.again());")),
            Self::Rust => {
                Some(Edit::around(span, "loop { ", " if !leakhound_runtime::again() { break; } }"))
            }
            Self::Python => None,
        }
    }

    /// In ASCII, so that no encoding and no invisible character can change what it says.
    pub(crate) fn literal(self, text: &str) -> String {
        let escaped = text.chars().map(|character| match (character, self) {
            ('"' | '\\', _) => format!("\\{character}"),
            // Java reads a line break's `\u` escape as a line break.
            ('\n', _) => "\\n".into(),
            ('\r', _) => "\\r".into(),
            (' '..='~', _) => character.into(),
            (_, Self::Rust) => character.escape_unicode().to_string(),
            (_, Self::Java) | ('\0'..='\u{ffff}', _) => character
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect(),
            _ => format!("\\U{:08x}", u32::from(character)),
        });
        format!("\"{}\"", escaped.collect::<String>())
    }
}
