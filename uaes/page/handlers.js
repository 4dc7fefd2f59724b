// Which pointer events an element reacts to.

/* global FLAG, watch */
/* exported handlerReader */

/** @param {string} type an event's name in lower case */
function flagOfEvent(type) {
  switch (type) {
    case "click":
    case "mousedown":
    case "mouseup":
    case "pointerdown":
    case "pointerup":
      return FLAG.click;
    case "dblclick":
    case "doubleclick":
      return FLAG.doubleClick;
    case "mouseover":
    case "mouseenter":
    case "pointerover":
    case "pointerenter":
      return FLAG.hover;
    default:
      return 0;
  }
}

/**
 * Frameworks that listen at the root keep each element's handlers in a property of it.
 * @param {string} key
 * @param {any} value
 */
function flagsOfProperty(key, value) {
  let flags = 0;
  // React, and Vue 3.
  if (/^__react(Props|EventHandlers)\$|^(Symbol\()?_vei/.test(key)) {
    for (const name in value) {
      if (typeof value[name] === "function") flags |= flagOfEvent(name.slice(2).toLowerCase());
    }
  }
  // Angular's zones, Svelte and Solid.
  const event = /^(?:__zone_symbol__|__|\$\$)([a-z]+?)(?:false|true)?$/.exec(key);
  const isSet = typeof value === "function" || value?.length > 0;
  return event && isSet ? flagOfEvent(event[1]) : flags;
}

/** Gives a function that must see the document first, and each element after its ancestors. */
function handlerReader() {
  const { listeners } = watch(false);
  /** @type {Map<Node, number>} */
  const delegatedTo = new Map();

  /**
   * Passes jQuery's delegated handlers to their targets. Gives the flags that the node has for
   * itself, and those that it has for others.
   * @type {(node: Element | Document, events: Record<string, {selector?: string}[]>) => number[]}
   */
  const readJQuery = (node, events) => {
    let [own, delegated] = [0, 0];
    for (const type in events) {
      const flag = flagOfEvent(type);
      for (let index = 0; flag && index < events[type].length; index++) {
        const { selector } = events[type][index];
        if (!selector) {
          own |= flag;
          continue;
        }
        try {
          for (const target of node.querySelectorAll(selector.replace(/^\s*>/, ":scope >"))) {
            delegatedTo.set(target, (delegatedTo.get(target) ?? 0) | flag);
          }
          delegated |= flag;
        } catch {
          // jQuery has selectors that CSS lacks. The node itself then stands for their targets.
        }
      }
    }
    return [own, delegated];
  };

  return (/** @type {any} */ node) => {
    let [heard, own] = [0, 0];
    const listening = listeners.get(node) ?? [];
    for (let index = 0; index < listening.length; index++) {
      if (!listening[index].signal?.aborted) heard |= flagOfEvent(listening[index].type);
    }
    if (node.onclick || node.onmousedown || node.onmouseup) own |= FLAG.click;
    if (node.ondblclick) own |= FLAG.doubleClick;
    if (node.onmouseover || node.onmouseenter) own |= FLAG.hover;
    const keys = Reflect.ownKeys(node);
    for (let index = 0; index < keys.length; index++) {
      const [key, value] = [keys[index].toString(), node[keys[index]]];
      // React's root hears every event, for the elements in it.
      if (/^(__reactContainer\$|_reactListening|_reactRootContainer)/.test(key)) return 0;
      if (/^jQuery\d/.test(key)) {
        const [direct, delegated] = readJQuery(
          node,
          value?.events ?? window.jQuery?._data?.(node, "events"),
        );
        heard = (heard & ~delegated) | direct;
      }
      own |= flagsOfProperty(key, value);
    }
    const flags = heard | own | (delegatedTo.get(node) ?? 0);
    return own & FLAG.click ? flags | FLAG.ownHandler : flags;
  };
}
