"""A sanitized program: its failures and its coverage come as addresses, which are symbolized here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame, Place
from workbench.languages.c.outcome import SANITIZER_OPTIONS, SERVER_OPTIONS, read_stderr
from workbench.languages.c.symbols import Symbols
from workbench.runtime.program import LineMap, Program, Runner, Setting
from workbench.runtime.run import Run
from workbench.runtime.wire import OFFSET_BITS, Reply, RunRequest


class NativeProgram(Program):
    def __init__(self, setting: Setting, line_map: LineMap | None) -> None:
        super().__init__(setting)
        self._line_map = line_map
        self._symbols = Symbols(setting.sandbox, self.pristine.mounts, self._located)
        self._modules: list[str] = []
        self.arguments: list[str] = []  # the folder that the program ran in, then its arguments
        self._in_tree: dict[str, str] = {}

    def environment(self, runner: Runner) -> dict[str, str]:
        """The tree's own libraries come first, or an installed copy, perhaps already fixed, would run instead."""
        folders = {
            str(Path(runner.root, path.parent.relative_to(runner.tree))) for path in runner.tree.rglob("lib*.so*")
        }
        options = SANITIZER_OPTIONS | {"WB_SERVER_OPTIONS": SERVER_OPTIONS}
        return options | ({"LD_LIBRARY_PATH": ":".join(sorted(folders))} if folders else {})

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
        src, parts = self._setting.workspace.src, Path(file).parts
        if self._setting.builder.line:
            root = self._setting.builder.root + "/"
            names = [file.removeprefix(root)] if file.startswith(root) else []
        else:  # built elsewhere
            names = [] if file.startswith("/usr/") else ["/".join(parts[start:]) for start in range(1, len(parts))]
        real = ((src / name).resolve() for name in names if (src / name).is_file())
        return next((str(path.relative_to(src.resolve())) for path in real if path.is_relative_to(src.resolve())), "")
