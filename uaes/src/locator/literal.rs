//! Text as a literal of each language that locators are written in.

pub(super) use scenario::xpath_literal as xpath;

/// Invisible characters that would reorder or break the line of source that they stand in.
fn is_disruptive(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{a0}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}')
        || matches!(letter, '\u{2066}'..='\u{2069}' | '\u{e000}'..='\u{f8ff}' | '\u{feff}')
}

fn quoted(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => literal.extend(['\\', letter]),
            // Java reads a line break's `\u` escape as a line break.
            '\n' => literal += "\\n",
            '\r' => literal += "\\r",
            _ if is_escaped(letter) => {
                for unit in letter.encode_utf16(&mut [0; 2]) {
                    literal += &format!("\\u{unit:04x}");
                }
            }
            _ => literal.push(letter),
        }
    }
    literal + "\""
}

/// For Python and JavaScript.
pub(crate) fn string(text: &str) -> String {
    quoted(text, is_disruptive)
}

/// In ASCII, since before Java 18 the encoding of source files depends on the machine.
pub(crate) fn java_string(text: &str) -> String {
    quoted(text, |letter| letter.is_control() || !letter.is_ascii())
}

pub(super) fn css_string(text: &str) -> String {
    format!("'{}'", css_escaped(text, |_, letter| !matches!(letter, '\'' | '\\')))
}

pub(super) fn css_name(text: &str) -> String {
    css_escaped(text, |at, letter| {
        let is_inside =
            at > 0 && (letter == '-' || letter.is_ascii_digit() && !text.starts_with('-'));
        letter.is_alphabetic() || letter == '_' || is_inside
    })
}

fn css_escaped(text: &str, is_plain: impl Fn(usize, char) -> bool) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        match letter {
            _ if is_plain(at, letter) && !letter.is_control() => escaped.push(letter),
            _ if letter.is_ascii_punctuation() => escaped.extend(['\\', letter]),
            _ => escaped += &format!("\\{:x} ", u32::from(letter)),
        }
    }
    escaped
}

/// A JavaScript pattern for a whole text, with any digits and spaces between its characters if
/// `skips_digits`.
pub(super) fn whole_text_pattern(text: &str, skips_digits: bool) -> String {
    let gap = if skips_digits { "[\\s\\d]*" } else { "\\s*" };
    let mut pattern = format!("/^{gap}");
    for letter in text.chars() {
        match letter {
            _ if letter.is_whitespace() => pattern += if skips_digits { gap } else { "\\s+" },
            _ if letter.is_ascii_punctuation() && skips_digits => {
                pattern += &format!("\\d*\\{letter}\\d*")
            }
            _ if letter.is_ascii_punctuation() => pattern.extend(['\\', letter]),
            _ if is_disruptive(letter) => pattern += &format!("\\u{:04x}", u32::from(letter)),
            _ => pattern.push(letter),
        }
    }
    format!("{pattern}{gap}$/")
}
