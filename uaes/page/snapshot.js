// Writes the document down: its markup, and what only a browser knows about each element.

/* global FLAG, watch, handlerReader, readRules, hoverMenus, markReachable, keepScrolling */
/* exported snapshot */

/** Longer texts and values are cut. Locators use none that long. */
const LONGEST_TEXT = 1000;
const HTML = "http://www.w3.org/1999/xhtml";

/**
 * The nodes are JSON text, since WebDriver is slow with many values and with quotes. Each is a list,
 * as `WrittenNode` has it. They are in document order, with a shadow root before its host's
 * children. The frames' elements follow.
 * @param {Marks} marks
 * @param {number} mostNodes
 * @param {Element} [target] an element that a user is acting on, so that nothing may be scrolled
 */
function snapshot(marks, mostNodes, target) {
  const { builtIn, closedRoots, knowsListeners, scrolled } = watch(false);
  const handlersOf = handlerReader();
  const texts = textTable();
  const isHtml = document.contentType === "text/html";
  /** @type {Map<Element, Entry>} */
  const entries = new Map();
  /** @type {Map<Node, Entry>} */
  const slots = new Map();
  const [written, candidates, frames] = /** @type {[string[], Entry[], Element[]]} */ ([[], [], []]);
  /** @type {(Entry | undefined)[]} */
  const byIndex = [];
  /** @type {{root: Document | ShadowRoot, selectors: string[]}[]} */
  const hoverRules = [];
  let [addsText, closedCount] = [false, 0];
  scrolled.clear();
  handlersOf(document);

  /** @param {Entry} entry */
  const nominate = (entry) => {
    if (!entry.isCandidate) candidates[candidates.length] = entry;
    entry.isCandidate = true;
  };

  /** @type {(node: Element, entry: Entry) => string} */
  const describe = (node, entry) => {
    const tag = builtIn.localName(node);
    let isMarked = marks.tags[tag] === true;
    let attributes = "";
    const names = builtIn.attributeNames(node);
    for (let at = 0; at < names.length; at++) {
      if (marks.attributes[names[at]] === true) isMarked = true;
      const value = texts.add(builtIn.attribute(node, names[at]) ?? "");
      attributes += `${at ? "," : ""}[${texts.add(names[at])},${value}]`;
    }
    for (let at = 0; at < marks.classes.length; at++) {
      if (node.classList.contains(marks.classes[at])) isMarked = true;
    }
    const handlers = handlersOf(node);
    entry.flags |= handlers | (isHtml && node.namespaceURI === HTML ? 0 : FLAG.foreign);
    if (tag === "input" && /** @type {any} */ (node).checked) entry.flags |= FLAG.checked;
    const style = readStyle(entry);
    if (style && (isMarked || handlers || entry.flags & FLAG.pointer)) {
      entry.isInCandidate = true;
      if (style.pointerEvents !== "none") nominate(entry);
    }
    if (style && addsText && entry.isInCandidate && tag !== "input") entry.extra += addedText(node);
    if (tag === "slot" && node instanceof HTMLSlotElement) {
      const assigned = node.assignedNodes();
      for (let at = 0; at < assigned.length; at++) slots.set(assigned[at], entry);
    }
    if (style && (tag === "iframe" || tag === "frame")) {
      if (!(/** @type {any} */ (node).contentDocument)) entry.flags |= FLAG.crossOrigin;
      entry.extra += `,"w":${frames.length}`;
      frames[frames.length] = node;
      keepScrolling(entry);
    }
    return `,${texts.add(tag)},[${attributes}]`;
  };

  /** @type {{next: Node | null, parent: number, above?: Entry}[]} */
  const stack = [];
  /** @type {(root: Document | ShadowRoot, parent: number, host?: Entry) => void} */
  const enter = (root, parent, host) => {
    const rules = readRules(root);
    addsText ||= rules.addsText;
    hoverRules[hoverRules.length] = { root, selectors: rules.onHover };
    stack[stack.length] = { next: builtIn.firstChild(root), parent, above: host };
  };
  written[0] = "0";
  enter(document, 0);
  while (stack.length) {
    const level = stack[stack.length - 1];
    const node = level.next;
    if (!node) {
      stack.length--;
      continue;
    }
    if (written.length > mostNodes) return "too large";
    level.next = builtIn.nextSibling(node);
    const [index, type, slot] = [written.length, builtIn.nodeType(node), slots.get(node)];
    const start = `${level.parent},${slot ? slot.index : 0}`;
    const text = type === 3 || type === 4 ? node.nodeValue : "";
    if (text) written[index] = `${start},${texts.add(text)}`;
    if (type !== 1) continue;
    const [element, above] = [/** @type {Element} */ (node), slot ?? level.above];
    /** @type {Entry} */
    const entry = {
      element,
      index,
      above,
      layer: above?.layer,
      flags: 0,
      hasPointer: false,
      isCollapsed: !!above?.isCollapsed,
      isCandidate: false,
      isInCandidate: !!above?.isInCandidate,
      extra: "",
    };
    entries.set(element, entry);
    byIndex[index] = entry;
    written[index] = `${start},0${describe(element, entry)}`;
    stack[stack.length] = { next: builtIn.firstChild(element), parent: index, above: entry };
    const root = builtIn.openRoot(element) ?? closedRoots.get(element);
    if (root) {
      if (root.mode === "closed") closedCount++;
      written[index + 1] = `${index},0,0,0,[],${root.mode === "closed" ? FLAG.closed : 0}`;
      enter(root, index + 1, entry);
    }
  }

  for (let at = 0; at < hoverRules.length; at++) {
    const { root, selectors } = hoverRules[at];
    hoverMenus(root, selectors, (menu, trigger) => {
      const [shown, hovered] = [entries.get(menu), entries.get(trigger)];
      if (shown && hovered && !shown.extra.includes(',"h":')) {
        shown.extra += `,"h":${hovered.index}`;
        if (hovered.flags & FLAG.shown) nominate(hovered);
      }
    });
  }
  markReachable(candidates, entries, !target);
  let nodes = "";
  for (let index = 0; index < written.length; index++) {
    const entry = byIndex[index];
    const rest = entry ? `,${entry.flags}${entry.extra && `,{${entry.extra.slice(1)}}`}` : "";
    nodes += `${index ? "," : ""}[${written[index]}${rest}]`;
  }
  const [url, base, title] = [location.href, document.baseURI, `${document.title}`];
  const about = `"url":${JSON.stringify(url)},"base":${quoted(base)},"title":${quoted(title)}`;
  const status = /** @type {any} */ (performance.getEntriesByType("navigation")[0])?.responseStatus;
  const known = `"status":${status | 0},"knows_listeners":${knowsListeners},"closed_roots":${closedCount}`;
  const json = `{${about},${known},"texts":${texts.toJson()},"nodes":[${nodes}]}`;
  return target ? { json, index: entries.get(target)?.index ?? 0 } : { json, frames };
}

