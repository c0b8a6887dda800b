"""What a patch shape is told, and what it answers with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from workbench.code.dialect import Dialect
from workbench.code.edits import Piece
from workbench.code.layout import completed
from workbench.code.modules import Routine, Tree
from workbench.experiment.candidate import SCORES, Candidate
from workbench.experiment.sinks import Sink
from workbench.facts.failure import Failure, Place
from workbench.facts.repair import RepairSpec
from workbench.languages.managed.probes import ManagedSite
from workbench.languages.sites import Trace
from workbench.propose.ranks import rank_of
from workbench.runtime.wire import UNREADABLE

# Below what high confidence needs: a check in a harness tests for one harm, and no run shows that there is no other.
LIKELY = 0.68


@dataclass(frozen=True)
class EditContext:
    tree: Tree
    failure: Failure
    trigger: Place
    specs: Sequence[RepairSpec]
    sites: Sequence[ManagedSite]
    crash: Trace
    reached: Mapping[Routine, set[int]]
    is_check: bool  # whether the harness raised the failure, and not the package
    sinks: Sequence[Sink]  # only of such a failure

    @property
    def dialect(self) -> Dialect:
        return self.tree.dialect

    @cached_property
    def stack(self) -> list[tuple[Routine, Node]]:
        """The package's statements that the failure passed through, innermost first."""
        frames = (one for one in self.failure.own_frames if not self.tree.is_harness(one.file))
        routines = ((self.tree.module(one.file).function_at(one.line), one.line) for one in frames)
        found = ((routine, routine.statement_at(line)) for routine, line in routines if routine)
        return list(dict.fromkeys((routine, statement) for routine, statement in found if statement))

    def watch_of(self, spec: RepairSpec) -> ManagedSite | None:
        return next((one for one in self.sites if one.place == spec.place), None)

    def numbers(self, site: ManagedSite) -> dict[str, int]:
        """At the site's last hit in the reported run."""
        row = self.crash[site.number].values[-1].tolist() if site.number in self.crash else []
        pairs = zip(site.probes, row, strict=False)
        return {probe.expression: value for probe, value in pairs if probe.kind == "number" and value != UNREADABLE}

    def sighted(self, weakness: str) -> list[Sink]:
        return [one for one in self.sinks if one.weakness == weakness]

    def likelihood(self, weakness: str) -> float:
        """Against the sink that the values speak most for."""
        own = self.sighted(weakness)
        return LIKELY * own[0].score / self.sinks[0].score if own else 0


Shape = Callable[[EditContext], Iterator[Candidate]]


def candidate(
    shape: str, summary: str, requirement: str, prior: float, *pieces: Piece, imports: Sequence[str] = ()
) -> Candidate:
    """For a shape that works from the code: its RepairSpec is a sentence, which the runs then put to the test."""
    function = pieces[0].function
    cause = f"{function.name} does not see to it that {requirement}."
    spec = RepairSpec(
        place=function.place(pieces[0].node),
        condition=requirement,
        checkable=False,
        cause=cause,
        score=SCORES[rank_of(prior)],
    )
    return Candidate(tuple(completed(pieces, imports)), shape, f"{summary} in {function.name}", rank_of(prior), spec)
