"""What every language's build does."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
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
        self._used: set[str] | None = None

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
        """Gathers the ignored files and folders that commands use meanwhile."""
        self._used = used = set[str]()
        try:
            yield used
        finally:
            self._used = None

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
        is_observed = self._used is not None and bool(names)
        if is_observed:
            put(self._tools.source, "ignored", b"".join(os.fsencode(f"./{name}") + b"\0" for name in names))
            line = shlex.join([f"{self.tools}/opened", f"{self.tools}/ignored", _USED, line])
        seconds = self.bench.clock.real_seconds_left
        finished = self._sandbox.run(line, mounts, self._sandbox.where(tree), variables, seconds=seconds)
        if is_observed:
            self._note_used(tree.source, names)
        return finished

    def _note_used(self, tree: Path, names: Sequence[str]) -> None:
        if self._used is not None and is_inside(tree, _USED):
            answers = read_inside(tree, _USED)
            self._used.update(name for name, answer in zip(names, answers, strict=False) if answer == ord("y"))
            put(tree, _USED, None)
