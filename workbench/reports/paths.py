"""Match the paths of a report, which may come from another machine, to the files of a tree."""

import math
import os
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame
from workbench.reports.installed import is_copy
from workbench.reports.source_maps import SourceMap, map_of

DEPENDENCIES = ("node_modules", ".venv", "venv")  # folders of other people's code
Parts = tuple[str, ...]

_NOT_SEARCHED = {".git", ".hg", ".svn", *DEPENDENCIES}
_FAR = 1 << 30  # lines
# The top folders of Go's standard library. A project under GOPATH lies in a go/src too.
_GO_LIBRARY = (
    "archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|errors|expvar|flag|fmt|go"
    "|hash|html|image|index|internal|io|iter|log|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort"
    "|strconv|strings|sync|syscall|testing|text|time|unicode|unique|vendor|weak"
)
_SYSTEM_FILE = re.compile(
    r"^/usr/(local/)?(include|lib\w*)/(?!.*(-packages|node_modules)/)"
    r"|(^|/)(sysdeps|libsanitizer|compiler-rt|libstdc\+\+-v3|glibc-[\w.]+)/"
    r"|/include/c\+\+/|\.sdk/usr/|^node:|^<[^>]*>$|/lib/python[\d.]+/(?!site-packages|dist-packages)"
    rf"|^(java|jdk|sun)/\S+\.java$|/(go[\d.-]*|libexec|toolchain@[^/]+)/src/({_GO_LIBRARY})/"
)
_SYSTEM_FUNCTION = re.compile(r"_+(GI|libc|interceptor|[almt]san|ubsan|sanitizer|assert_fail|pthread|IO)(_|::|$)")
_TRIMMED_GO_FILE = re.compile(rf"({_GO_LIBRARY})/.*\.go$")  # as -trimpath leaves the standard library's
# glibc's debug information names its files from its own root.
_LIBC_FILE = re.compile(r"(\.\./)*(assert|csu|debug|elf|io|libio|malloc|misc|nptl|posix|signal|stdio-common|stdlib)/")


def is_system(frame: Frame) -> bool:
    """Whether the frame is a standard library's or a sanitizer's."""
    return bool(_SYSTEM_FILE.search(_normal(frame.file)) or _SYSTEM_FUNCTION.match(frame.function))


def path_parts(file: str) -> Parts:
    return tuple(part for part in _normal(file).split("/") if part not in ("", ".", ".."))


