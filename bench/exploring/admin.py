"""Serves Django's admin under coverage.py: `admin.py PORT SCRATCH_FOLDER [unmetered]`.

Every request is the superuser's, so that no tool can lock itself out. The number of Django's lines
that have run is at /lines-covered.
"""

from __future__ import annotations

import secrets
import sys
from collections.abc import Callable
from typing import Any

import coverage
import django
from django.conf import settings
from django.core.management import call_command
from django.http import HttpResponse
from django.urls import path

PACKAGES = ["django.contrib", "django.forms", "django.views"]
APPS = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles", "sites"]
APPS += ["flatpages", "redirects"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "__main__.as_superuser",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]

meter = coverage.Coverage(data_file=None, source_pkgs=PACKAGES, config_file=False)
# The meter's own store ends with the thread that has read it.
covered: set[tuple[str, int]] = set()
urlpatterns: list[Any] = []


def as_superuser(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    from django.contrib.auth.models import User

    def middleware(request: Any) -> Any:
        if request.path == "/lines-covered":
            data = meter.get_data()
            for file in data.measured_files():
                covered.update((file, line) for line in data.lines(file) or [])
            return HttpResponse(len(covered))
        request.user = User.objects.get_or_create(pk=1, defaults={"username": "ann"})[0]
        request.user.is_superuser = request.user.is_staff = request.user.is_active = True
        return respond(request)

    return middleware


def main(port: str, folder: str, mode: str = "") -> None:
    settings.configure(
        ALLOWED_HOSTS=["localhost"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}},
        INSTALLED_APPS=[f"django.contrib.{name}" for name in APPS],
        MIDDLEWARE=MIDDLEWARE,
        ROOT_URLCONF="__main__",
        SECRET_KEY=secrets.token_hex(),
        SITE_ID=1,
        STATIC_URL="/static/",
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": PROCESSORS},
            }
        ],
    )
    django.setup()
    call_command("migrate", verbosity=0)
    from django.contrib import admin

    urlpatterns.append(path("admin/", admin.site.urls))
    if mode != "unmetered":
        meter.start()
    call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--insecure")


if __name__ == "__main__":
    main(*sys.argv[1:])
