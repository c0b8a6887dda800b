"""The scripts that a compiler or a bundler has made of the tree's sources, seen through their source maps."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from tree_sitter import Node

from workbench.code.dialects.javascript import SCRIPTS
from workbench.code.edits import Edit, applied
from workbench.code.instrument import coverage_edits
from workbench.code.modules import Module
from workbench.languages.javascript.packages import FOLDER
from workbench.reports.source_maps import Origin, SourceMap, map_of

_WIDE_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]+")
_NOT_SEARCHED = {FOLDER, ".git"}  # any other hidden folder may be a build's


def mapped_scripts(tree: Path) -> Iterator[tuple[str, SourceMap]]:
    """Each script that has a source map, by its path from the root."""
    for folder, folders, names in os.walk(tree):
        folders[:] = sorted(set(folders) - _NOT_SEARCHED)
        for name in sorted(names):
            file = str(Path(folder, name).relative_to(tree))
            if name.endswith(SCRIPTS) and (source_map := map_of(tree, file)):
                yield file, source_map


class Compiled:
    """One script. Its coverage counts for lines of its sources, and moves the columns of its stack frames."""

    def __init__(self, script: Module, source_map: SourceMap) -> None:
        self._script = script
        self._map = source_map
        self._positions = _Positions(script.data)
        self._added: dict[int, list[tuple[int, int]]] = {}  # by line: the column and the length of each insertion

    def covered(self, call: Callable[[Origin | None], str]) -> bytes:
        def call_for(statement: Node) -> str:
            return call(self._map.origin(*self._positions.of(statement.start_byte)))

        edits = coverage_edits(self._script, call_for)
        self._note(edits)
        return applied(self._script.data, edits)

    def origin(self, line: int, column: int) -> Origin | None:
        """Where a place in the script, as it runs, comes from."""
        for start, length in self._added.get(line, ()):
            if column <= start:
                break
            column = max(start, column - length)
        return self._map.origin(line, column)

    def _note(self, edits: list[Edit]) -> None:
        for offset, _, code in sorted(edits):
            line, column = self._positions.of(offset)
            self._added.setdefault(line, []).append((column, len(code)))


class _Positions:
    """Lines and columns as Node counts them: from 1, and in UTF-16."""

    def __init__(self, data: bytes) -> None:
        self._line_starts = [0, *(found.end() for found in re.finditer(rb"\n", data))]
        wide = list(_WIDE_CHARACTER.finditer(data))
        self._wide_starts = [found.start() for found in wide]
        # Two bytes are one unit, three bytes are one unit, and four bytes are two.
        self._spare_bytes = [0, *accumulate(min(len(found[0]) - 1, 2) for found in wide)]

    def of(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, self._units(offset) - self._units(self._line_starts[line - 1]) + 1

    def _units(self, offset: int) -> int:
        return offset - self._spare_bytes[bisect_left(self._wide_starts, offset)]
