"""What every sandbox does: start a command, hold it to the limits, and leave nothing behind."""

import contextlib
import selectors
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from workbench.errors import Cancelled
from workbench.runtime.sandbox.limits import OUTPUT_BYTES, WATCH_SECONDS

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
ENVIRONMENT = {"PATH": SYSTEM_PATH, "HOME": "/tmp", "LC_ALL": "C"}
KEPT_OUTPUT_BYTES = 1 << 20  # the end of a log is the part that says what went wrong
CHUNK_BYTES = 1 << 16  # what a pipe holds
POLL_SECONDS = 0.05  # how soon a cancelled command is noticed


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


class Process(Protocol):
    """As much of `subprocess.Popen` as a command in a container has too."""

    pid: int
    stdin: IO[bytes] | None
    stdout: IO[bytes] | None

    def poll(self) -> int | None: ...

    def wait(self, timeout: float | None = None) -> int: ...


class Sandbox(ABC):
    own_system = False  # whether its toolchains are an image's, not this machine's

    def __init__(self) -> None:
        self.cancelled = threading.Event()  # whoever can cancel the work puts their own here
        self._closed = threading.Event()
        self._live: set[Process] = set()
        self._breaches: dict[Process, str] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    @abstractmethod
    def where(self, mount: Mount) -> str:
        """The path at which a command sees the mount."""

    @abstractmethod
    def which(self, program: str) -> str:
        """Where a program is installed, or nothing."""

    def use(self, program: str) -> str:
        """Let every later command run a program, wherever it is installed, and give the path to run it by."""
        return self.which(program) or program

    @abstractmethod
    def _spawn(self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str]) -> Process: ...

    @abstractmethod
    def _kill(self, process: Process) -> None:
        """With all that it started, even if it has itself ended."""

    @abstractmethod
    def _breaches_of(self, processes: Sequence[Process]) -> dict[Process, str]:
        """The limit that each is over, or nothing."""

    def start(
        self, argv: Sequence[str], mounts: Sequence[Mount], cwd: str, env: Mapping[str, str] | None = None
    ) -> Process:
        """Start a program with unbuffered pipes; its errors come with its output. End it with `stop`."""
        self._live.add(process := self._spawn(argv, mounts, cwd, ENVIRONMENT | dict(env or {})))
        return process

    def stop(self, process: Process) -> str:
        """End a process and its children, and name the limit that it broke, if any."""
        with contextlib.suppress(KeyError):  # another thread has stopped it
            self._live.remove(process)
            self._kill(process)
        for pipe in (process.stdin, process.stdout):
            if pipe:
                pipe.close()
        process.wait()
        return self._breaches.pop(process, "")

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
        return Finished(None if limit else process.wait(), output, limit)

    def close(self) -> None:
        self._closed.set()
        for process in list(self._live):
            self.stop(process)

    def _drain(self, process: Process, seconds: float) -> tuple[bytes, str]:
        assert process.stdout
        deadline = time.monotonic() + seconds
        output = bytearray()
        total = 0
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while time.monotonic() < deadline:
                if self.cancelled.is_set():
                    raise Cancelled
                ready = selector.select(POLL_SECONDS)
                chunk = process.stdout.read(CHUNK_BYTES) if ready else b""
                if not chunk:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(POLL_SECONDS if ready else 0)
                        return bytes(output), ""
                output += chunk
                del output[:-KEPT_OUTPUT_BYTES]
                total += len(chunk)
                if total > OUTPUT_BYTES:
                    return bytes(output), f"it printed more than {OUTPUT_BYTES >> 20} MiB"
        return bytes(output), f"it took more than {seconds:.0f} s"

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            for process, limit in self._breaches_of(list(self._live)).items():
                if limit and process in self._live:
                    self._breaches[process] = limit
                    self._kill(process)
