"""What a test made by `leakhound recombine` needs to run. Works on Python 3.8 and later."""

from .looping import loop

__all__ = ["loop"]
