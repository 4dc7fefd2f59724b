//! The flags that get a browser, and repeated requests, into the app.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use browser::Programs;
use clap::Args;
use traffic::{Access, Proxy};
use url::Url;

use crate::files;
use crate::parsers::address;

const BASIC_PASSWORD: &str = "LEAKHOUND_BASIC_PASSWORD";

#[derive(Args, Clone)]
pub struct Connection {
    /// Trust the certificate authorities in this PEM file too
    #[arg(long, value_name = "FILE", help_heading = "Connecting")]
    pub ca: Option<PathBuf>,
    /// Send 'Name: value' to the app, where a word $NAME is the environment's; may be repeated
    #[arg(long, value_name = "HEADER", help_heading = "Connecting")]
    pub header: Vec<String>,
    /// Use HTTP's basic authentication, with the password in LEAKHOUND_BASIC_PASSWORD
    #[arg(long, value_name = "USER", help_heading = "Connecting")]
    pub basic_auth: Option<String>,
    /// Take Chrome from this Selenium Grid
    #[arg(long, value_name = "URL", value_parser = address, help_heading = "Connecting")]
    pub webdriver: Option<Url>,
    /// This machine's address as the Grid's nodes reach it; leakhound's proxy listens there
    #[arg(long, value_name = "IP", help_heading = "Connecting")]
    pub proxy_address: Option<IpAddr>,
}

impl Connection {
    pub fn access(&self) -> anyhow::Result<Access> {
        let mut access = Access::default();
        if let Some(file) = &self.ca {
            files::read(file, |pem| access.trust(pem))?;
        }
        for header in &self.header {
            let (name, value) =
                header.split_once(':').context("a header is written as 'Name: value'")?;
            let words = value
                .trim()
                .split(' ')
                .map(|word| word.strip_prefix('$').map_or(Ok(word.into()), variable));
            let value = words.collect::<anyhow::Result<Vec<String>>>()?.join(" ");
            access.add_header(name.trim(), &value).with_context(|| format!("the header {name}"))?;
        }
        if let Some(user) = &self.basic_auth {
            ensure!(
                !user.contains(':'),
                "--basic-auth takes only the user; put the password into {BASIC_PASSWORD}"
            );
            access.add_basic_login(user, &variable(BASIC_PASSWORD)?)?;
        }
        if let Some(own) = self.proxy_address {
            ensure!(
                !own.is_unspecified(),
                "--proxy-address takes one of this machine's own addresses"
            );
            access.serve_proxy_at(own);
        }
        Ok(access)
    }

    /// For a browser that has no proxy otherwise. The one that it gets must outlive it.
    pub fn let_in(&self, app: &Url, programs: &mut Programs) -> anyhow::Result<Option<Proxy>> {
        let access = self.access()?;
        let proxy = (!access.is_plain()).then(|| Proxy::start_open(app, &access)).transpose()?;
        programs.proxy = proxy.as_ref().map(Proxy::address);
        programs.proxy_key = proxy.as_ref().and_then(|_| traffic::proxy_key());
        Ok(proxy)
    }
}

fn variable(name: &str) -> anyhow::Result<String> {
    let name = name.trim_start_matches('{').trim_end_matches('}');
    std::env::var(name).with_context(|| format!("the variable {name}"))
}
