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

/** @param {(Node | string)[]} children */
export const dim = (...children) => element("p", { className: "dim" }, ...children);

/** @param {string} text */
export const remark = (text) => element("span", { className: "remark dim" }, text);

/** @param {string} kind */
export const badge = (kind, text = kind) => element("span", { className: `badge ${kind}` }, text);

/** @param {string} text */
export const callout = (text, tone = "") => element("p", { className: `callout ${tone}` }, text);

/** @param {string} href @param {string} text */
export const link = (href, text) => element("a", { href }, text);

/** @param {string} text @param {() => unknown} onclick */
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** @param {(Node | string)[]} items */
export const list = (items) =>
  element("ul", { className: "plain" }, ...items.map((item) => element("li", {}, item)));

/** @param {string} summary @param {(Node | string)[]} children */
export const folded = (summary, ...children) =>
  element("details", {}, element("summary", {}, summary), ...children);

/** @param {(Node | string)[]} children */
export const span = (...children) => element("span", {}, ...children);

/** On a narrow screen each cell is a line, after its heading. @param {string[]} header @param {(Node | string)[][]} rows */
export function table(header, rows) {
  const cell = (/** @type {Node | string} */ content, /** @type {number} */ column) => {
    const made = element("td", {}, content);
    if (header[column]) made.dataset.heading = header[column];
    return made;
  };
  const headings = element("tr", {}, ...header.map((text) => element("th", {}, text)));
  const body = element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map(cell))));
  return element("table", { className: "stacking" }, element("thead", {}, headings), body);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Draws only when the data have changed, since new elements lose the focus and the selection.
 * @param {Element} place
 * @param {unknown} data
 * @param {() => (Node | string | false | null | undefined)[]} draw
 */
export function redraw(place, data, draw) {
  const text = JSON.stringify(data) ?? "";
  if (drawnFrom.get(place) === text) return;
  drawnFrom.set(place, text);
  place.replaceChildren(...draw().flatMap((child) => child || []));
}

/** Shows in `within` why the work failed, if it does. @param {Element} within @param {() => Promise<unknown>} work */
export async function attempt(within, work) {
  const problem = part(":scope > .problem", within);
  problem.textContent = "";
  await work().catch((/** @type {Error} */ error) => (problem.textContent = error.message));
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** In the reader's own time zone. @param {{ name: string, startedAt: string | null }} run */
export function startOf({ name, startedAt }) {
  if (!startedAt) return name;
  return new Date(startedAt).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "medium",
  });
}
