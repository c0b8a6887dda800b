"""What every sandbox does: start a command, hold it to the limits, and leave nothing behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from workbench.errors import Cancelled
from workbench.sandbox.limits import FILE_BYTES, OUTPUT_BYTES, WATCH_SECONDS, DiskWatch, breach

Process = subprocess.Popen[bytes]
KEPT_OUTPUT_BYTES = 1 << 20  # the end of a log is the part that says what went wrong


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Finished:
    status: int | None  # None: stopped at a limit
    output: bytes  # standard output and error together
    limit: str = ""

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace") + (f"\nStopped: {self.limit}." if self.limit else "")


class Sandbox(ABC):
    niceness: ClassVar[int] = 0  # of every command; the app raises it, so that keys are answered before runs

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self._closed = threading.Event()
        self._live: dict[Process, DiskWatch] = {}
        self._breaches: dict[int, str] = {}
        # A child dies with the thread that started it, so one thread that lasts starts them all.
        self._starter = ThreadPoolExecutor(1, initializer=lambda: os.nice(self.niceness))
        threading.Thread(target=self._watch, daemon=True).start()

    @abstractmethod
    def where(self, mount: Mount) -> str:
        """The path at which a command sees the mount."""

    @abstractmethod
    def _wrap(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> list[str]: ...

    def start(
        self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str] | None = None
    ) -> Process:
        """Start a program with unbuffered pipes; its errors come with its output. End it with `stop`."""
        limited = ["prlimit", f"--fsize={FILE_BYTES}", "--core=0", *argv]
        defaults = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LC_ALL": "C"}
        process: Process = self._starter.submit(
            lambda: subprocess.Popen(
                self._wrap(limited, mounts, cwd, defaults | dict(env or {})),
                env={},  # else the caller's variables can be read in /proc/1/environ
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        ).result()
        if self.niceness:
            with contextlib.suppress(OSError):  # most kernels share the cores by session first, and this is a new one
                Path(f"/proc/{process.pid}/autogroup").write_text(str(self.niceness))
        self._live[process] = DiskWatch([mount.source for mount in mounts if mount.writable])
        return process

    def stop(self, process: Process) -> str:
        """End a process and its children, and name the limit that it broke, if any."""
        if self._live.pop(process, None):
            _kill(process)
        process.wait()
        for pipe in (process.stdin, process.stdout):
            if pipe:
                pipe.close()
        return self._breaches.pop(process.pid, "")

    def run(
        self, line: str, mounts: Sequence[Mount], cwd: str, env: Mapping[str, str] | None = None, *, seconds: float
    ) -> Finished:
        """Run a shell line to its end."""
        process = self.start(["sh", "-c", f"exec </dev/null\n{line}"], mounts, cwd, env)
        try:
            output, limit = self._drain(process, seconds)
        finally:
            watched = self.stop(process)
        limit = limit or watched
        return Finished(None if limit else process.returncode, output, limit)

    def close(self) -> None:
        self._closed.set()
        for process in list(self._live):
            self.stop(process)
        self._starter.shutdown()

    def _drain(self, process: Process, seconds: float) -> tuple[bytes, str]:
        assert process.stdout
        deadline, output, total = time.monotonic() + seconds, bytearray(), 0
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while time.monotonic() < deadline:
                if self.cancelled.is_set():
                    raise Cancelled
                ready = selector.select(0.05)
                chunk = process.stdout.read(1 << 16) if ready else b""
                if not chunk:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(0.05 if ready else 0)
                        return bytes(output), ""
                output += chunk
                del output[:-KEPT_OUTPUT_BYTES]
                if (total := total + len(chunk)) > OUTPUT_BYTES:
                    return bytes(output), f"it printed more than {OUTPUT_BYTES >> 20} MiB"
        return bytes(output), f"it took more than {seconds:.0f} s"

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            for process, disk in list(self._live.items()):
                if limit := breach(process.pid) or disk.breach():
                    self._breaches[process.pid] = limit
                    _kill(process)


class Unconfined(Sandbox):
    """`--sandbox none`: a clean environment and the limits, but the user's own files and network."""

    def where(self, mount: Mount) -> str:
        return str(mount.source)

    def _wrap(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> list[str]:
        return ["/usr/bin/env", "-C", cwd, *(f"{name}={value}" for name, value in env.items()), *argv]


def _kill(process: Process) -> None:
    """The whole group, even if its leader has ended: a child in the background outlives it."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
