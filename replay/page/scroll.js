// Scrolls as a reader does who wants to see more.

/* exported scrollToEnd */

/** @param {Element | null} target */
function scrollToEnd(target) {
  if (target) {
    target.scrollIntoView({ block: "center", behavior: "instant" });
    return;
  }
  const isList = (/** @type {Element} */ element) =>
    element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);
  for (const list of [document.scrollingElement, ...[...document.querySelectorAll("*")].filter(isList)]) {
    list?.scrollTo({ top: list.scrollHeight, behavior: "instant" });
  }
}
