// Asks what to do with a file that is in the way.

import { button, element } from "./elements.js";
import { Conflict } from "./server.js";

/**
 * Writes, and if that would replace something, lets the user choose. Null says that nothing is written.
 * @template Written
 * @param {Element} place The question is shown at its end.
 * @param {(choice: { replaces?: boolean, name?: string }) => Promise<Written>} write
 * @returns {Promise<Written | null>}
 */
export async function writeOrAsk(place, write, choice = {}) {
  try {
    return await write(choice);
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    const chosen = await choose(place, error.choices);
    return chosen && writeOrAsk(place, write, chosen);
  }
}

/** @param {Element} place @param {import("./server.js").Choices} choices @returns {Promise<object | null>} */
function choose(place, { question, mayReplace, freeName }) {
  return new Promise((resolve) => {
    const before = document.activeElement;
    const option = (/** @type {string} */ text, /** @type {object | null} */ choice) =>
      button(text, () => {
        box.remove();
        if (before instanceof HTMLElement) before.focus();
        resolve(choice);
      });
    const options = [
      ...(freeName ? [option(`Save as ${freeName}`, { name: freeName })] : []),
      ...(mayReplace ? [option("Replace it", { replaces: true })] : []),
      option("Do nothing", null),
    ];
    const properties = { className: "callout question", role: "alertdialog", ariaLabel: question };
    const box = element("div", properties, element("p", {}, question), ...options);
    place.append(box);
    // A second Enter must not be what replaces a file.
    options[freeName ? 0 : options.length - 1].focus();
  });
}
