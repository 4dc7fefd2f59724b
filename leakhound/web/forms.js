// Keeps what was typed over a reload, shows each form's command line, and starts it.

import { attempt, code, element, field, part, parts } from "./elements.js";
import { writeOrAsk } from "./questions.js";
import { ask, newestOnly } from "./server.js";

/** @typedef {{ line?: string, problem?: string, field?: string }} Check */

const FIELDS = "input[name]:not([type=password]), select[name]";
export const forms = /** @type {HTMLFormElement[]} */ (parts("form[data-command]"));
const checkers = new Map(forms.map((form) => [form, newestOnly()]));

/** The tab's own storage, which no later server on this port gets to see. */
export const memory = {
  /** @template Value @param {string} key @param {Value} otherwise @returns {Value} */
  get: (key, otherwise) => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? otherwise,
  /** @param {string} key @param {unknown} value */
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
};

/** @param {HTMLInputElement | HTMLSelectElement} input */
const keyOf = (input) => `${input.form?.dataset.command ?? ""} ${input.name}`;

/** @param {string} command */
export const formOf = (command) =>
  /** @type {HTMLFormElement} */ (part(`form[data-command=${command}]`));

/** @param {HTMLInputElement} input @param {string} value */
export function fill(input, value) {
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement[]} options */
export function offer(select, options, otherwise = "") {
  select.replaceChildren(...options);
  const wanted = [memory.get(keyOf(select), ""), otherwise];
  const chosen = wanted.find((value) => options.some((option) => option.value === value));
  if (chosen !== undefined) select.value = chosen;
}

/** A file without its usual ending would be in no list. @param {HTMLFormElement} form */
export function outputOf(form) {
  const input = /** @type {HTMLInputElement | null} */ (form.querySelector("[name=output]"));
  const [name, ending] = [input?.value.trim() ?? "", input?.dataset.ending ?? ""];
  return !name || name.toLowerCase().endsWith(ending) ? name : name + ending;
}

/** @param {HTMLFormElement} form */
function filesOf(form) {
  if (form.dataset.command === "train") return [field("features").value].filter(Boolean);
  const offered = parts(".picker input", form).map((box) => box.getAttribute("value"));
  return memory.get("chosen", []).filter((name) => offered.includes(name));
}

/** All but the password. @param {HTMLFormElement} form */
export function contentOf(form) {
  const [own, url] = [new FormData(form), field("url").value];
  own.delete("password");
  const target = { url, "base-url": url, pid: field("pid").value };
  const fields = { ...target, ...Object.fromEntries(own), output: outputOf(form) };
  return { command: form.dataset.command, files: filesOf(form), fields };
}

/** @param {HTMLFormElement} form @param {string | undefined} name */
function inputOf(form, name) {
  const id = name?.replace("base-", "") ?? "";
  const input =
    form.elements.namedItem(id) ?? (id === "files" ? part(".picker input", form) : field(id));
  return input instanceof HTMLElement ? input : undefined;
}

/** Gives the field that is wrong, if one is. @param {HTMLFormElement} form */
async function check(form) {
  /** @type {Check | null | undefined} */
  const answer = await checkers.get(form)?.("line", contentOf(form));
  if (!answer) return;
  const shown = answer.line
    ? ["The same from a shell: ", code(answer.line)]
    : [`Not ready. ${answer.problem}`];
  part(".line", form).replaceChildren(...shown);
  const wrong = inputOf(form, answer.field);
  for (const input of parts("[name]", form)) input.ariaInvalid = String(input === wrong);
  return wrong;
}

/** Of the forms that are in view. */
export async function showLines() {
  await Promise.all(forms.filter((form) => !form.closest("[hidden]")).map(check));
}

/** @param {HTMLFormElement} form */
async function start(form) {
  part(".question", form)?.remove();
  const wrong = await check(form);
  for (const fold of parts("details", form))
    if (wrong && fold.contains(wrong)) fold.setAttribute("open", "");
  wrong?.focus();
  const password = new FormData(form).get("password");
  let asked = outputOf(form);
  return writeOrAsk(form, async ({ replaces, name }) => {
    if (name) fill(/** @type {HTMLInputElement} */ (inputOf(form, "output")), name);
    // The user has agreed for one name only, and may have typed another since.
    const isAgreed = Boolean(replaces) && asked === outputOf(form);
    asked = outputOf(form);
    await ask("jobs", { ...contentOf(form), password, replaces: isAgreed });
    return true;
  });
}

/** @param {() => Promise<unknown>} beforeStart @param {(form: HTMLFormElement) => Promise<void>} onStart */
export function setUpForms(beforeStart, onStart) {
  for (const input of /** @type {HTMLInputElement[]} */ (parts(FIELDS))) {
    const state = input.type === "checkbox" ? "checked" : "value";
    Object.assign(input, { [state]: memory.get(keyOf(input), input[state]) });
    // An option that is set must not be out of sight.
    if (memory.get(keyOf(input), "")) input.closest("details")?.setAttribute("open", "");
    input.addEventListener("input", () => {
      memory.set(keyOf(input), input[state]);
      showLines();
    });
  }
  for (const form of forms) {
    form.append(
      element("p", { className: "line" }),
      element("p", { className: "problem", role: "alert" }),
    );
    for (const own of [form, part("#target")])
      own.addEventListener("input", () => part(".problem", form).replaceChildren());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(form, async () => {
        await beforeStart();
        if (await start(form)) await onStart(form);
      });
    });
  }
}
