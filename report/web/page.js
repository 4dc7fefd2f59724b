// Copying commands and enlarging pictures. The page reads well without either.

for (const command of document.querySelectorAll(".command")) {
  const text = command.textContent ?? "";
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  });
  // A page that is served without TLS gets no clipboard.
  if (navigator.clipboard) command.append(button);
}

for (const picture of document.querySelectorAll(".picture")) {
  picture.addEventListener("click", () => {
    const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("enlarged"));
    const small = /** @type {HTMLImageElement} */ (picture.firstElementChild);
    Object.assign(dialog.querySelector("img") ?? {}, { src: small.src, alt: small.alt });
    dialog.showModal();
  });
}
