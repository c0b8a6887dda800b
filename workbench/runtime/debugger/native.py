"""A run under gdb."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.facts.debugging import Break, Step, Stop
from workbench.facts.failure import Frame, Place
from workbench.runtime.debugger import run
from workbench.runtime.debugger.gdb import Gdb, Record, Refused
from workbench.runtime.debugger.origins import Write, described
from workbench.runtime.debugger.run import Move, Onward, Route, Run, ToLine, ToWrite, Typed
from workbench.runtime.debugger.target import DebugTarget

CONTINUE = "-exec-continue"
COMMANDS = {"over": "-exec-next", "into": "-exec-step", "out": "-exec-finish", "continue": CONTINUE}
# LeakSanitizer cannot run under a debugger, and a report should end in a signal, where gdb still has the stack.
# Variables stay on the real stack, where a watch can tell one call's from another's.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1:symbolize=0",
    "UBSAN_OPTIONS": "abort_on_error=1:symbolize=0",
    "MSAN_OPTIONS": "abort_on_error=1:symbolize=0",
    "LSAN_OPTIONS": "detect_leaks=0",
}
# gdb would take the workbench's next questions for the further lines of these, or end.
_BLOCKS = ("commands", "define", "document", "if", "while", "quit", "q", "exit")
_BLOCKS_WHEN_BARE = ("python", "py", "python-interactive", "pi", "shell", "!", "guile", "compile")


class GdbRun(Run):
    def __init__(self, target: DebugTarget, data: bytes, folder: str = "0") -> None:
        """Runs that are alive together need a `folder` each, since without a sandbox they share /tmp."""
        super().__init__()
        shared = PurePosixPath(target.input_path)
        path = str(shared.parent / folder / shared.name)
        arguments = shlex.join(word.replace(target.input_path, path) for word in target.argv)
        arguments += f" <{shlex.quote(path) if target.input_on_stdin else '/dev/null'} >/dev/null 2>&1"
        env = dict(target.env)
        env |= {name: f"{env.get(name, '')}:{ours}".lstrip(":") for name, ours in SANITIZER_OPTIONS.items()}
        self._setting = path, data.hex(), target.prepare.replace(target.input_path, path), dict(target.env)
        self._target = target
        self._configuration = target.cwd, arguments, env
        self._gdb = self._new_gdb()

    def close(self) -> None:
        self._gdb.close()

    def prompt(self, line: str) -> str:
        word, _, rest = line.strip().partition(" ")
        if word in _BLOCKS or (word in _BLOCKS_WHEN_BARE and not rest):
            raise BadInput(f"`{word}` cannot be used here.", "The prompt takes commands of one line.")
        return super().prompt(line)

    def rewind(self, expression: str) -> str:
        if not self.stop.own_frames:
            return "This run has ended."
        if self.stop.state == "late":
            raise BadInput("A run that was interrupted cannot be repeated to the same spot.", "Run to a line first.")
        stored = self._ask("storage", expression)
        if isinstance(stored, str):
            raise BadInput(f"`{expression}` cannot be rewound. {stored}", "Pick a variable, a field or an element.")
        if "returns" in stored:
            return self._to_return(expression, stored["file"], stored["returns"])
        return self._to_write(expression, stored)

    def copy_sources(self, expressions: list[str]) -> list[str]:
        if len(self.route) != 1 or not isinstance(self.route[0], ToWrite) or self.stop.state == "ended":
            return []
        return list(self._ask("copy_sources", expressions))

    def _to_return(self, function: str, file: str, lines: list[int]) -> str:
        with self._repeating() as route:
            self._ask("count_returns", file, lines)
            self._repeat(route)
        passed = self._ask("end_returns")
        if not passed:
            return f"{function} has not returned a value yet."
        place = Place(file, passed[-1])
        self.follow((ToLine(place, passed.count(place.line)),))
        return f"{function} last returned at {place}."

    def _to_write(self, expression: str, stored: dict[str, Any]) -> str:
        """One run counts the writes up to here, and the next stops at the last of them."""
        depth = self.depth
        with self._repeating() as route:
            self._watch(stored, 0)
            self._repeat(route)
        landings = self._ask("end_watch")
        if self._ask("storage", expression) != stored:
            raise WorkbenchError(
                f"`{expression}` is at another address in each run, so it cannot be watched.",
                "In a container, allow the personality system call, with which gdb fixes addresses.",
            )
        is_just_after = len(route) == 1 and isinstance(route[0], ToWrite) and route[0].address == stored["address"]
        for number in range(len(landings) - is_just_after, 0, -1):
            write = self._stop_at_write(stored, number, landings[number - 1])
            if write.is_stale or not write.pc:
                self._return_to(route, depth)
                return described(expression, write)
            self._land(write, stored["address"])
            if self.route != route:  # else one library call has written it twice
                return described(expression, write)
        if len(landings) > is_just_after:
            self._return_to(route, depth)
        return f"No earlier write to {expression} was seen. If it lies in a block, rewind the pointer to that."

    @contextmanager
    def _repeating(self) -> Iterator[Route]:
        """Start again, for a run that must come to the same stop."""
        route, stop, depth = self.route, self.stop, self.depth
        try:
            self._begin()
            yield route
            if self.stop.state == "late":
                raise WorkbenchError(f"Watching it took more than {run.RUN_SECONDS} s.", "Try a smaller input.")
            if self.stop.frames != stop.frames:
                raise WorkbenchError("The program goes another way in each run, so it cannot be rewound.")
        except WorkbenchError:
            self._return_to(route, depth)
            raise
        self.stop = stop
        self.select(depth)

    def _repeat(self, route: Route) -> None:
        for move in route:
            self._take(move)

    def _return_to(self, route: Route, depth: int) -> None:
        self.follow(route)
        self.select(depth)

    def _watch(self, stored: dict[str, Any], wanted: int) -> None:
        if not self._ask("watch", stored["address"], stored["size"], wanted):
            raise WorkbenchError("This machine gives gdb no hardware watchpoints, and others are far too slow.")

    def _stop_at_write(self, stored: dict[str, Any], number: int, landing: int) -> Write:
        self._begin()
        self._watch(stored, number)
        self._ask("count_arrivals", landing, run.NEVER)
        if not self._resume(CONTINUE).can_go_on or not (found := self._ask("this_write", stored["owner"])):
            self.stop = run.NOT_STARTED
            raise WorkbenchError("The program goes another way in each run, so it cannot be rewound.")
        return msgspec.convert(found | {"pc": landing}, Write)

    def _land(self, write: Write, address: int) -> None:
        """In the tree, just after the write or the library call that made it."""
        if not write.frames[0].in_tree:
            self._ask("stop_at_next_arrival")
            self._resume(CONTINUE)
        self.route = (ToWrite(write.pc, self._ask("end_count"), address),)
        self.stop = self._after_write()
        self.select(1 if write.is_argument else 0)

    def _after_write(self) -> Stop:
        return Stop("stopped", "just after the write", self._frames(after_write=True))

    def _new_gdb(self) -> Gdb:
        gdb = Gdb(self._target, "scope", "live", "rewind")
        gdb.ask("configure", *self._configuration)
        return gdb

    def _ask(self, function: str, *arguments: object) -> Any:
        return self._gdb.ask(function, *arguments)

    def _restart(self) -> None:
        if not self._gdb.alive:
            self._gdb = self._new_gdb()
        self._ask("reset", *self._setting)
        self._gdb.resume("-exec-run", run.RUN_SECONDS)

    def _make(self, move: Move) -> Stop:
        match move:
            case ToLine(place, hit):
                self._ask("count_hits", place.file, place.line, hit)
                return replace(self._resume(CONTINUE), hit=self._ask("end_count"))
            case ToWrite(pc, hit):
                self._ask("count_arrivals", pc, hit)
                stop = self._resume(CONTINUE)
                self._ask("end_count")
                return self._after_write() if stop.state == "stopped" else stop
            case Onward(how, breaks):
                return self._onward(how, breaks)
            case Typed(line):
                return self._typed(line)

    def _onward(self, how: Step, breaks: tuple[Break, ...]) -> Stop:
        """Never stops in code outside the tree while there is a frame inside it to come back to."""
        if how == "out" and self.depth + 1 >= len(self.stop.own_frames):  # there is no caller to step out to
            how = "continue"
        self._ask("set_breaks", [(one.place.file, one.place.line, one.condition) for one in breaks])
        stop = self._resume(COMMANDS[how if self.stop.frames else "continue"])
        while stop.state == "stopped" and not stop.frames[0].in_tree:
            self._gdb.command("-stack-select-frame 0")
            stop = self._resume("-exec-finish" if stop.place else CONTINUE)
        self._ask("set_breaks", [])
        return stop

    def _typed(self, line: str) -> Stop:
        try:
            self._said, record = self._gdb.typed(line, run.RUN_SECONDS)
        except Refused as error:
            self._said = error.detail + error.cause.removeprefix("gdb says: ")
            return self.stop
        if record:
            return self._stop_from(record)
        return self.stop if self._ask("is_running") else Stop("ended", "ended at the prompt")

    def _resume(self, command: str) -> Stop:
        return self._stop_from(self._gdb.resume(command, run.RUN_SECONDS))

    def _frames(self, *, after_write: bool = False) -> tuple[Frame, ...]:
        return msgspec.convert(self._ask("stack", after_write), tuple[Frame, ...])

    def _stop_from(self, record: Record) -> Stop:
        reason = record.get("reason", "")
        if str(reason).startswith("exited"):
            ending = record.get("signal-name") or f"status {int(record.get('exit-code', '0'), 8)}"
            return Stop("ended", f"ended with {ending}")
        if reason == "late":
            return Stop("late", f"interrupted at {run.RUN_SECONDS} s", self._frames())
        if reason == "signal-received":
            return Stop("failed", f"failed with {record['signal-name']}", self._frames())
        returned = record.get("return-value")
        return Stop("stopped", f"returned {returned}" if returned else "stopped", self._frames())
