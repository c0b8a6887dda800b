"""A run under pdb."""

import json
import shlex
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.facts.debugging import Break, Stop
from workbench.runtime.builder import Builder
from workbench.runtime.debugger import run
from workbench.runtime.debugger.pipe import Pipe
from workbench.runtime.debugger.run import Move, Onward, Run, ToLine, Typed
from workbench.runtime.files import put
from workbench.runtime.runner import Copy, with_input

FOLDER = ".workbench-debugger"
ANSWER_SECONDS = 60
_ENDED = "ended "
# These would read further lines, or leave the run that the workbench is following.
_REFUSED = ("interact", "commands", "debug", "run", "restart", "quit", "q", "exit", "EOF")


@dataclass(frozen=True)
class PythonTarget:
    builder: Builder
    tree: Path  # built, and never run in
    variables: dict[str, str]  # for a tree at the builder's root


class PdbRun(Run):
    def __init__(self, target: PythonTarget, data: bytes) -> None:
        super().__init__()
        self._target = target
        self._data = data
        self._bench = target.builder.bench
        self._copy: Copy | None = None
        self._pipe: Pipe | None = None
        self._hits = 0  # of the line that is counted

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
        if self._copy:
            self._copy.remove()

    def prompt(self, line: str) -> str:
        if (word := line.strip().partition(" ")[0]) in _REFUSED:
            raise BadInput(f"`{word}` cannot be used here.", "The prompt takes commands of one line.")
        return super().prompt(line)

    def _restart(self) -> None:
        """In a new copy, since the last run may have written to its own."""
        self.close()
        bench, builder = self._bench, self._target.builder
        self._copy = copy = Copy(builder, bench.workspace.own_copy(self._target.tree))
        tracer = (files("workbench.runtime.debugger.inside") / "tracer.py").read_bytes()
        put(copy.tree, f"{FOLDER}/sitecustomize.py", tracer)
        put(copy.tree, bench.input_name, self._data)
        path = f"{copy.root}/{bench.input_name}"
        variables = {name: value.replace(builder.root, copy.root) for name, value in self._target.variables.items()}
        variables["PYTHONPATH"] = f"{copy.root}/{FOLDER}:{variables['PYTHONPATH']}"
        variables["WB_DEBUG"] = json.dumps([copy.root, path, run.RUN_SECONDS])
        command = shlex.quote(with_input(bench.job.run, path))
        line = f"sh -c {command} 8<&0 9>&1 </dev/null >/dev/null 2>&1; echo {_ENDED}$?"
        process = bench.sandbox.start(["sh", "-c", line], copy.mounts, copy.root, variables)
        self._pipe = Pipe(bench.sandbox, process, "pdb")
        if self._next_stop().state == "ended":
            raise BadInput("The run command starts no Python that pdb can enter.", "Leave out -I, -E and -S.")

    def _make(self, move: Move) -> Stop:
        match move:
            case ToLine(place, hit):
                stop = self._go("continue", (Break(place),), hit)
                return replace(stop, hit=self._hits)
            case Onward(how, breaks):
                return self._go(how, breaks, 0)
            case Typed(line):
                reply = self._exchange("typed", line)
                self._said = reply["answer"]
                return self._next_stop() if reply["moves"] else self.stop
        raise AssertionError(move)

    def _go(self, how: str, breaks: tuple[Break, ...], hit: int) -> Stop:
        self._ask("go", how, [(one.place.file, one.place.line, one.condition) for one in breaks], hit)
        return self._next_stop()

    def _next_stop(self) -> Stop:
        self._hits = 0
        while not (line := self._line()).startswith(_ENDED):
            message = self._decoded(line)
            self._hits = int(message.get("hits", 0))
            if "stop" in message:
                return msgspec.convert(message["stop"], Stop)
        return Stop("ended", f"ended with status {line.removeprefix(_ENDED)}")

    def _ask(self, function: str, *arguments: object) -> Any:
        return self._exchange(function, *arguments)["answer"]

    def _exchange(self, function: str, *arguments: object) -> dict[str, Any]:
        assert self._pipe
        self._pipe.send(json.dumps([function, arguments]))
        return self._decoded(self._line())

    def _decoded(self, line: str) -> dict[str, Any]:
        try:
            return msgspec.json.decode(line, type=dict[str, Any])
        except msgspec.DecodeError as error:
            self.stop = run.NOT_STARTED
            raise WorkbenchError("The program has ended under pdb.", "Run it again.", line[:200]) from error

    def _line(self) -> str:
        assert self._pipe
        line = self._pipe.line(time.monotonic() + ANSWER_SECONDS)
        if line is None:
            raise self._pipe.lost(f"pdb gave no answer in {ANSWER_SECONDS} s.")
        return line
