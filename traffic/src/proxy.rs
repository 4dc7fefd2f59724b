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
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use url::Url;

use crate::access::{Access, Connector, root_cause};
use crate::front::Front;
use crate::recording::{Recording, Recordings};
use crate::round::{EVENTS, Round, is_event_stream};
use crate::session_ids::SessionIds;
use crate::sessions::{self, MAX_SESSION_IDS};
use crate::socket_recording::SocketRecording;
use crate::tunnel::address_fully;
use crate::validators;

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

#[derive(Clone, Copy, PartialEq)]
enum Service {
    ForABrowser,
    Open,
    InFront,
}

pub(crate) struct Shared {
    pub(crate) access: Access,
    given_ids: SessionIds,
    /// Whether it serves every origin, and records nothing.
    is_open: bool,
    /// Set if clients take the proxy for the app.
    front: Option<Front>,
    /// Hosts with their ports, the app's first.
    allowed: Vec<String>,
    client: Client<Connector, Body>,
    seen: Mutex<Seen>,
    /// How many guards of [`Proxy::hold`] there are.
    holds: watch::Sender<usize>,
}

struct Seen {
    round: Round,
    recordings: Recordings,
    session_ids: HashSet<String>,
    requests_sent: u64,
    in_flight: usize,
    last_activity: Instant,
}

impl Proxy {
    /// Starts a proxy that serves the origins of `app` and `also_allowed`.
    pub fn start(app: &Url, also_allowed: &[Url]) -> io::Result<Self> {
        Self::start_with(app, also_allowed, &Access::default())
    }

    /// The same for an app that needs headers or a certificate authority of its own.
    pub fn start_with(app: &Url, also_allowed: &[Url], access: &Access) -> io::Result<Self> {
        Self::launch(app, also_allowed, access, Service::ForABrowser)
    }

    /// Starts a proxy that only lets a browser into `app`. It serves every origin, and records nothing.
    pub fn start_open(app: &Url, access: &Access) -> io::Result<Self> {
        match access.proxy_address.is_none_or(|address| address.is_loopback()) {
            true => Self::launch(app, &[], access, Service::Open),
            // Others on the network must not get a way to everything that this machine reaches.
            false => Self::start_with(app, &[], access),
        }
    }

    /// Starts a proxy that any client can use as if it were `app`. It records up to 20,000 requests.
    pub fn start_in_front(app: &Url, access: &Access) -> io::Result<Self> {
        Self::launch(app, &[], &Access { proxy_address: None, ..access.clone() }, Service::InFront)
    }

    fn launch(
        app: &Url,
        also_allowed: &[Url],
        access: &Access,
        service: Service,
    ) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let host = access.proxy_address.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let listener = runtime.block_on(TcpListener::bind((host, 0)));
        let listener = listener
            .map_err(|error| io::Error::other(format!("cannot listen at {host}: {error}")))?;
        let address = listener.local_addr()?;
        let authority =
            |url: &Url| Some(format!("{}:{}", url.host()?, url.port_or_known_default()?));
        let connector = access.connector(std::iter::once(app).chain(also_allowed))?;
        let shared = Arc::new(Shared {
            given_ids: SessionIds::given_in(&access.headers),
            access: access.clone(),
            is_open: service == Service::Open,
            front: (service == Service::InFront).then(|| Front::new(app, address)),
            allowed: std::iter::once(app)
                .chain(also_allowed)
                .map(|url| authority(url).unwrap_or_default())
                .collect(),
            client: Client::builder(TokioExecutor::new())
                .http1_preserve_header_case(true)
                .build(connector),
            seen: Mutex::new(Seen {
                round: Round::default(),
                recordings: Recordings::new(service == Service::InFront),
                session_ids: HashSet::new(),
                requests_sent: 0,
                in_flight: 0,
                last_activity: Instant::now(),
            }),
            holds: watch::Sender::new(0),
        });
        runtime.spawn(accept(listener, Arc::clone(&shared)));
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

    /// Until the guard is dropped, the browser's new requests and WebSocket messages wait in the
    /// proxy, where they do not count as under way. Requests that have begun go on.
    #[must_use = "requests wait only while the guard lives"]
    pub fn hold(&self) -> impl Drop + Send + Sync + use<> {
        self.shared.holds.send_modify(|holds| *holds += 1);
        Hold(self.shared.holds.clone())
    }

    /// How many requests it has passed on to the app since it started.
    pub fn requests_sent(&self) -> u64 {
        self.shared.seen().requests_sent
    }

    /// How many requests of this round were passed on and not recorded, since it has too many.
    pub fn unrecorded(&self) -> u64 {
        self.shared.seen().recordings.dropped
    }

    /// What was sent since the last call.
    pub fn take_round(&self) -> Round {
        let mut seen = self.shared.seen();
        let exchanges = seen.recordings.take();
        let has_binary_messages = std::mem::take(&mut seen.recordings.has_binary_messages);
        Round { exchanges, has_binary_messages, ..std::mem::take(&mut seen.round) }
    }

