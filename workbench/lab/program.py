"""One build of the program, frozen, with a runner for each core."""

import dataclasses
import io
import os
import re
import shlex
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame, Place
from workbench.lab.run import Run
from workbench.lab.wire import OFFSET_BITS, Ask, Reply, read_reply
from workbench.lab.workspace import TREE, Workspace, remove
from workbench.languages.c.build import CORES, Builder
from workbench.languages.c.outcome import SANITIZER_OPTIONS, SERVER_OPTIONS, read_stderr
from workbench.languages.c.symbols import Symbols
from workbench.sandbox import Sandbox
from workbench.sandbox.base import Process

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


class Runner:
    def __init__(self, setting: Setting, tree: Path, core: int = 0) -> None:
        self._setting, self.tree, self._core = setting, tree, core
        self.mounts = setting.builder.mounts(tree)
        self.root = setting.sandbox.where(self.mounts[0])
        self._process: Process | None = None
        self.stacks: dict[tuple[Frame, ...], tuple[Frame, ...]] = {}  # symbolized, by how this runner prints them

    def run(self, request: bytes) -> Reply:
        process = self._process or self._start()
        assert process.stdin
        try:
            view = memoryview(request)
            while view:
                view = view[process.stdin.write(view) :]
            return read_reply(self._reader.read)
        except (BrokenPipeError, EOFError):
            return Reply(status=signal.SIGKILL, limit=self.stop() or "it killed its runner")

    def stop(self) -> str:
        process, self._process = self._process, None
        return self._setting.sandbox.stop(process) if process else ""

    def environment(self) -> dict[str, str]:
        """The tree's own libraries come first, or an installed copy, perhaps already fixed, would run instead."""
        folders = {str(Path(self.root, path.parent.relative_to(self.tree))) for path in self.tree.rglob("lib*.so*")}
        return SANITIZER_OPTIONS | ({"LD_LIBRARY_PATH": ":".join(sorted(folders))} if folders else {})

    def _start(self) -> Process:
        setting = self._setting
        path = f"{self.root}/{setting.input_name}"
        folder = "/tmp/.workbench" if self.root == TREE else f"{self.tree.parent}/runner"
        # A relative name keeps the output the same in every snapshot, but does not survive a change of folder.
        named = path if self.root == TREE or re.search(r"\bcd ", setting.line) else setting.input_name
        environment = self.environment() | {"WB_INPUT": named, "WB_FOLDER": folder, "WB_SERVER_OPTIONS": SERVER_OPTIONS}
        environment["WB_CORE"] = str(sorted(os.sched_getaffinity(0))[self._core])
        argv = [f"{setting.builder.tools}/runner", with_input(setting.line, named)]
        self._process = setting.sandbox.start(argv, self.mounts, self.root, environment)
        assert isinstance(self._process.stdout, io.FileIO)
        self._reader = io.BufferedReader(self._process.stdout, 1 << 16)
        return self._process


