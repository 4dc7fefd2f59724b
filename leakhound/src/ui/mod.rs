//! `ui`: a workbench in the browser, which runs this program's own commands in one folder.

mod commands;
mod forms;
mod guard;
mod invocation;
mod jobs;
mod jvms;
mod listing;
mod overwriting;
mod preview;
mod results;
mod retests;
mod routes;
mod scores;
mod wording;
mod workspace;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use report::Outcome;
use serde_json::json;
use tokio::net::TcpListener;

use crate::arguments::Ui;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;
use guard::Guard;
use routes::Workbench;
use workspace::Workspace;

/// `global_flags` are passed on to each command.
pub fn serve(
    arguments: &Ui,
    settings: Settings,
    global_flags: Vec<(&'static str, PathBuf)>,
    output: Output,
) -> anyhow::Result<Outcome> {
    let cancel = cancel_on_signals()?;
    let workbench = Arc::new(Workbench::new(Workspace::here(settings, global_flags)?));
    // A child ends with the thread that has started it, so there is only this one.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let port = arguments.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        let address = guard.address();
        output.result(json!({ "url": address }), &format!("{address}\n"));
        output.say("serving", "Whoever has this address can run programs as you. Ctrl-C ends it.");
        tokio::spawn(
            axum::serve(listener, guard.protect(routes::router(&workbench))).into_future(),
        );
        while !cancel.is_requested() {
            workbench.tick();
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        workbench.close();
        Ok(Outcome::Clean)
    })
}
