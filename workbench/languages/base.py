"""A language: it parses, builds and probes. Its edits are in `propose`, and its gates in `judge`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code.edits import Piece
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
from workbench.languages.sites import Probed, ProbeSite, SitePlan
from workbench.languages.unparsed import unparsed_around
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.builds import Builds
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Sandbox
from workbench.runtime.wire import RunRequest
from workbench.runtime.workspace import Changes


@dataclass(frozen=True)
class Probeable:
    """A program to put probes into."""

    builds: Builds
    base: Changes  # what its sources already differ by from the tree's
    code: Code
    failure: Failure
    failing_run: RunRequest


class Prober(ABC):
    """Puts probes and candidates into one program."""

    def __init__(self, target: Probeable) -> None:
        self.target = target
        self._log = target.builds.bench.log

    @abstractmethod
    def sites(self, plans: Sequence[SitePlan]) -> list[ProbeSite]:
        """Decide what to read at each place. Those with nothing to read are left out."""

    @abstractmethod
    def build(self, sites: Sequence[ProbeSite]) -> Probed: ...

    @abstractmethod
    def names_in_scope(self, function: Function, statement: Node) -> list[str]: ...

    @abstractmethod
    def debug_target(self) -> DebugTarget:
        """In a tree of its own, so that what it writes there changes no other run."""

    @abstractmethod
    def with_candidate(self, changes: Changes) -> Program:
        """A build for one candidate."""

    def switchboard(self, numbered: Mapping[int, Sequence[Piece]]) -> tuple[Program, Collection[int]]:
        """One program in which a run switches on the candidates that it wants, and those that did not compile."""
        return self.target.builds.program(self.target.base), numbered

    def moved(self, site: ProbeSite) -> ProbeSite:
        """A site that has been given this program's function and statement, made fit for them."""
        return site

    def close(self) -> None:  # noqa: B027 - only gdb needs it
        """End what it has started."""

    def _say_what_is_unparsed(self, plans: Sequence[SitePlan]) -> None:
        """Where the failure fires, and in the functions that are probed."""
        places = [frame.place for frame in self.target.failure.own_frames[:1]]
        places += {plan.function: plan.function.place(plan.statement) for plan in plans}.values()
        if sentence := unparsed_around(self.target.code, places):
            self._log.warn(sentence)


class Language(ABC):
    name: str
    needs_build = True  # whether probes and patches need --build
    own_builds = 4  # how many candidates are tried in a build of their own

    @abstractmethod
    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        """To try in turn. Raises BadInput if none is installed."""

    @abstractmethod
    def builder(self, bench: Bench) -> Builder: ...

    @abstractmethod
    def prober(self, target: Probeable) -> Prober: ...

    @abstractmethod
    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]:
        """Those that decide whether the statement fails in this way."""
