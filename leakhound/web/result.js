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
 * @property {Finding[]} [suspects]
 * @property {import("./actions.js").Script[]} [scripts]
 * @property {{ actions: import("./actions.js").Action[] } | null} [coverage]
 * @property {string[]} [notices]
 * @property {Fault[]} [faults]
 * @property {{ faults: Fault[] } | null} [exploration]
 * @property {{ unchanged: { fingerprint: string }[] } | null} [baseline]
 */

const MOST_CARDS = 100;
const LONGEST_LINK = 300;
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
  /** @param {string} question @param {string | null | undefined} text @param {Node[]} links */
  const answer = (question, text, className = "", ...links) =>
    text
      ? element(
          "div",
          { className },
          element("dt", {}, question),
          element("dd", {}, text, " ", ...links),
        )
      : "";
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
          { className: "answers", hidden: !(told?.release || told?.not_tested) },
          answer("Is it safe to release?", told?.release, "release"),
          answer("What should be mended first?", told?.mend_first),
          answer(
            "What was not tested?",
            told?.not_tested,
            "",
            link(`${reportOf(run.name)}#coverage`, "Details"),
          ),
        ),
    mended > 0 &&
      callout(
        `Since this run, ${counted(mended, "finding")} passed the re-test. A new hunt checks the whole app again.`,
        "hint",
      ),
  ];
}

/** @param {Finding} finding @param {string} kind */
const asItem = ({ fingerprint, told }, kind) => ({
  kind,
  anchor: `finding-${fingerprint}`,
  text: told.sentence,
});

/** @param {RunRow} run @param {string} title @param {{ kind: string, anchor: string, text: string }[]} items */
function drawLinks(run, title, items) {
  const lines = items
    .slice(0, MOST_CARDS)
    .map(({ kind, anchor, text }) =>
      span(badge(kind), " ", link(`${reportOf(run.name)}#${anchor}`, text.slice(0, LONGEST_LINK))),
    );
  return items.length > 0 ? [element("h2", {}, title), list(lines)] : [];
}

export class ResultView {
  #outcome = element("div", {});
  #findings = element("div", {});
  #suspects = element("div", {});
  #faults = element("div", {});
  #harmless = element("div", {});
  #actions = element("div", { className: "actions" });
  #notices = element("div", {});
  /** @type {Map<string, FindingCard>} */
  #cards = new Map();
  element = element(
    "div",
    { className: "result" },
    this.#outcome,
    this.#findings,
    this.#suspects,
    this.#faults,
    this.#actions,
    this.#harmless,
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
    const faults = (result.faults ?? result.exploration?.faults ?? []).map(({ id, message }) => ({
      kind: "fault",
      anchor: `fault-${id}`,
      text: message,
    }));
    const actions = result.coverage?.actions ?? scripts.map(asAction);
    const harmless = findings.filter((own) => !isGrave(own)).map((own) => asItem(own, own.verdict));
    const suspects = (result.suspects ?? []).map((own) => asItem(own, "suspect"));
    const mended = findings.filter((own) => own.retesting?.outcome === "passed").length;
    this.isRunning = row.state === "running";
    this.#outcome.className = `outcome ${toneOf(row)}`;
    redraw(this.#outcome, [row, result.told, mended], () => drawOutcome(row, result, mended));
    this.#showCards(findings.filter(isGrave), row, result, soak);
    redraw(this.#suspects, suspects, () =>
      drawLinks(row, "What grows and has no verdict yet", suspects),
    );
    redraw(this.#faults, faults, () => drawLinks(row, "Faults of the app", faults));
    redraw(this.#harmless, harmless, () => drawLinks(row, "What grows and is no leak", harmless));
    const hasActions = !["explore", "heap"].includes(row.command ?? "") && row.state !== "failed";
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
    const rank = (/** @type {Finding} */ own) => own.priority ?? Number.MAX_VALUE;
    const shown = findings.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_CARDS);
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
