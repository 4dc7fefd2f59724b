// Copying commands and tickets, enlarging pictures, and printing. The page reads well without it.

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

for (const button of document.querySelectorAll(".copy-ticket")) {
  const ticket = /** @type {HTMLTextAreaElement} */ (
    button.closest(".card")?.querySelector(".ticket")
  );
  button.removeAttribute("hidden");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(ticket.value);
      button.textContent = "Copied";
    } catch {
      // Without a clipboard, the reader copies it by hand.
      ticket.hidden = false;
      ticket.select();
    }
  });
}

// On paper nobody can unfold the lists of what was not tested.
addEventListener("beforeprint", () => {
  for (const list of document.querySelectorAll("#coverage details")) list.setAttribute("open", "");
});

for (const picture of document.querySelectorAll(".picture")) {
  picture.addEventListener("click", () => {
    const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("enlarged"));
    const small = /** @type {HTMLImageElement} */ (picture.firstElementChild);
    Object.assign(dialog.querySelector("img") ?? {}, { src: small.src, alt: small.alt });
    dialog.showModal();
  });
}
