// Whether a pointer can get to an element, after scrolling if need be.

/* global FLAG, watch */
/* exported markReachable, keepScrolling, restoreScrolling */

/** Scrolling costs in proportion to the page, so a large page gets fewer scrolled tests. */
const NODES_TIMES_SCROLLS = 200000;
const FEWEST_SCROLLS = 10;
/** For elements that are in view and hidden by something, such as a sticky bar. */
const MOST_RETRIES = 300;
/** Where in a box to try, as shares of its width and height. */
const SPOTS = [0.5, 0.5, 0.1, 0.2, 0.9, 0.8, 0.9, 0.2, 0.1, 0.8];

/**
 * @param {Entry[]} candidates
 * @param {Map<Element, Entry>} entries
 * @param {boolean} mayScroll without it, what is out of view counts as reachable
 */
function markReachable(candidates, entries, mayScroll) {
  const [width, height, left, top] = [innerWidth, innerHeight, scrollX, scrollY];
  const isRightToLeft = getComputedStyle(document.documentElement).direction === "rtl";
  /** @type {Map<Entry | undefined, boolean>} whether any tested element of a layer was reached */
  const openLayers = new Map();
  /** @type {Entry[]} */
  const blocked = [];
  /** @type {Entry[]} */
  const outOfView = [];
  /** @type {(entry: Entry, isReached: boolean) => void} */
  const note = (entry, isReached) => {
    if (isReached) entry.flags |= FLAG.reachable;
    openLayers.set(entry.layer, isReached || !!openLayers.get(entry.layer));
  };

  for (let index = 0; index < candidates.length; index++) {
    const entry = candidates[index];
    const box = boxOf(entry.element);
    if (box.width <= 1 || box.height <= 1) continue;
    const [x, y] = [box.left + left, box.top + top];
    entry.extra += `,"r":[${x | 0},${y | 0},${box.width | 0},${box.height | 0}]`;
    if (box.width * box.height > (width * height) / 2 && window.top === window) entry.flags |= FLAG.large;
    if (box.bottom <= 0 || box.top >= height || box.right <= 0 || box.left >= width) {
      const isOffThePage = (x + box.width <= 0 && !isRightToLeft) || y + box.height <= 0;
      const list = isOffThePage || entry.isCollapsed ? blocked : outOfView;
      list[list.length] = entry;
    } else if (isHit(entry, entries)) {
      note(entry, true);
    } else {
      blocked[blocked.length] = entry;
    }
  }
  if (!mayScroll) {
    for (let index = 0; index < outOfView.length; index++) note(outOfView[index], true);
    return;
  }
  for (let index = 0; index < blocked.length && index < MOST_RETRIES; index++) {
    if (isHitAfterScrolling(blocked[index], entries)) note(blocked[index], true);
  }
  // Past the limit, an element counts as reachable if another of its layer is.
  const scrolls = FEWEST_SCROLLS + NODES_TIMES_SCROLLS / entries.size;
  for (let index = 0; index < outOfView.length; index++) {
    const entry = outOfView[index];
    const isOpen = index < scrolls ? undefined : openLayers.get(entry.layer);
    note(entry, isOpen ?? isHitAfterScrolling(entry, entries));
  }
  restoreScrolling();
}

/**
 * An element whose children float, or that draws no box of its own, is where its content is.
 * @param {Element} element
 * @returns {DOMRect}
 */
function boxOf(element) {
  const box = watch(false).builtIn.box(element);
  if (box.width > 0 && box.height > 0) return box;
  const content = new Range();
  content.selectNodeContents(element);
  return content.getBoundingClientRect();
}

/**
 * @param {Entry} entry
 * @param {Map<Element, Entry>} entries
 */
function isHit(entry, entries) {
  const root = /** @type {ShadowRoot} */ (entry.element.getRootNode());
  const lines = watch(false).builtIn.boxes(entry.element);
  const boxes = lines.length > 1 ? [lines[0], lines[lines.length - 1]] : [boxOf(entry.element)];
  for (let spot = 0; spot < SPOTS.length; spot += 2) {
    for (let index = 0; index < boxes.length; index++) {
      const { left, top, right, bottom } = boxes[index];
      const x = between(left, right, innerWidth, SPOTS[spot]);
      const hit = root.elementFromPoint(x, between(top, bottom, innerHeight, SPOTS[spot + 1]));
      // Slotted text is reported as its host.
      if (hit && hit === root.host && entry.element.querySelector("slot")) return true;
      for (let above = hit ? entries.get(hit) : undefined; above; above = above.above) {
        if (above === entry) return true;
      }
    }
  }
  return false;
}

/**
 * A point in the part of a span that is in view.
 * @type {(start: number, end: number, limit: number, share: number) => number}
 */
const between = (start, end, limit, share) =>
  (start < 0 ? 0 : start) * (1 - share) + (end > limit ? limit : end) * share;

/**
 * @param {Entry} entry
 * @param {Map<Element, Entry>} entries
 */
function isHitAfterScrolling(entry, entries) {
  keepScrolling(entry);
  const placing = { block: "center", inline: "center", behavior: "instant" };
  watch(false).builtIn.scrollIntoView(entry.element, placing);
  return isHit(entry, entries);
}

/** @param {Entry} entry */
function keepScrolling(entry) {
  const { scrolled } = watch(false);
  for (let above = entry.above; above && !scrolled.has(above.element); above = above.above) {
    scrolled.set(above.element, [above.element.scrollLeft, above.element.scrollTop]);
  }
}

function restoreScrolling() {
  watch(false).scrolled.forEach(([left, top], element) => {
    if (element.scrollLeft !== left || element.scrollTop !== top) {
      element.scrollTo({ left, top, behavior: "instant" });
    }
  });
}
