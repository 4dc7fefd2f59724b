// Runs before the page's own scripts where the browser allows it. Notes what cannot be asked for
// later, and keeps the members that a form may hide with a field's name.

/* global builtIns */
/* exported watch, catchUp, activity */

/** @param {boolean} isEarly whether no script of the page has run */
function watch(isEarly) {
  if (!window.__uaes) {
    Object.defineProperty(window, "__uaes", { value: startWatching(isEarly) });
  }
  return /** @type {ReturnType<typeof startWatching>} */ (window.__uaes);
}

function keepMembers() {
  /** @type {(method: Function) => (self: any, ...rest: any[]) => any} */
  const free = (method) => Function.prototype.call.bind(method);
  /** @type {(prototype: object, name: string) => (self: Node) => any} */
  const getter = (prototype, name) =>
    free(/** @type {Function} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get));
  return {
    firstChild: getter(Node.prototype, "firstChild"),
    nextSibling: getter(Node.prototype, "nextSibling"),
    nodeType: getter(Node.prototype, "nodeType"),
    localName: getter(Element.prototype, "localName"),
    openRoot: getter(Element.prototype, "shadowRoot"),
    attributeNames: free(Element.prototype.getAttributeNames),
    attribute: free(Element.prototype.getAttribute),
    box: free(Element.prototype.getBoundingClientRect),
    boxes: free(Element.prototype.getClientRects),
    isRendered: free(Element.prototype.checkVisibility),
    scrollIntoView: free(Element.prototype.scrollIntoView),
  };
}

/**
 * What it leaves in the page runs amid the page's code, and uses only the built-ins it has kept.
 * @param {boolean} isEarly
 */
function startWatching(isEarly) {
  const { wrap, withOwnMethods } = builtIns();
  const { apply } = Reflect;
  const lastly = Promise.prototype.finally;
  const listen = EventTarget.prototype.addEventListener;
  /** @type {(owner: any, name: string, note: (self: any, given: any[], result: any) => void) => void} */
  const spy = (owner, name, note) =>
    wrap(owner, name, (original, self, given) => {
      const result = apply(original, self, given);
      try {
        note(self ?? window, given, result);
      } catch {
        // The page must work as it does unwatched.
      }
      return result;
    });
  const state = {
    builtIn: keepMembers(),
    knowsListeners: isEarly,
    /** @type {WeakMap<EventTarget, Listening[]>} */
    listeners: withOwnMethods(new WeakMap()),
    /** @type {WeakMap<Element, ShadowRoot>} */
    closedRoots: withOwnMethods(new WeakMap()),
    /** @type {Map<Element, [number, number]>} */
    scrolled: new Map(),
    requests: 0,
    changes: 0,
  };
  const observer = withOwnMethods(new MutationObserver(() => state.changes++));
  /** @param {Node} root */
  const observe = (root) => observer.observe(root, { childList: true, subtree: true });
  observe(document);

  /** @type {(self: EventTarget, given: any[], isAdded: boolean) => void} */
  const noteListener = (self, { 0: type, 1: listener, 2: options }, isAdded) => {
    const capture = typeof options === "object" ? !!options?.capture : !!options;
    const before = state.listeners.get(self) ?? [];
    /** @type {Listening[]} */
    const after = isAdded ? [{ type, listener, capture, signal: options?.signal }] : [];
    for (let index = 0; index < before.length; index++) {
      const old = before[index];
      if (old.type !== type || old.listener !== listener || old.capture !== capture) after[after.length] = old;
    }
    state.listeners.set(self, after);
  };
  spy(EventTarget.prototype, "removeEventListener", (self, given) => noteListener(self, given, false));
  spy(EventTarget.prototype, "addEventListener", (self, given) => noteListener(self, given, true));
  spy(Element.prototype, "attachShadow", (host, _, root) => {
    if (root.mode === "closed") state.closedRoots.set(host, root);
    observe(root);
  });
  const answered = () => {
    state.requests--;
    state.changes++;
  };
  spy(window.XMLHttpRequest.prototype, "send", (request) => {
    state.requests++;
    apply(listen, request, ["loadend", answered, { once: true }]);
  });
  // The page gets a promise that follows the real one, so that its unhandled rejections stay so.
  wrap(window, "fetch", (original, self, given) => {
    state.requests++;
    return apply(lastly, apply(original, self, given), [answered]);
  });
  return state;
}

/**
 * Learns the listeners of a page that loaded unwatched.
 * @param {(node: Node) => Record<string, {listener: unknown, useCapture: boolean}[]>} listenersOf
 */
function catchUp(listenersOf) {
  const state = watch(false);
  if (state.knowsListeners) return;
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      const listening = Object.entries(listenersOf(element)).flatMap(([type, all]) =>
        all.map(({ listener, useCapture }) => ({ type, listener, capture: useCapture })),
      );
      if (listening.length) state.listeners.set(element, listening);
      const inner = element.shadowRoot ?? state.closedRoots.get(element);
      if (inner) roots.push(inner);
    }
  }
  state.knowsListeners = true;
}

/** Null while the page is busy, and otherwise a text that changes when the page does. */
function activity() {
  const { requests, changes } = watch(false);
  const isMoving = document
    .getAnimations()
    .some((each) => each.playState === "running" && each.effect?.getTiming().iterations === 1);
  const isBusy = document.readyState !== "complete" || requests > 0 || isMoving;
  return isBusy ? null : `${performance.timeOrigin} ${changes}`;
}
