//! WebDriver's codes for the keys that have names.

/// By the web's name, then by Selenium's and by that of the key's place where those differ.
const KEYS: &[(&[&str], char)] = &[
    (&["Cancel", "Abort"], '\u{e001}'),
    (&["Help"], '\u{e002}'),
    (&["Backspace", "BKSP"], '\u{e003}'),
    (&["Tab"], '\u{e004}'),
    (&["Clear"], '\u{e005}'),
    (&["Enter", "Return", "NumpadEnter"], '\u{e006}'),
    (&["Shift", "ShiftLeft", "ShiftRight"], '\u{e008}'),
    (&["Control", "Ctrl", "ControlLeft", "ControlRight"], '\u{e009}'),
    (&["Alt", "AltLeft", "AltRight"], '\u{e00a}'),
    (&["Pause"], '\u{e00b}'),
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
    (&["Meta", "Command", "MetaLeft", "MetaRight"], '\u{e03d}'),
];
const F1: u32 = 0xe031;
/// The keys that are named after the sign which they type.
#[rustfmt::skip]
const SIGNS: &[(&[&str], char)] = &[
    (&["Semicolon"], ';'), (&["Equal", "Equals", "NumpadEqual"], '='), (&["Comma", "Separator"], ','),
    (&["Minus", "Subtract", "NumpadSubtract"], '-'), (&["Period", "Decimal", "NumpadDecimal"], '.'),
    (&["Slash", "Divide", "NumpadDivide"], '/'), (&["Multiply", "NumpadMultiply"], '*'),
    (&["Add", "NumpadAdd"], '+'), (&["Backquote"], '`'), (&["BracketLeft"], '['),
    (&["Backslash"], '\\'), (&["BracketRight"], ']'), (&["Quote"], '\''),
];
/// These type nothing, and WebDriver has no code for them. Each has the `keyCode` that pages see.
#[rustfmt::skip]
const SILENT_KEYS: &[(&str, u8)] = &[
    ("CapsLock", 20), ("NumLock", 144), ("ScrollLock", 145), ("AltGraph", 225), ("ContextMenu", 93),
    ("PrintScreen", 44), ("Print", 42), ("Select", 41), ("Open", 43), ("Execute", 43),
    ("Convert", 28), ("NonConvert", 29), ("Accept", 30), ("ModeChange", 31), ("Process", 229),
    ("AudioVolumeMute", 173), ("AudioVolumeDown", 174), ("AudioVolumeUp", 175), ("VolumeDown", 182),
    ("VolumeUp", 183), ("MediaTrackNext", 176), ("MediaTrackPrevious", 177), ("MediaStop", 178),
    ("MediaPlayPause", 179), ("Attn", 246), ("CrSel", 247), ("Props", 247), ("ExSel", 248),
    ("EraseEof", 249), ("Play", 250), ("ZoomOut", 251), ("Dead", 0), ("Compose", 0), ("Fn", 0),
    ("Unidentified", 0), ("Power", 0), ("Eject", 0), ("SoftLeft", 0), ("SoftRight", 0),
    ("Camera", 0), ("Call", 0), ("EndCall", 0),
];
const KEY_CODE_OF_F13: u8 = 124;

/// The `keyCode` of a key that types nothing and is in no [`chord`], such as `CapsLock`.
pub fn silent_key(name: &str) -> Option<u8> {
    match name.strip_prefix('F').and_then(|rest| rest.parse::<u8>().ok()) {
        Some(number @ 13..=24) => Some(KEY_CODE_OF_F13 + (number - 13)),
        _ => SILENT_KEYS.iter().find(|(own, _)| *own == name).map(|&(_, code)| code),
    }
}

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
    let place = ["Key", "Digit", "Numpad", "NUMPAD"].iter().find_map(|own| name.strip_prefix(own));
    match (name.parse(), place.map(str::parse::<char>)) {
        (Ok('\r' | '\n'), _) => return key("Enter"),
        (Ok(character), _) => return Some(character),
        (_, Some(Ok(character))) => return Some(character.to_ascii_lowercase()),
        _ => {}
    }
    let name = name.trim().replace('_', "");
    if let Some(number @ 1..=12) = name.strip_prefix('F').and_then(|rest| rest.parse::<u32>().ok())
    {
        return char::from_u32(F1 + number - 1);
    }
    let is_named = |names: &[&str]| names.iter().any(|own| own.eq_ignore_ascii_case(&name));
    KEYS.iter().chain(SIGNS).find(|(names, _)| is_named(names)).map(|&(_, code)| code)
}

#[cfg(test)]
mod tests {
    use super::chord;

    #[test]
    fn reads_names_characters_and_chords() {
        assert_eq!(chord("PAGE_DOWN"), Some(vec!['\u{e00f}']));
        assert_eq!(chord("Control++"), Some(vec!['\u{e009}', '+']));
        assert_eq!(chord("ctrl+shift+F2"), Some(vec!['\u{e009}', '\u{e008}', '\u{e032}']));
        assert_eq!(chord("ControlLeft+KeyA"), chord("Control+a"));
        assert_eq!(["NumpadEnter", "\r"].map(chord), ["Enter"; 2].map(chord));
        assert_eq!(["Digit7", "NUMPAD7", "Slash"].map(chord), ["7", "7", "/"].map(chord));
        assert_eq!((chord("Entr"), chord("")), (None, None));
    }
}
