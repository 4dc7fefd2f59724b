//! What a browser or a page makes new each time.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use hyper::header::CONTENT_TYPE;
use regex::Regex;

use crate::round::Exchange;
use crate::routine::{Source, Step};
use crate::text::{Encoding, pattern};

/// A time that is further from the request's is data, or the stamp of a build.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(60);

static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"));
static FRACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^0\.\d{10,}$"));
static BUSTS_CACHE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(_|_dc|cb|rnd|rand(om)?|(no|prevent|anti).?cache|.*bust(er)?)$")
});
static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"boundary="?([^";]{8,})"#));
static FILE_STEM: LazyLock<Regex> = LazyLock::new(|| pattern(r#"; filename="([^"./\\]+)"#));

pub(super) fn is_uuid(value: &str) -> bool {
    UUID.is_match(value)
}

/// How to renew a value that is the time of its request, or is there to get past caches.
pub(super) fn source(exchange: &Exchange, name: &str, value: &str) -> Option<Source> {
    let sent = SystemTime::now() - exchange.sent.map(|sent| sent.elapsed()).unwrap_or_default();
    let is_now = |time: SystemTime| {
        sent.duration_since(time).unwrap_or_else(|ahead| ahead.duration()) < CLOCK_TOLERANCE
    };
    let since_epoch = |unit: fn(u64) -> Duration| {
        value.parse().is_ok_and(|count| is_now(SystemTime::UNIX_EPOCH + unit(count)))
    };
    match value.len() {
        13 if since_epoch(Duration::from_millis) => Some(Source::Milliseconds),
        10 if since_epoch(Duration::from_secs) => Some(Source::Seconds),
        20..=30 if humantime::parse_rfc3339(value).is_ok_and(is_now) => Some(Source::Timestamp),
        6.. if FRACTION.is_match(value) || BUSTS_CACHE.is_match(name) => Some(random_like(value)),
        _ => exchange.new_values.iter().any(|own| own == value).then(|| random_like(value)),
    }
}

/// The page's own value may be a session's, and an example is stored.
pub(super) fn random_like(value: &str) -> Source {
    Source::Random { example: scenario::shaped_like(value, fastrand::u64(..)) }
}

/// Whether a pair of a query is new each time. A value with no name comes as a name.
pub(super) fn is_new_pair(exchange: &Exchange, name: &str, value: &str) -> bool {
    source(exchange, name, if value.is_empty() { name } else { value }).is_some()
}

pub(crate) fn has_new_address(exchange: &Exchange) -> bool {
    exchange.query().any(|(name, value)| is_new_pair(exchange, &name, &value))
}

/// Gives the multipart body of the step at `index` a new boundary and new file names each time.
pub(super) fn renew_multipart(
    exchange: &Exchange,
    index: usize,
    step: &mut Step,
    values: &mut BTreeMap<String, Source>,
) {
    let Some(found) = BOUNDARY.captures(exchange.header(CONTENT_TYPE)) else { return };
    let name = format!("boundary {index}");
    for text in step.headers.get_mut("content-type").into_iter().chain([&mut step.body]) {
        text.put_slot("", &found[1], &name, Encoding::Plain);
    }
    values.insert(name, Source::Random { example: found[1].into() });
    let body = String::from_utf8_lossy(&exchange.body);
    for (file, found) in FILE_STEM.captures_iter(&body).enumerate() {
        let name = format!("file name {index}.{file}");
        step.body.put_slot("; filename=\"", &found[1], &name, Encoding::Plain);
        values.insert(name, Source::Random { example: found[1].into() });
    }
}
