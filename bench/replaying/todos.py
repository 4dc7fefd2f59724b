"""Tasks in a TodoMVC app, each with the list that it must leave."""

from __future__ import annotations

from playwright.sync_api import Page

from replaying.admin import Move, click

# As a step, so that the replay itself reports the list: each shown item, with + once it is done.
READ_LIST = {
    "do": "script",
    "input": "document.title = [...document.querySelectorAll('#todo-list li')]"
    ".filter((row) => row.checkVisibility())"
    ".map((row) => (row.querySelector('.toggle').checked ? '+' : '') + row.innerText.trim())",
}


def add(*tasks: str) -> Move:
    def move(page: Page) -> None:
        page.click("#new-todo")
        for task in tasks:
            page.keyboard.type(task)
            page.keyboard.press("Enter")

    return move


def finish(task: str) -> Move:
    return click(f"li:has-text('{task}') .toggle")


def remove(task: str) -> Move:
    def move(page: Page) -> None:
        page.hover(f"li:has-text('{task}')")
        page.click(f"li:has-text('{task}') .destroy")

    return move


def rename(task: str, text: str) -> Move:
    def move(page: Page) -> None:
        page.dblclick(f"label:has-text('{task}')")
        page.keyboard.press("Control+a")
        page.keyboard.type(text)
        page.keyboard.press("Enter")

    return move


def show(name: str) -> Move:
    return click(f"#filters a:has-text('{name}')")


THREE = add("milk", "bread", "tea")

TASKS: dict[str, tuple[list[Move], str]] = {
    "add": ([THREE], "milk,bread,tea"),
    "finish one": ([THREE, finish("bread")], "milk,+bread,tea"),
    "reopen one": ([THREE, finish("milk"), finish("tea"), finish("milk")], "milk,bread,+tea"),
    "finish all": ([THREE, click("#toggle-all")], "+milk,+bread,+tea"),
    "remove one": ([THREE, remove("bread")], "milk,tea"),
    "rename one": ([THREE, rename("tea", "coffee")], "milk,bread,coffee"),
    "show the active": ([THREE, finish("milk"), show("Active")], "bread,tea"),
    "show the completed": ([THREE, finish("tea"), show("Completed")], "+tea"),
    "clear the completed": ([THREE, finish("milk"), click("#clear-completed")], "bread,tea"),
    "work in a filter": (
        [THREE, show("Active"), finish("bread"), add("jam"), show("All")],
        "milk,+bread,tea,jam",
    ),
}
