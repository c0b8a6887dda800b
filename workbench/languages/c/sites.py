"""What to probe in C and C++."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import (
    arguments,
    bare,
    callee,
    own_parts,
    text,
    walk,
)
from workbench.experiment.lab import Lab
from workbench.experiment.places import probed_functions, relevant_statements
from workbench.facts.corrections import AddProbe, EditSpec
from workbench.facts.state import State
from workbench.languages.c.hazards import demands, hazards, value_of
from workbench.languages.c.probes import NativeSite
from workbench.languages.c.target import scope_at
from workbench.languages.c.types import INT, INTEGERS, POINTERS, Scope
from workbench.languages.sites import Probe, When
from workbench.runtime.wire import SITES, VALUES

PROBES_PER_SITE = 14


def plan(state: State, lab: Lab) -> list[NativeSite]:
    code, points = lab.code(state), list[NativeSite]()
    kind = state.failure.kind if state.failure else ""
    asked = list(state.to_probe)
    for function, node in probed_functions(state, code).items():
        lab.check()
        focus = function.statement_at(node.place.line) or function.body
        near = flow.origins(function, focus, node.variables)
        weights = {name: 0.8**distance for name, distance in near.items()}
        own = [(function.statement_from(one.place.line), one) for one in asked if code.function(one.place) is function]
        statements = relevant_statements(function, focus, weights, node.belief, leak=kind == "memory-leak")
        statements |= {statement: 1 for statement, _ in own if statement}
        for statement, relevance in sorted(statements.items(), key=lambda item: item[0].start_byte):
            at_end = statement == function.body
            scope = scope_at(state, lab, function, function.statements[-1] if at_end else statement)
            wanted = [_asked_for(scope, one) for at, one in own if at == statement]
            probes = {probe.expression: probe for probe in wanted}
            for probe in _probes(code, scope, statement, weights, kind):
                probes.setdefault(probe.expression, probe)
            kept = tuple(probes.values())[: VALUES if statement == focus else PROBES_PER_SITE]
            if kept and len(points) < SITES:
                leaving = at_end or statement.type == "return_statement"
                entering = statement == function.statements[0]
                when: When = "exit" if leaving else "entry" if entering else "before"
                points.append(NativeSite(len(points), function, statement, when, kept, node.belief * relevance, scope))
    return points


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
            if flow.is_constant(constant) and constant != "NULL" and flow.BOUND_NAME.search(constant):
                want(constant, 0.4)
    for source in sorted(wanted, key=lambda one: (-wanted[one], one)):
        if probe := _typed(scope, source, wanted[source]):
            yield probe


def _likely_bound(name: str, used: frozenset[str]) -> float:
    return 0.2 + 0.3 * bool(flow.BOUND_NAME.search(flow.last_name(name))) + 0.2 * (name in used)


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
