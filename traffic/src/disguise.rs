//! The certificate with which a proxy answers in the place of an HTTPS app, to read its requests.

use std::io;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::PublicKeyData;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;

/// Its key is made for this process, and stays in its memory.
static DISGUISE: LazyLock<Option<(TlsAcceptor, String)>> = LazyLock::new(|| {
    let made = rcgen::generate_simple_self_signed(["leakhound.invalid".into()]).ok()?;
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(crate::access::cryptography());
    let config = config.with_safe_default_protocol_versions().ok()?.with_no_client_auth();
    let config = config.with_single_cert(vec![made.cert.der().clone()], key.into()).ok()?;
    let digest = Sha256::digest(made.signing_key.subject_public_key_info());
    Some((Arc::new(config).into(), BASE64_STANDARD.encode(digest)))
});

/// What a browser behind a [`Proxy`](crate::Proxy) has to trust: the SHA-256 of its public key, in
/// Base64.
pub fn proxy_key() -> Option<String> {
    DISGUISE.as_ref().map(|(_, key)| key.clone())
}

pub(crate) fn acceptor() -> io::Result<&'static TlsAcceptor> {
    let acceptor = DISGUISE.as_ref().map(|(acceptor, _)| acceptor);
    acceptor.ok_or_else(|| io::Error::other("no certificate could be made"))
}
