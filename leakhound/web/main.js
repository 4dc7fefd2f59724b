// Switches between the views, and asks the server for news.

import { showJvms, showTrace } from "./app.js";
import { part, parts } from "./elements.js";
import { setUpForms } from "./forms.js";
import { showJobs } from "./jobs.js";
import { showScores } from "./ranking.js";
import { showRuns } from "./runs.js";
import { showFiles, showGenerated } from "./scripts.js";
import { ask } from "./server.js";

const MILLISECONDS_BETWEEN_NEWS = 1000;
/** @type {Record<string, () => Promise<void>>} */
const REFRESHERS = { app: showJvms, ranking: showScores, runs: showRuns };

async function showView() {
  const views = parts("[data-view]");
  const name =
    views.find((view) => `#${view.dataset.view}` === location.hash)?.dataset.view ?? "app";
  for (const view of views) view.hidden = view.dataset.view !== name;
  for (const link of parts("nav a"))
    link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  part(".target").hidden = name === "runs";
  await showFiles();
  await REFRESHERS[name]?.();
}

async function showNews() {
  /** @type {import("./server.js").Status} */
  const { jobs, watch } = await ask("status");
  showTrace(watch);
  const ended = await showJobs(jobs);
  if (ended.includes("recombine")) await showGenerated(jobs.recombine);
  if (ended.length > 0) await showView();
}

async function follow() {
  part("#offline").hidden = await showNews().then(
    () => true,
    () => false,
  );
  setTimeout(follow, MILLISECONDS_BETWEEN_NEWS);
}

setUpForms(showNews);
addEventListener("hashchange", showView);
showView().finally(follow);