class Program:
    def __init__(self, setting: Setting, line_map: LineMap | None = None) -> None:
        self._setting, self._line_map = setting, line_map
        self.pristine = Runner(setting, setting.workspace.snapshot(setting.workspace.tree))  # never run in
        self._runners: list[Runner] = []
        self._pool = ThreadPoolExecutor(CORES)
        self._symbols = Symbols(setting.sandbox, self.pristine.mounts, self._located)
        self._modules: list[str] = []
        self.arguments: list[str] = []  # the folder that the program ran in, then its arguments
        self._in_tree: dict[str, str] = {}

    def run(self, ask: Ask) -> Run:
        return self.run_all([ask])[0]

    def run_all(self, asks: Iterable[Ask]) -> list[Run]:
        """Run on every core; the results come in the order asked."""
        waiting = list(asks)
        while len(self._runners) < min(CORES, len(waiting)):
            self._runners.append(
                Runner(self._setting, self._setting.workspace.snapshot(self.pristine.tree), len(self._runners))
            )
        runs: dict[int, Run] = {}
        queue = iter(list(enumerate(waiting)))
        jobs = [self._pool.submit(self._work, runner, queue, runs) for runner in self._runners[: len(waiting)]]
        for error in [job.exception() for job in jobs]:
            if error:
                raise error
        return [runs[index] for index in range(len(waiting))]

    def places(self, edges: Iterable[int]) -> dict[int, Place]:
        """The places in the tree that coverage edges stand for."""
        by_module: dict[int, list[int]] = {}
        for edge in edges:
            by_module.setdefault(edge >> OFFSET_BITS, []).append(edge)
        places: dict[int, Place] = {}
        for number, ids in by_module.items():
            if number < len(self._modules):
                offsets = [(edge & (1 << OFFSET_BITS) - 1) - 1 for edge in ids]  # an edge is a return address
                frames = self._symbols.frames(self._modules[number], offsets)
                places |= {edge: frame.place for edge, frame in zip(ids, frames, strict=True) if frame.in_tree}
        return places

    @property
    def modules(self) -> Sequence[str]:
        return self._modules

    def rest(self) -> None:
        """Give back the processes and the runners' trees; the next run makes them again."""
        self._symbols.close()
        while self._runners:
            runner = self._runners.pop()
            runner.stop()
            remove(runner.tree.parent)

    def close(self) -> None:
        self._pool.shutdown()
        self.rest()
        remove(self.pristine.tree.parent)

    def _work(self, runner: Runner, queue: Iterator[tuple[int, Ask]], runs: dict[int, Run]) -> None:
        for index, ask in queue:
            left = self._setting.before_run()
            if not self._setting.serve and not ask.whole:
                ask = dataclasses.replace(ask, whole=True)
            seconds = ask.seconds or self._setting.timeout
            reply = runner.run(ask.packed(min(seconds, left + 0.01)))
            if reply.timed_out and left < seconds:
                self._setting.before_run()  # it was the budget that ran out
            if reply.modules.count(b"\n") > len(self._modules):
                self._modules = [self._moved(path, runner) for path in os.fsdecode(reply.modules).splitlines()]
                self.arguments = os.fsdecode(reply.arguments).replace(runner.root, self.pristine.root).split("\0")[:-1]
            runs[index] = read_stderr(ask.data, reply, lambda failure: self._symbolized(failure, runner))

    def _moved(self, module: str, runner: Runner) -> str:
        inside = os.path.normpath(Path(runner.root, module))
        return self.pristine.root + inside.removeprefix(runner.root) if inside.startswith(runner.root) else module

    def _symbolized(self, failure: Failure, runner: Runner) -> Failure:
        def stack(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
            if frames not in runner.stacks:
                runner.stacks[frames] = tuple(self._frame(frame, runner) for frame in frames)
            return runner.stacks[frames]

        stacks: Mapping[str, tuple[Frame, ...]] = {
            name: stack(getattr(failure, name)) for name in ("frames", "allocated_at", "freed_at")
        }
        return replace(failure, **stacks)

    def _frame(self, frame: Frame, runner: Runner) -> Frame:
        module = self._moved(frame.module, runner) if frame.module else ""
        if module.startswith(self.pristine.root):
            return self._symbols.frames(module, [frame.offset])[0]
        return frame

    def _located(self, frame: Frame) -> Frame:
        """Generated sources are not the user's, and cannot be patched."""
        if frame.file not in self._in_tree:
            self._in_tree[frame.file] = self._relative(frame.file)
        if not (file := self._in_tree[frame.file]):
            return frame
        line = self._line_map(file, frame.line) if self._line_map else frame.line
        return replace(frame, file=file, line=line, in_tree=True)

    def _relative(self, file: str) -> str:
        src, parts = self._setting.workspace.src, Path(file).parts
        if self._setting.builder.line:
            root = self._setting.builder.root + "/"
            names = [file.removeprefix(root)] if file.startswith(root) else []
        else:  # built elsewhere
            names = [] if file.startswith("/usr/") else ["/".join(parts[start:]) for start in range(1, len(parts))]
        real = ((src / name).resolve() for name in names if (src / name).is_file())
        return next((str(path.relative_to(src.resolve())) for path in real if path.is_relative_to(src.resolve())), "")


def with_input(line: str, path: str) -> str:
    """`@@` is the input file; without it, the input is standard input."""
    return line.replace("@@", shlex.quote(path)) if "@@" in line else f"exec < {shlex.quote(path)}\n{line}"
