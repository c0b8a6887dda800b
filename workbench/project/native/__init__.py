"""Guess the lines that build a tree of C or C++ and run its program."""

from workbench.project.native.lines import guesses

__all__ = ["guesses"]
