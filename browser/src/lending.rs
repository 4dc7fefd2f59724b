//! A stand-in WebDriver endpoint. A script that opens a session there gets the running browser,
//! cannot end it, and finds the app under the address that it was written for.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::session::{JSON, Session};
use crate::{Error, Shot};

/// The implicit wait of a round that is expected to fail.
const IMPATIENT_WAIT_MS: u64 = 2_000;

pub(crate) struct Lender {
    pub(crate) session: Session,
    /// The app's origin, then the others that the user allows.
    pub(crate) origins: Vec<Url>,
    loan: Mutex<Loan>,
}

#[derive(Default)]
pub(crate) struct Loan {
    /// The sessions that scripts believe to be open.
    pub(crate) borrowers: usize,
    /// Whether a script has had the browser since it was last tidied.
    pub(crate) is_used: bool,
    pub(crate) is_impatient: bool,
    pub(crate) typed: Vec<String>,
    /// The steps so far, while they are wanted.
    pub(crate) shots: Option<Vec<Shot>>,
    /// The first address that the script opened, which is taken for the app's.
    base: Option<Url>,
}

impl Lender {
    pub(crate) fn new(session: Session, origins: Vec<Url>) -> Self {
        Self { session, origins, loan: Mutex::default() }
    }

    pub(crate) fn loan(&self) -> MutexGuard<'_, Loan> {
        self.loan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Serves WebDriver under `prefix`, which other users of the machine must not be able to guess.
    pub(crate) fn router(self: Arc<Self>, prefix: &str) -> Router {
        let commands = Router::new().fallback(answer).with_state(self);
        Router::new().nest_service(prefix, commands).layer(DefaultBodyLimit::disable())
    }

    async fn answer(&self, method: Method, path: &str, body: Bytes) -> Result<Response, Error> {
        let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
        let parameters = || serde_json::from_slice::<Value>(&body).unwrap_or_default();
        self.shoot(method.as_str(), &segments, parameters).await;
        let body = match (method.as_str(), segments.as_slice()) {
            ("POST", ["session"]) => return self.lend().await,
            ("DELETE", ["session", _]) => return Ok(self.take_back(Value::Null)),
            ("DELETE", ["session", _, "window"]) if self.session.windows().await?.len() == 1 => {
                return Ok(self.take_back(json!([])));
            }
            ("POST", ["session", _, "url"]) => self.retarget(parameters()).to_string().into(),
            ("POST", ["session", _, "timeouts"]) => self.shorten(parameters()).to_string().into(),
            ("POST", ["session", _, "element", _, "value"]) => {
                self.note_typing(parameters()["text"].as_str().unwrap_or_default());
                body
            }
            _ => body,
        };
        let asks_address = method == Method::GET && matches!(segments[..], ["session", _, "url"]);
        let request = self.session.client.request(method, format!("{}{path}", self.session.driver));
        let response = request.header(CONTENT_TYPE, JSON).body(body).send().await?;
        let status = response.status();
        if asks_address && status.is_success() {
            return Ok(Json(self.as_the_script_knows_it(response.json().await?)).into_response());
        }
        Ok((status, [(CONTENT_TYPE, JSON)], response.bytes().await?).into_response())
    }

    async fn lend(&self) -> Result<Response, Error> {
        let needs_tidying = {
            let mut loan = self.loan();
            loan.base = None;
            loan.borrowers += 1;
            std::mem::replace(&mut loan.is_used, true) && loan.borrowers == 1
        };
        if needs_tidying {
            self.session.leave_pages().await?;
        }
        Ok(Json(json!({ "value": self.session.description })).into_response())
    }

    fn take_back(&self, value: Value) -> Response {
        let mut loan = self.loan();
        loan.borrowers = loan.borrowers.saturating_sub(1);
        Json(json!({ "value": value })).into_response()
    }

    fn note_typing(&self, keys: &str) {
        // WebDriver spells Enter, Tab and the like as private-use characters.
        let texts = keys.split(|key| matches!(key, '\u{e000}'..='\u{f8ff}' | '\n' | '\t'));
        self.loan()
            .typed
            .extend(texts.map(str::trim).filter(|text| !text.is_empty()).map(Into::into));
    }

    fn retarget(&self, mut parameters: Value) -> Value {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let is_other_allowed =
            |url: &Url| self.origins[1..].iter().any(|o| o.origin() == url.origin());
        if let Some(url) =
            address(&parameters["url"]).filter(|url| is_web(url) && !is_other_allowed(url))
            && self.loan().base.get_or_insert_with(|| url.clone()).origin() == url.origin()
        {
            parameters["url"] = with_origin_of(&self.origins[0], &url).into();
        }
        parameters
    }

    /// A script may compare the current address with the one that it opened.
    fn as_the_script_knows_it(&self, mut answer: Value) -> Value {
        if let Some(url) =
            address(&answer["value"]).filter(|u| u.origin() == self.origins[0].origin())
            && let Some(base) = &self.loan().base
        {
            answer["value"] = with_origin_of(base, &url).into();
        }
        answer
    }

    fn shorten(&self, mut timeouts: Value) -> Value {
        if let Some(wait) = timeouts["implicit"].as_u64().filter(|_| self.loan().is_impatient) {
            timeouts["implicit"] = wait.min(IMPATIENT_WAIT_MS).into();
        }
        timeouts
    }
}

async fn answer(
    State(lender): State<Arc<Lender>>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> Response {
    lender.answer(method, uri.path(), body).await.unwrap_or_else(|error| {
        let value =
            json!({ "error": "unknown error", "message": error.to_string(), "stacktrace": "" });
        (StatusCode::INTERNAL_SERVER_ERROR, Json(json!({ "value": value }))).into_response()
    })
}

fn address(value: &Value) -> Option<Url> {
    value.as_str()?.parse().ok()
}

fn with_origin_of(origin: &Url, url: &Url) -> String {
    let (scheme, host) = (origin.scheme(), &origin[Position::BeforeHost..Position::AfterPort]);
    let login = &url[Position::BeforeUsername..Position::BeforeHost];
    format!("{scheme}://{login}{host}{}", &url[Position::BeforePath..])
}
