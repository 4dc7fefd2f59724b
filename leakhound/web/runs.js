// The list of runs, and one of them.

import { element, empty, link, part, redraw, span, startOf, table } from "./elements.js";
import { offer } from "./forms.js";
import { kindOf, ResultView, stateOf, toneOf } from "./result.js";
import { ask, reportOf } from "./server.js";

/** @import { Job, RunRow } from "./server.js" */

const MOST_SOURCES_NAMED = 3;
const choice = /** @type {HTMLSelectElement} */ (part("#baseline"));
/** @type {ResultView | undefined} */
let opened;

/** @param {RunRow} run */
function sourcesOf({ sources }) {
  const name = (/** @type {string} */ source) =>
    source === "explorer" ? "found by exploring" : source.replace(/^.*\//, "");
  const rest = sources.length - MOST_SOURCES_NAMED;
  const text =
    sources.slice(0, MOST_SOURCES_NAMED).map(name).join(", ") +
    (rest > 0 ? ` and ${rest} more` : "");
  return text && element("span", { title: sources.join("\n") }, text);
}

/** @param {RunRow} run @param {RunRow | undefined} baseline */
function rowOf(run, baseline) {
  const result = { href: `#runs/${encodeURIComponent(run.name)}`, className: toneOf(run) };
  const report =
    baseline && baseline !== run
      ? link(`${reportOf(run.name)}/since/${encodeURIComponent(baseline.name)}`, "Comparison")
      : link(reportOf(run.name), "Report");
  return [
    span(element("a", result, run.headline), " ", stateOf(run)),
    element("time", { dateTime: run.startedAt ?? "" }, startOf(run)),
    kindOf(run),
    run.url ?? "",
    sourcesOf(run),
    report,
  ];
}

async function showList() {
  /** @type {RunRow[]} */
  const runs = await ask("runs");
  const names = JSON.stringify(runs.map((run) => run.name));
  if (choice.dataset.names !== names) {
    choice.dataset.names = names;
    const option = (/** @type {RunRow} */ run) =>
      new Option(`${kindOf(run)} of ${startOf(run)}`, run.name);
    offer(choice, [new Option("no other run", ""), ...runs.map(option)]);
  }
  part("#all-runs .fields").hidden = runs.length < 2;
  const baseline = runs.find((run) => run.name === choice.value);
  redraw(part("#run-list"), [runs, choice.value], () => [
    runs.length
      ? table(
          ["Outcome", "Started", "Kind", "App", "Scripts", ""],
          runs.map((run) => rowOf(run, baseline)),
        )
      : empty(
          "There is no run yet. Each hunt leaves one, also one that you start from a shell in this folder.",
        ),
  ]);
}

/** @param {string | undefined} name @param {Job | undefined} soak @param {boolean} hasNews */
export async function showRuns(name, soak, hasNews) {
  part("#all-runs").hidden = Boolean(name);
  part("#one-run").hidden = !name;
  if (!name) return showList();
  if (opened?.name !== name) {
    opened = new ResultView(name);
    part("#one-run > div").replaceChildren(opened.element);
  }
  if (hasNews || opened.isRunning) await opened.refresh(soak);
}

choice.addEventListener("change", showList);
