// Writes the browser's own objections into the page, where the next scan reads them.

/* exported markInvalidFields */

/**
 * @param {Element} sender the button or the field that is about to send its form
 * @param {string} mark the attribute that gets each message
 */
function markInvalidFields(sender, mark) {
  const { form, formNoValidate } = /** @type {HTMLButtonElement} */ (sender);
  if (!form || form.noValidate || formNoValidate) return;
  const fields = /** @type {ParentNode} */ (sender.getRootNode()).querySelectorAll("input, select, textarea");
  for (let at = 0; at < fields.length; at++) {
    const field = /** @type {HTMLInputElement} */ (fields[at]);
    if (field.form === form && field.validationMessage) field.setAttribute(mark, field.validationMessage);
    else field.removeAttribute(mark);
  }
}
