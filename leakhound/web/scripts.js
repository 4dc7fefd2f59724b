// The workspace's files: choosing scripts, adding some, and reading what `recombine` wrote.

import { attempt, code, element, empty, field, part, parts } from "./elements.js";
import { memory, offer, showLines } from "./forms.js";
import { ask } from "./server.js";

/** @returns {string[]} In the order in which they were chosen, which is that of a round. */
const chosen = () => memory.get("chosen", []);

/** @param {string[]} names */
function choose(names) {
  memory.set("chosen", names);
  for (const box of /** @type {HTMLInputElement[]} */ (parts(".picker input"))) {
    box.checked = names.includes(box.value);
  }
  for (const count of parts(".picker .count")) count.textContent = `${names.length} chosen.`;
  return showLines();
}

/** @param {HTMLElement} picker @param {string[]} scripts */
function drawPicker(picker, scripts) {
  const row = (/** @type {string} */ name) => {
    const box = element("input", { type: "checkbox", value: name });
    box.onchange = () =>
      choose([...chosen().filter((own) => own !== name), ...(box.checked ? [name] : [])]);
    return element("li", {}, element("label", { className: "switch" }, box, code(name)));
  };
  const button = (/** @type {string} */ text, /** @type {string[]} */ names) =>
    element("button", { type: "button", onclick: () => choose(names) }, text);
  const hint = picker.dataset.none ?? "";
  const count = element("span", { className: "count" });
  const content = [
    element(
      "p",
      { className: "dim" },
      button("All", scripts),
      " ",
      button("None", []),
      " ",
      count,
      ` ${hint}`,
    ),
    element("ul", { ariaLabel: "Scripts" }, ...scripts.map(row)),
  ];
  picker.replaceChildren(
    ...(scripts.length ? content : [empty(`The workspace has no script yet. ${hint}`)]),
  );
}

let shownFiles = "";

export async function showFiles() {
  /** @type {import("./server.js").Files} */
  const files = await ask("files");
  if (shownFiles === JSON.stringify(files)) return;
  shownFiles = JSON.stringify(files);
  part("#root").textContent = files.root;
  for (const picker of parts(".picker")) drawPicker(picker, files.scripts);
  for (const select of /** @type {HTMLSelectElement[]} */ (parts("select[data-list]"))) {
    offer(
      select,
      files[/** @type {"features" | "models"} */ (select.dataset.list)],
      select.dataset.none,
    );
  }
  part("#pools").replaceChildren(...files.pools.map((name) => new Option(name)));
  await choose(chosen().filter((name) => files.scripts.includes(name)));
}

/** @param {import("./server.js").Job} job */
export async function showGenerated(job) {
  /** @type {{ name: string, text: string }[]} */
  const files = job.status === "done" && job.output ? await ask("generated", job.output) : [];
  const preview = (/** @type {typeof files[0]} */ { name, text }, /** @type {number} */ index) =>
    element(
      "details",
      { open: index === 0 },
      element("summary", {}, code(name)),
      element("pre", { className: "text", tabIndex: 0 }, text),
    );
  const card = element("div", { className: "card" }, ...files.map(preview));
  part("#generated").replaceChildren(
    ...(files.length ? [element("h2", {}, "The generated source"), card] : []),
  );
}

field("upload").addEventListener("change", () =>
  attempt(part("[data-view=scripts]"), async () => {
    const files = [...(field("upload").files ?? [])];
    field("upload").value = "";
    /** @type {string[]} */
    const added = [];
    try {
      for (const file of files)
        added.push(await ask(`files/${encodeURIComponent(file.name)}`, file));
    } finally {
      part("#added").textContent = added.length ? `Copied to ${added.join(", ")}.` : "";
      memory.set("chosen", [...chosen(), ...added]);
      await showFiles();
    }
  }),
);
