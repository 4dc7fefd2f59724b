//! The requests that the JVM reads from its connections, and its answers.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::agent::{Agent, values};
use crate::{Error, Jvm};

/// Copies what passes through the JDK's sockets and Netty's. Dropping this restores their classes.
pub struct Wire(Agent);

/// What has passed in some time. It may hold passwords and session ids.
#[derive(Default)]
#[non_exhaustive]
pub struct Passed {
    /// The first bytes of up to 500 requests of HTTP/1, each with those of its answer.
    pub exchanges: Vec<(Vec<u8>, Vec<u8>)>,
    /// How often anything else was read, such as TLS or a WebSocket's messages.
    pub other_reads: u64,
}

impl Wire {
    /// Starts copying in this JVM.
    pub fn open(jvm: &Jvm) -> Result<Self, Error> {
        jvm.agent("wire", &[]).map(Self)
    }

    /// What has passed since the last call. Of each message from now on, so many bytes are kept.
    pub fn take(&self, bytes_to_keep: u32) -> Result<Passed, Error> {
        let answer = self.0.answer_to(&format!("take {bytes_to_keep}"))?;
        let exchange = |line: &str| {
            let (request, answer) = line.split_once('\t')?;
            BASE64_STANDARD.decode(request).ok().zip(BASE64_STANDARD.decode(answer).ok())
        };
        Ok(Passed {
            exchanges: values(&answer, "exchange").filter_map(exchange).collect(),
            other_reads: values(&answer, "other").find_map(|own| own.parse().ok()).unwrap_or(0),
        })
    }
}
