"""One input under gdb: go to a line, step, read values, and find who wrote one."""

import shlex
from pathlib import PurePosixPath
from typing import Literal

import msgspec

from workbench.errors import BadInput, WorkbenchError
from workbench.facts.failure import Frame, Place
from workbench.runtime.debugger.gdb import Gdb, Record
from workbench.runtime.debugger.target import DebugTarget

RUN_SECONDS = 10
LAST_HIT_OF_ENDLESS = 1000  # each hit costs gdb a stop, and a hang has no last one
WATCHED_BYTES = 8  # what one hardware watchpoint holds
NEVER = 2**31 - 1
STEP_COMMANDS = {"over": "-exec-next", "into": "-exec-step", "out": "-exec-finish"}
# LeakSanitizer cannot run under a debugger, and a report should end in a signal, where gdb still has the stack.
# Variables stay on the real stack, where a watch can tell one call's from another's.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1:symbolize=0",
    "UBSAN_OPTIONS": "abort_on_error=1:symbolize=0",
    "MSAN_OPTIONS": "abort_on_error=1:symbolize=0",
    "LSAN_OPTIONS": "detect_leaks=0",
}
Step = Literal["over", "into", "out"]


class Stop(msgspec.Struct, frozen=True):
    """Where a run is. Values can be read unless it has ended."""

    state: Literal["stopped", "failed", "late", "ended"]  # late: interrupted, since it ran for too long
    note: str  # a phrase for the screen
    frames: tuple[Frame, ...] = ()  # innermost first
    hit: int = 0  # of the line that was asked for; 0 if the run did not get there

    @property
    def place(self) -> Place | None:
        return next((frame.place for frame in self.frames if frame.in_tree), None)


class Value(msgspec.Struct, frozen=True):
    name: str
    expression: str
    type: str
    text: str  # foreign text; `<reason>` if it cannot be read
    expandable: bool


class Run:
    def __init__(self, target: DebugTarget, data: bytes, folder: str = "0") -> None:
        """Runs that are alive together need a `folder` each, since without a sandbox they share /tmp."""
        shared = PurePosixPath(target.input_path)
        path = str(shared.parent / folder / shared.name)
        arguments = shlex.join(word.replace(target.input_path, path) for word in target.argv)
        arguments += f" <{shlex.quote(path) if target.input_on_stdin else '/dev/null'} >/dev/null 2>&1"
        env = dict(target.env)
        env |= {name: f"{env.get(name, '')}:{ours}".lstrip(":") for name, ours in SANITIZER_OPTIONS.items()}
        self._setting = path, data.hex(), target.prepare.replace(target.input_path, path), dict(target.env)
        self._place: Place | None = None
        self._steps: list[Step] = []
        self.stop = Stop("ended", "not started")
        self._gdb = Gdb(target, "scope", "live")
        self._gdb.ask("configure", target.cwd, arguments, env)

    def go_to(self, place: Place, hit: int | None = None) -> Stop:
        """Start again, and stop before the line's `hit`th run, or its last."""
        self._place = place
        self._steps = []
        if hit is None:
            end = self._start(NEVER)
            hit = min(end.hit, LAST_HIT_OF_ENDLESS) if end.state == "late" else end.hit
        if hit:
            end = self._start(hit)
        if end.state != "stopped":
            reached = f"after {end.hit} hits of" if end.hit else "without reaching"
            end = msgspec.structs.replace(end, note=f"{end.note} {reached} {place}", hit=0)
        self.stop = end
        return end

    def step(self, how: Step) -> Stop:
        if self.stop.state in ("stopped", "late"):
            self._steps.append(how)
            self.stop = self._step(how, self.stop)
        return self.stop

    def values(self, function: Literal["visible", "parts"], *arguments: str) -> list[Value]:
        return [] if self.stop.state == "ended" else msgspec.convert(self._gdb.ask(function, *arguments), list[Value])

    def evaluate(self, expression: str) -> list[Value]:
        if self.stop.state == "ended":
            return []
        return [msgspec.convert(self._gdb.ask("shown", expression, expression), Value)]

    def last_writer(self, expression: str) -> tuple[Frame, ...]:
        """Run again to the same spot with a watchpoint. Nothing, if the value has not changed since `main` began."""
        if self.stop.state == "ended" or not self.stop.hit:
            return ()
        stored = self._gdb.ask("storage", expression)
        if isinstance(stored, str):
            raise BadInput(f"`{expression}` cannot be watched. {stored}", "Name a variable, a field or an element.")
        wanted = self.stop
        self.stop = self._start(wanted.hit, watched=(stored[0], min(stored[1], WATCHED_BYTES)))
        if self.stop.state == "stopped":
            for how in self._steps:
                self.stop = self._step(how, self.stop)
        writer = msgspec.convert(self._gdb.ask("end_watch"), tuple[Frame, ...])
        if self.stop.state == "late":
            raise WorkbenchError(f"Watching `{expression}` took more than {RUN_SECONDS} s.", "Try an earlier hit.")
        if self.stop.place != wanted.place or self._gdb.ask("storage", expression) != stored:
            raise WorkbenchError(
                f"`{expression}` is at another address in each run, so it cannot be watched.",
                "In a container, allow the personality system call, with which gdb fixes addresses.",
            )
        return writer

    def close(self) -> None:
        self._gdb.close()

    def _start(self, hit: int, watched: tuple[int, int] | None = None) -> Stop:
        assert self._place
        self._gdb.ask("reset", *self._setting)
        self._gdb.ask("break_at", self._place.file, self._place.line, hit - 1)
        record = self._gdb.resume("-exec-run --start" if watched else "-exec-run", RUN_SECONDS)
        if watched:
            self._gdb.ask("watch", *watched)
            if record.get("disp") == "del":  # at main, unless the line itself came first
                record = self._gdb.resume("-exec-continue", RUN_SECONDS)
        return self._stop_from(record, self._gdb.ask("count_hits"))

    def _step(self, how: Step, stop: Stop) -> Stop:
        """Never stops in code outside the tree while there is a frame inside it to come back to."""
        if how == "out" and len(stop.frames) <= 1:  # there is no caller to step out to
            how = "over"
        command = STEP_COMMANDS[how]
        stop = self._stop_from(self._gdb.resume(command, RUN_SECONDS), stop.hit)
        while stop.state == "stopped" and not stop.frames[0].in_tree:
            self._gdb.command("-stack-select-frame 0")
            command = "-exec-finish" if stop.place else "-exec-continue"
            stop = self._stop_from(self._gdb.resume(command, RUN_SECONDS), stop.hit)
        return stop

    def _stop_from(self, record: Record, hit: int) -> Stop:
        reason = record.get("reason", "")
        if str(reason).startswith("exited"):
            ending = record.get("signal-name") or f"status {int(record.get('exit-code', '0'), 8)}"
            return Stop("ended", f"ended with {ending}", (), hit)
        frames = msgspec.convert(self._gdb.ask("stack"), tuple[Frame, ...])
        if reason == "late":
            return Stop("late", f"interrupted at {RUN_SECONDS} s", frames, hit)
        if reason == "signal-received":
            return Stop("failed", f"failed with {record['signal-name']}", frames, hit)
        return Stop("stopped", "stopped", frames, hit)
