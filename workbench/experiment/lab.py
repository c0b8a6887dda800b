"""The Lab: the sandbox, the builds and the clock that the stages work with."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from workbench.code.index import Code
from workbench.diffs import patched_files
from workbench.errors import BadInput, Cancelled, NotReproduced
from workbench.facts.failure import Place
from workbench.facts.job import COUNTED_RUN_SECONDS, Job
from workbench.facts.state import State, Toolchain
from workbench.languages import language_of
from workbench.runtime.builder import Bench
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import LineMap, Program, Setting
from workbench.runtime.sandbox import Finished, Sandbox, open_sandbox
from workbench.runtime.workspace import Changes, Workspace, put, read_inside, remove

if TYPE_CHECKING:
    from workbench.languages.base import Language


class Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
C = TypeVar("C", bound=Closable)
KEPT_PROGRAMS = 5  # plain, probed, switchboard, patched and one more
DEFAULT_TIMEOUT = 5.0
ERRAND_SECONDS = 600.0  # for a build that the engineer asks for outside a step


class OutOfTime(Exception):
    """The budget is spent."""


class BuildFailed(NotReproduced):
    def __init__(self, log: str) -> None:
        advice = "Check that the build command works in the root of a clean tree, with no network."
        super().__init__("The build failed.", advice, "\n".join(log.splitlines()[-25:]))
        self.log = log


class Lab:
    def __init__(self, job: Job, progress: Callable[[str], None] = lambda _: None) -> None:
        self.progress = progress
        self.runs_in_step = 0
        self._job = job
        self._counting = threading.Lock()
        self._deadline = math.inf
        self._cancelled = False
        self._commands: list[str] = []
        self._warnings: list[str] = []
        self._setting: Setting | None = None
        self._setting_key: Hashable = None
        self._programs: dict[Hashable, Program] = {}
        self._opened: dict[Hashable, Any] = {}
        self._memo: dict[Hashable, Any] = {}

    # The clock

    def start_clock(self, seconds: float = math.inf) -> None:
        self.runs_in_step = 0
        self._deadline, self._cancelled = self.now() + seconds, False
        if "sandbox" in vars(self):
            self.sandbox.cancelled.clear()

    def now(self) -> float:
        """With a budget in runs, only runs move the clock, so the machine's speed decides nothing."""
        return self.runs_in_step * COUNTED_RUN_SECONDS if self._job.max_runs else time.monotonic()

    @property
    def seconds_left(self) -> float:
        return self._deadline - self.now()

    def check(self) -> None:
        """Raise if the work is to stop."""
        if self._cancelled:
            raise Cancelled
        if self.seconds_left <= 0:
            raise OutOfTime

    def cancel(self) -> None:
        self._cancelled = True
        if "sandbox" in vars(self):
            self.sandbox.cancelled.set()

    # Sources

    def changes(self, diff: bytes) -> dict[str, bytes | None]:
        return self.memo(("changes", diff), lambda: patched_files(Path(self._job.src), diff) if diff else {})

    def source(self, state: State, file: str) -> bytes:
        return self.changes(state.base).get(file) or read_inside(Path(self._job.src), file)

    def language(self, state: State) -> "Language":
        job = state.job
        return self.memo(("language", job.build, job.run), lambda: language_of(job))

    def code(self, state: State) -> Code:
        root, language = Path(self._job.src), self.language(state)
        return self.memo(
            ("code", language, state.base), lambda: language.code(root, lambda file: self.source(state, file))
        )

    def names_in_scope(self, state: State, place: Place) -> list[str]:
        """Variables and their fields, for completion."""
        function = self.code(state).function(place)
        statement = function and function.statement_from(place.line)
        if not (function and statement):
            return []
        if not state.reproduction:
            return sorted(function.locals)
        return self.language(state).names_in_scope(state, self, function, statement)

    # Builds

    def setting(self, state: State, toolchain: Toolchain | None = None) -> Setting:
        job = state.job
        toolchain = toolchain or (state.reproduction.toolchain if state.reproduction else None)
        if not toolchain:
            raise BadInput("Nothing has been built yet.", "Reproduce the failure first.")
        key = (job.build, job.run, job.input_name, toolchain)
        if self._setting is None or key != self._setting_key:
            self._forget_builds()
            bench = Bench(self.workspace, self.sandbox, job.build, job.run, toolchain, self._build_seconds, self.log)
            builder = self.language(state).builder(bench)
            name = f"workbench-input{''.join(Path(job.input_name).suffixes[-2:])}"
            timeout = job.timeout or DEFAULT_TIMEOUT
            self._setting = Setting(self.sandbox, self.workspace, builder, job.run, name, self._before_run, timeout)
            self._setting.fails_when, self._setting_key = job.fails_when, key
            self._setting.now, self._setting.is_counted = self.now, bool(job.max_runs)
        return self._setting

    def program(self, state: State, toolchain: Toolchain | None = None) -> Program:
        """The program as it fails."""
        return self.build(self.setting(state, toolchain), self.changes(state.base))

    def patched(self, state: State, diff: bytes) -> Program:
        return self.build(self.setting(state), self.changes(diff))

    def instrumented(self, state: State, sources: Changes, line_map: LineMap) -> Program:
        return self.build(self.setting(state), self.changes(state.base) | dict(sources), line_map)

    def build(self, setting: Setting, changes: Changes, line_map: LineMap | None = None) -> Program:
        key = frozenset([*changes.items(), *[("", None)] * (line_map is not None)])
        if key not in self._programs:
            self.progress("Rebuilding" if self._programs else "Building")
            finished = setting.builder.build(changes, instrumented=line_map is not None)
            self.check()
            if finished.status != 0:
                raise BuildFailed(finished.text)
            self._programs[key] = setting.builder.program(setting, line_map)
            # Those in use are the newest, and the unpatched one is asked for again and again.
            for old in [one for one in self._programs if one][: -KEPT_PROGRAMS + 1]:
                self._programs[old].rest()
        self._programs[key] = self._programs.pop(key)
        return self._programs[key]

    def debug_target(self, state: State) -> DebugTarget:
        return self.language(state).debug_target(state, self)

    def run_script(self, state: State, script: bytes, files: Mapping[str, bytes], *, patched: bool) -> Finished:
        """Run a shell script in the root of a fresh copy of the built tree."""
        program = self.patched(state, state.patch.diff) if patched and state.patch else self.program(state)
        return self.run_in_copy(state, program, "sh .workbench-script", {**files, ".workbench-script": script})

    def run_in_copy(self, state: State, program: Program, line: str, files: Mapping[str, bytes]) -> Finished:
        tree = self.workspace.snapshot(program.pristine.tree, linked=False)
        try:
            for file, data in files.items():
                put(tree, file, data)
            return self.setting(state).builder.shell(line, tree)
        finally:
            remove(tree.parent)

    # Housekeeping

    @cached_property
    def sandbox(self) -> Sandbox:
        return open_sandbox(self._job.sandbox, self._job.image)

    @property
    def confined(self) -> bool:
        return self._job.sandbox != "none"

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(Path(self._job.src))

    def memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep something that is slow to derive. It is forgotten when the commands change."""
        if key not in self._memo:
            self._memo[key] = make()
        found: T = self._memo[key]
        return found

    def opened(self, key: Hashable, make: Callable[[], C]) -> C:
        """As `memo`, for something that must be closed."""
        if key not in self._opened:
            self._opened[key] = make()
        found: C = self._opened[key]
        return found

    def log(self, command: str) -> None:
        if command not in self._commands:
            self._commands.append(command)

    def warn(self, sentence: str) -> None:
        """For the engineer, after the note of the step in hand."""
        self._warnings.append(sentence)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return warnings

    def take_commands(self) -> tuple[str, ...]:
        commands, self._commands = self._commands, []
        return tuple(commands)

    def close(self) -> None:
        self.cancel()
        if "sandbox" in vars(self):
            self.sandbox.close()
        self._forget_builds()
        if "workspace" in vars(self):
            self.workspace.close()

    def _before_run(self) -> float:
        with self._counting:
            self.check()
            self.runs_in_step += 1
        if self._setting:
            self.log(self._setting.line)
        return ERRAND_SECONDS if self._job.max_runs else self.seconds_left

    def _build_seconds(self) -> float:
        return ERRAND_SECONDS if math.isinf(self._deadline) or self._job.max_runs else self.seconds_left

    def _forget_builds(self) -> None:
        for opened in self._opened.values():
            opened.close()
        for program in self._programs.values():
            program.close()
        self._programs, self._opened, self._memo = {}, {}, {}
