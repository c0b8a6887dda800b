"""What every language's build does."""

import os
import shlex
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
from workbench.runtime import recorded
from workbench.runtime.clock import Clock
from workbench.runtime.files import is_inside, put, read_inside
from workbench.runtime.log import Log
from workbench.runtime.sandbox import Finished, Mount, Sandbox
from workbench.runtime.workspace import TREE, Changes, Workspace

if TYPE_CHECKING:
    from workbench.runtime.program import LineMap, Program

# macOS, which can be the host of a container, has no affinity.
OUR_CORES = sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
CORES = len(OUR_CORES)
RUNNER = Path(__file__).parent / "native"
DEFAULT_TIMEOUT = 5.0
_USED = ".workbench-used"  # where `opened` leaves its answer
INPUT_STEM = "workbench-input"


@dataclass
class Bench:
    """Where a session builds and runs, and with what."""

    job: Job
    toolchain: Toolchain
    workspace: Workspace
    sandbox: Sandbox
    clock: Clock
    log: Log

    @property
    def timeout(self) -> float:
        return self.job.timeout or DEFAULT_TIMEOUT

    @property
    def input_name(self) -> str:
        """From the tree's root. Programs often go by the suffix."""
        name = INPUT_STEM + "".join(Path(self.job.input_name).suffixes[-2:])
        return str(Path(self.job.input_folder, name))


class Builder(ABC):
    serves = True  # whether runs are forks of a program that has already started
    tries = 1  # runs of an input, of which one failing is enough; more for a flaky failure
    # A run costs more in some languages than in others, so a search there is given this share of the runs.
    served_share = 1.0
    whole_share = 1.0

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.line = bench.job.build
        self._workspace = bench.workspace
        self._sandbox = bench.sandbox
        self._tools = Mount(bench.workspace.root / "tools", "/workbench/tools")
        self.root = bench.sandbox.where(Mount(bench.workspace.tree, TREE))
        self.tools = bench.sandbox.where(self._tools)
        self._used: dict[int, set[str]] = {}  # by the thread that is observed
        self.spared_seconds = 0.0  # that commands took in an earlier session, and so not in this one
        self._is_recording = False
        self.turn = threading.RLock()  # to be held by whoever changes the tree that is built in

    @property
    def finds_leaks(self) -> bool:
        return False

    def mounts(self, tree: Path) -> tuple[Mount, ...]:
        """The tree comes first."""
        packages = (Mount(one, str(one)) for one in self._workspace.packages)
        return Mount(tree, TREE, writable=True), self._tools, *packages

    def run_variables(self, tree: Path) -> dict[str, str]:
        """What the run command needs in its environment that a build does not."""
        return {}

    @contextmanager
    def observed(self) -> Iterator[set[str]]:
        """Gathers the ignored files and folders that this thread's commands use meanwhile."""
        self._used[threading.get_ident()] = used = set[str]()
        try:
            yield used
        finally:
            del self._used[threading.get_ident()]

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Meanwhile, a command that an earlier session ran on the same files is not run again."""
        self._is_recording = True
        try:
            yield
        finally:
            self._is_recording = False

    def _compilers(self) -> Iterable[str]:
        """The programs that decide what a build makes."""
        return ()

    @abstractmethod
    def build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """An instrumented build has probes or a candidate in it, and may take short cuts."""

    @abstractmethod
    def shell(self, line: str, tree: Path | None = None, variables: Mapping[str, str] | None = None) -> Finished:
        """Run a line in the build's environment, in the root of a tree or else of the build's own."""

    @abstractmethod
    def program(self, line_map: "LineMap | None") -> "Program":
        """What was just built, frozen."""

    def _sandboxed(self, line: str, mounts: Sequence[Mount], variables: Mapping[str, str]) -> Finished:
        tree = mounts[0]
        names = self._workspace.ignored
        is_observed = threading.get_ident() in self._used and bool(names)
        if is_observed:
            put(self._tools.source, "ignored", b"".join(os.fsencode(f"./{name}") + b"\0" for name in names))
            line = shlex.join([f"{self.tools}/opened", f"{self.tools}/ignored", _USED, line])
        finished = self.run_in(line, mounts, variables)
        if is_observed:
            self._note_used(tree.source, names)
        return finished

    def run_in(self, line: str, mounts: Sequence[Mount], variables: Mapping[str, str]) -> Finished:
        """In the first of the mounts."""
        seconds = self.bench.clock.real_seconds_left
        run = partial(self._sandbox.run, line, mounts, self._sandbox.where(mounts[0]), variables, seconds=seconds)
        # Without bubblewrap a command can read anything, or its paths or its image may be others next time.
        if not self._is_recording or self.root != TREE or self._sandbox.own_system:
            return run()
        own = [one for one in mounts if one.source.is_relative_to(self._workspace.root)]
        installed = [one.source for one in mounts if one not in own]
        key = recorded.key_of(line, variables, own, installed, self._compilers())
        finished, spared = recorded.run_once(key, [one.source for one in own if one.writable], run)
        self.spared_seconds += spared
        return finished

    def _note_used(self, tree: Path, names: Sequence[str]) -> None:
        if is_inside(tree, _USED):
            answers = read_inside(tree, _USED)
            used = self._used[threading.get_ident()]
            used.update(name for name, answer in zip(names, answers, strict=False) if answer == ord("y"))
            put(tree, _USED, None)
