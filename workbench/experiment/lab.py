"""The Lab: the sources, sandbox, builds and clock of one job. It stores nothing that cannot be made again."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from workbench.experiment.samples import known_inputs
from workbench.experiment.sources import Sources
from workbench.experiment.subject import Subject
from workbench.facts.job import Job
from workbench.facts.model import Exchange
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.languages import language_name, language_named
from workbench.runtime.builder import Bench
from workbench.runtime.builds import Builds
from workbench.runtime.clock import Clock
from workbench.runtime.log import Log
from workbench.runtime.sandbox import Sandbox, open_sandbox
from workbench.runtime.snapshot import Snapshot
from workbench.runtime.workspace import Workspace

T = TypeVar("T")
TRIED_SAMPLES = 3  # beside the reported input, to see which ignored files a run needs


class Lab:
    def __init__(self, job: Job, snapshot: Snapshot, log: Log | None = None) -> None:
        self.job = job
        self.snapshot = snapshot
        self.log = log or Log()
        self.clock = Clock(is_counted=bool(job.max_runs))
        self.language = language_named(language_name(job, snapshot.root))
        self.sources = Sources(snapshot.root, self.language.name)
        self.taken_back: Sequence[Exchange] = ()  # undone, but the caps still count them
        self._builds: Builds | None = None
        self._subjects: dict[Hashable, Subject] = {}
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def sandbox(self) -> Sandbox:
        sandbox = open_sandbox(self.job.sandbox, self.job.image)
        sandbox.cancelled = self.clock.cancelled
        return sandbox

    @property
    def toolchain(self) -> Toolchain | None:
        """The one that it has built with."""
        return self._builds.bench.toolchain if self._builds else None

    def adopt(self, job: Job) -> None:
        """Keep the build for a job that runs it in another way. Nothing may have been studied yet."""
        self.job = job
        if self._builds:
            self._builds.bench.job = job

    def builds(self, toolchain: Toolchain) -> Builds:
        """Those of any other toolchain are given up."""
        if self._builds is None or self._builds.bench.toolchain != toolchain:
            self._close_builds()
            sandbox = self.sandbox
            bench = Bench(self.job, toolchain, Workspace(self.snapshot), sandbox, self.clock, self.log)
            self._builds = Builds(self.language.builder(bench), self._inputs_to_try)
        return self._builds

    def subject(self, reproduction: Reproduction, base: bytes = b"") -> Subject:
        """The program that fails in this way. `base` is a patch that it already has."""
        builds = self.builds(reproduction.toolchain)
        key = reproduction.failure, reproduction.studied, base
        if key not in self._subjects:
            self._subjects[key] = Subject(self.language, self.sources, builds, reproduction, base)
        return self._subjects[key]

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something that is slow to work out, and on which no verdict rests."""
        if key not in self._kept:
            self._kept[key] = make()
        found: T = self._kept[key]
        return found

    def close(self) -> None:
        self.clock.cancelled.set()
        if "sandbox" in vars(self):
            self.sandbox.close()
        self._close_builds()

    def _inputs_to_try(self) -> list[bytes]:
        reported = self.job.input or b""
        samples = list(known_inputs(self.job, self.snapshot.root, reported))
        return list(dict.fromkeys([reported, *samples[-TRIED_SAMPLES:], b""]))

    def _close_builds(self) -> None:
        for subject in self._subjects.values():
            subject.close()
        self._subjects.clear()
        if self._builds:
            self._builds.close()
        self._builds = None
