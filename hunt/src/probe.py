"""Prints selenium's version, if this Python can run recombined tests."""

import sys

import selenium

OLDEST = (3, 8)

if sys.version_info < OLDEST:
    sys.exit("leakhound needs Python 3.8 or later")
print(selenium.__version__)
