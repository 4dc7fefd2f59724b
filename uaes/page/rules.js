// What style sheets say about states that the page is not in.

/* exported readRules, hoverMenus */

/**
 * The selectors that show something on hover, and whether any rule might add text.
 * @param {Document | ShadowRoot} root
 */
function readRules(root) {
  const found = { onHover: /** @type {string[]} */ ([]), addsText: false };
  /** @type {(owner: {cssRules: CSSRuleList}, outer: string) => void} */
  const read = (owner, outer) => {
    let rules;
    try {
      rules = owner.cssRules;
    } catch {
      // A sheet from another origin cannot be read.
      found.addsText = true;
      return;
    }
    for (let index = 0; index < rules.length; index++) {
      const rule = /** @type {any} */ (rules[index]);
      if (rule.media?.length && !matchMedia(rule.media.mediaText).matches) continue;
      const selector = rule.selectorText?.replaceAll("&", outer) ?? outer;
      if (rule.style?.content) found.addsText = true;
      if (rule.style && selector.includes(":hover") && canShow(rule.style)) {
        found.onHover.push(...selector.split(/,(?![^(]*\))/));
      }
      const inner = rule.styleSheet ?? (rule.cssRules?.length ? rule : null);
      if (inner) read(inner, selector.includes(",") ? `:is(${selector})` : selector);
    }
  };
  for (let index = 0; index < root.styleSheets.length; index++) read(root.styleSheets[index], "");
  for (let index = 0; index < root.adoptedStyleSheets.length; index++) {
    read(root.adoptedStyleSheets[index], "");
  }
  return found;
}

/** @param {CSSStyleDeclaration} style */
function canShow({ display, visibility, opacity, maxHeight, height, left, transform }) {
  const isSet = [maxHeight, height, left, transform].some((value) => value !== "");
  return isSet || (display && display !== "none") || visibility === "visible" || +opacity > 0;
}

/**
 * Pairs each element that a rule may show with the element that must be hovered for it.
 * @param {Document | ShadowRoot} root
 * @param {string[]} selectors
 * @param {(menu: Element, trigger: Element) => void} pair
 */
function hoverMenus(root, selectors, pair) {
  for (let index = 0; index < selectors.length; index++) {
    // The second form is Tailwind's: `.menu:is(:where(.group):hover *)`.
    const parts =
      /:is\((.+):hover \*\)/.exec(selectors[index]) ?? /^(.*?)(?<!\\):hover/.exec(selectors[index]);
    if (!parts) continue;
    try {
      for (const menu of root.querySelectorAll(selectors[index].replace(/(?<!\\):hover/g, ""))) {
        let trigger = menu.previousElementSibling;
        if (!/:hover\s*[+~]/.test(selectors[index])) trigger = null;
        while (trigger && !trigger.matches(parts[1])) trigger = trigger.previousElementSibling;
        trigger ??= menu.parentElement?.closest(parts[1]) ?? null;
        if (trigger && !/:hover\s*$/.test(selectors[index])) pair(menu, trigger);
      }
    } catch {
      // What is left without `:hover` need not be a selector.
    }
  }
}
