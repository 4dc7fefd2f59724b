//! The values that flags and settings have as text.

use std::time::Duration;

use url::Url;

pub fn viewport(text: &str) -> Result<(u32, u32), String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (100..=10_000).contains(side));
    let size = text
        .split_once(['x', 'X', '×', ','])
        .and_then(|(width, height)| side(width).zip(side(height)));
    size.ok_or("expected a size such as 390x844, with sides from 100 to 10000".into())
}

pub fn shard(text: &str) -> Result<(usize, usize), String> {
    let number = |text: &str| text.trim().parse().ok();
    let parts = text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
    parts
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or("expected a part such as 2/4, counted from 1".into())
}

pub fn heap_size(text: &str) -> Result<u64, String> {
    let size = text.trim().parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64());
    size.filter(|&bytes| bytes >= 1_000_000)
        .ok_or("expected a size with its unit, such as 512m or 2g".into())
}

/// A web address. People leave out `http://` before a host with a port.
pub fn address(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let has_port = |url: &Url| url.port().is_some();
    let url = match text.contains("://") {
        true => Url::parse(text).ok(),
        false => Url::parse(&format!("http://{text}")).ok().filter(has_port),
    };
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("expected an address such as http://localhost:8080".into())
}

pub fn duration(text: &str) -> Result<Duration, String> {
    // humantime reads a capital M as months.
    let parsed = humantime::parse_duration(&text.trim().to_lowercase()).ok();
    parsed
        .filter(|time| !time.is_zero())
        .ok_or("expected a time with its unit, such as 90s, 10m or 8h".into())
}

/// Rounds a second.
pub fn rate(text: &str) -> Result<f64, String> {
    let rate = text.split_once('/').and_then(|(rounds, unit)| {
        let period = duration(&format!("1{}", unit.trim())).ok()?;
        Some(rounds.trim().parse::<f64>().ok()? / period.as_secs_f64())
    });
    rate.filter(|rate| rate.is_normal() && *rate > 0.0)
        .ok_or("expected a rate such as 5/s or 300/h".into())
}
