// Switches between the views, and asks the server for news.

import { showFit, showJvms, showTrace } from "./app.js";
import { attempt, field, part, parts } from "./elements.js";
import { fill, memory, setUpForms } from "./forms.js";
import { showJobs } from "./jobs.js";
import { choose, showFiles } from "./pickers.js";
import "./preview.js";
import { labelsSaved, showScores } from "./ranking.js";
import { showRuns } from "./runs.js";
import { ask, isAtWork } from "./server.js";
import "./uploads.js";

/** @import { Jobs, Watch } from "./server.js" */

const MILLISECONDS_BETWEEN_NEWS = 1000;
/** @type {Record<string, (() => Promise<void>) | undefined>} */
const REFRESHERS = { app: showJvms, ranking: showScores };
let shownStages = "";
let updating = Promise.resolve();

/** Such as `#hunt`, or `#runs/NAME` for one run. */
function whereabouts() {
  const [name, run] = location.hash.slice(1).split("/");
  const isKnown = parts("[data-view]").some((view) => view.dataset.view === name);
  return { name: isKnown ? name : "app", run: run && decodeURIComponent(run) };
}

function switchView() {
  const { name } = whereabouts();
  for (const view of parts("[data-view]")) view.hidden = view.dataset.view !== name;
  for (const link of parts("nav a"))
    link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  part("#target").hidden = name === "runs";
  return update(true);
}

/** What a job has just written is what the user wants to go on with. @param {Jobs} jobs */
async function adoptOutputs(jobs) {
  for (const [command, job] of Object.entries(jobs)) {
    // Each start of the server has another path, and counts its jobs anew.
    const key = `adopted ${location.pathname} ${command}`;
    if (!job?.output || isAtWork(job) || memory.get(key, 0) === job.number) continue;
    memory.set(key, job.number);
    const select = { profile: field("features"), train: field("model") }[command];
    const isListed =
      select && parts("option", select).some((own) => own.textContent === job.output);
    if (job.status === "done" && isListed) fill(select, job.output);
    if (job.status === "done" && command === "record") await choose([job.output], true);
  }
}

/** @param {boolean} mayBeStale Whether the user was elsewhere, and may have changed files. */
async function showNews(mayBeStale) {
  /** @type {{ jobs: Jobs, watch: Watch | null }} */
  const { jobs, watch } = await ask("status");
  const { name, run } = whereabouts();
  const stages = JSON.stringify(Object.values(jobs).map((job) => [job?.number, job?.status]));
  const hasNews = mayBeStale || stages !== shownStages;
  showTrace(watch);
  if (hasNews) {
    await showFiles();
    await adoptOutputs(jobs);
    await REFRESHERS[name]?.();
  }
  // A warning goes away by itself once the app has started.
  if (hasNews || part("#fit").matches(".callout")) await showFit();
  await showJobs(jobs, hasNews);
  if (name === "runs")
    await attempt(part("[data-view=runs]"), () => showRuns(run, jobs.soak, hasNews));
  shownStages = stages;
}

/** One at a time, so that older news never replaces newer. */
function update(mayBeStale = false) {
  updating = updating.then(async () => {
    // `fetch` fails with a TypeError. Any other error is an answer, such as that a run is deleted.
    part("#offline").hidden = await showNews(mayBeStale).then(
      () => true,
      (error) => !(error instanceof TypeError),
    );
  });
  return updating;
}

async function follow() {
  await update();
  setTimeout(follow, MILLISECONDS_BETWEEN_NEWS);
}

setUpForms(labelsSaved, async (form) => {
  await update();
  form.nextElementSibling?.scrollIntoView({ block: "nearest" });
});
addEventListener("hashchange", switchView);
addEventListener("focus", () => update(true));
addEventListener("started", () => update());
switchView().then(follow);
