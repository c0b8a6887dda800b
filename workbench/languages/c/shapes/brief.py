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
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.repair import RepairSpec
from workbench.lab.wire import UNREADABLE, Hits
from workbench.languages.c.probes import Point
from workbench.languages.c.types import Scope
from workbench.languages.candidate import Candidate

TELLING = 1.25  # a prior this high is for code that is suspect in itself, wherever on the chain it is


@dataclass(frozen=True)
class Brief:
    code: Code
    failure: Failure
    trigger: Place
    specs: Sequence[RepairSpec]
    all_points: Sequence[Point]
    crash: Mapping[int, Hits]  # the reported run's values, by site
    scope: Callable[[Function, Node], Scope]

    @cached_property
    def points(self) -> list[Point]:
        """The probed statements that the reported run reached."""
        return [point for point in self.all_points if point.number in self.crash and not point.at_end]

    @cached_property
    def firing(self) -> Point | None:
        function = self.code.function(self.trigger)
        statement = function and function.statement_at(self.trigger.line)
        return next((point for point in self.points if point.statement == statement), None)

    def point_of(self, spec: RepairSpec) -> Point | None:
        """Of several statements on a line, the one whose values gave the condition."""
        here = [point for point in self.all_points if point.place == spec.place and not point.at_end]
        wanted = {boundary.expression for boundary in spec.boundary}
        return max(here, key=lambda point: len(wanted & {probe.expression for probe in point.probes}), default=None)

    def on(self, frames: Sequence[Frame]) -> list[Point]:
        """The probed statements that a stack goes through."""
        functions = ((self.code.function(frame.place), frame.line) for frame in frames if frame.in_tree)
        statements = {function.statement_at(line) for function, line in functions if function}
        return [point for point in self.points if point.statement in statements]

    def values(self, point: Point) -> dict[str, int]:
        """At the site's last hit in the reported run."""
        row = self.crash[point.number].values[-1].tolist()
        return {probe.expression: value for probe, value in zip(point.probes, row, strict=True) if value != UNREADABLE}

    def is_about(self, *words: str) -> bool:
        freed = "use-after-free" if self.failure.freed_at else ""
        return any(word in self.failure.kind or word in freed for word in words)


Shape = Callable[[Brief], Iterator[Candidate]]


def critical(point: Point, least: float = 0.6) -> list[str]:
    return [one.expression for one in point.probes if one.weight >= least and flow.path(expression(one.expression))]


def nodes(point: Point, *types: str) -> list[Node]:
    return [node for own in own_parts(point.statement) for node in walk(own, *types)]


def candidate(point: Point, shape: str, summary: str, requirement: str, prior: float, *pieces: Piece) -> Candidate:
    """For a shape that works from the code: its RepairSpec is a sentence, which the runs then put to the test."""
    cause = f"{point.function.name} does not see to it that {requirement}."
    spec = RepairSpec(place=point.place, condition=requirement, checkable=False, cause=cause)
    return Candidate(
        pieces,
        shape,
        f"{summary} in {point.function.name}",
        prior * max(0.4 + 0.6 * point.belief, 0.9 * (prior >= TELLING)),
        spec,
    )
