"""Programs and libraries that a rebuild has left with old code in them, as one does that lacks a dependency."""

import mmap
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from workbench.runtime.workspace import Workspace

_MAGIC = (b"\x7fELF", b"!<ar")


def linked_from(workspace: Workspace, sources: Collection[str]) -> dict[Path, tuple[int, int]]:
    """Those that the build has made with code from these sources, each with its inode and time."""
    if not sources:
        return {}
    # A table of symbols names each source by itself, and debugging information by its path.
    names = re.compile(rb"(?:%s)\0" % b"|".join(re.escape(os.fsencode(Path(one).name)) for one in sources))
    holders = (path for path in _linked(workspace) if _mentions(path, names))
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in holders}


def _linked(workspace: Workspace) -> Iterator[Path]:
    for path in workspace.made():
        # CMake keeps the programs with which it tried the compiler.
        if path.suffix not in (".o", ".lo") and "CMakeFiles" not in path.parts and os.access(path, os.R_OK):
            with path.open("rb") as file:
                if file.read(4) in _MAGIC:
                    yield path


def _mentions(path: Path, names: re.Pattern[bytes]) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data[found.start() - 1] in b"\0/" for found in names.finditer(data))
