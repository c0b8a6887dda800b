"""One gdb, kept alive in the sandbox and spoken to in its machine interface."""

import json
import select
import time
from importlib.resources import files
from typing import Any

from pygdbmi.gdbmiparser import parse_response

from workbench.errors import Cancelled, WorkbenchError
from workbench.runtime.debugger.target import DebugTarget

ANSWER_SECONDS = 60  # the first question about a large C++ program reads all of its debug information
POLL_SECONDS = 0.05
SETTINGS = (
    # Looking for separate debug files and scripts takes most of gdb's start, and a tree's scripts are foreign code.
    "auto-load off",
    "debug-file-directory",
    "debuginfod enabled off",
    "basenames-may-differ on",  # a source may have been compiled through a link
    "confirm off",
    "width 0",
    "mi-async on",
)
Record = dict[str, Any]


class Refused(WorkbenchError):
    """gdb is well, but could not do what was asked."""


class Garbled(Refused):
    """A command has ended without the answer that it prints."""


class Gdb:
    """pygdbmi only parses here: its controller waits out a time-out after each answer, and starts gdb itself."""

    def __init__(self, target: DebugTarget, *scripts: str) -> None:
        settings = [word for setting in SETTINGS for word in ("-iex", f"set {setting}")]
        argv = [target.sandbox.use("gdb"), "--nx", "--quiet", "--interpreter=mi3", *settings, target.program]
        self._sandbox = target.sandbox
        self._process = target.sandbox.start(argv, target.mounts, target.cwd)
        self._unread = bytearray()
        self._last_words = ""
        self._stop: Record | None = None
        try:
            for script in scripts:
                source = (files("workbench.runtime.debugger.inside") / f"{script}.py").read_text(encoding="utf-8")
                self.console(f"python exec({source!a})")
        except BaseException:
            self.close()
            raise

    def command(self, line: str) -> Record:
        return self._exchange(line)[0]

    def console(self, line: str) -> str:
        return self._exchange(f"-interpreter-exec console {quoted(line)}")[1]

    def ask(self, function: str, *arguments: object) -> Any:
        """Call a function of the scripts. Arguments and result are plain data."""
        printed = self.console(f"python import json; print('\\n=' + json.dumps({function}(*{arguments!a})))")
        answers = [line[1:] for line in printed.splitlines() if line.startswith("=")]  # gdb may add remarks of its own
        if not answers:
            raise Garbled("gdb gave no answer.", detail=printed)
        return json.loads(answers[-1])

    def resume(self, line: str, seconds: float) -> Record:
        """Let the program run, and say why it stopped. After `seconds` it is interrupted, with the reason `late`."""
        self._stop = None
        self.command(line)
        if stop := self._await_stop(seconds):
            return stop
        self.command("-exec-interrupt")
        if stop := self._await_stop(ANSWER_SECONDS):
            return stop | {"reason": "late"} if stop.get("signal-name") == "SIGINT" else stop
        raise self._lost("gdb could not stop the program.")

    def close(self) -> None:
        self._sandbox.stop(self._process)

    def _exchange(self, line: str) -> tuple[Record, str]:
        self._send(line)
        deadline = time.monotonic() + ANSWER_SECONDS
        printed = []
        while record := self._next_record(deadline):
            if record["type"] == "console":
                printed.append(record["payload"])
            elif record["type"] == "result" and record["message"] == "error":
                raise Refused(f"gdb says: {record['payload']['msg']}", detail="".join(printed))
            elif record["type"] == "result":
                return record["payload"] or {}, "".join(printed)
        raise self._lost(f"gdb gave no answer in {ANSWER_SECONDS} s.")

    def _send(self, line: str) -> None:
        assert self._process.stdin
        unsent = memoryview(line.encode() + b"\n")
        try:
            while unsent:
                unsent = unsent[self._process.stdin.write(unsent) :]
        except (OSError, ValueError) as error:
            raise self._lost("gdb has ended.") from error

    def _await_stop(self, seconds: float) -> Record | None:
        deadline = time.monotonic() + seconds
        while not self._stop and self._next_record(deadline):
            pass
        return self._stop

    def _next_record(self, deadline: float) -> Record | None:
        while (end := self._unread.find(b"\n")) < 0:
            if time.monotonic() > deadline:
                return None
            self._read()
        record: Record = parse_response(self._unread[:end].decode(errors="replace"))
        del self._unread[: end + 1]
        if record["type"] == "notify" and record["message"] == "stopped":
            self._stop = record["payload"]
        elif record["type"] in ("output", "log"):
            self._last_words = record["payload"]
        return record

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
            raise self._lost("gdb has ended.")
        self._unread += chunk

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _lost(self, cause: str) -> WorkbenchError:
        limit = self._sandbox.stop(self._process)
        return WorkbenchError(cause, "Try again, or run `workbench doctor`.", limit or self._last_words)


def quoted(text: str) -> str:
    """As one argument of a machine-interface command."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ").replace("\r", " ") + '"'
