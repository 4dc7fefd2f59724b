// Builds the page's changing parts. Strings become text, and never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} selector @param {ParentNode} within */
export function part(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} selector @param {ParentNode} within */
export function parts(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {string} text */
export const code = (text) => element("code", {}, text);

/** @param {string} text */
export const empty = (text) => element("p", { className: "empty" }, text);

/** @param {string[]} header @param {(Node | string)[][]} rows */
export function table(header, rows) {
  const row = (/** @type {"th" | "td"} */ tag, /** @type {(Node | string)[]} */ cells) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("table", { className: "stacking" }, element("thead", {}, row("th", header)), body);
}

/** Shows in `within` why the work failed, if it does. @param {Element} within @param {() => Promise<unknown>} work */
export async function attempt(within, work) {
  const problem = part(".problem", within);
  problem.textContent = "";
  await work().catch((/** @type {Error} */ error) => (problem.textContent = error.message));
}
