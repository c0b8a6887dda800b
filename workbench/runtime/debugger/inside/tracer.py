"""pdb, driven by the workbench through two pipes. It is the `sitecustomize` of the program's own interpreter."""

from __future__ import annotations

import atexit
import bdb
import contextlib
import io
import itertools
import json
import os
import pdb
import reprlib
import signal
import sys
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

ORDERS, ANSWERS = 8, 9
MOST_FRAMES = 64
MOST_ELEMENTS = 64
SHORT = reprlib.Repr()
SHORT.maxstring = SHORT.maxother = 160
SHORT.maxlevel = 2


class Tracer(pdb.Pdb):
    """It follows only the tree's own files, which keeps a test runner's imports quick."""

    def __init__(self, root: str, script: str, seconds: float) -> None:
        super().__init__(stdout=io.StringIO(), nosigint=True, readrc=False)
        self.reset()
        self.root = os.path.realpath(root) + "/"
        self.script = os.path.realpath(script)
        self.unseen = self.script, os.path.realpath(__file__)
        self.seconds = seconds
        self.orders = os.fdopen(ORDERS)
        self.answers = os.fdopen(ANSWERS, "w", encoding="utf-8", errors="replace")
        self.files: dict[str, str] = {}
        self.ours: list[tuple[str, int]] = []  # breaks that the workbench has set, and not the prompt
        self.counter: bdb.Breakpoint | None = None
        self.raised: Any = None
        self.note = "stopped"
        self.is_paused = False
        self.is_moving = False  # whether the order in hand lets the program go on

    def begin(self) -> None:
        sys.excepthook = self.failed
        atexit.register(lambda: self.say({"hits": self.hits()}))
        signal.signal(signal.SIGALRM, lambda _, frame: self.pause("late", "interrupted", frame))
        self.serve({"state": "stopped", "note": "at the start", "frames": []})
        sys.settrace(self.trace)

    def file_of(self, frame: FrameType) -> str:
        """From the root, if it is a source of the tree."""
        name = frame.f_code.co_filename
        if name not in self.files:
            path = os.path.realpath(name)
            is_own = path.startswith(self.root) and path not in self.unseen and "-packages/" not in path
            self.files[name] = path[len(self.root) :] if is_own and Path(path).is_file() else ""
        return self.files[name]

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self.is_paused:
            return None
        if not self.file_of(frame):
            return self.trace_script if frame.f_code.co_filename.endswith(Path(self.script).name) else None
        if event == "line" and (self.break_here(frame) or self.stop_here(frame)):
            self.pause("stopped", self.note, frame)
        elif event == "return" and frame in (self.stopframe, self.returnframe):
            self.note = f"returned {SHORT.repr(argument)}" if frame is self.returnframe else self.note
            self.set_step()
        return self.trace

    def trace_script(self, frame: FrameType, event: str, argument: Any) -> Any:
        """A test runner catches what leaves the test, so no hook would see it."""
        if event == "return" and self.raised and issubclass(self.raised[0], Exception):
            self.failed(*self.raised)
        self.raised = argument if event == "exception" else None
        return self.trace_script

    def set_continue(self) -> None:
        """bdb's own would end the tracing, and with it every later stop."""
        self.stopframe, self.returnframe, self.stoplineno = sys._getframe(), None, -1

    def failed(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self.is_paused = False
        self.pause("failed", f"failed with {kind.__name__}: {error}"[:300], None, trace)

    def pause(self, state: str, note: str, frame: FrameType | None, trace: TracebackType | None = None) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        self.is_paused = True
        self.note = "stopped"
        self.setup(frame, trace)
        self.select(0)
        frames = [self.facts(frame, line) for frame, line in reversed(self.stack[-MOST_FRAMES:])]
        self.serve({"state": state, "note": note, "frames": frames})
        if state == "failed":
            os._exit(1)
        self.is_paused = False

    def facts(self, frame: FrameType, line: int) -> dict[str, Any]:
        file = self.file_of(frame)
        return {"function": frame.f_code.co_name, "file": file, "line": line or 0, "in_tree": bool(file)}

    def serve(self, stop: dict[str, Any]) -> None:
        """Answer questions, until one lets the program go on."""
        self.say({"stop": stop, "hits": self.hits()})
        for order in self.orders:
            function, arguments = json.loads(order)
            self.is_moving = False
            self.say({"answer": getattr(self, function)(*arguments), "moves": self.is_moving})
            if self.is_moving:
                signal.setitimer(signal.ITIMER_REAL, self.seconds)
                return
        os._exit(1)

    def say(self, message: dict[str, Any]) -> None:
        print(json.dumps(message, ensure_ascii=False), file=self.answers, flush=True)

    # What the workbench asks

    def own_indices(self) -> list[int]:
        return [index for index in reversed(range(len(self.stack))) if self.file_of(self.stack[index][0])]

    def select(self, depth: int) -> None:
        if own := self.own_indices()[: depth + 1]:
            self._select_frame(own[-1])

    def selected(self) -> int:
        return sum(index > self.curindex for index in self.own_indices())

    def go(self, how: str, breaks: list[Any], hit: int = 0) -> None:
        """With `hit`, the one break lets that many arrivals but one pass, and counts them."""
        for file, line in self.ours:
            self.clear_break(file, line)
        self.ours = []
        for file, line, condition in breaks:
            if not self.set_break(self.root + file, line, cond=condition or None):
                self.ours.append((self.root + file, line))
        self.counter = self.get_breaks(*self.ours[0])[0] if hit and self.ours else None
        if self.counter:
            self.counter.ignore = hit - 1
        self.is_moving = True
        if how == "continue" or not self.curframe:
            self.set_continue()
        elif how == "into":
            self.set_step()
        elif how == "over":
            self.set_next(self.stack[self.own_indices()[0]][0])
        else:
            self.set_return(self.curframe)

    def hits(self) -> int:
        return self.counter.hits if self.counter else 0

    def typed(self, line: str) -> str:
        self.stdout = printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            try:
                self.is_moving = bool(self.onecmd(self.precmd(line)))
            except Exception:
                traceback.print_exc(0)
        return printed.getvalue()

    def objection_to(self, file: str, line: int, condition: str) -> str:
        self.stdout = io.StringIO()
        if not self.checkline(self.root + file, line):
            return f"There is no code at {file}:{line}."
        try:
            compile(condition or "True", "the condition", "eval")
        except SyntaxError as error:
            return f"{error.msg}."
        return ""

    def value_of(self, expression: str) -> Any:
        assert self.curframe
        return eval(expression, self.curframe.f_globals, self.curframe.f_locals)

    def shown(self, name: str, expression: str) -> dict[str, Any]:
        row = {"name": name, "expression": expression, "type": "", "expandable": False}
        try:
            value = self.value_of(expression)
            return {**row, "type": type(value).__name__, "text": SHORT.repr(value), "expandable": bool(inside(value))}
        except Exception as error:
            return {**row, "text": f"<{type(error).__name__}: {error}>"}

    def visible(self) -> list[dict[str, Any]]:
        names = list(self.curframe.f_locals) if self.curframe else []
        return [self.shown(name, name) for name in names if name.isidentifier() and not name.startswith("__")]

    def parts(self, expression: str) -> list[dict[str, Any]]:
        try:
            steps = inside(self.value_of(expression))
        except Exception:
            return []
        return [self.shown(step.lstrip("."), f"({expression}){step}") for step in steps]


def inside(value: Any) -> list[str]:
    """How each element or attribute is reached."""
    if isinstance(value, (str, bytes, bytearray, type)) or callable(value):
        return []
    if isinstance(value, Mapping):
        return [f"[{key!r}]" for key in itertools.islice(value, MOST_ELEMENTS)]
    if isinstance(value, Sequence):
        return [f"[{index}]" for index in range(min(len(value), MOST_ELEMENTS))]
    return [f".{name}" for name in itertools.islice(getattr(value, "__dict__", ()), MOST_ELEMENTS)]


if "WB_DEBUG" in os.environ:  # taken out, so that the program's own children run freely
    Tracer(*json.loads(os.environ.pop("WB_DEBUG"))).begin()
