// Finds a step's element in one document or shadow root, and gets it ready for the gesture.

/* global builtIns */
/* exported prepare */

/** Where in a box to aim, as shares of its width and height. */
const AIMS = [[0.5, 0.5], [0.1, 0.2], [0.9, 0.8], [0.9, 0.2], [0.1, 0.8]];
/** What is typed in these depends on the browser's language, so their value is set. */
const PICKED_TYPES = ["color", "date", "datetime-local", "month", "range", "time", "week"];

/**
 * @typedef {{css?: string, xpath?: string, index?: number}} Search
 * @typedef {"find" | "show" | "point" | "focus" | "type" | "append" | "select"} Purpose
 */

/**
 * Answers with a `problem` that waiting may solve, or with the element and what was found out.
 * @param {Element | ShadowRoot | null} root
 * @param {Search} search
 * @param {Purpose} purpose
 * @param {string} text
 * @param {(string | null)[] | null} recorded its text, its name attribute, words of its row, and its label
 */
function prepare(root, search, purpose, text, recorded) {
  const all = matchesOf(root ?? document, search);
  const shown = all.filter(isDrawn);
  const choices = shown.length || purpose !== "find" ? shown : all;
  const element = choices[search.index ?? 0];
  if (!element) return { problem: all.length > shown.length ? "is hidden" : "is not on the page" };
  if (search.index === undefined && choices.length > 1) {
    return { problem: `matches ${choices.length} elements` };
  }
  if (recorded && !isAsRecorded(element, recorded)) return { problem: "finds another element than it did" };
  const field = /** @type {HTMLInputElement} */ (/** @type {HTMLLabelElement} */ (element).control ?? element);
  const about = {
    element,
    is_password: field.type === "password",
    is_checked: field.checked === true || element.getAttribute("aria-checked") === "true",
  };
  if (purpose === "find") return { ...about, label: labelOf(element).toWellFormed() };
  if (purpose === "show") return { ...about, text: textOf(element).toWellFormed() };
  if (field.matches(":disabled")) return { problem: "is disabled" };
  // A list's popup is the system's, and would stay open.
  if (purpose === "point" && element instanceof HTMLOptionElement) {
    return { ...about, ...choose(/** @type {HTMLSelectElement} */ (element.closest("select")), element.value) };
  }
  if (purpose === "point" && element instanceof HTMLSelectElement) return { ...about, is_done: true };
  if (purpose === "point") return { ...about, ...aimAt(element) };
  if (field instanceof HTMLSelectElement && purpose !== "focus") return { ...about, ...choose(field, text) };
  if (purpose === "select") return { problem: "is no list of options" };
  builtIns().callOut(field.focus, field);
  if (purpose === "append") return { ...about, is_single_line: field.localName === "input" };
  return purpose === "type" ? { ...about, ...readyForTyping(field, text) } : about;
}

/**
 * An id or a position may be another element's by now. Numbers in texts change, and are left out.
 * @type {(element: Element, recorded: (string | null)[]) => boolean}
 */
function isAsRecorded(element, [text, name, context, label]) {
  const letters = (/** @type {string} */ own) => own.replace(/[\s\d]/g, "").slice(0, 80);
  const own = element instanceof HTMLInputElement ? element.value : (element.textContent ?? "");
  const field = /** @type {HTMLLabelElement} */ (element).control ?? element;
  const row = element.closest("tr, li, [role=row]")?.textContent?.toLowerCase();
  const ownLabel = /** @type {HTMLInputElement} */ (field).labels?.[0]?.textContent ?? field.ariaLabel;
  const isLabelled = (/** @type {string} */ a, /** @type {string} */ b) => a.includes(b) || b.includes(a);
  const plain = (/** @type {string} */ own) => own.toLowerCase().replace(/\P{L}/gu, "");
  const words = context?.split(" ") ?? [];
  return (
    (text === null || letters(own) === letters(text)) &&
    (name === null || letters(field.getAttribute("name") ?? "") === letters(name)) &&
    (label === null || !ownLabel || isLabelled(plain(field.ariaLabel ?? ownLabel), plain(label))) &&
    (row === undefined || words.filter((word) => row.includes(word)).length >= words.length * 0.6)
  );
}

/** @param {any} element */
function labelOf(element) {
  const own = element.labels?.[0]?.innerText || (element.localName === "input" ? element.placeholder || element.defaultValue : element.innerText);
  return `${element.ariaLabel || own || ""}`.trim();
}

