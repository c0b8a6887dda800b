"""Which functions and statements are worth a probe."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import JUMPS, LOOPS, SIMPLE, ancestors, contains, line_of, own_parts, text
from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.languages.c.hazards import FREES
from workbench.languages.sites import Asked, SitePlan

# A probe costs about a millisecond to compile, so these bound the probed build at a few seconds.
FUNCTIONS = 10
FILES = 4
SITES_AT_FULL_BELIEF = 36
LEAST_SITES = 8

PER_ASSIGNMENT = 0.8  # the share of its weight that a variable passes on to those that it is set from
# A statement's relevance, by what it does with the critical variables.
DECISIVE = 0.95  # it may be the whole fault: a way out of a function that leaks, or a copy of every field
WRITES = 0.9  # also for the next statement, since a value is checked just after it is set
ENCLOSES = 0.8
READS = 0.7
UNRELATED = 0.3
FAR = 0.6  # the least share that it keeps, however far it is from the focus; also for one that comes too late
HALF_NEAR_LINES = 40

_COPIES = re.compile(r"mem(cpy|move|set)\b.*sizeof|\*\w+ = \*\w+;")


@dataclass(frozen=True)
class Lead:
    """A function that matters, by the line that led there."""

    place: Place
    variables: tuple[str, ...] = ()
    belief: float = 0.5


@dataclass(frozen=True)
class Wanted:
    """All that decides which probes a build has."""

    leads: tuple[Lead, ...]  # most believed first
    asked: tuple[tuple[Place, Asked], ...] = ()


def statement_before(code: Code, place: Place) -> tuple[Function, Node]:
    """The statement that a probe or a check at this line goes in front of."""
    function = code.function(place)
    statement = function.statement_from(place.line) if function else None
    if not (function and statement):
        raise BadInput(f"There is no statement at {place}.", "Choose a line inside a function.")
    return function, statement


def plans_for(code: Code, wanted: Wanted, *, is_leak: bool) -> list[SitePlan]:
    asked: dict[Node, list[Asked]] = {}
    chosen = _functions(code, wanted.leads)
    for place, one in wanted.asked:
        function, statement = statement_before(code, place)
        chosen.setdefault(function, Lead(place))
        asked.setdefault(statement, []).append(one)
    return [plan for function, lead in chosen.items() for plan in _plans_in(function, lead, asked, is_leak)]


def weights_near(function: Function, statement: Node, variables: Sequence[str]) -> dict[str, float]:
    distances = flow.origins(function, statement, variables)
    return {name: PER_ASSIGNMENT**distance for name, distance in distances.items()}


def _functions(code: Code, leads: Sequence[Lead]) -> dict[Function, Lead]:
    chosen: dict[Function, Lead] = {}
    for lead in leads:
        function = code.function(lead.place)
        if not function or not function.statements or code.is_harness(lead.place.file):
            continue
        files = {one.source for one in (*chosen, function)}
        if len(chosen) < FUNCTIONS and len(files) <= FILES:
            chosen.setdefault(function, lead)
    return chosen


def _plans_in(function: Function, lead: Lead, asked: Mapping[Node, list[Asked]], is_leak: bool) -> Iterator[SitePlan]:
    focus = function.statement_at(lead.place.line) or function.body
    weights = weights_near(function, focus, lead.variables)
    relevance = _relevance(function, focus, weights, is_leak)
    room = max(LEAST_SITES, int(SITES_AT_FULL_BELIEF * lead.belief**2))
    best = sorted(relevance, key=lambda one: -relevance[one])[:room]
    told = [statement for statement in function.statements if statement in asked]
    relevance |= dict.fromkeys(told, 1)
    for statement in sorted(dict.fromkeys([*best, *_ends(function), *told]), key=lambda one: one.start_byte):
        belief = lead.belief * relevance.get(statement, UNRELATED)
        yield SitePlan(function, statement, weights, belief, statement == focus, tuple(asked.get(statement, ())))


def _ends(function: Function) -> list[Node]:
    """Its entry and its exit, which show what it changes."""
    last = function.statements[-1]
    return [function.statements[0], last if last.type == "return_statement" else function.body]


def _relevance(function: Function, focus: Node, weights: Mapping[str, float], is_leak: bool) -> dict[Node, float]:
    end = max((loop.end_byte for loop in ancestors(focus, *LOOPS)), default=focus.end_byte)
    relevance: dict[Node, float] = {}
    just_written = 0.0
    for statement in function.statements:
        parts = own_parts(statement)
        written = _heaviest([write.target for write in flow.writes(parts)], weights)
        read = _heaviest(flow.variables(parts), weights)
        score = max(WRITES * max(written, just_written), READS * read, UNRELATED)
        if contains(statement, focus):
            score = max(score, ENCLOSES)
        if statement.start_byte > end and not just_written:
            score *= FAR
        is_decisive = _can_lose_memory(statement) if is_leak else read and _COPIES.match(text(statement))
        relevance[statement] = DECISIVE if is_decisive else score * _nearness(statement, focus)
        just_written = written
    if focus in relevance:
        relevance[focus] = 1
    return relevance


def _heaviest(names: Sequence[str], weights: Mapping[str, float]) -> float:
    return max((weights.get(name, 0) for name in names), default=0)


def _nearness(statement: Node, focus: Node) -> float:
    lines = abs(line_of(statement) - line_of(focus))
    return FAR + (1 - FAR) / (1 + lines / HALF_NEAR_LINES)


def _can_lose_memory(statement: Node) -> bool:
    """Memory is lost on the way out, however far from its allocation."""
    return statement.type in JUMPS or (statement.type in SIMPLE and re.search(FREES, text(statement)) is not None)
