"""Patches: make one, read anyone's, and work out what it does to a tree. Nothing here writes a file."""

from workbench.diffs.apply import normalise, patched_files
from workbench.diffs.make import changed_lines, make_diff, written_lines

__all__ = ["changed_lines", "make_diff", "normalise", "patched_files", "written_lines"]
