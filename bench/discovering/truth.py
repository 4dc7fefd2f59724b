"""A page's controls according to Chromium, and according to Playwright. Neither asks uaes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from playwright.sync_api import CDPSession, Page
from rig import Document

from .browser import IDENTIFY

ROLES = {
    *("button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox"),
    *("menuitemradio", "option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab"),
    *("textbox", "treeitem", "DisclosureTriangle", "ColorWell", "Date", "DateTime", "InputTime"),
}
EVENTS = {"click", "dblclick", "mousedown", "mouseup", "mouseover", "mouseenter", "pointerdown"}
PLACE_IF_DRAWN = f"""function () {{
  const isVisible = this.checkVisibility?.({{ visibilityProperty: true }});
  const isDrawn = isVisible && !this.matches("option, :disabled");
  return isDrawn && !this.getRootNode().host?.matches("input") ? ({IDENTIFY})(this) : null;
}}"""


def frames(tree: Document) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", []):
        yield from frames(child)


def places(devtools: CDPSession, nodes: set[int]) -> set[str]:
    found = set()
    for node in nodes:
        target = devtools.send("DOM.resolveNode", {"backendNodeId": node})["object"]["objectId"]
        call = {"objectId": target, "functionDeclaration": PLACE_IF_DRAWN}
        found.add(devtools.send("Runtime.callFunctionOn", call)["result"].get("value"))
    return found - {None}


def by_chromium(page: Page) -> set[str]:
    """The accessibility tree's enabled controls, and the drawn elements with a pointer listener
    that are neither around nor inside another."""
    devtools, exposed = page.context.new_cdp_session(page), set()
    for frame in frames(devtools.send("Page.getFrameTree")["frameTree"]):
        for node in devtools.send("Accessibility.getFullAXTree", {"frameId": frame})["nodes"]:
            states = {
                each["name"]: each["value"].get("value") for each in node.get("properties", [])
            }
            if (
                not node["ignored"]
                and node["role"]["value"] in ROLES
                and not states.get("disabled")
            ):
                exposed.add(node["backendDOMNodeId"])
    document = devtools.send("Runtime.evaluate", {"expression": "document"})["result"]["objectId"]
    whole = {"objectId": document, "depth": -1, "pierce": True}
    listeners = devtools.send("DOMDebugger.getEventListeners", whole)["listeners"]
    controls = places(devtools, exposed)
    listening = places(
        devtools, {each["backendNodeId"] for each in listeners if each["type"] in EVENTS}
    )
    devtools.detach()
    return controls | {
        place
        for place in listening
        if not any(place.startswith(f"{other}/") for other in controls)
        and not any(other.startswith(f"{place}/") for other in controls | listening)
    }


def by_playwright(page: Page) -> set[str]:
    """What its snapshot for agents shows with a control's role, or with a pointer cursor."""
    found = set()
    for line in page.aria_snapshot(mode="ai").splitlines():
        entry = re.match(r"\s*- '?(\w+).*\[ref=(\w+)\]", line)
        if entry and "[disabled]" not in line and (entry[1] in ROLES or "[cursor=pointer]" in line):
            found.add(page.locator(f"aria-ref={entry[2]}").evaluate(IDENTIFY))
    return {place for place in found if "/option[" not in place}
