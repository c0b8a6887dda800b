"""What can be made again, kept within a size limit."""

import contextlib
import os
from pathlib import Path

from workbench.home import home
from workbench.runtime.workspace import remove

CACHE_BYTES = 2 << 30


def cache_folder() -> Path:
    return home() / "cache"


def trim_cache(room: int | None = None, keep: Path | None = None) -> int:
    """Remove the entries that were changed longest ago until the rest fit. Gives the bytes that were freed."""
    left, freed = CACHE_BYTES if room is None else room, 0
    with contextlib.suppress(FileNotFoundError):  # another workbench is at it too
        for entry in sorted(cache_folder().iterdir(), key=lambda one: (one != keep, -one.lstat().st_mtime_ns)):
            left -= (size := size_of(entry))
            if left <= 0 and entry != keep:
                remove(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
                freed += size
    return freed


def size_of(path: Path) -> int:
    total = 0
    for file in (path, *(Path(parent, name) for parent, _, names in os.walk(path) for name in names)):
        with contextlib.suppress(FileNotFoundError):
            total += file.lstat().st_size
    return total
