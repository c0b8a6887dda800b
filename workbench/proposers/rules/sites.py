"""Where to probe, and what."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import (
    JUMPS,
    LOOPS,
    SIMPLE,
    ancestors,
    arguments,
    bare,
    callee,
    contains,
    line_of,
    own_parts,
    text,
    walk,
)
from workbench.facts import exploration
from workbench.facts.corrections import AddProbe, EditSpec
from workbench.facts.state import State
from workbench.lab.lab import Lab
from workbench.lab.wire import SITES, VALUES
from workbench.languages.c.hazards import FREES, demands, hazards, value_of
from workbench.languages.c.probes import Point, Probe
from workbench.languages.c.types import INT, INTEGERS, POINTERS, Scope

# A probe costs about a millisecond to compile, so these bound the probed build at a few seconds.
FUNCTIONS = 10
FILES = 4
SITES_AT_FULL_BELIEF = 36
PROBES_PER_SITE = 14
_COPIES = re.compile(r"mem(cpy|move|set)\b.*sizeof|\*\w+ = \*\w+;")
BOUND_NAME = re.compile(r"(?i)len|size|end|count|max|cap|limit|num|last|avail|left|remain|total|alloc|used|^n$|cnt|nr")


def plan(state: State, lab: Lab) -> list[Point]:
    code, points = lab.code(state), list[Point]()
    kind = state.failure.kind if state.failure else ""
    asked = list(state.to_probe)
    for function, node in _functions(state, code, asked).items():
        lab.check()
        focus = function.statement_at(node.place.line) or function.body
        near = flow.origins(function, focus, node.variables)
        weights = {name: 0.8**distance for name, distance in near.items()}
        own = [(function.statement_from(one.place.line), one) for one in asked if code.function(one.place) is function]
        statements = _statements(function, focus, weights, node.belief, leak=kind == "memory-leak")
        statements |= {statement: 1 for statement, _ in own if statement}
        for statement, relevance in sorted(statements.items(), key=lambda item: item[0].start_byte):
            at_end = statement == function.body
            scope = lab.scope(state, function, function.statements[-1] if at_end else statement)
            wanted = [_asked_for(scope, one) for at, one in own if at == statement]
            probes = {probe.expression: probe for probe in wanted}
            for probe in _probes(code, scope, statement, weights, kind):
                probes.setdefault(probe.expression, probe)
            kept = tuple(probes.values())[: VALUES if statement == focus else PROBES_PER_SITE]
            if kept and len(points) < SITES:
                leaving = at_end or statement.type == "return_statement"
                entering = statement == function.statements[0]
                when = "exit" if leaving else "entry" if entering else "before"
                points.append(Point(len(points), scope, statement, when, kept, node.belief * relevance))  # type: ignore[arg-type]
    return points


def _functions(state: State, code: Code, asked: list[AddProbe | EditSpec]) -> dict[Function, exploration.Node]:
    by_place = {node.place: node for node in state.exploration.nodes}
    chosen: dict[Function, exploration.Node] = {}
    for node in (by_place[place] for place in state.exploration.chain if place in by_place):
        function, files = code.function(node.place), {one.source for one in chosen}
        room = len(chosen) < FUNCTIONS and function and (function.source in files or len(files) < FILES)
        if function and room and function.statements and not code.is_harness(node.place.file):
            chosen.setdefault(function, node)
    for one in asked:
        if function := code.function(one.place):
            chosen.setdefault(function, exploration.Node(place=one.place, relation="engineer"))
    return chosen


def _statements(
    function: Function, focus: Node, weights: Mapping[str, float], belief: float, *, leak: bool
) -> dict[Node, float]:
    """The statements most worth a look, each with its relevance. A span needs the entry and the exits too."""
    reach = max((loop.end_byte for loop in ancestors(focus, *LOOPS)), default=focus.end_byte)
    relevance: dict[Node, float] = {}
    carried = 0.0
    for statement in function.statements:
        parts = own_parts(statement)
        written = max((weights.get(write.target, 0) for write in flow.writes(parts)), default=0)
        read = max((weights.get(name, 0) for name in flow.variables(parts)), default=0)
        around = 0.8 if contains(statement, focus) else 0
        nearness = 1 / (1 + abs(line_of(statement) - line_of(focus)) / 40)
        late = 0.6 if statement.start_byte > reach and not carried else 1
        score = max(0.9 * written, 0.7 * read, 0.9 * carried, around, 0.3)
        relevance[statement] = 1 if statement == focus else score * (0.6 + 0.4 * nearness) * late
        if leak and (statement.type in JUMPS or (re.search(FREES, text(statement)) and statement.type in SIMPLE)):
            relevance[statement] = 0.95  # memory is lost on the way out, however far from its allocation
        if _COPIES.match(text(statement)) and read:  # it writes every field at once
            relevance[statement] = max(relevance[statement], 0.95)
        carried = written  # a value is checked just after it is set
    best = sorted(relevance, key=lambda one: -relevance[one])[: max(8, int(SITES_AT_FULL_BELIEF * belief**2))]
    last = function.statements[-1]
    span = [function.statements[0], last if last.type == "return_statement" else function.body]
    return {statement: relevance.get(statement, 0.3) for statement in (*best, *span)}


def _probes(code: Code, scope: Scope, statement: Node, weights: Mapping[str, float], kind: str) -> Iterator[Probe]:
    function, parts = scope.function, own_parts(statement)
    for demand in demands(code, scope, statement, kind):
        weight = max((weights.get(name, 0.3) for name in flow.variables_in(demand.condition)), default=0.3)
        yield Probe(demand.condition, "condition", INT, weight, demand)
    wanted: dict[str, float] = {}

    def want(source: str, weight: float) -> None:
        if source and weight > wanted.get(source, 0) and scope.sees(source):
            wanted[source] = weight

    for name, weight in weights.items():
        want(name, weight * (0.5 if name.endswith("]") or name.startswith("*") else 1))
    for hazard in hazards(parts, kind):
        for value in (value_of(code, function, bare(operand)) for operand in hazard.operands):
            want(value, 0.9 * max((weights.get(name, 0.4) for name in flow.variables_in(value)), default=0))
    for call in (call for top in parts for call in walk(top, "call_expression")):
        for string in map(flow.path, arguments(call) if re.search(r"(?i)str[a-z]|printf", callee(call)) else ()):
            if (letter := scope.target(scope.type(string))) and letter.size == 1:
                want(f"strlen({string})", 0.9 * weights.get(string, 0.4))
    used = flow.variables_used(function)
    for name in flow.variables(parts):
        want(name, 0.5)
    for name, weight in weights.items():
        for field in scope.fields(name) + scope.fields(flow.owner(name) or name):
            want(field, weight * _likely_bound(field, used))
    for name, variable in scope.variables.items():
        if variable.role != "global" or name in used:
            want(name, 0.9 * _likely_bound(name, used) * (0.7 if variable.role == "global" else 1))
    for name in sorted(used):
        want(name, 0.7 * _likely_bound(name, used))
    for check in flow.controls(statement)[:6]:
        for constant in (text(one) for top in own_parts(check) for one in walk(top, "identifier")):
            if flow.is_constant(constant) and constant != "NULL" and BOUND_NAME.search(constant):
                want(constant, 0.4)
    for source in sorted(wanted, key=lambda one: (-wanted[one], one)):
        if probe := _typed(scope, source, wanted[source]):
            yield probe


def _likely_bound(name: str, used: frozenset[str]) -> float:
    return 0.2 + 0.3 * bool(BOUND_NAME.search(flow.last_name(name))) + 0.2 * (name in used)


def _typed(scope: Scope, source: str, weight: float) -> Probe | None:
    found = scope.type(source)
    if found and found.kind in (*INTEGERS, *POINTERS) and (found.size <= 8 or found.kind == "array"):
        return Probe(source, "pointer" if found.kind in POINTERS else "number", found, weight)
    if found and found.kind == "struct" and re.search(r"(?i)ptr<", found.name):  # a smart pointer: is it set?
        return Probe(source, "condition", found, weight)
    return None


def _asked_for(scope: Scope, correction: AddProbe | EditSpec) -> Probe:
    if isinstance(correction, EditSpec):
        return Probe(correction.condition, "condition", INT, 1)
    return _typed(scope, correction.expression, 1) or Probe(correction.expression, "number", INT, 1)
