"""What a patch shape is told, and what it answers with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import expression, own_parts, walk
from workbench.experiment.candidate import SCORES, Candidate
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.repair import RepairSpec
from workbench.languages.c.probes import NativeSite
from workbench.languages.c.types import Scope
from workbench.propose.ranks import rank_of
from workbench.runtime.wire import UNREADABLE, Hits

TELLING = 1.25  # a prior this high is for code that is suspect in itself, wherever on the chain it is


@dataclass(frozen=True)
class EditContext:
    code: Code
    failure: Failure
    trigger: Place
    specs: Sequence[RepairSpec]
    all_sites: Sequence[NativeSite]
    crash: Mapping[int, Hits]  # the reported run's values, by site
    scope: Callable[[Function, Node], Scope]

    @cached_property
    def sites(self) -> list[NativeSite]:
        """The probed statements that the reported run reached."""
        return [site for site in self.all_sites if site.number in self.crash and not site.at_end]

    @cached_property
    def firing(self) -> NativeSite | None:
        function = self.code.function(self.trigger)
        statement = function and function.statement_at(self.trigger.line)
        return next((site for site in self.sites if site.statement == statement), None)

    def point_of(self, spec: RepairSpec) -> NativeSite | None:
        """Of several statements on a line, the one whose values gave the condition."""
        here = [site for site in self.all_sites if site.place == spec.place and not site.at_end]
        wanted = {boundary.expression for boundary in spec.boundary}
        return max(here, key=lambda site: len(wanted & {probe.expression for probe in site.probes}), default=None)

    def on(self, frames: Sequence[Frame]) -> list[NativeSite]:
        """The probed statements that a stack goes through."""
        functions = ((self.code.function(frame.place), frame.line) for frame in frames if frame.in_tree)
        statements = {function.statement_at(line) for function, line in functions if function}
        return [site for site in self.sites if site.statement in statements]

    def values(self, site: NativeSite) -> dict[str, int]:
        """At the site's last hit in the reported run."""
        row = self.crash[site.number].values[-1].tolist()
        return {probe.expression: value for probe, value in zip(site.probes, row, strict=True) if value != UNREADABLE}

    def is_about(self, *words: str) -> bool:
        freed = "use-after-free" if self.failure.freed_at else ""
        return any(word in self.failure.kind or word in freed for word in words)


Shape = Callable[[EditContext], Iterator[Candidate]]


def critical(site: NativeSite, least: float = 0.6) -> list[str]:
    return [one.expression for one in site.probes if one.weight >= least and flow.path(expression(one.expression))]


def nodes(site: NativeSite, *types: str) -> list[Node]:
    return [node for own in own_parts(site.statement) for node in walk(own, *types)]


def candidate(site: NativeSite, shape: str, summary: str, requirement: str, prior: float, *pieces: Piece) -> Candidate:
    """For a shape that works from the code: its RepairSpec is a sentence, which the runs then put to the test."""
    cause = f"{site.function.name} does not see to it that {requirement}."
    rank = rank_of(prior * max(0.4 + 0.6 * site.belief, 0.9 * (prior >= TELLING)))
    spec = RepairSpec(place=site.place, condition=requirement, checkable=False, cause=cause, score=SCORES[rank])
    return Candidate(pieces, shape, f"{summary} in {site.function.name}", rank, spec)
