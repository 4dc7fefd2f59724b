//! Days and times, in the formats that forms ask for.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::{Captures, Regex};

use crate::words::pattern;

const SECONDS_IN_A_DAY: u64 = 24 * 60 * 60;
#[rustfmt::skip]
pub(crate) const USUAL_FORMATS: &[&str] = &[
    "yyyy-mm-dd", "dd.mm.yyyy", "mm/dd/yyyy", "dd/mm/yyyy", "yyyy/mm/dd", "dd-mm-yyyy",
    "yyyy-mm-dd hh:mm", "yyyy-mm-ddThh:mm:ss",
];

static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b( (yyyy|yy|jjjj|mm?|dd?|tt) ([-/.](yyyy|yy|jjjj|mm?|dd?|tt)){1,2} | yyyymmdd )
        (('?t'?|\ )hh:mm(:ss)?)?\b | \bhh:mm(:ss)?\b",
    )
});
static PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)hh:mm|:ss|yyyy|jjjj|yy|mm?|dd?|tt|'"));
/// From today, the likeliest first. Far days keep a stored scenario valid for long.
static DAYS: LazyLock<Vec<(Regex, &[i32])>> = LazyLock::new(|| {
    let days: [(_, &[i32]); _] = [
        (r"\b((not|cannot) be in the future|past|before today|not be after)\b", &[-400, -7]),
        (r"\b(birth\w*|dob|born|years old)\b", &[-12_800, -400]),
        (r"\b(after|later|end|until|due|deadline|expir\w*|return|check ?out)\b", &[403, 10, 800]),
        (r"\b(future|start|begin|arrival|check ?in)\b", &[400, 7, -400]),
    ];
    days.into_iter().map(|(source, days)| (pattern(source), days)).collect()
});
static NOT_PAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(not|cannot|t) be in the past\b"));

/// A format such as `dd.MM.yyyy` that the text spells out.
pub(crate) fn format_in(text: &str) -> Option<&str> {
    FORMAT.find(text).map(|found| found.as_str())
}

/// The days from today that these words call for, if they call for any.
pub(crate) fn days_for(words: &str) -> Option<&'static [i32]> {
    let words = NOT_PAST.replace(words, "future");
    DAYS.iter().find(|(own, _)| own.is_match(&words)).map(|(_, days)| *days)
}

/// The day that is so many days from today, at half past ten.
pub(crate) fn written(days: i32, format: &str) -> String {
    let span = Duration::from_secs(u64::from(days.unsigned_abs()) * SECONDS_IN_A_DAY);
    let time = if days < 0 { SystemTime::now() - span } else { SystemTime::now() + span };
    let stamp = humantime::format_rfc3339(time.max(SystemTime::UNIX_EPOCH)).to_string();
    let part = |found: &Captures| match &*found[0].to_lowercase() {
        "hh:mm" => "10:30",
        ":ss" => ":00",
        "yyyy" | "jjjj" => &stamp[..4],
        "yy" => &stamp[2..4],
        "mm" | "m" => &stamp[5..7],
        "dd" | "d" | "tt" => &stamp[8..10],
        _ => "",
    };
    PART.replace_all(format, part).into()
}
