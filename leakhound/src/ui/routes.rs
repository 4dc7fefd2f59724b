//! What the page can ask for. These routes are the page's own, and no interface for other programs.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use report::{Baseline, Report};
use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::{Form, command_line};
use super::jobs::Jobs;
use super::watch::{Watch, local_jvms};
use super::workspace::{MOST_BYTES_OF_A_FILE, Workspace};

macro_rules! own_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const PAGE: &str = include_str!("../../web/index.html");
const OWN_FILES: [(&str, &str); 10] = own_files![
    "workbench.css",
    "main.js",
    "server.js",
    "elements.js",
    "forms.js",
    "jobs.js",
    "app.js",
    "scripts.js",
    "ranking.js",
    "runs.js"
];

pub struct Workbench {
    workspace: Workspace,
    global_flags: Vec<(&'static str, PathBuf)>,
    jobs: Mutex<Jobs>,
    watch: Mutex<Option<Watch>>,
    /// Each run's row in the list, with the length that its log had.
    rows: Mutex<HashMap<PathBuf, (u64, Value)>>,
}

type Shared = State<Arc<Workbench>>;
type Answer<T = Json<Value>> = Result<T, Refusal>;

struct Refusal(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (StatusCode::BAD_REQUEST, format!("{:#}", self.0)).into_response()
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workbench {
    pub fn new(workspace: Workspace, global_flags: Vec<(&'static str, PathBuf)>) -> Self {
        Self {
            workspace,
            global_flags,
            jobs: Mutex::default(),
            watch: Mutex::default(),
            rows: Mutex::default(),
        }
    }

    pub fn tick(&self) {
        lock(&self.watch).iter_mut().for_each(Watch::sample_if_due);
    }

    pub fn close(&self) {
        lock(&self.jobs).end_all();
    }

    fn arguments(&self, form: &Form) -> anyhow::Result<Vec<String>> {
        let global =
            self.global_flags.iter().map(|(flag, path)| format!("--{flag}={}", path.display()));
        Ok(form.arguments(&self.workspace)?.into_iter().chain(global).collect())
    }

    fn mark_if_running(&self, report: Report) -> Report {
        let is_running = lock(&self.jobs).is_writing(report.folder());
        report.running(is_running)
    }
}

pub fn router(workbench: &Arc<Workbench>) -> Router {
    let shared = [("report.css", report::STYLE), ("line-chart.js", report::CHART_SCRIPT)];
    let files = OWN_FILES.into_iter().chain(shared).fold(Router::new(), |router, (name, text)| {
        let kind = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
        let header = [(CONTENT_TYPE, format!("{kind}; charset=utf-8"))];
        router.route(&format!("/{name}"), get((header, text)))
    });
    files
        .route("/", get(Html(PAGE)))
        .route("/status", get(status))
        .route("/jvms", get(async || Json(local_jvms())))
        .route("/watch/{pid}", post(watch))
        .route("/files", get(async |State(own): Shared| Json(own.workspace.list())))
        .route("/files/{name}", post(add))
        .route("/line", post(line))
        .route("/jobs", post(start))
        .route("/jobs/{command}/cancel", post(cancel))
        .route("/scores", post(scores))
        .route("/labels", post(relabel))
        .route("/generated", post(generated))
        .route("/runs", get(runs))
        .route("/runs/{name}", get(report))
        .route("/runs/{name}/overview", get(overview))
        .route("/runs/{name}/since/{baseline}", get(comparison))
        .layer(DefaultBodyLimit::max(MOST_BYTES_OF_A_FILE))
        .with_state(Arc::clone(workbench))
}

async fn status(State(own): Shared) -> Json<Value> {
    let runs = own.workspace.runs();
    let jobs = lock(&own.jobs).describe(&runs[..runs.len().min(10)]);
    Json(json!({ "jobs": jobs, "watch": lock(&own.watch).as_mut().map(Watch::describe) }))
}

async fn watch(State(own): Shared, Path(pid): Path<u32>) -> Answer {
    *lock(&own.watch) = Some(Watch::of(pid).with_context(|| format!("there is no JVM {pid}"))?);
    Ok(Json(Value::Null))
}

async fn add(State(own): Shared, Path(name): Path<String>, content: Bytes) -> Answer {
    Ok(Json(own.workspace.add(&name, &content)?.to_string_lossy().into()))
}

/// A form that is half filled in is no error.
async fn line(State(own): Shared, Json(form): Json<Form>) -> Json<Value> {
    Json(match own.arguments(&form).and_then(|arguments| command_line(&arguments)) {
        Ok(line) => json!({ "line": line }),
        Err(error) => json!({ "problem": format!("{error:#}") }),
    })
}

async fn start(State(own): Shared, Json(form): Json<Form>) -> Answer {
    lock(&own.jobs).start(
        &form,
        &own.arguments(&form)?,
        own.workspace.settings.password_variable(),
    )?;
    Ok(Json(Value::Null))
}

async fn cancel(State(own): Shared, Path(command): Path<String>) -> Json<Value> {
    lock(&own.jobs).cancel(&command);
    Json(Value::Null)
}

#[derive(Deserialize)]
struct Features {
    file: String,
    model: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, Option<f64>>,
}

async fn scores(State(own): Shared, Json(wanted): Json<Features>) -> Answer {
    let model = wanted.model.as_deref().filter(|name| !name.is_empty());
    let mut arguments = vec!["rank".into(), own.workspace.argument(&wanted.file)?];
    if let Some(model) = model {
        arguments.extend(["--model".into(), own.workspace.argument(model)?]);
    }
    let rows = own.workspace.scores(&wanted.file, model)?;
    Ok(Json(json!({ "rows": rows, "line": command_line(&arguments)? })))
}

async fn relabel(State(own): Shared, Json(wanted): Json<Features>) -> Answer {
    own.workspace.relabel(&wanted.file, &wanted.labels)?;
    Ok(Json(Value::Null))
}

async fn generated(State(own): Shared, Json(folder): Json<String>) -> Answer {
    Ok(Json(own.workspace.generated(&folder)?))
}

async fn runs(State(own): Shared) -> Json<Value> {
    let row = |run: &PathBuf| {
        let (name, path) =
            (run.file_name().map(|own| own.to_string_lossy()), run.to_string_lossy());
        let line = command_line(&["report".into(), path.to_string()]).ok();
        let (headline, document) = match Report::open(run).map(|report| own.mark_if_running(report))
        {
            Ok(report) => (report.headline(), report.to_json()),
            Err(error) => (error.to_string(), json!({ "exit_code": 2 })),
        };
        json!({
            "name": name, "path": path, "line": line, "headline": headline,
            "command": document["command"], "url": document["url"], "exitCode": document["exit_code"],
        })
    };
    let mut rows = lock(&own.rows);
    let cached = |run: PathBuf| {
        let length = run.join("events.jsonl").metadata().map_or(0, |log| log.len());
        if rows.get(&run).is_none_or(|(known, _)| *known != length) {
            rows.insert(run.clone(), (length, row(&run)));
        }
        rows[&run].1.clone()
    };
    Json(own.workspace.runs().into_iter().map(cached).collect())
}

async fn report(State(own): Shared, Path(name): Path<String>) -> Answer<Html<String>> {
    let report = own.mark_if_running(own.workspace.report(&name)?);
    Ok(Html(report.with_sources(own.workspace.sources()?).to_html()?))
}

async fn comparison(
    State(own): Shared,
    Path((name, baseline)): Path<(String, String)>,
) -> Answer<Html<String>> {
    let report = own
        .workspace
        .report(&name)?
        .compared_with(&Baseline::of(&own.workspace.report(&baseline)?));
    Ok(Html(own.mark_if_running(report).with_sources(own.workspace.sources()?).to_html()?))
}

async fn overview(State(own): Shared, Path(name): Path<String>) -> Answer {
    let report = own.mark_if_running(own.workspace.report(&name)?);
    Ok(Json(report.to_html_overview(&format!("runs/{name}"))?.into()))
}
