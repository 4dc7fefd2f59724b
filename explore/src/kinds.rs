//! The kinds of value that forms ask for by name.

use std::sync::LazyLock;

use regex::Regex;
use scenario::Input;

use crate::dates;
use crate::words::pattern;

/// What a kind's examples are.
#[derive(Clone, Copy)]
enum Use {
    /// Valid in each variation, so they can be new each time.
    Varied,
    Fixed,
    /// The same, but any word will mostly do, so they wait for a refusal.
    Reserve,
    /// Formats of a day in the future.
    Future,
}

/// The words that name each kind, and its examples, the likeliest first. Accounts and cards are
/// those of their standards' samples, and the phone numbers are kept for fiction.
#[rustfmt::skip]
const KINDS: &[(&str, Use, &[&str])] = &[
    ("iban", Use::Varied, &["DE89370400440532013000", "GB82WEST12345698765432", "NL91ABNA0417164300"]),
    ("bic|swift", Use::Fixed, &["DEUTDEFF", "DEUTDEFF500"]),
    ("cv[cv]2?|csc|security code", Use::Fixed, &["123", "1234"]),
    (r"exp\w* month", Use::Future, &["mm"]),
    (r"exp\w* year", Use::Future, &["yyyy", "yy"]),
    ("expiry|expiration|cc exp|valid thru", Use::Future, &["mm/yy", "mm/yyyy", "yyyy-mm", "yyyy-mm-dd", "mmyy"]),
    ("card ?(number|no)|cc number|credit card|luhn", Use::Varied, &["4111111111111111", "5555555555554444"]),
    (r"isbn\d*", Use::Varied, &["9780306406157", "0306406152", "978-0-306-40615-7"]),
    (r"ean\d*|gtin\d*|upc|barcode", Use::Varied, &["4006381333931", "036000291452"]),
    ("(vat|tax|ust) ?(id|number|no)", Use::Fixed, &["DE136695976", "GB980780684", "ATU13585627", "136695976"]),
    ("[ug]uid", Use::Varied, &["0b9c1d52-7f3e-4a10-9d2e-5c6b7a8f9e01"]),
    ("e ?mail", Use::Varied, &["lhoundmails@example.com", "lhound@example.org"]),
    ("(tele)?phone|tel|mobile|fax", Use::Fixed,
        &["2025550142", "+12025550142", "202-555-0142", "(202) 555-0142", "+1 202 555 0142", "02079460958"]),
    ("zip|zipcode|post(al)? ?code|postal|plz", Use::Fixed,
        &["12345", "1234", "SW1A 1AA", "1234 AB", "K1A 0B1", "123456", "123-4567"]),
    ("slug|permalink", Use::Varied, &["lhound-pages", "lhoundpages"]),
    ("currency", Use::Fixed, &["EUR", "USD"]),
    ("country code", Use::Fixed, &["DE", "US", "DEU", "+49"]),
    ("country", Use::Reserve, &["DE", "US", "USA", "Germany"]),
    ("state|province", Use::Reserve, &["CA", "California"]),
    ("colou?r", Use::Reserve, &["#336699", "red"]),
    ("time", Use::Reserve, &["10:30", "10:30:00", "10:30 AM"]),
    ("amount|price|total|cost|decimal|numeric|number|integer|positive|digits?", Use::Reserve,
        &["10", "10.50", "10,50", "1", "1000"]),
];
const DAYS_TO_EXPIRY: i32 = 1_100;

static NAMES: LazyLock<Vec<Regex>> =
    LazyLock::new(|| KINDS.iter().map(|(names, ..)| pattern(&format!(r"\b({names})\b"))).collect());

fn named(words: &str) -> Option<(Use, Vec<Input>)> {
    let (_, usage, examples) = KINDS[NAMES.iter().position(|names| names.is_match(words))?];
    let input = |example: &&str| match usage {
        Use::Varied => Input::Fresh((*example).into()),
        Use::Future => dates::written(DAYS_TO_EXPIRY, example).into(),
        Use::Fixed | Use::Reserve => (*example).into(),
    };
    Some((usage, examples.iter().map(input).collect()))
}

/// Values of the kind that these words name.
pub(crate) fn examples(words: &str) -> Vec<Input> {
    named(words).map(|(_, examples)| examples).unwrap_or_default()
}

/// The same for a kind that is sure to refuse a plain word.
pub(crate) fn first_choices(words: &str) -> Vec<Input> {
    let sure = named(words).filter(|(usage, _)| !matches!(usage, Use::Reserve));
    sure.map(|(_, examples)| examples).unwrap_or_default()
}
