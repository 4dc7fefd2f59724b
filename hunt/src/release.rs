//! Tells whether a hunt meets the same app as an earlier one, with the same settings.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::context::Context;
use crate::{Options, ways_in};

/// Checksums, since what they stand for may hold passwords.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Release {
    /// Of what decides which actions are found and may be sent.
    settings: String,
    /// Of the app's files, its arguments and its routes. `None` where the JVM does not show them.
    build: Option<String>,
}

impl Release {
    pub(crate) fn of(context: &Context) -> Self {
        let Context { options, url, .. } = context;
        let Options { login, avoid, allow, allowed_origins, pool, openapi, .. } = options;
        let flags = [options.amplify, options.vary_addresses, options.vary_headers];
        // A spec's address has the app's port, which may be another one each night.
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        let settings = (url.path(), login, avoid, allow, allowed_origins, pool, openapi, flags);
        let classes =
            context.app.attached().and_then(|jvm| jvm.app_classes(&options.packages).ok());
        let build = classes.and_then(|own| own.release().ok()?).map(|(files, arguments)| {
            let mut routes = ways_in::routes(context).map(|spec| spec.routes()).unwrap_or_default();
            routes.sort();
            let spec = openapi.as_ref().and_then(|file| std::fs::read(file).ok()).map(checksum);
            let (arguments, version) = (lasting(&arguments, &port), env!("CARGO_PKG_VERSION"));
            checksum(format!("{:?}", (files, arguments, routes, spec, version)))
        });
        Self { settings: checksum(lasting(&format!("{settings:?}"), &port)), build }
    }

    pub(crate) fn has_the_settings_of(&self, other: &Self) -> bool {
        self.settings == other.settings
    }

    pub(crate) fn is_known_to_be(&self, other: &Self) -> bool {
        self.has_the_settings_of(other) && self.build.is_some() && self.build == other.build
    }
}

/// Words without the app's port and the folders of files, which a CI job chooses anew.
fn lasting(words: &str, port: &str) -> String {
    let without_folders = |word: &str| match (word.split_once('/'), word.rsplit_once('/')) {
        (Some((start, _)), Some((_, file))) if file.contains('.') => format!("{start}{file}"),
        _ => word.into(),
    };
    let words = words.split(' ').map(without_folders).collect::<Vec<_>>().join(" ");
    let parts = words.split_inclusive(|letter: char| !letter.is_alphanumeric());
    let is_other = |part: &&str| part.trim_end_matches(|end: char| !end.is_alphanumeric()) != port;
    parts.filter(is_other).collect()
}

fn checksum(content: impl AsRef<[u8]>) -> String {
    format!("{:.16x}", Sha256::digest(content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_port_or_folder_is_no_change_and_another_property_is() {
        let first = lasting("-Dbeta=off /job/17/app.jar --port=8080", "8080");
        assert_eq!(first, lasting("-Dbeta=off /job/18/app.jar --port=9090", "9090"));
        assert_ne!(first, lasting("-Dbeta=on /job/17/app.jar --port=8080", "8080"));
        assert_ne!(lasting("-Xmx180m --port=80", "80"), lasting("-Xmx1m --port=80", "80"));
    }
}
