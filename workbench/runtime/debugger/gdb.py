"""One gdb, kept alive in the sandbox and spoken to in its machine interface."""

import json
import time
from importlib.resources import files
from typing import Any

from pygdbmi.gdbmiparser import parse_response

from workbench.errors import WorkbenchError
from workbench.runtime.debugger.pipe import Pipe
from workbench.runtime.debugger.target import DebugTarget

ANSWER_SECONDS = 60  # the first question about a large C++ program reads all of its debug information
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
        self._pipe = Pipe(target.sandbox, target.sandbox.start(argv, target.mounts, target.cwd), "gdb")
        self._printed: list[str] = []  # since the last command was sent
        self._stop: Record | None = None
        try:
            for script in scripts:
                source = (files("workbench.runtime.debugger.inside") / f"{script}.py").read_text(encoding="utf-8")
                self.console(f"python exec({source!a})")
        except BaseException:
            self.close()
            raise

    def command(self, line: str) -> Record:
        return self._exchange(line)["payload"] or {}

    def console(self, line: str) -> str:
        self._exchange(f"-interpreter-exec console {quoted(line)}")
        return "".join(self._printed)

    def typed(self, line: str, seconds: float) -> tuple[str, Record | None]:
        """What any command prints, and the stop that it leads to if it lets the program run."""
        self._stop = None
        result = self._exchange(f"-interpreter-exec console {quoted(line)}")
        stop = self._next_stop(seconds) if result["message"] == "running" else None
        return "".join(self._printed), stop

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
        return self._next_stop(seconds)

    def close(self) -> None:
        self._pipe.close()

    @property
    def alive(self) -> bool:
        return self._pipe.alive

    def _exchange(self, line: str) -> Record:
        self._printed = []
        self._pipe.send(line)
        deadline = time.monotonic() + ANSWER_SECONDS
        while record := self._next_record(deadline):
            if record["type"] == "result" and record["message"] == "error":
                raise Refused(f"gdb says: {record['payload']['msg']}", detail="".join(self._printed))
            if record["type"] == "result":
                return record
        raise self._pipe.lost(f"gdb gave no answer in {ANSWER_SECONDS} s.")

    def _next_stop(self, seconds: float) -> Record:
        if stop := self._await_stop(seconds):
            return stop
        self.command("-exec-interrupt")
        if stop := self._await_stop(ANSWER_SECONDS):
            return stop | {"reason": "late"} if stop.get("signal-name") == "SIGINT" else stop
        raise self._pipe.lost("gdb could not stop the program.")

    def _await_stop(self, seconds: float) -> Record | None:
        deadline = time.monotonic() + seconds
        while not self._stop and self._next_record(deadline):
            pass
        return self._stop

    def _next_record(self, deadline: float) -> Record | None:
        if (line := self._pipe.line(deadline)) is None:
            return None
        record: Record = parse_response(line)
        if record["type"] == "notify" and record["message"] == "stopped":
            self._stop = record["payload"]
        elif record["type"] == "console":
            self._printed.append(record["payload"])
        elif record["type"] == "output":  # of a shell command, or of a gdb that is ending
            self._printed.append(f"{record['payload']}\n")
        if record["type"] in ("output", "log"):
            self._pipe.last_words = record["payload"]
        return record


def quoted(text: str) -> str:
    """As one argument of a machine-interface command."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ").replace("\r", " ") + '"'
