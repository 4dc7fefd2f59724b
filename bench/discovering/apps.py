"""Starts each app on loopback, and brings the browser to each of its pages in turn."""

from __future__ import annotations

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Page
from rig import FIXTURES, scratch, serving

PASSWORD = secrets.token_hex(8)
TODO_APPS = ["angularjs", "backbone", "emberjs", "knockoutjs", "react", "vanillajs", "vue"]
GITEA_SETTINGS = """[server]
HTTP_ADDR = 127.0.0.1
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def visit(page: Page, url: str, paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        page.goto(url + path)
        yield path


def tomcat(page: Page, _: Path) -> Iterator[str]:
    servlets = ["SessionExample", "CookieExample", "RequestParamExample"]
    paths = ["/", "/servlets/", "/jsp/", *(f"/servlets/servlet/{name}" for name in servlets)]
    paths += ["/jsp/checkbox/check.html", "/jsp/sessions/carts.jsp", "/jsp/num/numguess.jsp"]
    with scratch() as home, serving([FIXTURES / "stock/tomcat/start", "PORT", home], home) as url:
        yield from visit(page, f"{url}/examples", paths)


def h2(page: Page, _: Path) -> Iterator[str]:
    with scratch() as home, serving([FIXTURES / "stock/h2/start", "PORT", home], home) as url:
        yield from visit(page, url, ["/"])
        page.get_by_role("button", name="Connect", exact=True).click()
        page.wait_for_selector("frame[name=h2query]", state="attached")
        yield "console"


def todomvc(page: Page, tools: Path) -> Iterator[str]:
    server = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "PORT"]
    with serving(server, tools / "node_modules/todomvc/examples") as url:
        for name in TODO_APPS:
            page.goto(f"{url}/{name}/")
            for task in ("Buy milk", "Walk the dog", "Call Ann"):
                page.fill("#new-todo", task)
                page.press("#new-todo", "Enter")
            page.locator(".toggle").first.click()
            yield name


def django(page: Page, tools: Path) -> Iterator[str]:
    python = tools / "bin/python"
    with scratch() as home:
        user = ["--noinput", "--username", "ann", "--email", "ann@example.com"]
        for command in (
            ["-m", "django", "startproject", "project", "."],
            ["manage.py", "migrate"],
            ["manage.py", "createsuperuser", *user],
        ):
            environment = {**os.environ, "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
            subprocess.run(
                [python, *command], cwd=home, env=environment, check=True, capture_output=True
            )
        with serving([python, "manage.py", "runserver", "--noreload", "PORT"], home) as url:
            yield from visit(page, url, ["/admin/login/?next=/admin/"])
            page.fill("#id_username", "ann")
            page.fill("#id_password", PASSWORD)
            page.click("[type=submit]")
            paths = [
                "/",
                "/auth/user/",
                "/auth/user/1/change/",
                "/auth/user/add/",
                "/auth/group/add/",
            ]
            yield from visit(page, f"{url}/admin", [*paths, "/password_change/"])


def gitea(page: Page, tools: Path) -> Iterator[str]:
    with scratch() as home:
        (home / "app.ini").write_text(GITEA_SETTINGS)
        command: list[object] = [
            tools / "bin/gitea",
            "web",
            "-w",
            home,
            "-c",
            home / "app.ini",
            "-p",
            "PORT",
        ]
        if os.geteuid() == 0:
            # Gitea is not meant to run as root.
            subprocess.run(["chown", "-R", "nobody", home], check=True)
            command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
        with serving(command, home, HOME=str(home)) as url:
            yield from visit(page, url, ["/user/sign_up"])
            fields = {
                "user_name": "ann",
                "email": "ann@example.com",
                "password": PASSWORD,
                "retype": PASSWORD,
            }
            for name, value in fields.items():
                page.fill(f"[name={name}]", value)
            page.get_by_role("button", name="Register Account").click()
            yield from visit(page, url, ["/repo/create"])
            page.fill("#repo_name", "notes")
            page.check("[name=auto_init]", force=True)
            page.get_by_role("button", name="Create Repository").click()
            paths = ["", "/issues", "/issues/new", "/commits/branch/main", "/branches"]
            yield from visit(page, url, [f"/ann/notes{path}" for path in paths])
            yield from visit(page, url, ["/ann", "/explore/repos", "/user/settings"])


APPS = {"Tomcat": tomcat, "H2": h2, "TodoMVC": todomvc, "Django": django, "Gitea": gitea}
