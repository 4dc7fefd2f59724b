// Tells when a page has finished reacting. Runs before the page's own scripts where it can.

/* global builtIns */
/* exported pendingWork, rest */

/** Longer timers are clocks and reminders, and no part of a reaction. */
const LONGEST_DELAY_AFTER_INPUT = 500;
const LONGEST_DELAY_WHILE_LOADING = 100;
/** A timer is part of a reaction if it starts this soon after the part before it. */
const REACTION_TIME = 50;
/** A longer chain of timers and requests is a page that polls. */
const MOST_TIMERS = 3;
const MOST_REQUESTS = 20;
/** A page that is still there this long after it began to leave got a download, or no content. */
const TIME_TO_LEAVE = 300;
const TIME_FOR_A_FRAME_TO_LEAVE = 2000;
/** How long images and the like may hold up a page that can be used. */
const TIME_FOR_RESOURCES = 1000;
/** Transitions of these move nothing. */
const LOOKS = /color|background|shadow|outline|border|fill|stroke|filter|decoration/;

/** @returns {ReturnType<typeof trackWork>} */
function pendingWork() {
  const key = Symbol.for("leakhound.work");
  if (!(key in window)) Object.defineProperty(window, key, { value: trackWork() });
  return Reflect.get(window, key);
}

/** What it leaves in the page runs amid the page's code, and uses only the built-ins it has kept. */
function trackWork() {
  const { wrap, withOwnMethods } = builtIns();
  const { apply } = Reflect;
  const lastly = Promise.prototype.finally;
  const listen = EventTarget.prototype.addEventListener;
  const work = {
    now: performance.now.bind(performance),
    later: setTimeout.bind(window),
    /** @type {Set<number>} */
    timers: withOwnMethods(new Set()),
    /** @type {Set<{address: string, method: string}>} */
    requests: withOwnMethods(new Set()),
    leftAt: 0,
    parsedAt: 0,
    changes: 0,
  };
  let [stirredAt, longestDelay, timersDone, requestsDone] = [0, LONGEST_DELAY_WHILE_LOADING, 0, 0];
  for (const type of ["mouseover", "mousedown", "click", "keydown", "keyup", "change", "scroll"]) {
    const stir = () => {
      stirredAt = work.now();
      timersDone = requestsDone = 0;
      // What a mere touch of the pointer starts is mostly a tooltip.
      if (type !== "mouseover" && type !== "scroll") longestDelay = LONGEST_DELAY_AFTER_INPUT;
    };
    addEventListener(type, stir, { capture: true, passive: true });
  }
  addEventListener("beforeunload", () => (work.leftAt = work.now()));
  addEventListener("DOMContentLoaded", () => (work.parsedAt = work.now()));
  addEventListener("load", () => (stirredAt = work.now()));
  // chromedriver's log has a rejection as it has an exception, so one is announced just before.
  const log = console.error.bind(console);
  addEventListener("unhandledrejection", () => log("leakhound: a rejection follows"));
  new MutationObserver(() => work.changes++).observe(document, { childList: true, subtree: true });

  wrap(window, "setTimeout", (original, self, given) => {
    const id = apply(original, self, given);
    const isReaction = document.readyState !== "complete" || work.now() - stirredAt < REACTION_TIME;
    if (isReaction && !(given[1] > longestDelay) && timersDone < MOST_TIMERS) {
      const depth = timersDone + 1;
      work.timers.add(id);
      work.later(() => {
        if (!work.timers.delete(id)) return;
        stirredAt = work.now();
        timersDone = depth;
      }, given[1]);
    }
    return id;
  });
  wrap(window, "clearTimeout", (original, self, given) => {
    work.timers.delete(given[0]);
    return apply(original, self, given);
  });
  const begin = (/** @type {unknown} */ address, /** @type {unknown} */ method = "GET") => {
    const request = { address: `${address}`, method: `${method}` };
    if (requestsDone < MOST_REQUESTS) work.requests.add(request);
    return () => {
      if (!work.requests.delete(request)) return;
      stirredAt = work.now();
      requestsDone++;
    };
  };
  // The page gets a promise that follows the real one, so that its unhandled rejections stay so.
  wrap(window, "fetch", (original, self, given) =>
    apply(lastly, apply(original, self, given), [
      begin(given[0]?.url ?? given[0], given[1]?.method ?? given[0]?.method),
    ]),
  );
  for (const name of ["json", "text"]) {
    wrap(window.Response.prototype, name, (original, self, given) =>
      apply(lastly, apply(original, self, given), [begin(self.url)]),
    );
  }
  /** @type {WeakMap<XMLHttpRequest, unknown[]>} */
  const openings = withOwnMethods(new WeakMap());
  wrap(window.XMLHttpRequest.prototype, "open", (original, self, given) => {
    openings.set(self, given);
    return apply(original, self, given);
  });
  wrap(window.XMLHttpRequest.prototype, "send", (original, self, given) => {
    const opening = openings.get(self);
    apply(listen, self, ["loadend", begin(opening?.[1], opening?.[0]), { once: true }]);
    return apply(original, self, given);
  });
  return work;
}

