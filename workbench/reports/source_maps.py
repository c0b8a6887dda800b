"""From a place in a compiled or bundled script to its place in the source, by the script's source map."""

import base64
import posixpath
import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from workbench.text import text_of

MAP_BYTES = 32 << 20  # of a map or its script. A larger one counts as having no map
TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")

_DIGITS = {digit: value for value, digit in enumerate(string.ascii_uppercase + string.ascii_lowercase + "0123456789+/")}
_MORE = 32  # the bit of a digit which says that another follows
_WIDEST = 35  # bits; the format's numbers have 32
_LINK = b"//# sourceMappingURL="
_ADDRESS = re.compile(rb"(?:data:[^,]*;base64,(?P<inline>\S+)|(?P<path>\S+))\s*$")
_BUNDLER = re.compile(r"^webpack://[^/]*/")  # what follows is a path from the project's root


class Origin(NamedTuple):
    """A place in a source. Lines and columns count from 1, as in a stack."""

    file: str
    line: int
    column: int


class _Table(msgspec.Struct, rename="camel", frozen=True):
    sources: tuple[str | None, ...]
    mappings: str
    source_root: str | None = None


class SourceMap(msgspec.Struct, frozen=True, dict=True):
    folder: str  # of the map, from the tree's root
    table: _Table

    @cached_property
    def sources(self) -> list[str]:
        """From the tree's root, unless the map gives an absolute path. Empty for one that has no name."""
        return [self._path(source) if source else "" for source in self.table.sources]

    def origin(self, line: int, column: int) -> Origin | None:
        """None for code that the compiler added, and if the map is damaged."""
        segments = self._lines.get(line, [])
        before = bisect_right(segments, column, key=itemgetter(0))
        return segments[before - 1][1] if before else None

    def _path(self, source: str) -> str:
        if _BUNDLER.match(source):
            return posixpath.normpath(_BUNDLER.sub("", source))
        path = posixpath.join(self.table.source_root or "", source).removeprefix("file://")
        return posixpath.normpath(posixpath.join(self.folder, path))

    @cached_property
    def _lines(self) -> dict[int, list[tuple[int, Origin | None]]]:
        """The segments of each line: the column where each starts, and where it comes from."""
        lines: dict[int, list[tuple[int, Origin | None]]] = {}
        try:
            for line, column, origin in self._segments():
                lines.setdefault(line, []).append((column, origin))
        except (ValueError, LookupError):
            return {}
        return lines

    def _segments(self) -> Iterator[tuple[int, int, Origin | None]]:
        """Each number in a segment is a step from the one before."""
        source = 0
        source_line = 1
        source_column = 1
        for line, segments in enumerate(self.table.mappings.split(";"), 1):
            column = 1
            for segment in filter(None, segments.split(",")):
                step, *steps = _numbers(segment)
                column += step
                if not steps:
                    yield line, column, None
                    continue
                source += steps[0]
                source_line += steps[1]
                source_column += steps[2]
                if min(source, source_line - 1, source_column - 1) < 0:
                    raise ValueError("a step leads before the start")
                file = self.sources[source]
                yield line, column, Origin(file, source_line, source_column) if file else None


def map_of(root: Path, script: str) -> SourceMap | None:
    """The map that a script of a tree holds or names, or else the one beside it."""
    try:
        file, data = _stored(root, script)
        return SourceMap(posixpath.dirname(file), msgspec.json.decode(text_of(data), type=_Table))
    except (OSError, ValueError, RuntimeError, msgspec.DecodeError):
        return None


def _stored(root: Path, script: str) -> tuple[str, bytes]:
    """The file that holds a script's map, and the map."""
    file = f"{script}.map"
    if (root / file).exists() and not (root / script).exists():
        return file, _read(root, file)
    _, link, rest = _read(root, script).rpartition(_LINK)
    if link and (address := _ADDRESS.match(rest)):
        if address["inline"]:
            return script, base64.b64decode(address["inline"])
        file = posixpath.normpath(posixpath.join(posixpath.dirname(script), unquote(address["path"])))
    return file, _read(root, file)


def _read(root: Path, file: str) -> bytes:
    """A script may name any path, and a link may lead anywhere."""
    path = (root / file).resolve()
    if not (path.is_relative_to(root.resolve()) and path.is_file()):
        raise FileNotFoundError(file)
    if path.stat().st_size > MAP_BYTES:
        raise ValueError(f"{file} is too large")
    return path.read_bytes()


def _numbers(segment: str) -> Iterator[int]:
    """Each has five bits in a digit, the lowest first, and its sign in the lowest bit."""
    value = 0
    shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit % _MORE) << shift
        shift += 5
        if shift > _WIDEST:
            raise ValueError("a number is too long")
        if digit < _MORE:
            yield -(value >> 1) if value & 1 else value >> 1
            value = 0
            shift = 0
