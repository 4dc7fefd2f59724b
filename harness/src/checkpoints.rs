//! leakhound's side of the checkpoint protocol, which `docs/formats.md` describes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::Ipv4Addr;
use std::sync::mpsc::{Receiver, Sender, channel};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

const PROTOCOL: u64 = 1;

type Values = BTreeMap<String, String>;
type Waiting = (Report, oneshot::Sender<Values>);

/// How a round went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RoundStatus {
    /// No round has run yet.
    Ready,
    /// The round passed.
    Passed,
    /// The round failed.
    Failed,
}

/// What a test posts after a round.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Report {
    protocol: u64,
    /// How the round went.
    pub status: RoundStatus,
    /// Why it failed.
    pub error: Option<String>,
    /// What the round typed, by name; before the first round, the script's own constants.
    #[serde(default)]
    pub values: Values,
    /// Each text that it typed, in order, if that went through no WebDriver endpoint.
    #[serde(default)]
    pub typed: Vec<String>,
    /// The session ids that it was handed, if its requests went through no proxy of leakhound's.
    #[serde(default)]
    pub session_ids: Vec<String>,
}

/// The address at which a test waits between rounds.
pub struct Checkpoints {
    url: String,
    reports: Receiver<Waiting>,
    waiting: Option<oneshot::Sender<Values>>,
    _runtime: Runtime,
}

impl Checkpoints {
    /// Listens on a loopback port, under a path that cannot be guessed.
    pub fn start() -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let path = format!("/{:016x}", RandomState::new().hash_one(()));
        let url = format!("http://{}{path}", listener.local_addr()?);
        let (sender, reports) = channel();
        let router = Router::new().route(&path, post(hold)).with_state(sender);
        runtime.spawn(axum::serve(listener, router).into_future());
        Ok(Self { url, reports, waiting: None, _runtime: runtime })
    }

    /// The value for `LEAKHOUND_CHECKPOINT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The report of a test that has arrived, and now waits for an answer.
    pub fn arrival(&mut self) -> Option<Report> {
        let (report, answer) = self.reports.try_recv().ok()?;
        self.waiting = Some(answer);
        Some(report)
    }

    /// Lets the waiting test run a round. It chooses the values that are not given.
    pub fn go_on(&mut self, values: Values) {
        if let Some(answer) = self.waiting.take() {
            // A test that has gone is noticed by its process.
            let _ = answer.send(values);
        }
    }

    /// Tells the waiting test to end, and says whether there was one.
    pub fn stop(&mut self) -> bool {
        self.waiting.take().is_some()
    }
}

async fn hold(State(reports): State<Sender<Waiting>>, Json(report): Json<Report>) -> Response {
    if report.protocol != PROTOCOL {
        let message =
            format!("this leakhound speaks version {PROTOCOL} of the checkpoint protocol");
        return (StatusCode::BAD_REQUEST, message).into_response();
    }
    let (sender, answer) = oneshot::channel();
    let _ = reports.send((report, sender));
    let answer = match answer.await {
        Ok(values) => json!({ "protocol": PROTOCOL, "action": "continue", "values": values }),
        Err(_) => json!({ "protocol": PROTOCOL, "action": "stop" }),
    };
    Json(answer).into_response()
}
