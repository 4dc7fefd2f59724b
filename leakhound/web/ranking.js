// Scores, and labels that are saved as they are changed.

import { attempt, code, element, empty, field, part, table } from "./elements.js";
import { ask } from "./server.js";

/** @typedef {{ name: string, score: number, label: number | null, features: Record<string, number> }} Row */

const card = part("#scoring");

/** @param {string} file @param {Row} row */
function labelField(file, { name, label }) {
  const input = element("input", {
    type: "number",
    min: "0",
    step: "any",
    value: String(label ?? ""),
    ariaLabel: `Label of ${name}`,
  });
  input.onchange = () =>
    attempt(card, async () => {
      if (!input.validity.valid)
        throw new Error(`The label of ${name} is not saved: ${input.validationMessage}`);
      await ask("labels", { file, labels: { [name]: input.value ? input.valueAsNumber : null } });
    });
  return input;
}

export function showScores() {
  return attempt(card, async () => {
    const file = field("features").value;
    if (!file)
      return part("#scores").replaceChildren(
        empty("There is no features file yet. Profile some scripts first."),
      );
    /** @type {{ rows: Row[], line: string }} */
    const { rows, line } = await ask("scores", { file, model: field("model").value });
    const columns = [...new Set(rows.flatMap((row) => Object.keys(row.features)))];
    const cells = (/** @type {Row} */ row) => [
      code(row.name),
      row.score.toFixed(2),
      labelField(file, row),
      ...columns.map(
        (name) => row.features[name]?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? "",
      ),
    ];
    const scores = Object.assign(table(["Script", "Score", "Label", ...columns], rows.map(cells)), {
      className: "",
    });
    part("#scores").replaceChildren(
      element("div", { className: "scrolling" }, scores),
      element(
        "p",
        { className: "dim" },
        "A label is 0 for no leak, and up to 20 for the worst. Each change is saved in the file.",
      ),
      element("p", { className: "command" }, code(line)),
    );
  });
}

for (const id of ["features", "model"]) field(id).addEventListener("input", showScores);
