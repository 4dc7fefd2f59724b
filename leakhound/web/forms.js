// Keeps what was typed over a reload, and shows each form's command line.

import { attempt, code, element, field, part, parts } from "./elements.js";
import { ask } from "./server.js";

const FIELDS = "input[name]:not([type=password]), select[name]";
export const forms = /** @type {HTMLFormElement[]} */ (parts("form[data-command]"));

/** The tab's own storage, which no later server on this port gets to see. */
export const memory = {
  /** @template Value @param {string} key @param {Value} otherwise @returns {Value} */
  get: (key, otherwise) => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? otherwise,
  /** @param {string} key @param {unknown} value */
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
};

/** @param {HTMLInputElement | HTMLSelectElement} input */
const keyOf = (input) => `${input.form?.dataset.command ?? ""} ${input.name}`;

/** @param {HTMLInputElement} input @param {string} value */
export function fill(input, value) {
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {HTMLSelectElement} select @param {string[]} values @param {string | undefined} none */
export function offer(select, values, none) {
  const options = values.map((value) => new Option(value, value));
  select.replaceChildren(...(none ? [new Option(none, "")] : []), ...options);
  const chosen = memory.get(keyOf(select), "");
  if (values.includes(chosen)) select.value = chosen;
}

/** @param {HTMLFormElement} form */
function contentOf(form) {
  const { password, ...own } = Object.fromEntries(new FormData(form));
  const command = form.dataset.command;
  const files =
    command === "train" ? [field("features").value].filter(Boolean) : memory.get("chosen", []);
  const url = field("url").value;
  return {
    command,
    files,
    password,
    fields: { url, "base-url": url, pid: field("pid").value, ...own },
  };
}

let showings = 0;

export async function showLines() {
  const showing = ++showings;
  for (const form of forms) {
    /** @type {{ line?: string, problem?: string }} */
    const { line, problem } = await ask("line", { ...contentOf(form), password: null });
    if (showing !== showings) return;
    part(".command", form).replaceChildren(
      line ? code(line) : element("span", { className: "dim" }, `Not ready: ${problem}`),
    );
  }
}

/** @param {() => Promise<void>} onStart */
export function setUpForms(onStart) {
  for (const input of /** @type {HTMLInputElement[]} */ (parts(FIELDS))) {
    const state = input.type === "checkbox" ? "checked" : "value";
    Object.assign(input, { [state]: memory.get(keyOf(input), input[state]) });
    input.addEventListener("input", () => {
      memory.set(keyOf(input), input[state]);
      showLines();
    });
  }
  for (const form of forms) {
    part(".go", form).before(element("p", { className: "command" }));
    form.append(element("p", { className: "problem", role: "alert" }));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(form, () => ask("jobs", contentOf(form)).then(onStart));
    });
  }
}
