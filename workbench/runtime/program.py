"""One build of the program, frozen, with a runner for each core."""

import dataclasses
import io
import re
import shlex
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.job import COUNTED_RUN_SECONDS
from workbench.runtime.builder import CORES, OUR_CORES, Builder
from workbench.runtime.run import Run
from workbench.runtime.sandbox import Mount, Sandbox
from workbench.runtime.sandbox.base import Process
from workbench.runtime.wire import Reply, RunRequest, read_reply
from workbench.runtime.workspace import TREE, Workspace, remove

LineMap = Callable[[str, int], int]  # from a line of a file as built to the line that the engineer sees


@dataclass
class Setting:
    """What all builds of a session share."""

    sandbox: Sandbox
    workspace: Workspace
    builder: Builder
    line: str
    input_name: str
    before_run: Callable[[], float]  # counts it, raises if the work is to stop, and gives the seconds left
    timeout: float
    serve: bool = True
    fails_when: str = ""
    now: Callable[[], float] = time.monotonic
    is_counted: bool = False  # every run is taken to last equally long


class Runner:
    def __init__(self, setting: Setting, program: "Program", tree: Path, core: int = 0) -> None:
        self._setting, self._program, self.tree, self._core = setting, program, tree, core
        self.mounts = program.mounts(tree)
        self.root = setting.sandbox.where(self.mounts[0])
        self._process: Process | None = None
        self.stacks: dict[tuple[Frame, ...], tuple[Frame, ...]] = {}  # symbolized, by how this runner prints them

    def run(self, packed: bytes, *, again: bool = True) -> Reply:
        """A runner that something else has killed says nothing about the input, so a new one is asked."""
        process = self._process or self._start()
        assert process.stdin
        try:
            view = memoryview(packed)
            while view:
                view = view[process.stdin.write(view) :]
            return read_reply(self._reader.read)
        except (BrokenPipeError, EOFError):
            if not (limit := self.stop()) and again:
                self._setting.before_run()
                return self.run(packed, again=False)
            return Reply(status=signal.SIGKILL, limit=limit or "it killed its runner")

    def stop(self) -> str:
        process, self._process = self._process, None
        return self._setting.sandbox.stop(process) if process else ""

    def _start(self) -> Process:
        setting = self._setting
        path = f"{self.root}/{setting.input_name}"
        folder = "/tmp/.workbench" if self.root == TREE else f"{Path(self.root).parent}/runner"
        # A relative name keeps the output the same in every snapshot, but does not survive a change of folder.
        named = path if self.root == TREE or re.search(r"\bcd ", setting.line) else setting.input_name
        environment = self._program.environment(self) | {"WB_INPUT": named, "WB_FOLDER": folder}
        environment["WB_CORE"] = str(OUR_CORES[self._core])
        argv = [f"{setting.builder.tools}/runner", with_input(setting.line, named)]
        self._process = setting.sandbox.start(argv, self.mounts, self.root, environment)
        assert isinstance(self._process.stdout, io.FileIO)
        self._reader = io.BufferedReader(self._process.stdout, 1 << 16)
        return self._process


class Program(ABC):
    def __init__(self, setting: Setting) -> None:
        self._setting, self.now = setting, setting.now
        self.pristine = Runner(setting, self, setting.workspace.snapshot(setting.workspace.tree))  # never run in
        self._runners: list[Runner] = []
        self._pool = ThreadPoolExecutor(CORES)

    def run(self, request: RunRequest) -> Run:
        return self.run_all([request])[0]

    def run_all(self, requests: Iterable[RunRequest]) -> list[Run]:
        """Run on every core; the results come in the order asked."""
        waiting = list(requests)
        while len(self._runners) < min(CORES, len(waiting)):
            self._runners.append(
                Runner(self._setting, self, self._setting.workspace.snapshot(self.pristine.tree), len(self._runners))
            )
        runs: dict[int, Run] = {}
        queue = iter(list(enumerate(waiting)))
        jobs = [self._pool.submit(self._work, runner, queue, runs) for runner in self._runners[: len(waiting)]]
        for error in [job.exception() for job in jobs]:
            if error:
                raise error
        return [runs[index] for index in range(len(waiting))]

    def warm_up(self, request: RunRequest) -> None:  # noqa: B027 - a compiled program needs none
        """Get the runners to the speed that later runs will have."""

    def mounts(self, tree: Path) -> tuple[Mount, ...]:
        return self._setting.builder.mounts(tree)

    @abstractmethod
    def environment(self, runner: Runner) -> dict[str, str]: ...

    @abstractmethod
    def places(self, edges: Iterable[int]) -> dict[int, Place]:
        """The places in the tree that coverage edges stand for."""

    @abstractmethod
    def _read(self, request: RunRequest, reply: Reply, runner: Runner) -> Run: ...

    def rest(self) -> None:
        """Give back the processes and the runners' trees; the next run makes them again."""
        while self._runners:
            runner = self._runners.pop()
            runner.stop()
            remove(runner.tree.parent)

    def close(self) -> None:
        self._pool.shutdown()
        self.rest()
        remove(self.pristine.tree.parent)

    def _work(self, runner: Runner, queue: Iterator[tuple[int, RunRequest]], runs: dict[int, Run]) -> None:
        for index, request in queue:
            left = self._setting.before_run()
            if not self._setting.serve and not request.whole:
                request = dataclasses.replace(request, whole=True)
            seconds = request.seconds or self._setting.timeout
            reply = runner.run(request.packed(min(seconds, left + 0.01)))
            if reply.timed_out and left < seconds:
                self._setting.before_run()  # it was the budget that ran out
            if self._setting.is_counted:
                reply = dataclasses.replace(reply, seconds=COUNTED_RUN_SECONDS)
            runs[index] = self._checked(self._read(request, reply, runner))

    def _checked(self, run: Run) -> Run:
        """Output that the engineer has called a failure is one."""
        pattern = self._setting.fails_when
        output = (run.reply.stdout + b"\n" + run.reply.stderr).decode(errors="replace") if pattern else ""
        if not run.failure and pattern and (found := re.search(pattern, output, re.MULTILINE)):
            return dataclasses.replace(
                run, failure=Failure(kind="failed-check", message=f"It printed {found[0][:200]!r}.")
            )
        return run


def with_input(line: str, path: str) -> str:
    """`@@` is the input file; without it, the input is standard input."""
    return line.replace("@@", shlex.quote(path)) if "@@" in line else f"exec < {shlex.quote(path)}\n{line}"
