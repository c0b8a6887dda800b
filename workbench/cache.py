"""What can be made again, kept within a size limit."""

import contextlib
import os
import shutil
from pathlib import Path

from workbench.home import home

CACHE_BYTES = 2 << 30


def cache_folder() -> Path:
    """A folder of its own, because the home may be one that has someone else's `cache`."""
    return Path(os.environ.get("WORKBENCH_CACHE") or home() / "cache").absolute() / "made-by-workbench"


def trim_cache(room: int | None = None, keep: Path | None = None) -> int:
    """Remove the entries that were changed longest ago until the rest fit. Gives the bytes that were freed."""
    left = CACHE_BYTES if room is None else room
    freed = 0
    with contextlib.suppress(FileNotFoundError):  # another workbench is at it too
        for entry in sorted(cache_folder().iterdir(), key=lambda one: (one != keep, -one.lstat().st_mtime_ns)):
            size = size_of(entry)
            left -= size
            if left <= 0 and entry != keep:
                _remove_entry(entry)
                freed += size
    return freed


def size_of(path: Path) -> int:
    total = 0
    inside = [Path(parent, name) for parent, _, names in os.walk(path) for name in names]
    for file in (path, *inside):
        with contextlib.suppress(FileNotFoundError):
            total += file.lstat().st_size
    return total


def _remove_entry(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry, ignore_errors=True)
    else:
        entry.unlink()
