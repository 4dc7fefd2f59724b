// What a command that makes no run has done.

import { code, counted, dim, element } from "./elements.js";

/** @import { Job } from "./server.js" */

/** @param {string[]} steps */
const numbered = (steps) => element("ol", {}, ...steps.map((step) => element("li", {}, step)));

/** @param {Job} job */
function recorded({ document, log }) {
  if (!document) return [numbered([...log.matchAll(/^step: (.*)$/gm)].map(([, step]) => step))];
  const { scenario, steps = [] } = /** @type {{ scenario?: string, steps?: string[] }} */ (
    document
  );
  if (!scenario) return [dim("Nothing was done in the browser, so nothing is saved.")];
  return [
    element("p", {}, code(scenario), ` is saved, with ${counted(steps.length, "step")}.`),
    numbered(steps),
  ];
}

/** @param {Job} job */
function trained({ document, files }) {
  if (!document) return [];
  const { model, scripts, held_out } =
    /** @type {{ model: string, scripts: number, held_out: { pairwise_accuracy: number } | null }} */ (
      document
    );
  const accuracy = held_out && Math.round(100 * held_out.pairwise_accuracy);
  return [
    element(
      "p",
      {},
      code(model),
      ` has learned from ${counted(scripts, "script")} of `,
      code(files[0]),
      ".",
    ),
    held_out &&
      dim(
        `Of two scripts that it has not seen, it puts the worse one first ${accuracy} times in 100. Guessing would give 50.`,
      ),
  ];
}

/** @param {Job} job */
function recombined({ document }) {
  const { tests = [] } = /** @type {{ tests?: string[] }} */ (document ?? {});
  return tests.map((test) =>
    element(
      "p",
      {},
      code(test),
      " is written. Run it as any other test, or under ",
      code("leakhound soak"),
      " to have its leaks named.",
    ),
  );
}

/** @type {Record<string, ((job: Job) => (Node | null)[]) | undefined>} */
export const ENDINGS = { record: recorded, train: trained, recombine: recombined };
