// Tells the recorder what the user does. The browser's log carries it, since that outlives a page.

/* global builtIns */
/* exported record */

/** A pointer that moves farther while it is down drags. */
const LEAST_DRAG = 12;
/** What shows this soon after the pointer came to an element is that element's menu. */
const HOVER_TIME = 700;
const WHEEL_TIME = 1000;
const NAMED_KEYS = /^(Enter|Escape|ArrowUp|ArrowDown|F\d+)$/;
const NOT_TYPED = ["button", "checkbox", "file", "image", "radio", "reset", "submit"];

/**
 * @typedef {{json: string, index: number}} Note a document, and one element in it
 * @typedef {{kind: string, notes?: Note[], to?: Note[], [key: string]: unknown}} Message
 */

/**
 * @param {number} tab the number of this tab
 * @param {string} mark what each line of the log starts with
 * @param {(target: Element) => Note} note
 * @param {boolean} isEarly whether the page is only beginning to load
 */
function record(tab, mark, note, isEarly) {
  if (Symbol.for(mark) in window) return;
  Object.defineProperty(window, Symbol.for(mark), { value: true });
  const [log, stringify] = [console.error.bind(console), JSON.stringify];
  /** A frame's report gets the way to the frame from each window above it. */
  const send = (/** @type {Message} */ report) =>
    window === top ? log(mark + stringify({ ...report, tab })) : window.parent.postMessage({ mark, report }, "*");
  /** @type {(type: string, listener: (event: any, target: any) => unknown) => void} */
  const on = (type, listener) =>
    addEventListener(type, (event) => event.isTrusted && builtIns().run(() => listener(event, targetOf(event))), true);

  on("message", (event) => {
    if (event.data?.mark !== mark) return;
    event.stopImmediatePropagation();
    const frames = /** @type {HTMLIFrameElement[]} */ ([...document.querySelectorAll("iframe, frame")]);
    const frame = frames.find((each) => each.contentWindow === event.source);
    const { report } = event.data;
    if (!frame) return;
    const way = report.notes && note(frame);
    send({ ...report, notes: way && [way, ...report.notes], to: report.to && [way, ...report.to], icon: undefined });
  });
  recordPointer(on, send, note);
  recordKeys(on, send, note);
  recordPage(on, send, isEarly);
}

/**
 * The innermost element, also in a closed shadow root.
 * @param {any} event
 */
function targetOf(event) {
  let target = event.composedPath()[0];
  for (let root; (root = /** @type {any} */ (window).__uaes?.closedRoots.get(target)); ) {
    const inner = event.clientX === undefined ? root.activeElement : root.elementFromPoint(event.clientX, event.clientY);
    if (!inner || inner === target) break;
    target = inner;
  }
  return target;
}

/** @param {any} element */
function isTypedIn(element) {
  return element.isContentEditable || element.localName === "textarea" || (element.localName === "input" && !NOT_TYPED.includes(element.type));
}

/**
 * Where a control is in the window, if it has no text.
 * @param {Element} target
 */
function iconOf(target) {
  const control = target.closest("a, button, [role=button], [onclick]");
  if (!control || control.textContent?.trim()) return undefined;
  const { x, y, width, height } = control.getBoundingClientRect();
  return [x, y, width, height];
}

/** @typedef {(type: string, listener: (event: any, target: any) => unknown) => void} On */

