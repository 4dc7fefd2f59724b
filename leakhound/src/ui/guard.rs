//! Lets only the page that was opened with the token use the server.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    // The token is in the address. With `no-referrer`, a browser would not tell the origin either.
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
];

pub struct Guard {
    /// It is the first part of each path. A cookie would go to every port of the machine, and so to
    /// the app under test.
    token: String,
    port: u16,
}

impl Guard {
    pub fn new(port: u16) -> anyhow::Result<Self> {
        Ok(Self { token: format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?), port })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub fn protect(self, routes: Router) -> Router {
        let nested = Router::new().nest(&format!("/{}/", self.token), routes);
        nested.layer(from_fn_with_state(Arc::new(self), check))
    }

    fn objection(&self, request: &Request) -> Option<&'static str> {
        let value = |name| request.headers().get(name).map(HeaderValue::as_bytes);
        let mut hosts =
            ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port)).into_iter();
        let Some(host) = hosts.find(|own| value(header::HOST) == Some(own.as_bytes())) else {
            return Some("the workbench answers only to its loopback address");
        };
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if value(header::ORIGIN).is_some_and(|own| own != format!("http://{host}").as_bytes()) {
            Some("the workbench answers no other origin")
        } else if token.as_bytes().ct_ne(self.token.as_bytes()).into() {
            Some("open the address that `leakhound ui` has printed")
        } else {
            None
        }
    }
}

async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    match guard.objection(&request) {
        Some(why) => (StatusCode::FORBIDDEN, HEADERS, why).into_response(),
        None => (HEADERS, next.run(request).await).into_response(),
    }
}
