"""Prints the named library's version, if this Python can run recombined tests."""

import importlib
import sys

OLDEST = (3, 8)

if sys.version_info < OLDEST:
    sys.exit("leakhound needs Python 3.8 or later")
print(getattr(importlib.import_module(sys.argv[1]), "__version__", "unknown"))
