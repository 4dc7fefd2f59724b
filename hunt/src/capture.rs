//! Runs a user's command once, and records what it sends to the app.

use std::process::Command;
use std::time::{Duration, Instant};

use sources::Recording;
use supervise::Process;
use traffic::Proxy;
use url::Url;

use crate::context::Context;

/// For answers that the command has not waited for.
const TIME_TO_SETTLE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Captured {
    pub(crate) recording: Recording,
    pub(crate) requests: u64,
    pub(crate) failure: Option<String>,
}

/// What messages call a command. The rest of it may hold a password.
pub(crate) fn name_of(command: &str) -> String {
    format!(
        "--capture {}",
        command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default()
    )
}

/// A user's program would send what is meant for leakhound to the environment's proxy.
pub(crate) fn bypass_proxy_for_loopback(command: &mut Command) {
    let direct = std::env::var("no_proxy").or(std::env::var("NO_PROXY")).unwrap_or_default();
    command.env("no_proxy", format!("127.0.0.1,localhost,{direct}").trim_end_matches(','));
}

pub(crate) fn run(command: &str, context: &Context) -> Captured {
    try_to_run(command, context).unwrap_or_else(|error| Captured {
        failure: Some(format!("it cannot be run: {error}")),
        ..Captured::default()
    })
}

fn try_to_run(command: &str, context: &Context) -> std::io::Result<Captured> {
    let proxy = Proxy::start_in_front(&context.url, &context.access)?;
    let origin = format!("http://{}", proxy.address());
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).envs(context.addresses_at(&origin));
    bypass_proxy_for_loopback(&mut shell);
    let process = Process::spawn(&mut shell)?;

    // What it has done must still be tested.
    let time = context
        .deadline
        .map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()) / 2);
    let exit = context.cancel.wait_for(time, || process.exit());
    let last_lines = process.last_output(3).replace('\n', " ");
    drop(process);
    context.cancel.wait_for(TIME_TO_SETTLE, || proxy.is_quiet_for(Duration::ZERO).then_some(()));
    if let unrecorded @ 1.. = proxy.unrecorded() {
        context.run.notice(format!("the last {unrecorded} requests of the command were not recorded, since the limit is 20,000"));
    }
    let round = proxy.take_round();
    let failure = match exit {
        None => Some("it was stopped after half of the budget; a larger --budget lets it end".into()),
        Some(exit) if exit.code() != Some(0) => Some(format!("it ended with {exit}: {}", round.without_secrets(&last_lines))),
        Some(_) if !round.reached_app() => Some("it sent the app no request; it has to use the address in LEAKHOUND_APP or LEAKHOUND_URL".into()),
        Some(_) => None,
    };
    if round.used_a_tunnel() {
        context.run.notice("the command has used a WebSocket, whose messages are not tested");
    }
    let origin = Url::parse(&origin).map_err(std::io::Error::other)?;
    Ok(Captured {
        recording: Recording::of_round(round, &origin),
        requests: proxy.requests_sent(),
        failure,
    })
}
