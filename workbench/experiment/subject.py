"""The subject of an experiment: one program, and the failure that it has."""

import dataclasses
import math
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from workbench.bugs import bug_of
from workbench.experiment.baseline import Baseline
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.languages.base import Language, Probeable, Prober
from workbench.runtime.ahead import Ahead
from workbench.runtime.builds import Builds
from workbench.runtime.program import Program
from workbench.runtime.workspace import Workspace

T = TypeVar("T")
LEAST_RUNS = 100  # of a search, however slow the program is
# A script or a command line has far fewer neighbours than a file, and a test runner is slow to start.
_FORM_SHARES = {"bytes": 1, "script": 0.5, "command": 0.3, "test": 0.2}


class Subject:
    def __init__(
        self, language: Language, sources: Sources, builds: Builds, reproduction: Reproduction, base: bytes
    ) -> None:
        self.language = language
        self.sources = sources
        self.builds = builds
        self.base = base
        self.reported = reproduction.input
        self.input = reproduction.studied
        self.job = builds.bench.job
        self.clock = builds.bench.clock
        self.log = builds.bench.log
        self.code = sources.code(base)
        self.bug = bug_of(reproduction.failure, self.code)
        builds.builder.tries = reproduction.tries
        self._other_builds: dict[Toolchain, Builds] = {}
        self._kept: dict[Hashable, Any] = {}
        self._ahead = Ahead(self.log)

    @property
    def program(self) -> Program:
        return self.patched(self.base)

    def patched(self, diff: bytes) -> Program:
        """`diff` is against the tree, so it includes the base."""
        return self.builds.program(self.sources.changes(diff))

    def builds_with(self, toolchain: Toolchain) -> Builds:
        """Of the same tree, beside those that show the failure."""
        if toolchain not in self._other_builds:
            bench = self.builds.bench
            other = dataclasses.replace(bench, toolchain=toolchain, workspace=Workspace(bench.workspace.snapshot))
            self._other_builds[toolchain] = Builds(self.language.builder(other), lambda: [self.input])
        return self._other_builds[toolchain]

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self.program, self.bug, self.input)

    @cached_property
    def prober(self) -> Prober:
        self.builds.unchanged  # noqa: B018 - a language learns from the first build how to compile probes
        base = self.sources.changes(self.base)
        target = Probeable(self.builds, base, self.code, self.bug.failure, self.bug.request(self.input))
        return self.language.prober(target)

    @cached_property
    def reach(self) -> list[Place]:
        """The blocks that the failing run entered, in order."""
        return self.program.reach(self.baseline.crash)

    def affordable(self, runs: int) -> int:
        """What a search of so many runs in C comes to here. It goes by the kind of run, never by measured time."""
        builder = self.baseline.program.builder
        share = builder.served_share if builder.serves else builder.whole_share
        share *= self.bug.run_share * _FORM_SHARES[self.job.form] / math.sqrt(builder.tries)
        return max(min(runs, LEAST_RUNS), int(runs * share))

    def begin(self, key: Hashable, make: Callable[[], object]) -> None:
        """Start on something that `kept` or a build will be asked for later."""
        if key not in self._kept:
            self._ahead.begin(key, make)

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something that is slow to work out, and is the same each time."""
        if key not in self._kept:
            self._kept[key] = self._ahead.result(key, make)
        found: T = self._kept[key]
        return found

    def forget(self, key: Hashable) -> None:
        self._kept.pop(key, None)

    def close(self) -> None:
        self._ahead.close()
        if "prober" in vars(self):
            self.prober.close()
        for builds in self._other_builds.values():
            builds.close()