/** @type {(root: Document | Element | ShadowRoot, search: Search) => Element[]} */
function matchesOf(root, { css, xpath }) {
  if (css !== undefined) return [...root.querySelectorAll(css)];
  const found = document.evaluate(xpath ?? "", root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: found.snapshotLength }, (_, at) => found.snapshotItem(at));
  return nodes.filter((node) => node instanceof Element);
}

/** @param {Element} element */
function isDrawn(element) {
  element = (element.localName === "option" && element.closest("select")) || element;
  const hasNoBox = element.localName === "area" || getComputedStyle(element).display === "contents";
  return hasNoBox || element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element */
function textOf(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  return /** @type {HTMLElement} */ (element).innerText ?? element.textContent;
}

/**
 * A point at which the pointer reaches the element. WebDriver counts it from the middle of the part
 * of the `origin`'s first box that is in view.
 * @param {Element} element
 */
function aimAt(element) {
  const root = /** @type {ShadowRoot} */ (element.getRootNode());
  const labels = [.../** @type {HTMLInputElement} */ (element).labels ?? []];
  /** @type {(box: DOMRect, aim: number[]) => number[]} */
  const pointIn = (box, [x, y]) => [
    Math.floor(Math.max(box.left, 0) * (1 - x) + Math.min(box.right, innerWidth) * x),
    Math.floor(Math.max(box.top, 0) * (1 - y) + Math.min(box.bottom, innerHeight) * y),
  ];
  const isReached = (/** @type {number[]} */ [x, y]) => {
    const hit = root.elementFromPoint(x, y);
    // Slotted content is reported as itself, or as the host.
    const isSlotted = !!root.host?.contains(hit) && !!element.querySelector("slot");
    return isSlotted || [element, ...labels].some((own) => own.contains(hit));
  };
  const parts = [element, ...[...element.querySelectorAll("*")].slice(0, 5)];
  const origin = parts.find((part) => part.getClientRects()[0]?.width && part.getClientRects()[0].height);
  if (!origin) return { problem: "has no size" };
  // Only scrolling brings a frame's element into the top page's view.
  for (const block of window === window.top ? [undefined, "center"] : ["nearest", "center"]) {
    if (block) origin.scrollIntoView({ block: /** @type {any} */ (block), inline: "nearest", behavior: "instant" });
    const boxes = [...origin.getClientRects()];
    const isInView = boxes[0].top >= 0 && boxes[0].top < innerHeight && boxes[0].left < innerWidth;
    const point = AIMS.flatMap((aim) => boxes.map((box) => pointIn(box, aim))).find(isReached);
    const middle = pointIn(boxes[0], AIMS[0]);
    if (!point || !(isInView || block)) continue;
    // A driver notices an origin that is gone, but finds its middle with the page's built-ins.
    if (window === window.top && builtIns().areChanged()) return { origin: "viewport", x: point[0], y: point[1] };
    return { origin, x: point[0] - middle[0], y: point[1] - middle[1] };
  }
  return { problem: "is covered by another element" };
}

/** @type {(list: HTMLSelectElement, text: string) => object} */
function choose(list, text) {
  const options = [...list.options].filter((option) => !option.disabled);
  const option =
    options.find(({ label }) => label.replace(/\s+/g, " ").trim() === text) ??
    options.find(({ value }) => value === text);
  if (!option) return { problem: "has no such option" };
  builtIns().callOut(list.focus, list);
  if (!option.selected) {
    option.selected = true;
    announce(list);
  }
  return { is_done: true };
}

/** @type {(field: HTMLInputElement, text: string) => object} */
function readyForTyping(field, text) {
  if (field.readOnly) return { problem: "is read-only" };
  if (field.localName === "input" && PICKED_TYPES.includes(field.type)) {
    // React watches the element's own setter, and would take the event for no change.
    Reflect.set(HTMLInputElement.prototype, "value", text, field);
    announce(field);
    return { is_done: true };
  }
  if (field.type === "file") return { is_file: true };
  if (!field.matches(":focus-within") && !field.isContentEditable) return { problem: "takes no focus" };
  if (field.select) builtIns().callOut(field.select, field);
  else getSelection()?.selectAllChildren(field);
  return { is_single_line: field.localName === "input" };
}

/** @param {Element} field */
function announce(field) {
  for (const type of ["input", "change"]) {
    builtIns().callOut(field.dispatchEvent, field, new Event(type, { bubbles: true, composed: true }));
  }
}
