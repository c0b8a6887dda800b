"""A program with an agent in it: its coverage comes as notes, and its failure as the language prints it."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from workbench.code.modules import Module
from workbench.code.values import LINE_BITS
from workbench.facts.failure import Failure, Frame, Place
from workbench.languages.managed.notes import features
from workbench.reports.paste import plain
from workbench.reports.traces import read_traces
from workbench.runtime.builder import CORES, Builder
from workbench.runtime.program import Program
from workbench.runtime.run import Run, silent_failure
from workbench.runtime.runner import Copy, Runner
from workbench.runtime.wire import Reply, RunRequest

WARM_UP_RUNS = 4  # on each core
_AGENT = re.compile(r"workbench_agent[/.]|^workbench/\w+\.java$")


class ManagedProgram(Program):
    def __init__(
        self,
        builder: Builder,
        language: str,
        files: Sequence[str],
        module: Callable[[str], Module],
        variables: Callable[[str], dict[str, str]],
        in_source: Callable[[Frame], Frame],
    ) -> None:
        super().__init__(builder)
        self._language = language
        self._files = files
        self._read_module = module
        self._variables = variables
        self._in_source = in_source
        self._modules: dict[str, Module] = {}
        self._places: dict[tuple[str, int], Place] = {}
        self._by_name: dict[str, list[str]] = {}
        for file in filter(None, files):  # one that is no part of the program only keeps its number
            self._by_name.setdefault(file.rpartition("/")[2], []).append(file)

    def warm_up(self, request: RunRequest) -> None:
        if self.builder.serves and len(self._runners) < 2:
            self.run_all([dataclasses.replace(request, seconds=min(request.seconds, 0.05))] * WARM_UP_RUNS * CORES)

    def environment(self, copy: Copy) -> dict[str, str]:
        return self._variables(copy.root) | {"WB_AGENT": "1", "WB_ROOT": copy.root}

    def places(self, edges: Iterable[int]) -> dict[int, Place]:
        own = (edge for edge in edges if 0 < edge >> LINE_BITS <= len(self._files))
        return {edge: self._place(self._files[(edge >> LINE_BITS) - 1], edge % (1 << LINE_BITS)) for edge in own}

    def _read(self, request: RunRequest, reply: Reply, runner: Runner) -> Run:
        failure = self._failure(reply, runner) or silent_failure(reply)
        timed_out = failure is not None and failure.kind == "hang"
        notes = reply.notes if request.probes else b""
        return Run(
            request.data,
            dataclasses.replace(reply, features=features(reply.notes), notes=notes, timed_out=timed_out),
            failure,
        )

    def _failure(self, reply: Reply, runner: Runner) -> Failure | None:
        """A trace that the program only logged is none, unless the command may have hidden its exit status."""
        if not reply.status and not re.search(r"[;|\n]", self._bench.job.run):
            return None
        outputs = (plain(output.decode(errors="replace")) for output in (reply.stderr, reply.stdout) if output)
        found = [one for output in outputs for one in read_traces(output) if one.language == self._language]
        failure = next((one for one in found if one.kind == "hang"), found[0] if found else None)
        if not failure:
            return None
        if failure.frames not in runner.stacks:
            own = (frame for frame in failure.frames if not _AGENT.search(frame.file))
            runner.stacks[failure.frames] = tuple(self._frame(frame, runner.root) for frame in own)
        message = "The run timed out." if failure.kind == "hang" else failure.message
        return replace(failure, frames=runner.stacks[failure.frames], message=message)

    def _frame(self, frame: Frame, root: str) -> Frame:
        """A Go program names the tree where it was built, and a Java class only its package."""
        path = os.path.normpath(frame.file).removeprefix(f"{root}/").removeprefix(f"{self.builder.root}/")
        placed = self._in_source(replace(frame, file=path))
        file = self._own_file(placed.file)
        if not file:
            return frame
        function = self._place(file, placed.line).function or frame.function
        return replace(placed, file=file, function=function, column=0, in_tree=True)

    def _own_file(self, path: str) -> str:
        alike = self._by_name.get(path.rpartition("/")[2], ())
        return path if path in alike else next((one for one in alike if one.endswith(f"/{path}")), "")

    def _place(self, file: str, line: int) -> Place:
        if (file, line) not in self._places:
            if file not in self._modules:
                self._modules[file] = self._read_module(file)
            function = self._modules[file].function_at(line)
            self._places[file, line] = Place(file, line, function.name if function else "")
        return self._places[file, line]
