"""Commands that are this machine's own processes."""

import contextlib
import ctypes
import os
import signal
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workbench.runtime import priority
from workbench.runtime.sandbox import installed, limits
from workbench.runtime.sandbox.base import Mount, Process, Sandbox

ADDR_NO_RANDOMIZE = 0x40000  # from sys/personality.h


class Local(Sandbox):
    """On its own it is `--sandbox none`: a clean environment and the limits, but the user's files and network."""

    def __init__(self) -> None:
        super().__init__()
        self._disks = weakref.WeakKeyDictionary[Process, limits.DiskWatch]()
        # A child dies with the thread that started it, so one thread that lasts starts them all.
        self._starter = ThreadPoolExecutor(1, initializer=self._prepare_starter)

    def where(self, mount: Mount) -> str:
        return str(mount.source)

    def which(self, program: str) -> str:
        return str(installed.located(program) or "")

    def close(self) -> None:
        super().close()
        self._starter.shutdown()

    def _prepare_starter(self) -> None:
        """Commands inherit both settings. Older sanitizers crash at random where a kernel spreads addresses widely."""
        os.nice(priority.niceness)
        ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)

    def _wrap(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> list[str]:
        return ["/usr/bin/env", "-C", cwd, *(f"{name}={value}" for name, value in env.items()), *argv]

    def _spawn(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> Process:
        limited = ["prlimit", f"--fsize={limits.FILE_BYTES}", "--core=0", *argv]
        process = self._starter.submit(
            lambda: subprocess.Popen(
                self._wrap(limited, mounts, cwd, env),
                env={},  # else the caller's variables can be read in /proc/1/environ
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        ).result()
        if priority.niceness:
            with contextlib.suppress(OSError):  # most kernels share the cores by session first, and this is a new one
                Path(f"/proc/{process.pid}/autogroup").write_text(str(priority.niceness))
        self._disks[process] = limits.DiskWatch([mount.source for mount in mounts if mount.writable])
        return process

    def _kill(self, process: Process) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def _breaches_of(self, processes: Sequence[Process]) -> dict[Process, str]:
        over = limits.breaches([process.pid for process in processes])
        return {process: over[process.pid] or self._disks[process].breach() for process in processes}