/**
 * This window and the frames of the same origin, with what each has under way.
 * @param {Window} top
 * @returns {[Document, ReturnType<typeof trackWork>][]}
 */
function workByDocument(top) {
  try {
    const work = Reflect.get(top, Symbol.for("leakhound.work"));
    // A frame has built-ins of its own, which are as its page left them.
    const frames = [...document.querySelectorAll.call(top.document, "iframe, frame")].flatMap((frame) =>
      workByDocument(/** @type {Window} */ (/** @type {HTMLIFrameElement} */ (frame).contentWindow)),
    );
    return work ? [[top.document, work], ...frames] : frames;
  } catch {
    return [];
  }
}

/** @type {(work: ReturnType<typeof trackWork>, methods?: RegExp) => string[]} */
function requestedPaths(work, methods = /^/) {
  const requests = [...work.requests].filter(({ method }) => methods.test(method));
  return requests.map(({ address }) => address.split(/[?;]/)[0]);
}

/** @type {(page: Document, work: ReturnType<typeof trackWork>, endless: string[]) => boolean} */
function isBusy(page, work, endless) {
  const isMoving = (/** @type {Animation} */ animation) =>
    animation.playState === "running" &&
    Number(animation.effect?.getComputedTiming().endTime) <= LONGEST_DELAY_AFTER_INPUT * 2 &&
    !LOOKS.test(/** @type {CSSTransition} */ (animation).transitionProperty ?? "");
  return (
    page.readyState === "loading" ||
    (page.readyState !== "complete" && (!work.parsedAt || work.now() - work.parsedAt < TIME_FOR_RESOURCES)) ||
    (work.leftAt > 0 && work.now() - work.leftAt < TIME_FOR_A_FRAME_TO_LEAVE) ||
    work.timers.size > 0 ||
    requestedPaths(work).some((path) => !endless.includes(path)) ||
    [...document.getAnimations.call(page)].some(isMoving)
  );
}

/**
 * Waits for `limit` milliseconds at most. It answers early when the page is leaving, since a script
 * that its page leaves behind may never answer.
 * @param {number} limit
 * @param {string[]} endless the paths of requests that are not waited for
 * @param {(answer: object) => void} answer
 */
function rest(limit, endless, answer) {
  const own = pendingWork();
  const start = own.now();
  let lastChanges = -1;
  const look = () => {
    if (own.leftAt > 0 && own.now() - own.leftAt > TIME_TO_LEAVE) own.leftAt = 0;
    const all = workByDocument(window);
    const changes = all.reduce((sum, [, work]) => sum + work.changes, 0);
    const isAtRest = changes === lastChanges && !all.some(([page, work]) => isBusy(page, work, endless));
    lastChanges = changes;
    if (!isAtRest && !own.leftAt && own.now() - start < limit) {
      own.later(() => builtIns().run(look), 3);
      return;
    }
    const navigation = /** @type {any} */ (performance.getEntriesByType("navigation")[0]);
    answer({
      is_at_rest: isAtRest,
      is_loading: own.leftAt > 0 || document.readyState === "loading",
      requests: all.flatMap(([, work]) => requestedPaths(work)),
      writes: all.flatMap(([, work]) => requestedPaths(work, /^(POST|PUT|PATCH|DELETE)$/i)),
      url: location.href,
      document: performance.timeOrigin,
      status: navigation?.responseStatus ?? 0,
      was_redirected: navigation?.redirectCount > 0,
      can_scroll: document.documentElement?.scrollHeight > innerHeight * 1.05,
    });
  };
  look();
}