    /// The request for each file that any round so far has asked for.
    pub fn requests_for_files(&self) -> Round {
        let exchanges = self.shared.seen().recordings.files.values().cloned().collect();
        Round { exchanges, ..Round::default() }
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

    /// Those, and the session ids and tokens in the user's headers: what no output may have.
    pub fn secret_ids(&self) -> Vec<String> {
        self.shared.given_ids.ids().map(Into::into).chain(self.session_ids()).collect()
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        Arc::clone(&shared).serve(stream, None);
    }
}

impl Shared {
    /// `tunnel` has the scheme and the host that a tunnel was opened for.
    pub(crate) fn serve(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        tunnel: Option<(&'static str, String)>,
    ) {
        let service = hyper::service::service_fn(move |mut request| {
            tunnel.iter().for_each(|(scheme, host)| address_fully(&mut request, scheme, host));
            let shared = Arc::clone(&self);
            shared.front.iter().for_each(|front| front.address(&mut request));
            async move {
                let mut answer = Arc::clone(&shared).answer(request).await;
                shared.front.iter().for_each(|front| front.keep_redirect(answer.headers_mut()));
                Ok::<_, Infallible>(answer)
            }
        });
        let mut server = hyper::server::conn::http1::Builder::new();
        let connection =
            server.preserve_header_case(true).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(connection.with_upgrades());
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let host = request.uri().host().unwrap_or_default().to_ascii_lowercase();
        let authority = format!("{host}:{}", request.uri().port_u16().unwrap_or(80));
        let is_tunnel = request.method() == Method::CONNECT;
        let index = self.allowed.iter().position(|allowed| *allowed == authority);
        if index.is_none() && !self.is_open {
            if !BROWSER_HOSTS.iter().any(|ending| host.ends_with(ending)) {
                let scheme = if is_tunnel { "https" } else { "http" };
                self.seen().round.refused.insert(format!("{scheme}://{authority}"));
            }
            return plain(StatusCode::FORBIDDEN, "leakhound stays on the app's origin");
        }
        let is_app = index == Some(0);
        if is_tunnel {
            tokio::spawn(self.tunnel(hyper::upgrade::on(request), authority, is_app));
            return plain(StatusCode::OK, "");
        }
        Arc::clone(&self).forward(request, is_app).await.unwrap_or_else(|error| {
            let reason = format!("{authority} does not answer: {error}");
            if is_app {
                self.seen().round.unreachable = Some(reason.clone());
            }
            plain(StatusCode::BAD_GATEWAY, &reason)
        })
    }

    async fn forward(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        is_app: bool,
    ) -> io::Result<Response<Body>> {
        self.wait_while_held().await;
        if is_app && self.access.admission.is_some() {
            let (access, name) =
                (self.access.clone(), format!("{} {}", request.method(), request.uri().path()));
            if let Err(why) = tokio::task::spawn_blocking(move || access.admit(&name)).await? {
                return Ok(plain(StatusCode::FORBIDDEN, &why));
            }
        }
        let browsers_end = hyper::upgrade::on(&mut request);
        // Nobody should wait for a stream to end.
        let is_a_stream =
            request.headers().get(hyper::header::ACCEPT).is_some_and(|own| own == EVENTS);
        let flight = (!is_a_stream).then(|| Flight::new(Arc::clone(&self)));
        let (mut head, body) = request.into_parts();
        // Some servers hang up without a word unless they are asked not to.
        if let Some(wish) = head.headers.remove("proxy-connection") {
            head.headers.insert(hyper::header::CONNECTION, wish);
        }
        let (uri, recording) = (head.uri.clone(), Recording::of(&head, self.given_ids.clone()));
        // The browser asks for an icon by itself, and only now and then.
        let is_icon = uri.path() == "/favicon.ico";
        let is_recorded = is_app && !self.is_open;
        if is_recorded && head.headers.contains_key(hyper::header::UPGRADE) {
            // Packed messages could not be read.
            head.headers.remove(hyper::header::SEC_WEBSOCKET_EXTENSIONS);
        } else if is_recorded && is_icon {
            self.seen().recordings.add_file(&recording.request());
        } else if is_recorded {
            validators::drop_unless_for_file(&mut head);
            self.seen().recordings.add(&recording);
        }
        if is_app {
            self.access.sign(&mut head.headers);
            self.seen().requests_sent += 1;
        }
        let request = Request::from_parts(head, recording.request_body(body));
        let mut response =
            self.client.request(request).await.map_err(|error| root_cause(&error))?;
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let ends = [browsers_end, hyper::upgrade::on(&mut response)];
            self.note_tunnel_activity(is_app);
            let socket = is_recorded
                .then(|| SocketRecording::new(recording.request(), response.headers().clone()));
            self.seen().recordings.sockets.extend(socket.clone());
            tokio::spawn(Arc::clone(&self).join_upgraded(ends, is_app, socket));
        }
        if is_app && self.seen().session_ids.len() < MAX_SESSION_IDS {
            self.seen()
                .session_ids
                .extend(sessions::ids_in(&uri, response.headers()).map(String::from));
        }
        let (head, body) = response.into_parts();
        let body = recording.answer(&head, body);
        // The request is under way until its body has gone through.
        let flight = flight.filter(|_| !is_event_stream(&head.headers));
        let keep_flight = move |frame| {
            let _ = &flight;
            frame
        };
        Ok(Response::from_parts(head, body.map_frame(keep_flight).boxed()))
    }

    pub(crate) async fn wait_while_held(&self) {
        // This fails only without a sender, and `self` has one.
        let _ = self.holds.subscribe().wait_for(|&holds| holds == 0).await;
    }

    pub(crate) fn note_tunnel_activity(&self, is_app: bool) {
        let mut seen = self.seen();
        seen.round.tunnelled |= is_app;
        seen.last_activity = Instant::now();
    }
}

struct Hold(watch::Sender<usize>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.send_modify(|holds| *holds -= 1);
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

fn plain(status: StatusCode, text: &str) -> Response<Body> {
    let mut response =
        Response::new(Full::from(text.to_owned()).map_err(|never| match never {}).boxed());
    *response.status_mut() = status;
    response
}
