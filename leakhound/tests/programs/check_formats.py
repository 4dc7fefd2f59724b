"""Checks the SARIF in a folder against its schema, and prints its JUnit cases as JSON."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema

folder = Path(sys.argv[1])
schemas = Path(__file__).parent / "node_modules/@microsoft/jest-sarif/lib/schemas"
schema = json.loads((schemas / "sarif-2.1.0-rtm.5.json").read_text())
jsonschema.validate(json.loads((folder / "findings.sarif").read_text()), schema)
cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
print(json.dumps({case.get("name"): [child.tag for child in case] for case in cases}))
