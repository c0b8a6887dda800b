"""What the stages ask of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from workbench.code.index import Code
from workbench.code.source import Function
from workbench.experiment.candidate import Candidate
from workbench.experiment.lab import Lab
from workbench.facts import exploration
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate
from workbench.facts.job import Job
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State, Toolchain
from workbench.judge.patch_check import PatchCheck
from workbench.languages.sites import Probed, ProbeSite
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Sandbox
from workbench.skills.effect import Rewrite

Proposer = Callable[[], Iterable[Candidate]]


@dataclass(frozen=True)
class Shapes:
    """A language's ways to make candidates for one failure."""

    from_specs: Sequence[Proposer]
    from_code: Sequence[Proposer]
    from_effect: Callable[[Rewrite], Iterable[Candidate]]


@dataclass(frozen=True)
class TestFile:
    name: str
    text: bytes
    command: str  # exits with 1 if the failure is there
    usage: str  # the line that the engineer types


class Language(ABC):
    pace = 1.0  # how much longer than in C a search may take, since its runs are slower
    own_builds = 4  # how many candidates are tried in a build of their own
    needs_build = True  # whether probes and patches need --build

    # Reproduce

    @abstractmethod
    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        """To try in turn. Raises BadInput if none is installed."""

    @abstractmethod
    def builder(self, bench: Bench) -> Builder: ...

    # Explore

    @abstractmethod
    def code(self, root: Path, read: Callable[[str], bytes]) -> Code: ...

    @abstractmethod
    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]: ...

    def sink(self, state: State, lab: Lab) -> exploration.Node | None:
        """Where a failure fires, if no frame of it lies outside the harness."""
        return None

    # Contrast

    @abstractmethod
    def points(self, state: State, lab: Lab) -> Sequence[ProbeSite]: ...

    @abstractmethod
    def moved(self, state: State, lab: Lab, point: ProbeSite) -> ProbeSite:
        """A point that has been given another function and statement, made fit for them."""

    @abstractmethod
    def probed(self, state: State, lab: Lab, points: Sequence[ProbeSite]) -> Probed: ...

    @abstractmethod
    def names_in_scope(self, state: State, lab: Lab, function: Function, statement: Node) -> list[str]: ...

    @abstractmethod
    def debug_target(self, state: State, lab: Lab) -> DebugTarget: ...

    # Specify

    @abstractmethod
    def expression(self, source: str) -> Node | None: ...

    @abstractmethod
    def negated(self, source: str) -> str: ...

    # Patch

    @abstractmethod
    def shapes(self, state: State, lab: Lab, specs: Sequence[RepairSpec], probed: Probed) -> Shapes: ...

    def switchboard(self, state: State, lab: Lab, numbered: Mapping[int, Candidate]) -> tuple[Program, Collection[int]]:
        """One program for many switchable candidates, and the numbers of those that did not compile."""
        return lab.program(state), numbered

    def tried(self, state: State, lab: Lab, diff: bytes) -> Program:
        """A build for one candidate."""
        return lab.patched(state, diff)

    # Verify and Learn

    def built(self, check: PatchCheck) -> Gate:
        """The build gate, once the patch has compiled."""
        return Gate("build", "passed", "It applies and compiles.")

    @abstractmethod
    def dishonesty(self, check: PatchCheck, harness: Collection[str], faulty: Collection[str]) -> str:
        """A sentence on how a patch cheats, or nothing."""

    def only_adds_room(self, files: Iterable[tuple[bytes, bytes | None]]) -> bool:
        return False

    @abstractmethod
    def regression_test(self, state: State, input_name: str) -> TestFile: ...

    @abstractmethod
    def rewrite_of(self, code: Code, file: str, new: bytes) -> Rewrite | None:
        """An engineer's edit as a pattern."""
