//! Lets a script use a page's built-ins as the browser made them, whatever the page did to them.
//!
//! While a wrapped script runs, the page's replacements are put aside, and so are its additions
//! that could be taken for built-ins. They are back before any of the page's code runs again.
//!
//! An isolated world would not do, since the scripts read what frameworks keep on elements and
//! wrap the page's own calls.
//!
//! What a script leaves for later, such as a listener, goes through `builtIns().run` itself; see
//! `page/built-ins.js`.
//!
//! ```
//! let script = page_script::call("return Array.from(document.links, (link) => link.href);");
//! println!("driver.execute_script({script:?})");
//! ```

const BUILT_INS: &str = include_str!("../page/built-ins.js");

/// The globals that scripts name, and the classes whose members they use. Each brings the classes
/// that it extends. `Object` is first, since every property descriptor inherits from it.
const GLOBALS: &str = "Object, Function, Array, String, Number, RegExp, Symbol, Map, Set, WeakMap, \
    Promise, Proxy, Reflect, JSON, Math, EventTarget, Node, Element, Document, ShadowRoot, NodeList, \
    HTMLCollection, DOMTokenList, Range, Event, MouseEvent, KeyboardEvent, MutationObserver, \
    XPathResult, Performance, HTMLIFrameElement, HTMLInputElement, HTMLLabelElement, \
    HTMLOptionElement, HTMLSelectElement, HTMLSlotElement, HTMLTextAreaElement, getComputedStyle, \
    getSelection, matchMedia, requestAnimationFrame, stop";

/// The body of a function that runs `body`, with the same `arguments`, and returns what it returns.
pub fn call(body: &str) -> String {
    wrap(body, false)
}

/// The same as a whole script, to be run in a new document before any of the page's own.
pub fn preload(body: &str) -> String {
    format!("(() => {{ {} }})()", wrap(body, true))
}

/// As parameters, the globals also hide a page's `class Node` or `const Map`.
fn wrap(body: &str, is_early: bool) -> String {
    format!(
        "{BUILT_INS} return builtIns('{GLOBALS}', {is_early}).run(({{ {GLOBALS} }}) => {{ {body}\n}}, {is_early});"
    )
}
