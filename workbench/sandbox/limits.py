"""Limits on a sandboxed command and all that it starts.

Memory and processes are watched from outside, because RLIMIT_AS breaks AddressSanitizer
and RLIMIT_NPROC does not bind root.
"""

import contextlib
import os
from pathlib import Path

MEMORY_BYTES = 4 << 30  # room for a parallel C++ build
PROCESSES = 512
FILE_BYTES = 1 << 30
OUTPUT_BYTES = 64 << 20
TMP_BYTES = 1 << 30
WATCH_SECONDS = 0.25


def breach(root: int) -> str:
    """The limit that the process tree under `root` is over, or nothing."""
    waiting, count, pages = [root], 0, 0
    while waiting:
        folder = Path(f"/proc/{waiting.pop()}")
        count += 1
        with contextlib.suppress(OSError):  # it ended while we looked
            pages += int((folder / "statm").read_text().split()[1])
            for task in (folder / "task").iterdir():
                waiting += map(int, (task / "children").read_text().split())
        if count > PROCESSES:
            return f"it started more than {PROCESSES} processes"
    if pages * os.sysconf("SC_PAGE_SIZE") > MEMORY_BYTES:
        return f"it used more than {MEMORY_BYTES >> 20} MiB of memory"
    return ""
