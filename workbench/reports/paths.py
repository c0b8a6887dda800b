"""Match the paths of a report, which may come from another machine, to the files of a tree."""

import os
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame

DEPENDENCIES = ("node_modules", ".venv", "venv")  # folders of other people's code
Parts = tuple[str, ...]

_SYSTEM_FILE = re.compile(
    r"^/usr/(local/)?(include|lib\w*)/|(^|/)(sysdeps|libsanitizer|compiler-rt|libstdc\+\+-v3|glibc-[\w.]+)/"
    r"|/include/c\+\+/|\.sdk/usr/|^node:|^<|/lib/python[\d.]+/(?!site-packages|dist-packages)|^(java|jdk|sun)/\S+\.java$"
    r"|/go[\d.-]*/src/(?![^/]+\.[^/]+/)"
)
_SYSTEM_FUNCTION = re.compile(r"_+(GI|libc|interceptor|[almt]san|ubsan|sanitizer|assert_fail|pthread|IO)(_|::|$)")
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

    def match(self, failure: Failure) -> Failure:
        home = self._home({*failure.frames, *failure.allocated_at, *failure.freed_at})

        def matched(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
            known = {frame: self._match(frame, home) for frame in set(frames)}
            return tuple(known[frame] for frame in frames)

        return replace(
            failure,
            frames=matched(failure.frames),
            allocated_at=matched(failure.allocated_at),
            freed_at=matched(failure.freed_at),
            raced_at=matched(failure.raced_at),
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", ".hg", ".svn", *DEPENDENCIES)]
            relative = os.path.relpath(folder, self.root)
            for name in names:
                files[unicodedata.normalize("NFC", name)].append(name if relative == "." else f"{relative}/{name}")
        return files

    def _home(self, frames: set[Frame]) -> Parts | None:
        """Where the tree was on the report's machine, as most frames have it."""
        homes = Counter(_prefix(frame.file, file) for frame in frames if (file := self._best(frame)))
        return max(sorted(home for home in homes if home), key=homes.__getitem__, default=None)

    def _match(self, frame: Frame, home: Parts | None) -> Frame:
        file = self._best(frame)
        if not file:
            return frame
        reported, own = path_parts(frame.file), path_parts(file)
        agrees = _shared(reported, own) == len(reported) or (home and _prefix(frame.file, file) == home)
        # Another library may have a file of the same name. Macros make names that the text lacks, so it is not enough
        # for the function to be missing: the folders must disagree too.
        if not agrees and (reported[-2:] != own[-2:] and _is_package(frame.file)):
            return frame
        if not agrees and frame.function[:1] not in ("", "<") and self._distance(file, frame) is None:
            return frame
        return replace(frame, file=file, in_tree=True)

    def _best(self, frame: Frame) -> str:
        key = (frame.file, frame.function, frame.line)
        if key not in self._found:
            self._found[key] = self._search(frame)
        return self._found[key]

    def _search(self, frame: Frame) -> str:
        parts = path_parts(frame.file)
        if not parts or is_system(frame):
            return ""
        files = [file for file in self._by_name.get(parts[-1], ()) if not (self.root / file).is_symlink()]
        shared = {file: _shared(parts, path_parts(file)) for file in files if (self.root / file).is_file()}
        longest = max(shared.values(), default=0)
        if not longest or (longest == 1 and _LIBC_FILE.match(_normal(frame.file))):
            return ""
        tied = sorted((file for file in shared if shared[file] == longest), key=lambda file: (file.count("/"), file))
        if len(tied) > 1:
            near = {file: distance for file in tied if (distance := self._distance(file, frame)) is not None}
            return min(near, key=near.__getitem__, default=tied[0])
        return tied[0]

    def _distance(self, file: str, frame: Frame) -> int | None:
        """How many lines the frame lies below a mention of its function; None if the file has none."""
        name = re.split(r"::|\.", frame.function)[-1].encode(errors="replace")
        try:
            source = (self.root / file).read_bytes()
        except OSError:
            return None
        pattern = re.compile(rb"(?<!\w)" + re.escape(name) + rb"(?!\w)")
        lines = source.split(b"\n")
        mentions = [number for number, line in enumerate(lines, 1) if name and name in line and pattern.search(line)]
        above = [frame.line - number for number in mentions if number <= frame.line <= len(lines)]
        return min(above, default=1 << 30) if mentions else None


def _is_package(file: str) -> bool:
    """Whether its folder is part of its name, as with an installed package or a Java class."""
    return re.search(r"/(node_modules|site-packages|dist-packages|pkg/mod)/|\.java$", file) is not None


def _shared(one: Parts, other: Parts) -> int:
    """The length of the common end."""
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))


def _prefix(reported: str, file: str) -> Parts | None:
    """What comes before the tree's own path in the reported one."""
    parts, own = path_parts(reported), path_parts(file)
    return parts[: -len(own)] if parts[-len(own) :] == own else None
