// What the recombined test would be, for the form as it is now.

import { callout, code, dim, element, empty, folded, part, redraw, table } from "./elements.js";
import { contentOf, formOf } from "./forms.js";
import { newestOnly } from "./server.js";

/**
 * @typedef {{ file: string, line: number, name: string, text: string | null, fate: string, reason: string }} Constant
 * @typedef {{ name: string, text: string }} Source
 * @typedef {{ files: Source[], constants: Constant[], warnings: string[] }} Preview
 */

/** Each preview is a process, so it waits for a pause in the typing. */
const MILLISECONDS_OF_A_PAUSE = 250;
/** @type {Record<string, string>} */
const FATES = { generated: "a new value", pooled: "the pool's next value", kept: "stays the same" };
const [form, place] = [formOf("recombine"), part("#generated")];
const askForPreview = newestOnly();
let timer = 0;

/** @param {Source} source */
function drawSource({ name, text }) {
  const marked = (/** @type {string} */ line) =>
    /leakhound\S*vary/.test(line) && !line.includes("`") ? element("mark", {}, line) : line;
  const lines = element(
    "pre",
    { className: "text", tabIndex: 0 },
    ...text.split(/(?<=\n)/).map(marked),
  );
  return element("div", {}, element("h4", {}, code(name)), lines);
}

/** @param {Preview} preview */
function drawPreview({ files, constants, warnings }) {
  const row = (/** @type {Constant} */ own) => [
    own.name,
    code(own.text ?? "(hidden)"),
    FATES[own.fate],
    own.reason,
    code(`${own.file}:${own.line}`),
  ];
  const isCopy = (/** @type {Source} */ { text }) => text.includes("A copy made by leakhound");
  const changing = constants.filter((own) => own.fate !== "kept");
  const header = ["Field", "The script's value", "In each round", "Why", "Where"];
  const kept = constants.filter((own) => own.fate === "kept");
  return [
    ...warnings.map((warning) => callout(`Note: ${warning}`)),
    changing.length
      ? table(header, changing.map(row))
      : dim("No value changes from round to round."),
    kept.length > 0 && folded("Values that stay the same", table(header, kept.map(row))),
    dim("The test runs these copies of your scripts. Your own files are not changed."),
    ...files.filter(isCopy).map(drawSource),
    ...files.filter((own) => !isCopy(own)).map(drawSource),
  ];
}

async function refresh() {
  const content = contentOf(form);
  if (content.files.length === 0)
    redraw(place, "", () => [empty("Choose a script to see its test.")]);
  try {
    /** @type {Preview | null} */
    const preview = await askForPreview("preview", content);
    if (!preview) return;
    redraw(place, preview, () => drawPreview(preview));
  } catch (error) {
    if (content.files.length > 0)
      redraw(place, String(error), () => [callout(/** @type {Error} */ (error).message, "bad")]);
  }
  place.ariaBusy = "false";
}

function schedule() {
  if (form.closest("[hidden]")) return;
  place.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(refresh, MILLISECONDS_OF_A_PAUSE);
}

for (const own of [form, part("#target")]) own.addEventListener("input", schedule);
// This also comes whenever the view is shown, when a script may have been edited.
addEventListener("choice", schedule);
