#!/usr/bin/env python3
"""Hunts tiny apps on versions of public libraries that leak, and on the ones that mended it.

Usage: real_libraries.py [FOLDER ...]
"""

from __future__ import annotations

import sys

from rig import ROOT, class_path, java, leakhound, output, scratch

ON_LOOPBACK = ["-Dserver.port=PORT", "-Dserver.address=127.0.0.1"]
# For each folder: the leaking version, the fixed one, and what the fix needs to be told.
VERSIONS = {
    "tomcat-websocket": ("9.0.53", "9.0.54", []),
    "hateoas": ("1.4.0", "1.4.1", []),
    "actuator": ("2.5.1", "2.5.2", []),
    "springdoc": ("2.8.3", "2.8.4", ["-Dspringdoc.allowed-locales=en-US"]),
}


def hunt(name: str, version: str, options: list[str]) -> None:
    source = ROOT / "bench/libraries" / name
    libraries = class_path(source / "pom.xml", f"library.version={version}")
    with scratch() as folder:
        output("javac", "-parameters", "-cp", libraries, "-d", folder, source / "App.java")
        with java([*ON_LOOPBACK, *options, "-cp", f"{folder}:{libraries}", "tiny.App"]) as app:
            document = leakhound(["hunt", app.url, source / "visit.py"], folder)
    print(f"{name} {version}: exit status {document['exit_code']}, {document['seconds']:.0f} s")
    for finding in document["findings"]:
        print(
            f"  {finding['verdict']} {finding['headline']}: {finding['reason']}",
            flush=True,
        )


def main() -> None:
    for name in sys.argv[1:] or VERSIONS:
        leaking, fixed, options = VERSIONS[name]
        hunt(name, leaking, [])
        hunt(name, fixed, options)


if __name__ == "__main__":
    main()
