"""Hunts one planted leak on each of these JDKs, with G1 and ZGC, in Tomcat and in Jetty.

platforms.py JAVA_HOME ...
"""

from __future__ import annotations

import itertools
import json
import sys

from rig import PROGRAMS, class_path, leakhound, leaks, output, scratch, serving

COLLECTORS = {"G1": ["-XX:+UseG1GC"], "ZGC": ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"]}
FIELD = {"locator": [{"css": "input"}]}
STEPS = [
    "open the start page",
    {"do": "type", "widget": FIELD, "input": {"fresh": "teapot"}},
    'click the "Find" button',
]


def main(homes: list[str]) -> None:
    source, libraries = PROGRAMS / "Searches.java", class_path(PROGRAMS / "servers.xml")
    lines = source.read_text().splitlines()
    planted = next(number for number, line in enumerate(lines, 2) if "// leak" in line)
    with scratch() as folder:
        output("javac", "--release", 11, "-g", "-cp", libraries, "-d", folder, source)
        for home, collector, server in itertools.product(homes, COLLECTORS, ["tomcat", "jetty"]):
            java = [f"{home}/bin/java", "-Xmx256m", *COLLECTORS[collector]]
            command = [*java, "-cp", f"{folder}:{libraries}", "Searches", server, "PORT"]
            with serving(command, folder) as url:
                scenario = folder / "search.json"
                scenario.write_text(json.dumps({"format_version": 1, "url": url, "steps": STEPS}))
                hunt = leakhound(["hunt", url, scenario, "--rounds", 2_000], folder)
            found = [
                (leak["headline"], leak["fingerprint"], leak["allocated_at"][0]["line"] == planted)
                for leak in leaks(hunt)
            ]
            print(hunt["jvm"]["java_version"], collector, server, found, flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
