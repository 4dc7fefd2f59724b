// Reads what a page shows.

/* exported shownText */

/**
 * The first `most` characters of this document and of each frame of its origin.
 * @param {Document | null} page
 * @param {number} most
 * @returns {string}
 */
function shownText(page, most) {
  if (!page) return "";
  const frames = /** @type {HTMLIFrameElement[]} */ ([...document.querySelectorAll.call(page, "iframe, frame")]);
  const own = (page.body?.innerText ?? "").slice(0, most).toWellFormed();
  return [own, ...frames.map((frame) => shownText(frame.contentDocument, most))].join("\n");
}
