//! What the page can ask for. These routes are the page's own, and no interface for other programs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use report::{Baseline, Report};
use serde_json::{Value, json};

use super::forms::{Form, Mistake, command_line};
use super::jobs::Jobs;
use super::jvms::{Target, Watch, local_jvms};
use super::listing::{self, MOST_BYTES_OF_AN_UPLOAD};
use super::overwriting::{self, Question};
use super::preview;
use super::results::{Results, is_at_work, report_of};
use super::scores::Features;
use super::workspace::Workspace;

macro_rules! own_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const PAGE: &str = include_str!("../../web/index.html");
const OWN_FILES: &[(&str, &str)] = own_files![
    "workbench.css",
    "actions.js",
    "app.js",
    "elements.js",
    "endings.js",
    "findings.js",
    "forms.js",
    "jobs.js",
    "main.js",
    "pickers.js",
    "preview.js",
    "questions.js",
    "ranking.js",
    "result.js",
    "runs.js",
    "server.js",
    "uploads.js"
];

pub struct Workbench {
    workspace: Workspace,
    jobs: Mutex<Jobs>,
    watch: Mutex<Option<Watch>>,
    results: Mutex<Results>,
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
        match self.0.downcast_ref::<Question>() {
            Some(question) => (StatusCode::CONFLICT, Json(question)).into_response(),
            None => (StatusCode::BAD_REQUEST, format!("{:#}", self.0)).into_response(),
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workbench {
    pub fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            jobs: Mutex::default(),
            watch: Mutex::default(),
            results: Mutex::default(),
        }
    }

    pub fn tick(&self) {
        lock(&self.watch).iter_mut().for_each(Watch::sample_if_due);
        lock(&self.jobs).notice_endings();
    }

    pub fn close(&self) {
        lock(&self.jobs).end_all();
    }

    fn report(&self, name: &str) -> anyhow::Result<Report> {
        report_of(&self.workspace.run(name)?, &self.workspace)
    }

    fn page_of(&self, report: Report) -> Answer<Html<String>> {
        Ok(Html(report.with_sources(self.workspace.sources()?).to_html()?))
    }
}

pub fn router(workbench: &Arc<Workbench>) -> Router {
    let shared = [("report.css", report::STYLE), ("line-chart.js", report::CHART_SCRIPT)];
    let files = OWN_FILES.iter().chain(&shared).fold(Router::new(), |router, &(name, text)| {
        let kind = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
        let header = [(CONTENT_TYPE, format!("{kind}; charset=utf-8"))];
        router.route(&format!("/{name}"), get((header, text)))
    });
    files
        .route("/", get(Html(PAGE)))
        .route("/status", get(status))
        .route("/jvms", get(async || Json(local_jvms())))
        .route("/target", post(async |Json(target): Json<Target>| Json(target.check())))
        .route("/watch/{pid}", post(watch))
        .route("/files", get(async |State(own): Shared| Json(listing::list(&own.workspace))))
        .route("/files/{name}", post(add).put(add))
        .route("/line", post(line))
        .route("/jobs", post(start))
        .route("/jobs/{command}/cancel", post(cancel))
        .route("/scores", post(scores))
        .route("/labels", post(relabel))
        .route("/preview", post(preview))
        .route("/runs", get(runs))
        .route("/runs/{name}", get(report))
        .route("/runs/{name}/result", get(result))
        .route("/runs/{name}/since/{baseline}", get(comparison))
        // The page needs these two no more, but they are released.
        .route("/generated", post(generated))
        .route("/runs/{name}/overview", get(overview))
        .layer(DefaultBodyLimit::max(MOST_BYTES_OF_AN_UPLOAD))
        .with_state(Arc::clone(workbench))
}

async fn status(State(own): Shared) -> Json<Value> {
    let jobs = lock(&own.jobs).describe(&own.workspace);
    Json(json!({ "jobs": jobs, "watch": lock(&own.watch).as_mut().map(Watch::describe) }))
}

async fn watch(State(own): Shared, Path(pid): Path<u32>) -> Answer {
    *lock(&own.watch) = Some(Watch::of(pid).with_context(|| format!("there is no JVM {pid}"))?);
    Ok(Json(Value::Null))
}

/// Only `PUT` replaces a file.
async fn add(State(own): Shared, method: Method, Path(name): Path<String>, body: Bytes) -> Answer {
    let file = overwriting::add(&own.workspace, name.as_ref(), &body, method == Method::PUT)?;
    Ok(Json(file.to_string_lossy().into()))
}

/// A form that is half filled in is no error.
async fn line(State(own): Shared, Json(form): Json<Form>) -> Json<Value> {
    Json(match form.arguments(&own.workspace).and_then(|arguments| command_line(&arguments)) {
        Ok(line) => json!({ "line": line }),
        Err(error) => {
            let field = error.downcast_ref::<Mistake>().map(|own| own.field);
            json!({ "problem": format!("{error:#}"), "field": field })
        }
    })
}

async fn start(State(own): Shared, Json(form): Json<Form>) -> Answer {
    lock(&own.jobs).start(&form, &own.workspace)?;
    Ok(Json(Value::Null))
}

async fn cancel(State(own): Shared, Path(command): Path<String>) -> Json<Value> {
    lock(&own.jobs).cancel(&command);
    Json(Value::Null)
}

async fn scores(State(own): Shared, Json(features): Json<Features>) -> Answer {
    Ok(Json(features.scores(&own.workspace)?))
}

async fn relabel(State(own): Shared, Json(features): Json<Features>) -> Answer {
    features.relabel(&own.workspace)?;
    Ok(Json(Value::Null))
}

async fn preview(State(own): Shared, Json(form): Json<Form>) -> Answer {
    Ok(Json(preview::preview(&form, &own.workspace).await?))
}

async fn generated(State(own): Shared, Json(folder): Json<String>) -> Answer {
    Ok(Json(preview::generated(&own.workspace.inside(folder)?, "".as_ref())?))
}

async fn runs(State(own): Shared) -> Json<Value> {
    Json(lock(&own.results).rows(&own.workspace).into())
}

async fn result(State(own): Shared, Path(name): Path<String>) -> Answer {
    Ok(Json(lock(&own.results).one(&own.workspace.run(&name)?, &own.workspace)))
}

async fn report(State(own): Shared, Path(name): Path<String>) -> Answer<Html<String>> {
    own.page_of(own.report(&name)?)
}

async fn comparison(
    State(own): Shared,
    Path((name, baseline)): Path<(String, String)>,
) -> Answer<Html<String>> {
    let (run, earlier) = (own.workspace.run(&name)?, Report::open(&own.workspace.run(&baseline)?)?);
    own.page_of(
        Report::open(&run)?.running(is_at_work(&run)).compared_with(&Baseline::of(&earlier)),
    )
}

async fn overview(State(own): Shared, Path(name): Path<String>) -> Answer {
    Ok(Json(own.report(&name)?.to_html_overview(&format!("runs/{name}"))?.into()))
}
