// Draws numbered boxes over the page, for a screenshot.

/* exported drawBoxes, removeBoxes */

const BOXES_ID = "uaes-boxes";

/**
 * Gives the width and height of the page.
 * @param {[number, number[]][]} boxes each number with its left, top, width and height
 */
function drawBoxes(boxes) {
  const page = document.documentElement;
  const size = [Math.max(page.scrollWidth, innerWidth), Math.max(page.scrollHeight, innerHeight)];
  const sheet = document.createElement("div");
  sheet.id = BOXES_ID;
  sheet.style.cssText = "all:initial;position:absolute;left:0;top:0;pointer-events:none";
  const root = sheet.attachShadow({ mode: "open" });
  for (const [number, [left, top, width, height]] of boxes) {
    const [box, label] = [document.createElement("div"), document.createElement("span")];
    box.style.cssText = `position:absolute;outline:2px solid #d0006f;left:${left}px;top:${top}px;
      width:${width}px;height:${height}px`;
    label.style.cssText = `position:absolute;left:-2px;top:${top < 12 ? 0 : -12}px;padding:0 2px;
      font:bold 10px/12px sans-serif;color:white;background:#d0006f`;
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
