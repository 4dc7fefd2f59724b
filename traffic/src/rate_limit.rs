//! What to do when the app asks for fewer requests.

use std::time::{Duration, SystemTime};

use hyper::header::{DATE, RETRY_AFTER};
use hyper::{HeaderMap, StatusCode};

/// For one request, in all. It outlasts the usual window of a minute.
const TIME_TO_WAIT: Duration = Duration::from_secs(90);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_OWN_PAUSE: Duration = Duration::from_secs(10);

/// Whether an answer says only that the request is to be sent again later.
pub(crate) fn is_postponed(status: StatusCode, headers: &HeaderMap) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS
        || (status == StatusCode::SERVICE_UNAVAILABLE && headers.contains_key(RETRY_AFTER))
}

/// The pauses between the attempts at one request.
#[derive(Default)]
pub(crate) struct Pauses {
    total: Duration,
}

impl Pauses {
    /// The pause after an answer with these headers. The error says why there is no next attempt.
    pub(crate) fn next(&mut self, headers: &HeaderMap) -> Result<Duration, String> {
        let own = self.total.clamp(FIRST_PAUSE, LONGEST_OWN_PAUSE);
        let pause = retry_after(headers).filter(|asked| !asked.is_zero()).unwrap_or(own);
        self.total = self.total.saturating_add(pause);
        if self.total > TIME_TO_WAIT {
            return Err(format!(
                "the app limits the rate of requests, and makes this one wait more than {} s",
                TIME_TO_WAIT.as_secs()
            ));
        }
        Ok(pause)
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    match text(RETRY_AFTER)?.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        // The app's clock need not agree with ours.
        Err(_) => {
            date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or_else(SystemTime::now)).ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(retry_after: &str) -> Vec<u128> {
        let headers = [(RETRY_AFTER, retry_after), (DATE, "Sun, 06 Nov 1994 08:49:00 GMT")];
        let headers =
            headers.map(|(name, text)| (name, text.parse().unwrap())).into_iter().collect();
        let mut pauses = Pauses::default();
        std::iter::from_fn(|| pauses.next(&headers).ok()).map(|pause| pause.as_millis()).collect()
    }

    #[test]
    fn the_app_sets_the_pauses_up_to_the_limit() {
        assert_eq!(pauses("40"), [40_000; 2]);
        assert_eq!(pauses("Sun, 06 Nov 1994 08:49:30 GMT"), [30_000; 3]);
        assert!(pauses(&u64::MAX.to_string()).is_empty());
    }

    #[test]
    fn without_a_time_to_come_the_pauses_grow_and_end() {
        for useless in ["soon", "0", "Sun, 06 Nov 1994 08:00:00 GMT"] {
            let pauses = pauses(useless);
            assert_eq!((&pauses[..4], pauses.len()), (&[100, 100, 200, 400][..], 15));
        }
    }
}
