// Follows each form's last job, below the form.

import {
  attempt,
  badge,
  button,
  callout,
  code,
  duration,
  element,
  folded,
  part,
  redraw,
} from "./elements.js";
import { ENDINGS } from "./endings.js";
import { forms } from "./forms.js";
import { ResultView } from "./result.js";
import { ask, isAtWork } from "./server.js";

/** @import { Job, Jobs } from "./server.js" */

class JobPanel {
  #status = element("span", { role: "status" });
  #clock = element("span", { className: "dim" });
  #told = element("div", {});
  #resultPlace = element("div", {});
  #line = code("");
  #log = element("pre", { className: "text", tabIndex: 0, ariaLabel: "Log" });
  /** @type {ResultView | undefined} */
  #result;
  #stage = "";

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    this.command = form.dataset.command ?? "";
    const cancel = () => attempt(form, () => ask(`jobs/${this.command}/cancel`, {}));
    this.stop = Object.assign(button(form.dataset.stop ?? "Cancel", cancel), { className: "stop" });
    const heading = element("p", {}, this.#status, " ", this.#clock, this.stop);
    const log = folded("The command and its log", this.#line, this.#log);
    this.element = element(
      "div",
      { className: "job", hidden: true },
      heading,
      this.#told,
      this.#resultPlace,
      log,
    );
    this.element.dataset.job = this.command;
    form.after(this.element);
  }

  /** @param {Job} job @param {Job | undefined} soak @param {boolean} hasNews */
  async show(job, soak, hasNews) {
    this.element.hidden = false;
    this.#makeRoom(job);
    if (job.run !== this.#result?.name)
      this.#result = job.run ? new ResultView(job.run) : undefined;
    // The result comes first, so that an end is never shown above an older state.
    const result = job.error ? undefined : this.#result;
    if (hasNews || isAtWork(job)) await result?.refresh(soak);
    redraw(this.#resultPlace, result?.name, () => [result?.element]);
    redraw(this.#status, job.status, () => [badge(job.status)]);
    this.#clock.textContent = job.seconds === null ? "" : `for ${duration(job.seconds)}`;
    if (!isAtWork(job) && document.activeElement === this.stop)
      part(".go", this.form).focus({ preventScroll: true });
    this.stop.hidden = !isAtWork(job);
    redraw(this.#told, [job.number, job.status, job.run ? "" : job.log], () => [
      ...(job.error ? [callout(job.error, "bad")] : (ENDINGS[this.command]?.(job) ?? [])),
      ...job.warnings.map((warning) => callout(`Note: ${warning}`)),
    ]);
    this.#showLog(job);
  }

  /** A long form is folded above a result, and opened for another try. @param {Job} job */
  #makeRoom({ number, status }) {
    const needsAnotherTry = status === "failed" || status === "cancelled";
    const stage = `${number} ${needsAnotherTry}`;
    if (stage !== this.#stage)
      this.form.querySelector(".settings")?.toggleAttribute("open", needsAnotherTry);
    this.#stage = stage;
  }

  /** @param {Job} job */
  #showLog({ line, log }) {
    const follows = this.#log.scrollHeight - this.#log.scrollTop - this.#log.clientHeight < 20;
    redraw(this.#line, line, () => [line]);
    redraw(this.#log, log, () => [log]);
    this.#log.hidden = !log;
    if (follows) this.#log.scrollTop = this.#log.scrollHeight;
  }
}

const panels = forms.map((form) => new JobPanel(form));

/** @param {Jobs} jobs @param {boolean} hasNews Whether a result may have changed although its run has ended. */
export async function showJobs(jobs, hasNews) {
  const atWork = Object.entries(jobs).flatMap(([command, job]) => {
    const view = panels.find((own) => own.command === command)?.form.closest("section")
      ?.dataset.view;
    return job && isAtWork(job)
      ? [{ href: `#${view ?? "runs"}`, textContent: `${job.title} is at work` }]
      : [];
  });
  redraw(part("#at-work"), atWork, () =>
    atWork.map((own) => element("a", { className: "badge", ...own })),
  );
  for (const panel of panels.filter(({ form }) => !form.closest("section[hidden]"))) {
    const job = jobs[panel.command];
    if (job) await panel.show(job, jobs.soak, hasNews);
  }
}
