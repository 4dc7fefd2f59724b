// Keeps a document's built-ins as the browser made them, and puts them in place while a script of
// ours runs. This file itself relies only on syntax, and on functions that the page never had.

/* exported builtIns */

/**
 * @typedef {Record<PropertyKey, PropertyDescriptor | undefined>} Members
 * @typedef {{owner: any, members: Members, keys: PropertyKey[]}} Kept
 * @typedef {{owner: any, key: PropertyKey, aside: PropertyDescriptor | undefined}} Change
 * @typedef {(original: any, self: any, given: any[]) => any} Wrapper
 */

/**
 * Only the first call in a document needs arguments.
 * @param {string} names of the globals to keep
 * @param {boolean} isEarly whether no script of the page has run
 * @returns {ReturnType<typeof manageBuiltIns>}
 */
function builtIns(names = "", isEarly = false) {
  const page = /** @type {any} */ (window);
  if (page.__leakhoundBuiltIns) return page.__leakhoundBuiltIns;
  // The browser's own pages, such as a new tab's, change nothing and may forbid frames.
  const isTheBrowsers = window === window.top && !/^(https?|file|blob):/.test(location.href);
  const frame = isEarly || isTheBrowsers ? undefined : document.createElementNS("http://www.w3.org/1999/xhtml", "iframe");
  try {
    const model = (frame && blankWindowOf(/** @type {HTMLIFrameElement} */ (frame))) ?? page;
    const value = manageBuiltIns(model, keepBuiltIns(model, names));
    model.Reflect.defineProperty(page, "__leakhoundBuiltIns", { __proto__: null, value });
    return value;
  } finally {
    frame?.parentNode?.removeChild(frame);
  }
}

/**
 * A sandboxed page may not look into its own frames, and gets none.
 * @param {HTMLIFrameElement} frame
 */
function blankWindowOf(frame) {
  (document.documentElement ?? document).appendChild(frame);
  return frame.contentDocument?.defaultView;
}

/**
 * @param {any} model a window that no page has changed
 * @param {string} names
 */
