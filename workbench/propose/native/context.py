"""What a patch shape for C or C++ is told, and the small questions that all of them ask."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import bare, children, expression, own_parts, text, walk
from workbench.experiment.candidate import Candidate, Rank
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.repair import RepairSpec
from workbench.languages.c.probes import NativeSite
from workbench.languages.c.types import Scope
from workbench.propose.reasons import Requirement, is_only_from_runs, rank_by_score, suggested
from workbench.runtime.debugger.scope import Type
from workbench.runtime.wire import UNREADABLE, Hits

NEAR_THE_TRIGGER = 0.6  # a site's belief: further away, the same edit stands one rank lower
# A probe's weight says how closely it is tied to the values that fail.
CENTRAL = 0.8
CRITICAL = 0.6
RELATED = 0.5
_ORDERING = re.compile(r" [<>]=? ")
_UNKNOWN = Type("", "other")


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
    def statement_sites(self) -> list[NativeSite]:
        """The probed statements, the most suspect first."""
        found = [site for site in self.all_sites if not site.at_end]
        return sorted(found, key=attrgetter("belief"), reverse=True)

    @cached_property
    def sites(self) -> list[NativeSite]:
        """Those that the reported run reached."""
        return [site for site in self.statement_sites if site.number in self.crash]

    @cached_property
    def firing(self) -> list[NativeSite]:
        """Those at the trigger."""
        return self._at({self._statement(self.trigger)})

    @cached_property
    def freeing(self) -> list[NativeSite]:
        """Those on the stack that freed the memory."""
        return self.on(self.failure.freed_at)

    @cached_property
    def requirements(self) -> list[Requirement[NativeSite]]:
        found = []
        for place, spec in enumerate(self.specs, 1):
            site = self._site_of(spec)
            if site and spec.checkable:
                found.append(Requirement(spec, site, place, self._rank_of(spec, site)))
        return found

    def on(self, frames: Sequence[Frame]) -> list[NativeSite]:
        """The probed statements that a stack goes through."""
        return self._at({self._statement(frame.place) for frame in frames if frame.in_tree})

    def within(self, function: Function) -> list[NativeSite]:
        return [site for site in self.sites if site.function is function]

    def values(self, site: NativeSite) -> dict[str, int]:
        """At the site's last hit in the reported run."""
        row = self.crash[site.number].values[-1].tolist()
        return {probe.expression: value for probe, value in zip(site.probes, row, strict=True) if value != UNREADABLE}

    def is_about(self, *words: str) -> bool:
        """Whether the kind of failure has one of the words in its name."""
        return any(word in self.failure.kind for word in words)

    @property
    def is_write(self) -> bool:
        """Whether the access that failed was a write."""
        return self.failure.access is not None and self.failure.access.write

    def reallocates(self, frames: Sequence[Frame]) -> bool:
        """Whether a stack is that of a realloc. Its top frame may have no name, so its statements are read too."""
        names = [frame.function for frame in frames]
        statements = [text(site.statement) for site in self.on(frames)]
        return "realloc" in " ".join(names + statements)

    def replacing(self, function: Function, expression: Node, code: str) -> list[Piece]:
        return [Piece(function, expression, "expression", code)]

    def _rank_of(self, spec: RepairSpec, site: NativeSite) -> Rank:
        """A bound can keep the runs away from a fault that is not about bounds, and then it only drops valid work."""
        rank = rank_by_score(spec)
        if self.is_write and self.reallocates(self.failure.allocated_at) and not spec.chosen:
            rank = rank.lowered(2)  # a buffer that grows on demand should have grown
        if self.failure.freed_at and _ORDERING.search(spec.condition) and is_only_from_runs(spec, site):
            return Rank.UNFOUNDED  # no bound mends a lifetime
        return rank

    def _statement(self, place: Place) -> Node | None:
        function = self.code.function(place)
        return function.statement_at(place.line) if function else None

    def _at(self, statements: set[Node | None]) -> list[NativeSite]:
        return [site for site in self.sites if site.statement in statements]

    def _site_of(self, spec: RepairSpec) -> NativeSite | None:
        """Of several statements on a line, the one whose values gave the condition."""
        wanted = set(map(attrgetter("expression"), spec.boundary))
        here = [site for site in self.statement_sites if site.place == spec.place]
        return max(here, key=lambda site: sum(probe.expression in wanted for probe in site.probes), default=None)


Shape = Callable[[EditContext], Iterator[Candidate]]


def candidate(site: NativeSite, shape: str, summary: str, claim: str, rank: Rank, *pieces: Piece) -> Candidate:
    """A patch that the code at a site suggests. An evident mistake is one wherever on the chain it is."""
    if site.belief < NEAR_THE_TRIGGER and rank < Rank.EVIDENT:
        rank = rank.lowered()
    return suggested(site.place, shape, summary, claim, rank, pieces)


def critical(site: NativeSite, least: float = CRITICAL) -> list[str]:
    """The variables that are probed at the site with at least this weight."""
    return [one.expression for one in site.probes if one.weight >= least and flow.path(expression(one.expression))]


def is_critical(site: NativeSite, code: Sequence[Node | None], least: float = CRITICAL) -> bool:
    """Whether the code names one of them."""
    return not set(critical(site, least)).isdisjoint(flow.variables(code))


def type_of(site: NativeSite, source: str) -> Type:
    """The type of an expression at the site, which has no name or size if it is not known."""
    return site.scope.type(source) or _UNKNOWN


def of_kind(site: NativeSite, kind: str, names: Sequence[str]) -> list[str]:
    """The names whose type is of this kind at the site, each once."""
    return [name for name in dict.fromkeys(names) if site.scope.kind(name) == kind]


def members(site: NativeSite, names: Sequence[str]) -> list[str]:
    """The fields of the structs that the names hold or point to."""
    return [field for name in names for field in site.scope.fields(name)]


def nodes(site: NativeSite, *types: str) -> list[Node]:
    """The nodes of these types that the site's statement evaluates itself."""
    return [node for own in own_parts(site.statement) for node in walk(own, *types)]


def plain_statements(sites: Sequence[NativeSite]) -> list[NativeSite]:
    """Those whose statement is an expression, so that it can be moved, skipped or followed by another."""
    return [site for site in sites if site.statement.type == "expression_statement"]


def assigned(*statements: Node) -> list[str]:
    """The variables to which the statements give a new value, regardless of the old one."""
    return [write.target for write in flow.writes(statements) if write.plain]


def operand(statement: Node) -> Node | None:
    """What a statement evaluates, returns or jumps to, without brackets."""
    return bare(next(iter(children(statement)), None))


def lone_call(statement: Node) -> Node | None:
    """The call, if that is all that the statement is."""
    inner = operand(statement)
    if inner and (statement.type, inner.type) == ("expression_statement", "call_expression"):
        return inner
    return None


def before(site: NativeSite, code: str) -> Piece:
    return Piece(site.function, site.statement, "before", code)


def after(site: NativeSite, code: str) -> Piece:
    return Piece(site.function, site.statement, "after", code)


def instead(site: NativeSite, code: str) -> Piece:
    return Piece(site.function, site.statement, "statement", code)


def replaced(site: NativeSite, node: Node, code: str) -> Piece:
    return Piece(site.function, node, "expression", code)
