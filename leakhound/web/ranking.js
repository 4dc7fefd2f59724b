// Scores with their reasons, and labels that are saved as they are changed.

import {
  attempt,
  callout,
  code,
  dim,
  element,
  empty,
  field,
  folded,
  part,
  redraw,
  table,
} from "./elements.js";
import { ask, newestOnly } from "./server.js";

/**
 * @typedef {{ name: string, score: number, reason: string, label: number | null, features: Record<string, number> }} Row
 * @typedef {{ rows: Row[], missing: string[], line: string }} Scores
 */

const card = part("#scoring");
const askForScores = newestOnly();
/** One after the other, so that the last that was typed holds. */
let saving = Promise.resolve();

export const labelsSaved = () => saving;

/** @param {string} file @param {Row} row */
function labelField(file, { name, label }) {
  const properties = { type: "number", min: "0", step: "any", ariaLabel: `Label of ${name}` };
  const input = element("input", { ...properties, value: String(label ?? "") });
  const save = async () => {
    input.ariaInvalid = String(!input.validity.valid);
    if (!input.validity.valid)
      throw new Error(`The label of ${name} is not saved: ${input.validationMessage}`);
    await ask("labels", { file, labels: { [name]: input.value ? input.valueAsNumber : null } });
  };
  input.onchange = () => (saving = saving.then(() => attempt(card, save)));
  return input;
}

/** @param {Row[]} rows */
function measurementsOf(rows) {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row.features)))];
  const figure = (/** @type {number | undefined} */ value) =>
    value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? "";
  const cells = (/** @type {Row} */ row) => [
    code(row.name),
    figure(row.score),
    ...columns.map((name) => figure(row.features[name])),
  ];
  const all = Object.assign(table(["Script", "Score", ...columns], rows.map(cells)), {
    className: "",
  });
  return folded("Scores and measurements", element("div", { className: "scrolling" }, all));
}

/** @param {string} file @param {Scores} scores */
function drawScores(file, { rows, missing, line }) {
  const cells = (/** @type {Row} */ row) => [code(row.name), row.reason, labelField(file, row)];
  return [
    missing.length > 0 &&
      callout(
        `The model uses ${missing.join(", ")}, which some scripts of this file lack. Profile them again.`,
      ),
    Object.assign(table(["Script", "Why it ranks here", "Label"], rows.map(cells)), {
      id: "ranks",
    }),
    dim(
      "A label is what you know of a script: 0 for no leak, and up to 20 for the worst. Each change is saved in the file.",
    ),
    measurementsOf(rows),
    element("p", { className: "line" }, "The same from a shell: ", code(line)),
  ];
}

export function showScores() {
  return attempt(card, async () => {
    const [place, file] = [part("#scores"), field("features").value];
    if (!file)
      return redraw(place, "", () => [
        empty("Nothing is measured yet. Profile some scripts first."),
      ]);
    // A label that is being typed is saved when it loses the focus.
    const typing = place.contains(document.activeElement) ? document.activeElement : null;
    if (typing instanceof HTMLInputElement) {
      typing.addEventListener("blur", () => setTimeout(showScores), { once: true });
      return;
    }
    await saving;
    /** @type {Scores | null} */
    const scores = await askForScores("scores", { file, model: field("model").value }).catch(
      (error) => {
        redraw(place, null, () => []);
        throw error;
      },
    );
    if (scores) redraw(place, scores, () => drawScores(file, scores));
  });
}

for (const id of ["features", "model"]) field(id).addEventListener("input", showScores);
