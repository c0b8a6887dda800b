"""Why a candidate is proposed, and the rank that this earns it: it enforces a RepairSpec, or the code suggests it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, TypeVar

from msgspec.structs import replace
from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece
from workbench.code.syntax import LOOPS, ancestors, body_of, part, walk
from workbench.experiment.candidate import SCORES, Candidate, Rank
from workbench.facts.failure import Place
from workbench.facts.repair import FAR_FETCHED, RepairSpec, Scope
from workbench.languages.sites import ProbeSite

Site = TypeVar("Site", bound=ProbeSite, covariant=True)
# The least score of a RepairSpec for each rank. Below the first, it is one of many conditions that fit the same runs.
_LEAST_SCORES = {Rank.FOUNDED: 0.7, Rank.LIKELY: FAR_FETCHED, Rank.PLAUSIBLE: FAR_FETCHED / 2}


class Fit(IntEnum):
    """How well the form of an edit suits the code around it. The value is the number of ranks that it costs."""

    USUAL = 0  # the code around it does the same
    POSSIBLE = 1
    DOUBTFUL = 2

    def worse(self) -> "Fit":
        return Fit(min(self + 1, Fit.DOUBTFUL))


@dataclass(frozen=True)
class Exit:
    """A way for a new check to give up."""

    code: str
    fit: Fit
    scope: Scope = "function"
    imports: tuple[str, ...] = ()
    is_silent: bool = False  # it drops work without a word, and the code around it never does so


@dataclass(frozen=True)
class Requirement(Generic[Site]):
    """A RepairSpec whose condition is code, with the statement before which it must hold."""

    spec: RepairSpec
    site: Site
    spec_place: int
    rank: Rank

    @property
    def condition(self) -> str:
        return self.spec.condition

    @property
    def is_stated(self) -> bool:
        """Whether someone has asked for it. They may then want it enforced in a way that the code gives no sign of."""
        return self.spec.proposer != "rules" or self.spec.chosen

    def fitting(self, exits: Iterable[Exit]) -> list[Exit]:
        return [way for way in exits if self.is_stated or not way.is_silent]

    def candidate(self, shape: str, summary: str, scope: Scope, fit: Fit, pieces: Iterable[Piece]) -> Candidate:
        """A patch that enforces it, and gives up `scope` when it is broken."""
        return Candidate(
            pieces=tuple(pieces),
            shape=shape,
            summary=f"{summary} in {self.site.function.name}",
            own_rank=self._rank_of(scope, fit),
            spec=replace(self.spec, scope=scope),
            spec_place=self.spec_place,
        )

    def _rank_of(self, scope: Scope, fit: Fit) -> Rank:
        """Every form of an engineer's RepairSpec is proposed, and those with the scope that they asked for first."""
        if self.spec.proposer != "engineer":
            return self.rank.lowered(fit)
        if scope != self.spec.scope:
            return Rank.PLAUSIBLE
        return max(self.rank.lowered(fit), Rank.LIKELY)


def rank_by_score(spec: RepairSpec) -> Rank:
    for rank, least in _LEAST_SCORES.items():
        if spec.score >= least:
            return rank
    return Rank.UNFOUNDED


def is_only_from_runs(spec: RepairSpec, site: ProbeSite) -> bool:
    """Whether nobody chose or proposed the condition, and the language does not demand it: it just fits the values."""
    return spec.proposer == "rules" and not spec.chosen and not is_demanded(spec, site)


def is_demanded(spec: RepairSpec, site: ProbeSite) -> bool:
    """Whether the statement is undefined, or raises, without the condition."""
    return any(probe.demand for probe in site.probes if probe.expression == spec.condition)


def onward_exits(statement: Node, end: str) -> Iterator[Exit]:
    """`break` and `continue`. Each is silent unless a check in the same loop already uses it."""
    loop = next(ancestors(statement, *LOOPS), None)
    if loop is None:
        return
    checks = filter(flow.leaves, walk(loop, "if_statement"))
    used = {body_of(part(check, "consequence"))[-1].type for check in checks}
    yield Exit(f"break{end}", Fit.POSSIBLE, "loop", is_silent="break_statement" not in used)
    yield Exit(f"continue{end}", Fit.POSSIBLE, "statement", is_silent="continue_statement" not in used)


def best_first(exits: Iterable[Exit]) -> list[Exit]:
    """Each once, however it is spaced and bracketed. Those that fit alike keep their order."""
    distinct: dict[str, Exit] = {}
    for way in sorted(exits, key=lambda one: one.fit):
        distinct.setdefault(way.code.translate(str.maketrans("", "", " \t\n()")), way)
    return list(distinct.values())


def suggested(place: Place, shape: str, summary: str, claim: str, rank: Rank, pieces: Iterable[Piece]) -> Candidate:
    """A patch that the code suggests. Its RepairSpec is a sentence, `claim`, which the runs then put to the test."""
    spec = RepairSpec(
        place=place,
        condition=claim,
        checkable=False,
        cause=f"The fault is at line {place.line}, in {place.function}: the failure goes away when {claim}.",
        score=SCORES[rank],
    )
    return Candidate(tuple(pieces), shape, f"{summary} in {place.function}", rank, spec)
