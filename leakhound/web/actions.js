// The table of a run's actions, each with its state.

import { badge, code, counted, dim, element, remark, span, table } from "./elements.js";

/**
 * @typedef {object} Action
 * @property {string} name
 * @property {string} status
 * @property {number} repetitions
 * @property {string | null} reason
 * @property {string | null} [description]
 *
 * @typedef {{ name: string, status: string, rounds: number, error: string | null }} Script
 */

const MOST_ROWS = 300;
/** The words for each status, in the order in which they need the reader's attention. */
const STATES = new Map([
  ["leaks", "leaks"],
  ["inconclusive", "not settled"],
  ["failed", "failed"],
  ["untested", "not tested"],
  ["waiting", "in progress"],
  ["clean", "no leak"],
  ["profiled", "measured"],
  ["skipped", "skipped"],
]);
const ORDER = [...STATES.keys()];

/** Runs of earlier releases list only scripts. @param {Script} script @returns {Action} */
export const asAction = ({ name, status, rounds, error }) => ({
  name,
  status,
  repetitions: rounds,
  reason: error,
});

/** @param {Action[]} actions @param {boolean} isRunning */
export function drawActions(actions, isRunning) {
  if (actions.length === 0) return isRunning ? [dim("Looking for the app's actions…")] : [];
  const stateOf = (/** @type {Action} */ { status, reason }) =>
    isRunning && status === "untested" && !reason ? "waiting" : status;
  const row = (/** @type {Action} */ action) => [
    action.description && action.description !== action.name
      ? span(action.description, remark(action.name))
      : code(action.name),
    badge(stateOf(action), STATES.get(stateOf(action))),
    action.repetitions ? counted(action.repetitions, "time") : "",
    action.reason ?? "",
  ];
  const sorted = [...actions].sort((a, b) => ORDER.indexOf(stateOf(a)) - ORDER.indexOf(stateOf(b)));
  const countOf = (/** @type {string} */ state) =>
    actions.filter((own) => stateOf(own) === state).length;
  const tally = ORDER.filter(countOf).map((state) => `${STATES.get(state)}: ${countOf(state)}`);
  const progress = {
    max: actions.length,
    value: actions.length - countOf("waiting"),
    ariaLabel: "Actions with a result",
  };
  const rest = actions.length - MOST_ROWS;
  return [
    element("h2", {}, counted(actions.length, "action"), isRunning ? " so far" : ""),
    dim(countOf("waiting") > 0 ? element("progress", progress) : "", tally.join(" · ")),
    table(["Action", "State", "Repeated", "Remark"], sorted.slice(0, MOST_ROWS).map(row)),
    !isRunning &&
      countOf("untested") + countOf("failed") > 0 &&
      dim(
        "An action without a result may still leak. If the app has refused it, hunt again with a data pool of values that the app accepts, or with a script that does it.",
      ),
    rest > 0 && dim(`The report has the other ${rest}.`),
  ];
}