/** @type {(on: On, send: (report: Message) => void, note: (target: Element) => Note) => void} */
function recordPointer(on, send, note) {
  /** @type {{target: any, x: number, y: number, report: Message} | undefined} */
  let down;
  /** @type {{target: Element, time: number} | undefined} */
  let over;
  /** @type {{trigger: Element, shown: Node}[]} */
  let menus = [];
  const noteMenus = (/** @type {MutationRecord[]} */ changes) => {
    if (!over || performance.now() - over.time > HOVER_TIME) return;
    const trigger = over.target;
    const shown = changes.flatMap((change) => (change.type === "childList" ? [...change.addedNodes] : [change.target]));
    menus = [...menus, ...shown.map((own) => ({ trigger, shown: own }))].slice(-100);
  };
  const observer = new MutationObserver((changes) => builtIns().run(() => noteMenus(changes)));
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ["class", "style", "hidden"] });
  on("mouseover", (_, target) => {
    over = { target, time: performance.now() };
    if (window === top && iconOf(target)) send({ kind: "peek", icon: iconOf(target) });
  });

  on("pointerdown", (event, target) => {
    if (event.button !== 0) return;
    const isOpener = (/** @type {typeof menus[0]} */ { trigger, shown }) =>
      shown.contains(target) && trigger.isConnected && !trigger.contains(target) && !target.contains(trigger);
    const menu = menus.find(isOpener);
    if (menu) send({ kind: "hover", notes: [note(menu.trigger)] });
    [menus, over] = [[], undefined];
    const field = target.closest("label")?.control ?? target;
    const isToggle = field.type === "checkbox" || field.type === "radio";
    const kind = event.altKey ? "expect" : !isToggle ? "click" : field.checked && field.type !== "radio" ? "uncheck" : "check";
    const isPicker = field.localName === "select" || field.localName === "option" || field.type === "file";
    const value = event.altKey ? `${target.innerText ?? ""}`.trim().slice(0, 200) : undefined;
    const report = { kind, value, notes: [note(target)], icon: iconOf(target) };
    down = isPicker && !event.altKey ? undefined : { target, x: event.clientX, y: event.clientY, report };
  });
  const drop = (/** @type {any} */ event) => {
    const under = document.elementsFromPoint(event.clientX, event.clientY).find((each) => !down?.target.contains(each));
    if (down && under) send({ kind: "drag", notes: down.report.notes, to: [note(under)] });
    down = undefined;
  };
  on("drop", drop);
  on("pointerup", (event) => {
    if (!down) return;
    if (Math.hypot(event.clientX - down.x, event.clientY - down.y) < LEAST_DRAG) send(down.report);
    else if (!isTypedIn(down.target) && getSelection()?.isCollapsed !== false) drop(event);
    down = undefined;
  });
  on("click", (event) => {
    if (!event.altKey) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
  on("dblclick", (event, target) => isTypedIn(target) || event.altKey || send({ kind: "double_click" }));
  on("keydown", () => ([menus, over] = [[], undefined]));
}

/** @type {(on: On, send: (report: Message) => void, note: (target: Element) => Note) => void} */
function recordKeys(on, send, note) {
  /** @type {Element | undefined} the field that the last report was about */
  let typedIn;
  on("pointerdown", () => (typedIn = undefined));
  on("input", (_, field) => {
    if (field.localName === "select") {
      const value = field.selectedOptions[field.selectedOptions.length - 1]?.label.replace(/\s+/g, " ").trim();
      send({ kind: "select", value, notes: [note(field)] });
    } else if (field.type === "file") {
      send({ kind: "upload", value: field.files[0]?.name, notes: [note(field)] });
    } else if (isTypedIn(field)) {
      const isPassword = field.type === "password" || `${field.autocomplete}`.endsWith("password");
      const value = isPassword ? undefined : `${field.value ?? field.innerText}`.toWellFormed();
      send({ kind: "type", value, is_password: isPassword, notes: field === typedIn ? undefined : [note(field)] });
    }
    typedIn = field;
  });
  on("keydown", (event, target) => {
    const held = ["Control", "Alt", "Meta"].filter((key) => event.getModifierState(key));
    const isEditing = isTypedIn(target) && (held.length ? /^[acvxyz]$|^Arrow|^Back/i.test(event.key) : !NAMED_KEYS.test(event.key));
    const isLineBreak = !held.length && isTypedIn(target) && target.localName !== "input" && event.key !== "Escape";
    const isIdle = /^(Tab|Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process)$/.test(event.key) || event.isComposing;
    if (isEditing || isLineBreak || isIdle || event.getModifierState("AltGraph") || target.localName === "select") return;
    const value = [...held, event.key === " " ? "Space" : event.key].join("+");
    // Right after typing, the focus says more than a locator of a field that may have changed.
    const isPlaced = target !== typedIn && target !== document.body;
    send({ kind: "press", value, notes: isPlaced ? [note(target)] : undefined });
    typedIn = undefined;
  });
}

/** @type {(on: On, send: (report: Message) => void, isEarly: boolean) => void} */
function recordPage(on, send, isEarly) {
  const { apply } = Reflect;
  for (const name of ["alert", "confirm", "prompt"]) {
    builtIns().wrap(window, name, (original, _, given) => {
      const answer = apply(original, window, given);
      const value = typeof answer === "string" ? answer : undefined;
      builtIns().run(() => send({ kind: answer === false || answer === null ? "dismiss" : "accept", value }));
      return answer;
    });
  }
  if (window !== top) return;
  // A page that arrives although none was leaving by itself was opened by the user.
  if (isEarly) send({ kind: "open", value: location.href });
  /** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    const isTheUsers = event.navigationType === "traverse" && event.userInitiated;
    if (!event.destination.sameDocument && !isTheUsers) builtIns().run(() => send({ kind: "leave" }));
  });
  // A replay scrolls to each widget anyway, so only the end of a list is worth a step.
  let [wheeledAt, height] = [-Infinity, 0];
  on("wheel", () => (wheeledAt = performance.now()));
  on("scroll", (_, target) => {
    const list = target === document ? document.scrollingElement : target;
    const isAtEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 50;
    if (!isAtEnd || list.scrollHeight === height || performance.now() - wheeledAt > WHEEL_TIME) return;
    height = list.scrollHeight;
    send({ kind: "scroll" });
  });
}
