"""Limits on a sandboxed command and all that it starts.

Memory and processes are watched from outside, because RLIMIT_AS breaks AddressSanitizer
and RLIMIT_NPROC does not bind root.
"""

import contextlib
import os
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import psutil

MEMORY_BYTES = 4 << 30  # room for a parallel C++ build
PROCESSES = 512
FILE_BYTES = 1 << 30
DISK_BYTES = 8 << 30  # room for a large build with debug information
OUTPUT_BYTES = 64 << 20
TMP_BYTES = 1 << 30
BLOCK_BYTES = 512  # the unit of st_blocks
WATCH_SECONDS = 0.25


def breaches(roots: Sequence[int]) -> dict[int, str]:
    """For each of our child processes, the limit that it and all that it started are over, or nothing."""
    if not roots:
        return {}
    root_of = {root: root for root in roots}
    counts = Counter[int]()
    memory = Counter[int]()
    for process in psutil.Process().children(recursive=True):  # each comes after its parent
        with contextlib.suppress(psutil.Error):  # it ended while we looked
            if root := root_of.get(process.pid) or root_of.get(process.ppid()):
                root_of[process.pid] = root
                counts[root] += 1
                memory[root] += process.memory_info().rss
    return {root: exceeded(processes=counts[root], memory=memory[root]) for root in roots}


def exceeded(*, processes: int = 0, memory: int = 0, disk: int = 0) -> str:
    if processes > PROCESSES:
        return f"it started more than {PROCESSES} processes"
    if memory > MEMORY_BYTES:
        return f"it used more than {MEMORY_BYTES >> 20} MiB of memory"
    return f"it wrote more than {DISK_BYTES >> 20} MiB to disk" if disk > DISK_BYTES else ""


class DiskWatch:
    """What a command has written to its folders. Walking them is slow, so it waits until the disk has filled a bit."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._since = time.time()
        self._free = self._filled = 0

    def breach(self) -> str:
        with contextlib.suppress(OSError):  # a folder is removed before its command is stopped
            free = sum(shutil.disk_usage(folder).free for folder in self._folders)
            self._filled += max(0, self._free - free)
            self._free = free
        if self._filled < DISK_BYTES // 8:
            return ""
        self._filled = 0
        return exceeded(disk=sum(map(self._written, self._folders)))

    def _written(self, folder: Path) -> int:
        total = 0
        for parent, _, names in os.walk(folder):
            for name in names:
                with contextlib.suppress(OSError):
                    found = Path(parent, name).lstat()
                    if found.st_ctime >= self._since:
                        total += found.st_blocks * BLOCK_BYTES
        return total
