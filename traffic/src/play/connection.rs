//! One kept-alive connection, on which every request has a limit of time and size.

use std::error::Error;
use std::io;
use std::pin::pin;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::http::response::Parts;
use hyper::{Request, Response, Uri};
use supervise::Cancel;
use tower_service::Service;
use url::Url;

use crate::access::{Access, Connector, root_cause};
use crate::round::MAX_BODY_BYTES;

const TIME_TO_ANSWER: Duration = Duration::from_secs(30);
const TIME_TO_KEEP: Duration = Duration::from_secs(1);
const CANCEL_CHECK: Duration = Duration::from_millis(100);

type Sender = SendRequest<Full<Bytes>>;
pub(super) type Answer = (Parts, Bytes);

pub(super) struct Connection {
    origin: Uri,
    connector: Connector,
    access: Access,
    cancel: Cancel,
    sender: Option<Sender>,
    last_use: Instant,
}

impl Connection {
    pub(super) fn new(app: &Url, access: &Access, cancel: Cancel) -> io::Result<Self> {
        Ok(Self {
            origin: app.origin().ascii_serialization().parse().map_err(io::Error::other)?,
            connector: access.connector([app])?,
            access: access.clone(),
            cancel,
            sender: None,
            last_use: Instant::now(),
        })
    }

    pub(super) async fn send(
        &mut self,
        mut request: Request<Full<Bytes>>,
    ) -> Result<Answer, String> {
        self.access.sign(request.headers_mut());
        let (start, cancel) = (Instant::now(), self.cancel.clone());
        let mut exchange = pin!(self.exchange(request));
        loop {
            match tokio::time::timeout(CANCEL_CHECK, &mut exchange).await {
                Ok(answer) => return answer.map_err(|error| error.to_string()),
                _ if cancel.is_requested() => return Err("interrupted".into()),
                _ if start.elapsed() > TIME_TO_ANSWER => {
                    return Err("it takes more than 30 s".into());
                }
                _ => {}
            }
        }
    }

    async fn exchange(
        &mut self,
        request: Request<Full<Bytes>>,
    ) -> Result<Answer, Box<dyn Error + Send + Sync>> {
        // Nothing watches an idle connection, and the server may have closed it meanwhile.
        let kept = self.sender.take().filter(|_| self.last_use.elapsed() < TIME_TO_KEEP);
        let answered = match kept {
            Some(sender) => ask(sender, request.clone()).await.ok(),
            None => None,
        };
        // Like a browser, it asks again if a used connection closes with no answer.
        let (sender, answer) = match answered {
            Some(answered) => answered,
            None => ask(self.connect().await?, request).await?,
        };
        let (head, body) = answer.into_parts();
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes();
        (self.sender, self.last_use) = (Some(sender), Instant::now());
        Ok((head, body))
    }

    async fn connect(&mut self) -> io::Result<Sender> {
        let stream =
            self.connector.call(self.origin.clone()).await.map_err(|error| root_cause(&*error))?;
        let (sender, connection) = handshake(stream).await.map_err(io::Error::other)?;
        tokio::spawn(connection);
        Ok(sender)
    }
}

async fn ask(
    mut sender: Sender,
    request: Request<Full<Bytes>>,
) -> hyper::Result<(Sender, Response<Incoming>)> {
    sender.ready().await?;
    let answer = sender.send_request(request).await?;
    Ok((sender, answer))
}
