"""A sanitized program: its failures and its coverage come as addresses, which are symbolized here."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from workbench.errors import NotReproduced
from workbench.facts.failure import Failure, Frame, Place
from workbench.languages.c.outcome import LEAK_CHECK_DIED, SANITIZER_OPTIONS, SERVER_OPTIONS, read_stderr
from workbench.languages.c.symbols import Symbols
from workbench.reports import read_report
from workbench.runtime.builder import Builder
from workbench.runtime.files import is_inside
from workbench.runtime.program import LineMap, Program
from workbench.runtime.run import Run
from workbench.runtime.runner import Copy, Runner
from workbench.runtime.wire import OFFSET_BITS, Reply, RunRequest

NO_LEAK_CHECK = "Leaks are not looked for: LeakSanitizer needs ptrace, which is not allowed here."


@dataclasses.dataclass
class LeakCheck:
    """What all the programs of one toolchain have found out about it."""

    works: bool = True


class NativeProgram(Program):
    def __init__(self, builder: Builder, line_map: LineMap | None, leak_check: LeakCheck) -> None:
        super().__init__(builder)
        self._leak_check = leak_check
        self._line_map = line_map
        self._symbols = Symbols(builder.bench.sandbox, self.pristine.mounts, self._located)
        self._modules: list[str] = []
        self.arguments: list[str] = []  # the folder that the program ran in, then its arguments
        self._in_tree: dict[str, str] = {}

    def run_all(self, requests: Iterable[RunRequest]) -> list[Run]:
        """A leak check that dies ends the program with a status that is not its own, so those runs are made anew."""
        asked = list(requests)
        if self._leak_check.works:
            runs = super().run_all(asked)
            if not any(LEAK_CHECK_DIED in run.reply.stderr for run in runs):
                return runs
            self._leak_check.works = False
        if any(request.leaks for request in asked):
            self._say_that_leaks_are_unseen()
        return super().run_all(dataclasses.replace(request, leaks=False) for request in asked)

    def environment(self, copy: Copy) -> dict[str, str]:
        return SANITIZER_OPTIONS | {"WB_SERVER_OPTIONS": SERVER_OPTIONS} | self.builder.run_variables(copy.tree)

    def places(self, edges: Iterable[int]) -> dict[int, Place]:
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
        self._symbols.close()
        super().rest()

    def _say_that_leaks_are_unseen(self) -> None:
        reported = read_report(self._bench.job.report)
        if reported and reported.kind == "memory-leak":
            raise NotReproduced(NO_LEAK_CHECK, "In a container, allow the ptrace system call. Run `workbench doctor`.")
        self._bench.log.warn(NO_LEAK_CHECK)

    def _read(self, request: RunRequest, reply: Reply, runner: Runner) -> Run:
        if reply.modules.count(b"\n") > len(self._modules):
            self._modules = [self._moved(path, runner) for path in os.fsdecode(reply.modules).splitlines()]
            self.arguments = os.fsdecode(reply.arguments).replace(runner.root, self.pristine.root).split("\0")[:-1]
        return read_stderr(request.data, reply, lambda failure: self._symbolized(failure, runner))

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
        root = self._bench.workspace.snapshot.root
        for name in map(self._bench.workspace.real_name, self._possible_names(file)):
            if is_inside(root, name):
                return str((root / name).resolve().relative_to(root.resolve()))
        return ""

    def _possible_names(self, file: str) -> list[str]:
        if self.builder.line:
            prefix = f"{self.builder.root}/"
            return [file.removeprefix(prefix)] if file.startswith(prefix) else []
        if file.startswith("/usr/"):
            return []
        parts = Path(file).parts  # it was built elsewhere
        return ["/".join(parts[start:]) for start in range(1, len(parts))]
