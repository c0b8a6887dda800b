"""Lines to and from a debugger in the sandbox."""

import select
import time

from workbench.errors import Cancelled, WorkbenchError
from workbench.runtime.sandbox import Sandbox
from workbench.runtime.sandbox.base import Process

POLL_SECONDS = 0.05


class Pipe:
    def __init__(self, sandbox: Sandbox, process: Process, name: str) -> None:
        self.last_words = ""  # for the error, if it ends
        self._sandbox = sandbox
        self._process = process
        self._name = name
        self._unread = bytearray()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, line: str) -> None:
        assert self._process.stdin
        unsent = memoryview(line.encode() + b"\n")
        try:
            while unsent:
                unsent = unsent[self._process.stdin.write(unsent) :]
        except (OSError, ValueError) as error:
            raise self.lost(f"{self._name} has ended.") from error

    def line(self, deadline: float) -> str | None:
        """None, if none has come in time."""
        while (end := self._unread.find(b"\n")) < 0:
            if time.monotonic() > deadline:
                return None
            self._read()
        line = self._unread[:end].decode(errors="replace")
        del self._unread[: end + 1]
        return line

    def lost(self, cause: str) -> WorkbenchError:
        limit = self._sandbox.stop(self._process)
        return WorkbenchError(cause, "Try again, or run `workbench doctor`.", limit or self.last_words)

    def close(self) -> None:
        self._sandbox.stop(self._process)

    def _read(self) -> None:
        output = self._process.stdout
        assert output
        if self._sandbox.cancelled.is_set():
            self.close()  # the answer still to come would be taken for the next question's
            raise Cancelled
        try:
            if not select.select([output], [], [], POLL_SECONDS)[0]:
                return
            chunk = output.read(1 << 16)
        except (OSError, ValueError):  # closed from another thread
            chunk = b""
        if not chunk:
            raise self.lost(f"{self._name} has ended.")
        self._unread += chunk
