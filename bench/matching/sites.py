"""Pairs of old and new elements, in the format of Similo2-JS, and what counts as a right answer."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

from rig import Document


@dataclass
class Case:
    site: str
    old: Document
    candidates: list[Document]
    # Positions among the candidates. There is none if the element is gone.
    right: set[int]
    exact: set[int]


def widget(element: Document) -> Document:
    """As a scenario keeps it."""

    def text(key: str) -> str:
        value = element.get(key) or ""
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    names = {"field_name": "name", "class": "classList", "text": "visibleText"}
    names |= {"neighbours": "neighborText"}
    names |= {key: key for key in ("tag", "id", "href", "alt", "xpath")}
    properties = {own: text(theirs) for own, theirs in names.items()}
    properties["anchor"] = "".join(re.findall(r"@id='(.*?)'", text("idxpath"))[:1])
    box = element.get("location")
    rectangle = [round(box[key]) for key in ("x", "y", "width", "height")] if box else None
    return {"locator": [], "properties": properties, "rectangle": rectangle}


def overlap(one: Document, other: Document) -> float:
    a, b = one["location"], other["location"]
    width = min(a["x"] + a["width"], b["x"] + b["width"]) - max(a["x"], b["x"])
    height = min(a["y"] + a["height"], b["y"] + b["height"]) - max(a["y"], b["y"])
    both = max(width, 0) * max(height, 0)
    return float(both / max(a["width"] * a["height"] + b["width"] * b["height"] - both, 1))


def is_inside(inner: Document, outer: Document) -> bool:
    return bool(inner["xpath"].startswith(outer["xpath"] + "/"))


def is_right(element: Document, labelled: Document) -> bool:
    paths = [own["xpath"] for own in (element, labelled)]
    controls = [re.match(r".*/(a|button)\[\d+\]", path) for path in paths]
    is_nested = is_inside(element, labelled) or is_inside(labelled, element)
    is_next = abs(paths[0].count("/") - paths[1].count("/")) == 1
    return (
        paths[0] == paths[1]
        or (is_nested and (is_next or overlap(element, labelled) >= 0.5))
        or bool(controls[0] and controls[1] and controls[0][0] == controls[1][0])
    )


def goes_with(element: Document, labelled: Document) -> bool:
    has_its_text = labelled["visibleText"] and element["visibleText"] == labelled["visibleText"]
    return (
        is_right(element, labelled)
        or is_inside(element, labelled)
        or bool(is_inside(labelled, element) and has_its_text)
    )


def cases(folder: Path) -> list[Case]:
    """Each pair as it is, and with its element gone."""
    found = []
    for file in sorted(folder.glob("*.json")):
        site = json.loads(file.read_text(encoding="utf-8-sig"))
        page = site["candidates"]
        widgets = [widget(element) for element in page]
        for pair in site["pairs"]:
            exact = {at for at, own in enumerate(page) if own["xpath"] == pair["new_xpath"]}
            if not exact:
                raise SystemExit(f"{file}: no candidate has the path {pair['new_xpath']}")
            old, labelled = widget(pair["old"]), page[min(exact)]
            right = {at for at, own in enumerate(page) if is_right(own, labelled)}
            rest = [widgets[at] for at, own in enumerate(page) if not goes_with(own, labelled)]
            found += [
                Case(file.stem, old, widgets, right, exact),
                Case(file.stem, old, rest, set(), set()),
            ]
    return found
