// A finding's card, from which it is re-tested.

import {
  attempt,
  badge,
  callout,
  code,
  element,
  field,
  link,
  part,
  redraw,
  startOf,
} from "./elements.js";
import { ask, isAtWork, reportOf } from "./server.js";

/**
 * @import { Job, RunRow } from "./server.js"
 *
 * @typedef {object} Retesting
 * @property {string} file
 * @property {Record<string, string>} fields
 * @property {RunRow | null} last
 * @property {"passed" | "leaks" | "unsettled" | null} outcome
 *
 * @typedef {object} Finding
 * @property {string} fingerprint
 * @property {string} verdict
 * @property {number | null} priority
 * @property {{ sentence: string, rows: { label: string, text: string }[] }} told
 * @property {Retesting | null} retesting
 */

const OUTCOMES = {
  passed: "The re-test has passed",
  leaks: "It leaks in the re-test",
  unsettled: "The re-test has not settled it",
};

/** @param {string} address */
const originOf = (address) =>
  URL.parse(address.includes("://") ? address : `http://${address}`)?.origin;

export class FindingCard {
  #told = element("div", {});
  #news = element("div", { role: "status" });
  #form = /** @type {HTMLFormElement} */ (
    part(
      "form",
      document.importNode(/** @type {HTMLTemplateElement} */ (part("#retest")).content, true),
    )
  );
  #address = /** @type {HTMLInputElement} */ (part("[name=url]", this.#form));
  /** @type {Retesting | null} */
  #retesting = null;
  element = element("article", {}, this.#told, this.#news, this.#form);

  constructor() {
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(this.#form, () => this.#retest());
    });
    part(".stop", this.#form).onclick = () =>
      attempt(this.#form, () => ask("jobs/soak/cancel", {}));
  }

  async #retest() {
    const { url, password } = Object.fromEntries(new FormData(this.#form));
    // The JVM that is named at the top may be that of another app.
    const pid = originOf(String(url)) === originOf(field("url").value) ? field("pid").value : "";
    const fields = { ...this.#retesting?.fields, url, pid };
    await ask("jobs", { command: "soak", files: [this.#retesting?.file], fields, password });
    dispatchEvent(new Event("started"));
  }

  /** @param {Finding} finding @param {RunRow} run @param {boolean} isAccepted @param {Job | undefined} soak */
  show({ fingerprint, verdict, told, retesting }, run, isAccepted, soak) {
    const job = retesting && soak?.files[0] === retesting.file ? soak : undefined;
    const { last, outcome } = retesting ?? {};
    const hasPassed = outcome === "passed";
    const kind = hasPassed
      ? "passed"
      : isAccepted
        ? "accepted"
        : outcome === "leaks"
          ? "leak"
          : verdict;
    const title = hasPassed ? (verdict === "leak" ? "mended" : "no leak") : kind;
    this.element.className = `card finding ${kind}`;
    redraw(this.#told, [title, told], () => {
      const rows = told.rows.flatMap(({ label, text }) => [
        element("dt", {}, label),
        element("dd", {}, text.startsWith("leakhound ") ? code(text) : text),
      ]);
      return [
        element("h3", {}, badge(kind, title), " ", told.sentence),
        element("dl", { className: "rows" }, ...rows),
        element(
          "p",
          {},
          link(`${reportOf(run.name)}#finding-${fingerprint}`, "Its chart, steps and source lines"),
        ),
      ];
    });
    redraw(this.#news, [job?.status, job?.error, last], () => {
      if (job && isAtWork(job))
        return [element("p", {}, badge(job.status), " The re-test is at work.")];
      if (job?.error) return [callout(job.error, "bad")];
      if (!last || !outcome) return [];
      const result = link(`#runs/${encodeURIComponent(last.name)}`, last.headline);
      return [
        element(
          "p",
          {},
          element("b", {}, OUTCOMES[outcome]),
          ` (${startOf(last)}, ${last.url}): `,
          result,
        ),
      ];
    });
    if (!this.#retesting) this.#address.value = retesting?.fields.url ?? "";
    this.#retesting = retesting;
    part(".dim", this.#form).textContent =
      verdict === "leak"
        ? "Start the mended app first. The re-test repeats only this action."
        : "This repeats the action for longer, which may settle it.";
    this.#form.hidden = !retesting || run.state === "running";
    part(".stop", this.#form).hidden = !isAtWork(job);
    if (job?.error?.includes("“Password”"))
      part("label:has([type=password])", this.#form).hidden = false;
  }
}