def _normal(file: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", file).replace("\\", "/"))


class TreeIndex:
    """Only a regular file found by walking the tree can match, so no report can name one outside it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._found: dict[tuple[str, str, int], str] = {}
        self._maps: dict[str, SourceMap | None] = {}

    def match(self, failure: Failure) -> Failure:
        """The failure with its frames' files named as in the tree, where they are in it."""
        own = {*failure.frames, *failure.allocated_at, *failure.freed_at}
        home = self._home(own)
        matched = {frame: self._match(frame, home) for frame in {*own, *failure.raced_at}}.__getitem__
        return replace(
            failure,
            frames=tuple(map(matched, failure.frames)),
            allocated_at=tuple(map(matched, failure.allocated_at)),
            freed_at=tuple(map(matched, failure.freed_at)),
            raced_at=tuple(map(matched, failure.raced_at)),
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for folder, folders, names in os.walk(self.root):
            folders[:] = set(folders) - _NOT_SEARCHED
            prefix = f"{os.path.relpath(folder, self.root)}/".removeprefix("./")
            for name in names:
                files[unicodedata.normalize("NFC", name)].append(prefix + name)
        return files

    def _home(self, frames: set[Frame]) -> Parts:
        """Where the tree was on the report's machine, as most frames have it; empty if that is unknown."""
        homes = Counter(_prefix(frame.file, self._best(frame)) for frame in frames)
        del homes[()]
        return max(sorted(homes), key=homes.__getitem__, default=())

    def _match(self, frame: Frame, home: Parts) -> Frame:
        file = self._best(frame)
        if file and self._is_same_file(frame, file, home):
            return replace(frame, file=file, in_tree=True)
        return frame

    def _is_same_file(self, frame: Frame, file: str, home: Parts) -> bool:
        if _folders_agree(frame.file, file, ()):
            return True
        if _TRIMMED_GO_FILE.match(frame.file):
            return False
        if (verdict := is_copy(self.root, _normal(frame.file), file)) is not None:
            return verdict
        return _folders_agree(frame.file, file, home) or not self._is_namesake(frame, file)

    def in_sources(self, failure: Failure) -> Failure:
        """A report's failure, matched, with each frame in a compiled script moved to where the tree's map has it."""
        mapped = {frame: self._in_source(frame) for frame in set(failure.frames)}
        return self.match(replace(failure, frames=tuple(map(mapped.__getitem__, failure.frames))))

    def _in_source(self, frame: Frame) -> Frame:
        """Unchanged, unless the tree has both the map and the source."""
        script = self._best(frame) or self._best(Frame(file=f"{frame.file}.map")).removesuffix(".map")
        if not (script.endswith("js") and frame.column):
            return frame
        if script not in self._maps:
            self._maps[script] = map_of(self.root, script)
        source_map = self._maps[script]
        origin = source_map.origin(frame.line, frame.column) if source_map else None
        if origin is None or not self._best(Frame(file=origin.file)):
            return frame
        return replace(frame, file=origin.file, line=origin.line, column=origin.column)

    def _is_namesake(self, frame: Frame, file: str) -> bool:
        """Whether the frame is in another library's file of the same name, given that the folders disagree.

        A missing function would not show that alone, since macros make names that the text lacks.
        """
        if _is_package(frame.file) and path_parts(frame.file)[-2:] != path_parts(file)[-2:]:
            return True
        is_named = frame.function[:1] not in ("", "<")
        return is_named and self._distance(file, frame) == math.inf

    def _best(self, frame: Frame) -> str:
        key = (frame.file, frame.function, frame.line)
        if key not in self._found:
            self._found[key] = self._search(frame)
        return self._found[key]

    def _search(self, frame: Frame) -> str:
        """The file whose path ends most like the frame's. Of several, the one that has its function nearest."""
        parts = path_parts(frame.file)
        if not parts or is_system(frame):
            return ""
        files = filter(self._is_regular, self._by_name.get(parts[-1], ()))
        shared = {file: _shared(parts, path_parts(file)) for file in files}
        longest = max(shared.values(), default=0)
        needed = 2 if _LIBC_FILE.match(_normal(frame.file)) else 1
        if longest < needed:
            return ""
        tied = [file for file in shared if shared[file] == longest]
        if len(tied) == 1:
            return tied[0]
        return min(tied, key=lambda file: (self._distance(file, frame), file.count("/"), file))

    def _is_regular(self, file: str) -> bool:
        path = self.root / file
        return not path.is_symlink() and path.is_file()

    def _distance(self, file: str, frame: Frame) -> float:
        """How many lines the frame lies below a mention of its function; infinite if the file has none."""
        name = re.split(r"::|\.", frame.function)[-1].encode(errors="replace")
        try:
            lines = (self.root / file).read_bytes().split(b"\n")
        except OSError:
            return math.inf
        mentions = _mentions(name, lines)
        if not mentions:
            return math.inf
        above = [number for number in mentions if number <= frame.line <= len(lines)]
        return frame.line - above[-1] if above else _FAR


def _mentions(name: bytes, lines: list[bytes]) -> list[int]:
    """The numbers of the lines that hold a name as a whole word."""
    if not name:
        return []
    word = re.compile(rb"(?<!\w)" + re.escape(name) + rb"(?!\w)")
    return [number for number, line in enumerate(lines, 1) if name in line and word.search(line)]


def _folders_agree(reported: str, file: str, home: Parts) -> bool:
    """Whether the reported path is the end of the file's, or is the file's under the tree's old place."""
    parts = path_parts(reported)
    own = path_parts(file)
    return parts in (own[-len(parts) :], home + own)


def _is_package(file: str) -> bool:
    """Whether its folder is part of its name, as with an installed package or a Java class."""
    return re.search(r"/(node_modules|site-packages|dist-packages|pkg/mod)/|\.java$", file) is not None


def _shared(one: Parts, other: Parts) -> int:
    """The length of the common end."""
    return sum(takewhile(bool, map(eq, reversed(one), reversed(other))))


def _prefix(reported: str, file: str) -> Parts:
    """What comes before the tree's own path in the reported one, if that ends with it."""
    parts = path_parts(reported)
    own = path_parts(file)
    return parts[: -len(own)] if parts[-len(own) :] == own else ()
