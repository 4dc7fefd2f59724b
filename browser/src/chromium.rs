//! How Chromium is started.

use std::net::SocketAddr;
use std::path::Path;

use serde_json::{Value, json};

use crate::Programs;

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1366,900",
    // With a pipe, the browser ends when its driver does, and opens no port.
    "--remote-debugging-pipe",
    // These start a process for each page, or keep pages and their sockets alive.
    "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
];

pub(crate) fn proxy_flags(proxy: SocketAddr) -> [String; 2] {
    // Loopback would bypass the proxy.
    [format!("--proxy-server=http://{proxy}"), "--proxy-bypass-list=<-loopback>".into()]
}

pub(crate) fn capabilities(programs: &Programs, more_flags: &[String], folder: &Path) -> Value {
    let mut flags: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
    flags.extend(programs.proxy.into_iter().flat_map(proxy_flags));
    flags.extend(
        programs.proxy_key.iter().map(|key| format!("--ignore-certificate-errors-spki-list={key}")),
    );
    flags.extend_from_slice(more_flags);
    // Chromium's sandbox refuses to run as root.
    flags.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
    let preferences = json!({
        "download.default_directory": folder.join("downloads").to_string_lossy(),
        // The password manager's dialogs take the focus from the page.
        "credentials_enable_service": false,
        "profile.password_manager_leak_detection": false,
        "autofill.profile_enabled": false,
    });
    let mut options = json!({ "args": flags, "prefs": preferences });
    // A snap's driver knows its own browser, and cannot start the launcher that is on `PATH`.
    let is_snap =
        Path::new("/snap/bin/chromium.chromedriver").exists() && is_ubuntu_launcher(programs);
    if !is_snap && programs.webdriver.is_none() {
        options["binary"] = programs.chromium.to_string_lossy().into();
    }
    json!({ "browserName": "chrome", "goog:chromeOptions": options })
}

fn is_ubuntu_launcher(programs: &Programs) -> bool {
    programs.chromium.starts_with("/snap")
        || programs.chromium == Path::new("/usr/bin/chromium-browser")
}
