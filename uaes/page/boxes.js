// Draws numbered boxes over the page, for a screenshot.

/* exported drawBoxes, removeBoxes */

const BOXES_ID = "uaes-boxes";
const LABEL_HEIGHT = 12;
const DIGIT_WIDTH = 7;
/** Labels are kept clear of this many boxes ahead of theirs in the page, and as many after it. */
const NEIGHBOURS = 50;

/**
 * Where a label touches no other box or label, from its box's corner; else in that corner.
 * @param {number[]} box
 * @param {number} length the label's width
 * @param {number[][]} taken
 * @param {number} pageWidth
 */
function placeLabel([left, top, width], length, taken, pageWidth) {
  const places = [
    [-length - 2, -2],
    [width + 2, -2],
    [-2, -LABEL_HEIGHT - 2],
  ];
  /** @param {number} x @param {number} y */
  const isFree = (x, y) =>
    x >= 0 &&
    y >= 0 &&
    x + length <= pageWidth &&
    !taken.some(([l, t, w, h]) => x < l + w && l < x + length && y < t + h && t < y + LABEL_HEIGHT);
  return places.find(([x, y]) => isFree(left + x, top + y)) ?? [0, 0];
}

/**
 * Gives the width and height of the page.
 * @param {[number, number[]][]} boxes each number with its left, top, width and height
 */
function drawBoxes(boxes) {
  const page = document.documentElement;
  const pageWidth = page.scrollWidth;
  const size = [Math.max(pageWidth, innerWidth), Math.max(page.scrollHeight, innerHeight)];
  const sheet = document.createElement("div");
  sheet.id = BOXES_ID;
  sheet.style.cssText = "all:initial;position:absolute;left:0;top:0;pointer-events:none";
  const root = sheet.attachShadow({ mode: "open" });
  /** @type {number[][]} */
  const labels = [];
  for (const [index, [number, area]] of boxes.entries()) {
    const [left, top, width, height] = area;
    const length = `${number}`.length * DIGIT_WIDTH + 4;
    const near = boxes.slice(Math.max(index - NEIGHBOURS, 0), index + NEIGHBOURS);
    const taken = [...near.map((box) => box[1]), ...labels.slice(-NEIGHBOURS)];
    const [x, y] = placeLabel(area, length, taken, pageWidth);
    labels.push([left + x, top + y, length, LABEL_HEIGHT]);
    const [box, label] = [document.createElement("div"), document.createElement("span")];
    box.style.cssText = `position:absolute;outline:2px solid #d0006f;left:${left}px;top:${top}px;
      width:${width}px;height:${height}px`;
    label.style.cssText = `position:absolute;left:${x}px;top:${y}px;width:${length}px;
      font:bold 10px/${LABEL_HEIGHT}px sans-serif;text-align:center;color:white;background:#d0006f`;
    label.textContent = `${number}`;
    box.append(label);
    root.append(box);
  }
  page.append(sheet);
  // Only the top layer is above a modal dialog.
  sheet.popover = "manual";
  sheet.showPopover();
  return size;
}

function removeBoxes() {
  document.getElementById(BOXES_ID)?.remove();
}
