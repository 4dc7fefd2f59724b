// Offers the workspace's files in the forms, and keeps the user's choice of them.

import { button, code, dim, element, empty, part, parts } from "./elements.js";
import { formOf, memory, offer, outputOf, showLines } from "./forms.js";
import { ask } from "./server.js";

/**
 * @typedef {"scripts" | "scenarios" | "recordings" | "specs" | "dumps" | "features" | "pools" | "models"} Kind
 * @typedef {Record<Kind, string[]> & { root: string, hasScreen: boolean, usualModel: string | null }} Files
 */

/** @returns {string[]} In the order in which they were chosen, which is that of a round. */
const chosen = () => memory.get("chosen", []);

/** @param {string[]} names @param {boolean} areChosen */
export function choose(names, areChosen) {
  const all = [...chosen().filter((own) => !names.includes(own)), ...(areChosen ? names : [])];
  memory.set("chosen", all);
  for (const picker of parts(".picker:has(.count)")) {
    const boxes = /** @type {HTMLInputElement[]} */ (parts("input", picker));
    for (const box of boxes) box.checked = all.includes(box.value);
    const count = boxes.filter((box) => box.checked).length;
    const hint = count ? "" : (picker.dataset.none ?? "");
    part(".count", picker).textContent = `${count} of ${boxes.length} chosen. ${hint}`;
  }
  dispatchEvent(new Event("choice"));
  return showLines();
}

/** @param {HTMLElement} picker @param {string[]} names */
function drawPicker(picker, names) {
  const row = (/** @type {string} */ name) => {
    const box = element("input", { type: "checkbox", value: name });
    box.onchange = () => choose([name], box.checked);
    return element("li", {}, element("label", { className: "switch" }, box, code(name)));
  };
  const [all, none] = [
    button("All", () => choose(names, true)),
    button("None", () => choose(names, false)),
  ];
  const content = [
    element("ul", {}, ...names.map(row)),
    dim(all, " ", none, " ", element("span", { className: "count" })),
  ];
  const shown = names.length ? content : [empty(picker.dataset.empty ?? "")];
  picker.replaceChildren(part("legend", picker), ...shown);
}

/** @param {Files} files */
function drawLists(files) {
  const listed = (/** @type {string} */ kind) => files[/** @type {Kind} */ (kind)];
  for (const picker of parts(".picker"))
    drawPicker(picker, (picker.dataset.lists ?? "").split(" ").flatMap(listed));
  for (const list of parts("[data-list]")) {
    const { list: kind = "", none } = list.dataset;
    const options = listed(kind).map((name) => new Option(name, name));
    const usual = kind === "models" && files.usualModel && `${files.usualModel} (the setting)`;
    if (none) options.unshift(new Option(usual || none, ""));
    if (list instanceof HTMLSelectElement) offer(list, options, outputOf(formOf("profile")));
    else list.replaceChildren(...options);
  }
}

let shownFiles = "";

export async function showFiles() {
  /** @type {Files} */
  const files = await ask("files");
  if (shownFiles !== JSON.stringify(files)) {
    shownFiles = JSON.stringify(files);
    part("#root").textContent = files.root;
    part("#no-screen").hidden = files.hasScreen;
    formOf("record").hidden = !files.hasScreen;
    drawLists(files);
  }
  await choose([], false);
  return files;
}
