//! WebDriver's codes for the keys that have names.

/// By the web's name, then by Selenium's where that differs.
const KEYS: &[(&[&str], char)] = &[
    (&["Backspace", "BKSP"], '\u{e003}'),
    (&["Tab"], '\u{e004}'),
    (&["Enter", "Return"], '\u{e006}'),
    (&["Shift"], '\u{e008}'),
    (&["Control", "Ctrl"], '\u{e009}'),
    (&["Alt"], '\u{e00a}'),
    (&["Escape", "Esc"], '\u{e00c}'),
    (&["Space"], ' '),
    (&["PageUp", "PgUp"], '\u{e00e}'),
    (&["PageDown", "PgDn"], '\u{e00f}'),
    (&["End"], '\u{e010}'),
    (&["Home"], '\u{e011}'),
    (&["ArrowLeft", "Left"], '\u{e012}'),
    (&["ArrowUp", "Up"], '\u{e013}'),
    (&["ArrowRight", "Right"], '\u{e014}'),
    (&["ArrowDown", "Down"], '\u{e015}'),
    (&["Insert"], '\u{e016}'),
    (&["Delete", "Del"], '\u{e017}'),
    (&["Meta", "Command"], '\u{e03d}'),
];
const F1: u32 = 0xe031;

/// WebDriver's codes for the keys of a chord such as `Control+a`, in the order in which they go down.
pub fn chord(text: &str) -> Option<Vec<char>> {
    let (held, last) = match text.strip_suffix('+') {
        Some(held) => (held, "+"),
        None => text.rsplit_once('+').unwrap_or(("", text)),
    };
    held.split('+').filter(|name| !name.is_empty()).chain([last]).map(key).collect()
}

/// The web's name for the key that has this code.
pub fn key_name(code: char) -> String {
    match (KEYS.iter().find(|(_, own)| *own == code), u32::from(code).checked_sub(F1)) {
        (Some((names, _)), _) => names[0].into(),
        (_, Some(number @ 0..12)) => format!("F{}", number + 1),
        _ => code.into(),
    }
}

fn key(name: &str) -> Option<char> {
    if let Ok(character) = name.parse() {
        return Some(character);
    }
    let name = name.trim().replace('_', "");
    if let Some(number @ 1..=12) = name.strip_prefix('F').and_then(|rest| rest.parse::<u32>().ok())
    {
        return char::from_u32(F1 + number - 1);
    }
    let is_named = |names: &[&str]| names.iter().any(|own| own.eq_ignore_ascii_case(&name));
    KEYS.iter().find(|(names, _)| is_named(names)).map(|&(_, code)| code)
}

#[cfg(test)]
mod tests {
    use super::chord;

    #[test]
    fn reads_names_characters_and_chords() {
        assert_eq!(chord("PAGE_DOWN"), Some(vec!['\u{e00f}']));
        assert_eq!(chord("Control++"), Some(vec!['\u{e009}', '+']));
        assert_eq!(chord("ctrl+shift+F2"), Some(vec!['\u{e009}', '\u{e008}', '\u{e032}']));
        assert_eq!((chord("Entr"), chord("")), (None, None));
    }
}
