//! Counts, sizes and times as a reader is shown them.

use bytesize::ByteSize;

const TIME_UNITS: [(f64, &str, &str); 5] = [
    (31_536_000.0, "year", "years"),
    (86_400.0, "day", "days"),
    (3_600.0, "hour", "hours"),
    (60.0, "minute", "minutes"),
    (1.0, "second", "seconds"),
];

/// A whole number, with commas between its thousands.
pub(crate) fn grouped(number: f64) -> String {
    indicatif::HumanCount(number.round() as u64).to_string()
}

/// An estimate, of which only two digits mean anything.
pub(crate) fn roughly(number: u64) -> String {
    let step = 10_f64.powi(number.max(10).ilog10() as i32 - 1);
    let rounded = grouped((number as f64 / step).round() * step);
    if number < 100 { rounded } else { format!("about {rounded}") }
}

pub(crate) fn counted(count: f64, one: &str, many: &str) -> String {
    let number = if count >= 100.0 { grouped(count) } else { count.to_string() };
    format!("{number} {}", if count == 1.0 { one } else { many })
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string().replace(".0 ", " ")
}

/// Such as `4m 56s`.
pub(crate) fn duration(seconds: f64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds.ceil() as u64)).to_string()
}

/// In its largest unit, such as `13 hours`.
pub(crate) fn span(seconds: f64) -> String {
    let is_enough = |&&(unit, ..): &&(f64, _, _)| seconds >= unit;
    let &(unit, one, many) = TIME_UNITS.iter().find(is_enough).unwrap_or(&TIME_UNITS[4]);
    counted((seconds / unit).round(), one, many)
}

/// Such as `5 times per minute`.
pub(crate) fn frequency(per_second: f64) -> String {
    let is_whole = |&&(seconds, ..): &&(f64, _, _)| per_second * seconds > 0.999;
    let &(seconds, unit, _) = TIME_UNITS.iter().rfind(is_whole).unwrap_or(&TIME_UNITS[0]);
    match (per_second * seconds * 10.0).round() / 10.0 {
        1.0 => format!("once per {unit}"),
        times => format!("{} per {unit}", counted(times, "time", "times")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_has_two_digits() {
        let told = [0, 7, 99, 1_549, 48_312, u64::MAX].map(roughly);
        assert_eq!(told[..5], ["0", "7", "99", "about 1,500", "about 48,000"]);
    }
}
