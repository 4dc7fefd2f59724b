use std::collections::HashSet;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use url::Url;

use crate::recording::{Recording, Recordings};
use crate::round::Round;
use crate::sessions::{self, MAX_SESSION_IDS};

/// Chromium calls these by itself, whatever its flags say.
const BROWSER_HOSTS: &[&str] = &[
    ".google.com",
    ".gvt1.com",
    "-pa.googleapis.com",
    "autofill.googleapis.com",
    "update.googleapis.com",
];

pub(crate) type Body = BoxBody<Bytes, hyper::Error>;

/// An HTTP proxy on a loopback port. Dropping it closes every connection.
pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    /// Hosts with their ports, the app's first.
    allowed: Vec<String>,
    client: Client<HttpConnector, Body>,
    seen: Mutex<Seen>,
}

struct Seen {
    round: Round,
    recordings: Recordings,
    session_ids: HashSet<String>,
    in_flight: usize,
    last_activity: Instant,
}

impl Proxy {
    /// Starts a proxy that serves the origins of `app` and `also_allowed`.
    pub fn start(app: &Url, also_allowed: &[Url]) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let address = listener.local_addr()?;
        let authority =
            |url: &Url| Some(format!("{}:{}", url.host()?, url.port_or_known_default()?));
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let shared = Arc::new(Shared {
            allowed: std::iter::once(app).chain(also_allowed).filter_map(authority).collect(),
            client: Client::builder(TokioExecutor::new())
                .http1_preserve_header_case(true)
                .build(connector),
            seen: Mutex::new(Seen {
                round: Round::default(),
                recordings: Recordings::default(),
                session_ids: HashSet::new(),
                in_flight: 0,
                last_activity: Instant::now(),
            }),
        });
        runtime.spawn(serve(listener, Arc::clone(&shared)));
        Ok(Self { address, shared, _runtime: runtime })
    }

    /// Where the proxy listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether no request is under way, and none has been for `period`.
    pub fn is_quiet_for(&self, period: Duration) -> bool {
        let seen = self.shared.seen();
        seen.in_flight == 0 && seen.last_activity.elapsed() >= period
    }

    /// What was sent since the last call.
    pub fn take_round(&self) -> Round {
        let mut seen = self.shared.seen();
        Round { exchanges: seen.recordings.take(), ..std::mem::take(&mut seen.round) }
    }

    /// Marks what was sent in this round so far as what prepares its session.
    pub fn end_set_up(&self) {
        let mut seen = self.shared.seen();
        seen.round.set_up = seen.recordings.answered();
    }

    /// The session ids that the app has handed out so far.
    pub fn session_ids(&self) -> Vec<String> {
        self.shared.seen().session_ids.iter().cloned().collect()
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        let shared = Arc::clone(&shared);
        let service = hyper::service::service_fn(move |request| {
            let shared = Arc::clone(&shared);
            async move { Ok::<_, Infallible>(shared.answer(request).await) }
        });
        let mut server = hyper::server::conn::http1::Builder::new();
        let connection =
            server.preserve_header_case(true).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(connection.with_upgrades());
    }
}

impl Shared {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let host = request.uri().host().unwrap_or_default().to_ascii_lowercase();
        let authority = format!("{host}:{}", request.uri().port_u16().unwrap_or(80));
        let is_tunnel = request.method() == Method::CONNECT;
        let Some(index) = self.allowed.iter().position(|allowed| *allowed == authority) else {
            if !BROWSER_HOSTS.iter().any(|ending| host.ends_with(ending)) {
                let scheme = if is_tunnel { "https" } else { "http" };
                self.seen().round.refused.insert(format!("{scheme}://{authority}"));
            }
            return plain(StatusCode::FORBIDDEN, "leakhound stays on the app's origin");
        };
        let is_app = index == 0;
        let answer = match is_tunnel {
            true => Arc::clone(&self).open_tunnel(request, &authority, is_app).await,
            false => Arc::clone(&self).forward(request, is_app).await,
        };
        answer.unwrap_or_else(|error| {
            if is_app {
                self.seen().round.unreachable =
                    Some(format!("{authority} does not answer: {error}"));
            }
            plain(StatusCode::BAD_GATEWAY, "the app does not answer")
        })
    }

    async fn forward(
        self: Arc<Self>,
        request: Request<Incoming>,
        is_app: bool,
    ) -> io::Result<Response<Body>> {
        let flight = Flight::new(Arc::clone(&self));
        let (mut head, body) = request.into_parts();
        // Some servers hang up without a word unless they are asked not to.
        if let Some(wish) = head.headers.remove("proxy-connection") {
            head.headers.insert(hyper::header::CONNECTION, wish);
        }
        let (uri, recording) = (head.uri.clone(), Recording::of(&head));
        // The browser asks for an icon by itself, and only now and then.
        let is_recorded = is_app && uri.path() != "/favicon.ico";
        if is_recorded {
            self.seen().recordings.add(&recording);
        }
        let request = Request::from_parts(head, recording.request_body(body));
        let response = self.client.request(request).await.map_err(|error| root_cause(&error))?;
        if is_app && self.seen().session_ids.len() < MAX_SESSION_IDS {
            self.seen()
                .session_ids
                .extend(sessions::ids_in(&uri, response.headers()).map(String::from));
        }
        let (head, body) = response.into_parts();
        let body = recording.answer(&head, body);
        // The request is under way until its body has gone through.
        let hold = move |frame| {
            let _ = &flight;
            frame
        };
        Ok(Response::from_parts(head, body.map_frame(hold).boxed()))
    }

    async fn open_tunnel(
        self: Arc<Self>,
        request: Request<Incoming>,
        authority: &str,
        is_app: bool,
    ) -> io::Result<Response<Body>> {
        let server = TcpStream::connect(authority).await?;
        server.set_nodelay(true)?;
        tokio::spawn(async move {
            let browser = hyper::upgrade::on(request).await.map_err(io::Error::other)?;
            let (mut from_browser, mut to_browser) = tokio::io::split(TokioIo::new(browser));
            let (mut from_server, mut to_server) = server.into_split();
            let upstream = async {
                let mut buffer = [0; 16 * 1024];
                while let length @ 1.. = from_browser.read(&mut buffer).await? {
                    self.note_tunnel_activity(is_app);
                    to_server.write_all(&buffer[..length]).await?;
                }
                io::Result::Ok(0)
            };
            tokio::select! {
                result = upstream => result,
                result = tokio::io::copy(&mut from_server, &mut to_browser) => result,
            }
        });
        Ok(plain(StatusCode::OK, ""))
    }

    fn note_tunnel_activity(&self, is_app: bool) {
        let mut seen = self.seen();
        seen.round.tunnelled |= is_app;
        seen.last_activity = Instant::now();
    }
}

/// Counts as a request under way until it is dropped.
struct Flight(Arc<Shared>);

impl Flight {
    fn new(shared: Arc<Shared>) -> Self {
        shared.seen().in_flight += 1;
        Self(shared)
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        let mut seen = self.0.seen();
        seen.in_flight -= 1;
        seen.last_activity = Instant::now();
    }
}

fn root_cause(error: &dyn std::error::Error) -> io::Error {
    error.source().map_or_else(|| io::Error::other(error.to_string()), root_cause)
}

fn plain(status: StatusCode, text: &'static str) -> Response<Body> {
    let mut response = Response::new(Full::from(text).map_err(|never| match never {}).boxed());
    *response.status_mut() = status;
    response
}