function keepBuiltIns(model, names) {
  const page = /** @type {any} */ (window);
  const { apply, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = model.Reflect;
  const sourceOf = (/** @type {unknown} */ own) =>
    typeof own === "function" ? apply(model.Function.prototype.toString, own, []) : typeof own;
  /** @type {(own: unknown, original: unknown) => boolean} */
  const isOriginal = (own, original) => own === original || sourceOf(own) === sourceOf(original);
  /** @type {Kept[]} */
  const kept = new model.Array();
  /** @type {Record<PropertyKey, boolean>} every name that a built-in has a member of */
  const meaningful = model.Object.create(null);
  meaningful.toJSON = true;
  /** @type {(owner: any, original: any, keys?: PropertyKey[]) => void} */
  const keep = (owner, original, keys = ownKeys(original)) => {
    if (!owner || kept.some((other) => other.owner === owner)) return;
    const members = model.Object.create(null);
    for (const key of keys) {
      // Event handlers are what the page says they are, and there are hundreds.
      const isHandler = typeof key === "string" && key[0] === "o" && key[1] === "n";
      const wanted = !isHandler && getOwnPropertyDescriptor(original, key);
      if (!wanted) continue;
      const own = owner === original ? wanted : getOwnPropertyDescriptor(owner, key);
      if (own) setPrototypeOf(own, null);
      const isSame = own && isOriginal(own.value, wanted.value) && isOriginal(own.get, wanted.get);
      members[key] = isSame ? own : wanted;
      meaningful[key] = true;
    }
    kept.push({ owner, members, keys });
  };

  const globals = model.Object.create(null);
  for (const name of new model.String(names).split(", ")) {
    let [own, original] = model.Array.of(page[name], model[name]);
    if (typeof original === "function" && !original.prototype && name !== "Proxy") {
      globals[name] = apply(model.Function.prototype.bind, isOriginal(own, original) ? own : original, [page]);
    } else if (!own || !isOriginal(own, original)) {
      globals[name] ??= original;
    } else {
      // A class still extends the real one whose global the page has taken.
      do {
        globals[original.name ?? name] = own;
        keep(own.prototype, original.prototype ?? {});
        keep(own, original);
        own = getPrototypeOf(own);
        original = getPrototypeOf(original);
      } while (own && original.prototype);
    }
  }
  // A global variable of the page takes the place of one of these.
  const figures = model.Array.of("innerWidth", "innerHeight", "scrollX", "scrollY", "parent", "performance");
  keep(page, model, figures);
  keep(document, model.document, model.Array.of("location"));
  return { globals, kept, meaningful };
}

/**
 * @param {any} model
 * @param {ReturnType<typeof keepBuiltIns>} builtIns
 */
function manageBuiltIns(model, { globals, kept, meaningful }) {
  const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys, setPrototypeOf } = model.Reflect;
  /** @type {Change[] | undefined} what is put aside, while a script of ours runs */
  let changes;

  /** Puts in place what is aside, and aside what is in place. */
  const exchange = (/** @type {Change} */ change) => {
    const { owner, key, aside } = change;
    change.aside = getOwnPropertyDescriptor(owner, key);
    if (aside) setPrototypeOf(aside, null);
    return aside ? defineProperty(owner, key, aside) : deleteProperty(owner, key);
  };
  const exchangeAll = (/** @type {Change[]} */ all) => {
    for (let index = 0; index < all.length; index++) exchange(all[index]);
  };
  const putChangesAside = () => {
    /** @type {Change[]} */
    const found = [];
    const put = (/** @type {Change} */ change) => exchange(change) && (found[found.length] = change);
    for (let index = 0; index < kept.length; index++) {
      const { owner, members, keys } = kept[index];
      const present = owner === window ? [] : ownKeys(owner);
      for (let at = 0; at < present.length; at++) {
        const key = present[at];
        // Libraries add hundreds, and changing a prototype is slow. Most names mean nothing to us.
        const isInTheWay = meaningful[key] || owner === globals.Object.prototype;
        if (isInTheWay && !members[key]) put({ owner, key, aside: undefined });
      }
      for (let at = 0; at < keys.length; at++) {
        const key = keys[at];
        const aside = members[key];
        if (!aside) continue;
        const own = getOwnPropertyDescriptor(owner, key);
        const isKept = own && own.value === aside.value && own.get === aside.get && own.set === aside.set;
        if (!isKept) put({ owner, key, aside });
      }
    }
    return found;
  };

  /**
   * Does work that makes none of the page's code run.
   * @template T
   * @param {(globals: object) => T} work
   * @param {boolean} isEarly whether no script of the page has run, which saves the search
   */
  const run = (work, isEarly = false) => {
    if (changes) return work(globals);
    const own = (changes = isEarly ? [] : putChangesAside());
    try {
      return work(globals);
    } finally {
      exchangeAll(own);
      changes = undefined;
    }
  };
  /**
   * Within `run`, makes a call that the page may react to at once.
   * @type {(method: Function, self: unknown, ...given: unknown[]) => unknown}
   */
  const callOut = (method, self, ...given) => {
    const own = changes ?? [];
    exchangeAll(own);
    changes = undefined;
    try {
      return apply(method, self, given);
    } finally {
      exchangeAll((changes = own));
    }
  };
  /**
   * Within `run`, has the page's calls of a method go through `wrapper`, which runs outside it.
   * @type {(owner: any, name: string, wrapper: Wrapper) => void}
   */
  const wrap = (owner, name, wrapper) => {
    const member = kept.find((each) => each.owner === owner)?.members[name];
    const replace = () => {
      const original = owner[name];
      if (typeof original !== "function") return;
      owner[name] = new globals.Proxy(original, { __proto__: null, apply: wrapper });
      if (member && member.value === original) member.value = owner[name];
    };
    callOut(replace, undefined);
  };
  /**
   * Within `run`, gives a collection its methods as its own, so that it can be used outside.
   * @template {object} T
   * @param {T} collection
   * @returns {T}
   */
  const withOwnMethods = (collection) => {
    const { defineProperties, getOwnPropertyDescriptors, getPrototypeOf } = globals.Object;
    return defineProperties(collection, getOwnPropertyDescriptors(getPrototypeOf(collection)));
  };

  // chromedriver writes each script's result with its own reference to the page's `JSON`.
  const write = model.JSON.stringify;
  const stringify = (/** @type {unknown} */ value) => ("toJSON" in {} ? run(() => write(value)) : write(value));
  const driversName = new model.RegExp("^cdc_\\w+_JSON$");
  for (const key of model.Object.keys(window)) {
    if (driversName.test(key)) model.Reflect.set(window, key, { __proto__: globals.JSON, stringify });
  }
  /** Within `run`, whether anything of the page's is put aside. */
  const areChanged = () => !!changes?.length;
  return { run, callOut, wrap, withOwnMethods, areChanged };
}
