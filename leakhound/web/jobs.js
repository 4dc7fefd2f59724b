// Follows each form's last job, below the form.

import { attempt, code, element, part } from "./elements.js";
import { forms } from "./forms.js";
import { ask } from "./server.js";

/** @import { Job } from "./server.js" */

/** @type {Map<HTMLFormElement, string>} */
const shownStages = new Map();

/** @param {HTMLFormElement} form */
function panelOf(form) {
  if (!form.querySelector(".job")) {
    const onclick = () => attempt(form, () => ask(`jobs/${form.dataset.command}/cancel`, {}));
    part(".go", form).after(
      element(
        "button",
        { type: "button", className: "stop", onclick },
        form.dataset.stop ?? "Cancel",
      ),
    );
    const log = element("pre", { className: "text", tabIndex: 0, ariaLabel: "Output" });
    form.append(
      element(
        "div",
        { className: "job" },
        element("p", { role: "status" }),
        element("div", { className: "found" }),
        log,
      ),
    );
  }
  return part(".job", form);
}

/** @param {HTMLElement} place @param {string} run @param {boolean} isLast */
async function showOverview(place, run, isLast) {
  /** @type {string} */
  const overview = await ask(`runs/${encodeURIComponent(run)}/overview`);
  // A link that is replaced would lose the focus. The server has escaped all text.
  if (isLast || !place.contains(document.activeElement)) place.innerHTML = overview;
}

/**
 * Gives the commands that have ended since the last call.
 * @param {Record<string, Job>} jobs
 */
export async function showJobs(jobs) {
  const ended = [];
  for (const form of forms) {
    const command = form.dataset.command ?? "";
    const job = jobs[command];
    const isAtWork = job?.status === "running" || job?.status === "cancelling";
    const stage = `${job?.number} ${job?.status} ${job?.run}`;
    if (!job || (!isAtWork && shownStages.get(form) === stage)) continue;
    const panel = panelOf(form);
    if (shownStages.get(form) !== stage) {
      const badge = element("span", { className: `badge ${job.status}` }, job.status);
      const report = job.run
        ? [element("a", { href: `runs/${encodeURIComponent(job.run)}` }, "Open the report")]
        : [];
      part("p", panel).replaceChildren(badge, " ", code(job.line), " ", ...report);
      if (!job.run) part(".found", panel).replaceChildren();
      if (!isAtWork && document.activeElement === part(".stop", form)) part(".go", form).focus();
      part(".stop", form).hidden = !isAtWork;
    }
    const log = part(".text", panel);
    if (log.textContent !== job.log) {
      const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 20;
      log.textContent = job.log;
      if (follows && isAtWork) log.scrollTop = log.scrollHeight;
    }
    log.hidden = !job.log;
    if (job.run && command !== "profile")
      await showOverview(part(".found", panel), job.run, !isAtWork);
    shownStages.set(form, stage);
    if (!isAtWork) ended.push(command);
  }
  return ended;
}
