/* exported identify */

/**
 * An element's place in the page, through shadow roots and frames.
 * @param {Element} element
 * @returns {string}
 */
function identify(element) {
  const { frameElement } = /** @type {Window} */ (element.ownerDocument.defaultView);
  const parent = /** @type {ShadowRoot} */ (element.parentNode);
  const equals = [...parent.childNodes].filter((node) => node.nodeName === element.nodeName);
  const above =
    element.parentElement ??
    (parent.nodeType === Node.DOCUMENT_NODE ? frameElement : parent.host);
  const own = `/${element.localName}[${equals.indexOf(element) + 1}]`;
  return above ? identify(above) + own : own;
}
