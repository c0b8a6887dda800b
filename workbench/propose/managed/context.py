"""What a patch shape for Python, JavaScript, Go or Java is told, and what it answers with."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from workbench.bugs.injection import Sink
from workbench.code.dialect import Dialect
from workbench.code.edits import Piece, indentation
from workbench.code.layout import completed, replaced
from workbench.code.modules import Routine, Tree
from workbench.code.source import Function
from workbench.code.syntax import BLOCKS, SIMPLE
from workbench.experiment.candidate import Candidate, Rank
from workbench.facts.failure import Failure, Place
from workbench.facts.repair import RepairSpec
from workbench.languages.managed.probes import ManagedSite
from workbench.languages.sites import Trace
from workbench.propose.reasons import Requirement, is_only_from_runs, rank_by_score, suggested
from workbench.runtime.wire import UNREADABLE

SPECS = 12  # each candidate needs a build of its own, so only the best RepairSpecs are used
# Below what high confidence needs: a check in a harness tests for one harm, and no run shows that there is no other.
HIGHEST_FROM_CODE = Rank.LIKELY
_THRESHOLD = re.compile(r"(?<![\w.])(?![01]\b)\d+\b")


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
    script: str = ""  # the case, if it is a script or a test

    @property
    def dialect(self) -> Dialect:
        return self.tree.dialect

    @cached_property
    def stack(self) -> list[tuple[Routine, Node]]:
        """The package's statements that the failure passed through, innermost first."""
        found = []
        for frame in self.failure.own_frames:
            if self.tree.is_harness(frame.file):
                continue
            routine = self.tree.module(frame.file).function_at(frame.line)
            if routine and (statement := routine.statement_at(frame.line)):
                found.append((routine, statement))
        return list(dict.fromkeys(found))

    @cached_property
    def hit(self) -> list[ManagedSite]:
        """The probed statements that the reported run reached."""
        return [site for site in self.sites if site.number in self.crash]

    @cached_property
    def requirements(self) -> list[Requirement[ManagedSite]]:
        sites = {site.place: site for site in reversed(self.sites)}
        found = []
        for place, spec in enumerate(self.specs[:SPECS], 1):
            if spec.checkable and (site := sites.get(spec.place)):
                found.append(Requirement(spec, site, place, self._rank_of(spec, site)))
        return found

    def numbers(self, site: ManagedSite) -> dict[str, int]:
        """At the site's last hit in the reported run."""
        pairs = zip(site.probes, self.crash[site.number].values[-1].tolist(), strict=False)
        return {probe.expression: value for probe, value in pairs if probe.kind == "number" and value != UNREADABLE}

    def sighted(self, weakness: str) -> list[Sink]:
        """The sinks of one kind, the likeliest first."""
        return [one for one in self.sinks if one.weakness == weakness]

    def rank_for(self, weakness: str) -> Rank:
        """How well the values speak for this kind of sink, against the one that they speak most for."""
        own = self.sighted(weakness)
        if not own:
            return Rank.UNFOUNDED
        return Rank.FOUNDED if own[0].score == self.sinks[0].score else Rank.PLAUSIBLE

    def replacing(self, function: Function, expression: Node, code: str) -> list[Piece]:
        assert isinstance(function, Routine)
        return list(completed([replaced(function, expression, code)]))

    def _rank_of(self, spec: RepairSpec, site: ManagedSite) -> Rank:
        """A condition that only the runs suggest is seldom the fix for a failure that the language does not define."""
        rank = rank_by_score(spec)
        if not is_only_from_runs(spec, site):
            return rank
        if self.is_check or self.failure.kind in ("stack-overflow", "out-of-memory"):
            return Rank.UNFOUNDED
        if self.failure.kind.startswith("uncaught"):
            rank = rank.lowered()
        return rank.lowered() if _THRESHOLD.search(spec.condition) else rank


Shape = Callable[[EditContext], Iterator[Candidate]]


def candidate(
    shape: str, summary: str, claim: str, rank: Rank, *pieces: Piece, imports: Sequence[str] = ()
) -> Candidate:
    """A patch that the code suggests, with the helpers and imports that it needs."""
    place = pieces[0].function.place(pieces[0].node)
    return suggested(place, shape, summary, claim, min(rank, HIGHEST_FROM_CODE), completed(pieces, imports))


def starts_its_line(routine: Routine, statement: Node) -> bool:
    """Whether it is first on its line, in a block."""
    is_first = statement.start_point[1] == len(indentation(routine.source, statement.start_byte))
    return is_first and statement.parent is not None and statement.parent.type in BLOCKS


def has_room(routine: Routine, statement: Node) -> bool:
    """Whether several statements can stand where this one does. Braces make room for them on a shared line."""
    can_be_braced = routine.source.dialect.name != "python" and statement.type in SIMPLE
    return can_be_braced or starts_its_line(routine, statement)
