"""Build the copy with the engineer's own line, and lay what the agent needs beside it."""

import hashlib
import json
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from workbench.code.dialect import Dialect
from workbench.code.instrument import covered
from workbench.code.modules import Module, Tree
from workbench.errors import NotReproduced
from workbench.facts.failure import Frame
from workbench.home import holds_home
from workbench.languages.managed.program import ManagedProgram
from workbench.runtime.builder import RUNNER, Bench, Builder
from workbench.runtime.files import put, read_inside
from workbench.runtime.program import LineMap, Program
from workbench.runtime.sandbox import Finished, Mount
from workbench.runtime.sandbox.installed import SYSTEM
from workbench.runtime.workspace import Changes

COVERED_BYTES = 6 << 20  # of source; rewriting more would take longer than the repair
COVERED_FILE_BYTES = 1 << 20


class ManagedBuilder(Builder):
    agent: Path  # the folder that is copied to `workbench_agent` among the tools
    agent_build = "true"  # a shell line that builds it there
    served_share = 0.6
    whole_share = 0.15  # each run starts an interpreter

    def __init__(self, bench: Bench, dialect: Dialect) -> None:
        super().__init__(bench)
        self.dialect = dialect
        self.run_line = bench.job.command
        self._cache = Mount(bench.workspace.root / "cache", "/workbench/cache", writable=True)
        self.cache = bench.sandbox.where(self._cache)
        root = bench.workspace.snapshot.root
        self._unchanged = Tree(root, partial(read_inside, root), dialect)
        self.files = self._unchanged.files
        self._numbers = {file: number for number, file in enumerate(self.files, 1)}
        self._covered: dict[tuple[str, bytes], str] = {}
        self._changes: Changes | None = None
        self._agent_variables: dict[str, str] = {}
        self._programs = {name: bench.sandbox.use(name) for name in (*dialect.programs, "cc")}

    @abstractmethod
    def installed(self) -> Sequence[Path]:
        """The toolchain's and the project's dependencies, to be shown read-only."""

    @abstractmethod
    def variables(self, root: str) -> dict[str, str]:
        """For every command, in a tree that is seen at `root`."""

    @abstractmethod
    def _build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """Also sets `_agent_variables`, which the runs of this build get."""

    def build(self, changes: Changes, *, instrumented: bool) -> Finished:
        if self._changes is None:
            self._make_tools()
            self._workspace.copy_tree()
            self._add_packages()
        self._workspace.set_sources(self._as_written(changes))
        self._changes = changes
        return self._build(changes, instrumented=instrumented)

    def mounts(self, tree: Path) -> tuple[Mount, ...]:
        return *super().mounts(tree), self._cache, *self._shown

    def shell(self, line: str, tree: Path | None = None, variables: Mapping[str, str] | None = None) -> Finished:
        mounts = self.mounts(tree or self._workspace.tree)
        root = self._sandbox.where(mounts[0])
        return self._sandboxed(line, mounts, self.variables(root) | dict(variables or {}))

    def program(self, line_map: LineMap | None) -> Program:
        changes = dict(self._changes or {})
        agent = dict(self._agent_variables)

        def module(file: str) -> Module:
            return Module(file, changes[file] or b"", self.dialect) if file in changes else self._unchanged.module(file)

        files = [file if self.is_running(file) else "" for file in self.files]
        return ManagedProgram(
            self, self.dialect.name, files, module, lambda root: self.variables(root) | agent, self._frame_placer()
        )

    def _compilers(self) -> Iterable[str]:
        return self._programs.values()

    def _frame_placer(self) -> Callable[[Frame], Frame]:
        """What leads a frame of the latest build from the code that ran to its source."""
        return lambda frame: frame

    def is_running(self, file: str) -> bool:
        return True

    def _as_written(self, changes: Changes) -> Changes:
        """The changed files as the build is to find them."""
        return changes

    def _add_packages(self) -> None:
        """Let the fresh copy find the installed packages, where variables alone do not."""

    def _located(self, program: str) -> Path:
        """Where a program on the engineer's own path, or the image's, really is."""
        path = Path(self._programs[program])
        return path if self._sandbox.own_system else path.resolve()

    def _own_build(self, variables: Mapping[str, str] | None = None) -> Finished:
        if not self.line:
            return Finished(0, b"")
        self.bench.log.command(self.line)
        return self.shell(self.line, variables=variables)

    def _rewritten(self, files: Iterable[str], changes: Changes) -> dict[str, str]:
        """Where the sandbox finds each file with its coverage. Changed files come first, in case not all fit."""
        found = {}
        room = COVERED_BYTES
        for file in sorted(files, key=lambda one: (one not in changes, one.count("/"))):
            data = self._data(file, changes)
            fits = len(data) <= min(room, COVERED_FILE_BYTES)
            if data and (fits or file in changes):
                found[file] = self._with_coverage(file, data)
                room -= len(data)
        return found

    def _data(self, file: str, changes: Changes) -> bytes:
        if file in changes:
            return changes[file] or b""
        return self._unchanged.source(file).data

    def _with_coverage(self, file: str, data: bytes) -> str:
        if (file, data) not in self._covered:
            text = covered(Module(file, data, self.dialect), self._numbers.get(file, 0), self.dialect.edge_call)
            self._covered[file, data] = self._kept(file, self._adapted(text))
        return self._covered[file, data]

    def _adapted(self, text: bytes) -> bytes:
        return text

    def _kept(self, name: str, data: bytes) -> str:
        """A file among the tools, which no command can write to."""
        file = f"rewritten/{hashlib.sha256(data).hexdigest()[:16]}/{name}"
        put(self._tools.source, file, data)
        return f"{self.tools}/{file}"

    def _kept_json(self, value: object) -> str:
        return self._kept("list.json", json.dumps(value).encode())

    @cached_property
    def _shown(self) -> tuple[Mount, ...]:
        if self._sandbox.own_system:
            return ()
        shown = (*map(Path, SYSTEM), *self._workspace.packages)
        outside = (path for path in dict.fromkeys(self.installed()) if not any(map(path.is_relative_to, shown)))
        return tuple(Mount(path, str(path)) for path in outside if path.exists() and not holds_home(path))

    def _make_tools(self) -> None:
        folder = self._tools.source
        self._cache.source.mkdir(exist_ok=True)
        shutil.copytree(RUNNER, folder, dirs_exist_ok=True)
        shutil.copytree(self.agent, folder / "workbench_agent", dirs_exist_ok=True)
        cc = shlex.quote(self._programs["cc"])
        line = f"{cc} -O1 -w runner.c -o runner & {cc} -w opened.c -o opened && "
        line += f"(cd workbench_agent && {self.agent_build}) && wait $!"
        mounts = [Mount(folder, self._tools.target, writable=True), *self._shown]
        finished = self.run_in(line, mounts, self.variables(self.root))
        if finished.status != 0:
            raise NotReproduced("The workbench's own tools do not build.", "Run `workbench doctor`.", finished.text)
