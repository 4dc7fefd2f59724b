// One run, while it goes and afterwards: its outcome, its findings and its actions.

import { asAction, drawActions } from "./actions.js";
import {
  badge,
  callout,
  counted,
  dim,
  duration,
  element,
  folded,
  link,
  list,
  redraw,
  span,
  startOf,
} from "./elements.js";
import { FindingCard } from "./findings.js";
import { ask, reportOf } from "./server.js";

/**
 * @import { Finding } from "./findings.js"
 * @import { Job, RunRow } from "./server.js"
 *
 * @typedef {{ id: string, message: string }} Fault
 * @typedef {object} Result The parts of the result document that are shown.
 * @property {Record<"release" | "mend_first" | "not_tested", string | null>} [told]
 * @property {string} [error]
 * @property {Finding[]} [findings]
 * @property {import("./actions.js").Script[]} [scripts]
 * @property {{ actions: import("./actions.js").Action[] } | null} [coverage]
 * @property {string[]} [notices]
 * @property {Fault[]} [faults]
 * @property {{ faults: Fault[] } | null} [exploration]
 * @property {{ unchanged: { fingerprint: string }[] } | null} [baseline]
 */

const MOST_CARDS = 100;
/** @type {Record<string, string>} */
const COMMANDS = {
  hunt: "Hunt",
  soak: "Re-test",
  explore: "Exploration",
  profile: "Profile",
  watch: "Watch",
  heap: "Heap dumps",
};

/** @param {RunRow} run */
export const kindOf = (run) => COMMANDS[run.command ?? ""] ?? "Run";

/** @param {RunRow} run */
export const toneOf = (run) => ["good", "bad", "bad", "open"][run.exitCode];

/** A run that has come to its end needs none. @param {RunRow} run */
export const stateOf = (run) => (run.state === "done" ? "" : badge(run.state));

/** @param {Finding} finding */
const isGrave = (finding) => ["leak", "inconclusive"].includes(finding.verdict);

/** @param {RunRow} run @param {Result} result @param {number} mended */
function drawOutcome(run, { told, error }, mended) {
  const answer = (
    /** @type {string} */ question,
    /** @type {string | null | undefined} */ text,
    className = "",
  ) =>
    text ? element("div", { className }, element("dt", {}, question), element("dd", {}, text)) : "";
  const facts = [
    kindOf(run),
    startOf(run),
    run.seconds === null ? "" : duration(run.seconds),
    run.url,
  ];
  return [
    element("h1", {}, run.headline),
    dim(
      stateOf(run),
      ` ${facts.filter(Boolean).join(" · ")} · `,
      link(reportOf(run.name), "Open the full report"),
    ),
    error
      ? callout(error, "bad")
      : element(
          "dl",
          { className: "tiles answers" },
          answer("Is it safe to release?", told?.release, "release"),
          answer("What should be mended first?", told?.mend_first),
          answer("What was not tested?", told?.not_tested),
        ),
    mended > 0 &&
      callout(
        `Since this run, ${counted(mended, "finding")} passed the re-test. A new hunt checks the whole app again.`,
        "hint",
      ),
  ];
}

/** @param {RunRow} run @param {Fault[]} faults @param {Finding[]} harmless */
function drawOthers(run, faults, harmless) {
  const line = (
    /** @type {string} */ kind,
    /** @type {string} */ anchor,
    /** @type {string} */ text,
  ) => span(badge(kind), " ", link(`${reportOf(run.name)}#${anchor}`, text));
  return [
    faults.length > 0 && element("h2", {}, `${counted(faults.length, "fault")} in the app`),
    list(
      faults
        .slice(0, MOST_CARDS)
        .map(({ id, message }) => line("fault", `fault-${id}`, message.slice(0, 300))),
    ),
    harmless.length > 0 && element("h2", {}, "What grows and is no leak"),
    list(
      harmless
        .slice(0, MOST_CARDS)
        .map((own) => line(own.verdict, `finding-${own.fingerprint}`, own.told.sentence)),
    ),
  ];
}

export class ResultView {
  #outcome = element("div", {});
  #findings = element("div", {});
  #others = element("div", {});
  #actions = element("div", { className: "actions" });
  #notices = element("div", {});
  /** @type {Map<string, FindingCard>} */
  #cards = new Map();
  element = element(
    "div",
    { className: "result" },
    this.#outcome,
    this.#findings,
    this.#others,
    this.#actions,
    this.#notices,
  );
  isRunning = false;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** @param {Job | undefined} soak The last re-test. */
  async refresh(soak) {
    /** @type {{ row: RunRow, document: Result }} */
    const { row, document: result } = await ask(`${reportOf(this.name)}/result`);
    const { findings = [], scripts = [], notices = [] } = result;
    const faults = result.faults ?? result.exploration?.faults ?? [];
    const actions = result.coverage?.actions ?? scripts.map(asAction);
    const harmless = findings.filter((own) => !isGrave(own));
    const mended = findings.filter((own) => own.retesting?.outcome === "passed").length;
    this.isRunning = row.state === "running";
    this.#outcome.className = toneOf(row);
    redraw(this.#outcome, [row, result.told, mended], () => drawOutcome(row, result, mended));
    this.#showCards(findings.filter(isGrave), row, result, soak);
    redraw(this.#others, [faults, harmless], () => drawOthers(row, faults, harmless));
    const hasActions =
      !["explore", "watch", "heap"].includes(row.command ?? "") && row.state !== "failed";
    redraw(this.#actions, [actions, row.state], () =>
      hasActions ? drawActions(actions, this.isRunning) : [],
    );
    redraw(this.#notices, notices, () => [
      notices.length > 0 &&
        folded(`${counted(notices.length, "note")} on these results`, list(notices)),
    ]);
  }

  /** @param {Finding[]} findings @param {RunRow} row @param {Result} result @param {Job | undefined} soak */
  #showCards(findings, row, { baseline }, soak) {
    const isAccepted = (/** @type {Finding} */ finding) =>
      Boolean(baseline?.unchanged.some((own) => own.fingerprint === finding.fingerprint));
    const room = (/** @type {Finding} */ finding) => finding.exhaustion?.rounds ?? Number.MAX_VALUE;
    const rank = (/** @type {Finding} */ own) =>
      own.verdict === "leak" ? Number(isAccepted(own)) : 2;
    const shown = findings
      .sort((a, b) => rank(a) - rank(b) || room(a) - room(b))
      .slice(0, MOST_CARDS);
    const cards = shown.map((finding) => {
      const card = this.#cards.get(finding.fingerprint) ?? new FindingCard();
      this.#cards.set(finding.fingerprint, card);
      card.show(finding, row, isAccepted(finding), soak);
      return card.element;
    });
    const rest = findings.length - shown.length;
    redraw(this.#findings, [shown.map((own) => own.fingerprint), rest], () => [
      ...cards,
      rest > 0 && dim(`The report has the other ${rest}.`),
    ]);
  }
}