/** Numbers each distinct text. The empty one is 0. */
function textTable() {
  const numbers = new Map([["", 0]]);
  let all = '""';
  return {
    add(/** @type {string} */ text) {
      const known = numbers.get(text);
      if (known !== undefined) return known;
      all += `,${quoted(text)}`;
      return numbers.set(text, numbers.size).size - 1;
    },
    toJson: () => `[${all}]`,
  };
}

/** @param {string} text */
function quoted(text) {
  if (text.length > LONGEST_TEXT) text = text.replace(/[ \t\r\n]+/g, " ").slice(0, LONGEST_TEXT);
  // Half a surrogate pair is no text, and JSON readers refuse it.
  return JSON.stringify(text.toWellFormed());
}

/**
 * Sets the flags that come from styles. Gives the style of an element that is shown.
 * @param {Entry} entry
 */
function readStyle(entry) {
  const { builtIn } = watch(false);
  const { element, above } = entry;
  const style = getComputedStyle(element);
  if (!builtIn.isRendered(element)) {
    // An image map's areas, and an element that gives its box to its children, draw nothing.
    const isAboveShown = above && above.flags & FLAG.shown;
    if (!isAboveShown || (style.display !== "contents" && builtIn.localName(element) !== "area")) {
      return undefined;
    }
  }
  const { display, position } = style;
  if (display === "inline" || display === "contents") entry.flags |= FLAG.inline;
  if (style.opacity === "0") entry.flags |= FLAG.transparent;
  entry.hasPointer = style.cursor === "pointer";
  if (entry.hasPointer && !above?.hasPointer) entry.flags |= FLAG.pointer;
  if (position === "fixed") entry.layer = entry;
  if (display !== "inline" && style.overflow !== "visible") {
    entry.isCollapsed ||= element.clientHeight === 0 || element.clientWidth === 0;
  }
  if (style.visibility !== "visible") return undefined;
  entry.flags |= FLAG.shown;
  return style;
}

/**
 * The text of `::before` and `::after`, which is part of an accessible name.
 * @param {Element} element
 */
function addedText(element) {
  const textOf = (/** @type {string} */ pseudo) => {
    const style = getComputedStyle(element, pseudo);
    // After a slash comes the text for those who cannot see it.
    const text = /"((?:[^"\\]|\\.)*)"$/.exec(style.content)?.[1].replace(/\\(.)/g, "$1");
    if (text === undefined || style.display === "none" || style.visibility !== "visible") return "";
    return style.display === "inline" ? text : ` ${text} `;
  };
  const [before, after] = [textOf("::before"), textOf("::after")];
  return before || after ? `,"c":[${quoted(before)},${quoted(after)}]` : "";
}
