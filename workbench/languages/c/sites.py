"""What to read at a probe site in C and C++."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import arguments, bare, callee, own_parts, text, walk_all
from workbench.languages.c.demands import demands
from workbench.languages.c.hazards import hazards, value_of
from workbench.languages.c.types import INT, INTEGERS, POINTERS, Scope
from workbench.languages.sites import Asked, Probe, SitePlan
from workbench.runtime.wire import VALUES

Weighted = Iterator[tuple[str, float]]

PROBES_PER_SITE = 14  # away from a function's focus, where all that fit are kept
CONTROLS = 6  # the nearest conditions around a statement, whose named constants may be its bounds

# How near a value is taken to be to the critical variables, where the data flow does not say.
DERIVED = 0.9  # the share that an operand or a length keeps of its variables' weight
ELEMENT = 0.5  # the same for an element, which says less than its index
MENTIONED = 0.5
UNRELATED = 0.35
GLOBAL = 0.7  # the share that a name keeps if it is not the function's own

# These add up to the chance that a name is a bound.
ANY_BOUND = 0.2
NAMED_AS_BOUND = 0.3
USED_HERE = 0.2


def probes_for(plan: SitePlan, code: Code, scope: Scope, kind: str) -> tuple[Probe, ...]:
    """What was asked for, then what the language demands of the statement, then values by their weight."""
    found = [_asked_for(scope, asked) for asked in plan.asked]
    for demand in demands(code, scope, plan.statement, kind):
        found.append(Probe(demand.condition, "condition", INT, _weight_of(demand.condition, plan.weights), demand))
    weights = _heaviest(_candidates(plan, code, scope, kind))
    for source in sorted(filter(scope.sees, weights), key=lambda one: (-weights[one], one)):
        if probe := _typed(scope, source, weights[source]):
            found.append(probe)
    distinct: dict[str, Probe] = {}
    for probe in found:
        distinct.setdefault(probe.expression, probe)
    return tuple(distinct.values())[: VALUES if plan.is_focus else PROBES_PER_SITE]


def _heaviest(candidates: Weighted) -> dict[str, float]:
    weights: dict[str, float] = {}
    for source, weight in candidates:
        if source and weight > weights.get(source, 0):
            weights[source] = weight
    return weights


def _candidates(plan: SitePlan, code: Code, scope: Scope, kind: str) -> Weighted:
    parts = own_parts(plan.statement)
    for name, weight in plan.weights.items():
        is_element = name.endswith("]") or name.startswith("*")
        yield name, weight * ELEMENT if is_element else weight
    for hazard in hazards(parts, kind):
        for operand in hazard.operands:
            value = value_of(code, plan.function, bare(operand))
            if flow.variables_in(value):
                yield value, DERIVED * _weight_of(value, plan.weights)
    for name in flow.variables(parts):
        yield name, MENTIONED
    yield from _lengths(parts, scope, plan.weights)
    yield from _bounds(plan, scope)
    yield from _constants(plan.statement)


def _lengths(parts: list[Node], scope: Scope, weights: Mapping[str, float]) -> Weighted:
    """Of the strings that the statement hands to a string function."""
    for call in walk_all(parts, "call_expression"):
        if not re.search(r"(?i)str[a-z]|printf", callee(call)):
            continue
        for string in map(flow.path, arguments(call)):
            letter = scope.target(scope.type(string))
            if letter and letter.size == 1:
                yield f"strlen({string})", DERIVED * weights.get(string, UNRELATED)


def _bounds(plan: SitePlan, scope: Scope) -> Weighted:
    """What the critical variables may have to be compared with."""
    used = flow.variables_used(plan.function)

    def chance(name: str) -> float:
        is_named = flow.BOUND_NAME.search(flow.last_name(name)) is not None
        return sum([ANY_BOUND, NAMED_AS_BOUND if is_named else 0, USED_HERE if name in used else 0])

    for name, weight in plan.weights.items():
        for field in scope.fields(name) + scope.fields(flow.owner(name) or name):
            yield field, weight * chance(field)
    for name, variable in scope.variables.items():
        if variable.role != "global":
            yield name, DERIVED * chance(name)
    for name in used:
        yield name, GLOBAL * chance(name)


def _constants(statement: Node) -> Weighted:
    for check in flow.controls(statement)[:CONTROLS]:
        for name in map(text, walk_all(own_parts(check), "identifier")):
            if flow.is_constant(name) and flow.BOUND_NAME.search(name):
                yield name, UNRELATED


def _weight_of(source: str, weights: Mapping[str, float]) -> float:
    return max((weights.get(name, UNRELATED) for name in flow.variables_in(source)), default=UNRELATED)


def _typed(scope: Scope, source: str, weight: float) -> Probe | None:
    """None for what does not fit in a word."""
    found = scope.type(source)
    if not found:
        return None
    if found.kind in POINTERS:
        return Probe(source, "pointer", found, weight)
    if found.kind in INTEGERS and found.size <= 8:
        return Probe(source, "number", found, weight)
    if found.kind == "struct" and re.search(r"(?i)ptr<", found.name):  # a smart pointer: is it set?
        return Probe(source, "condition", found, weight)
    return None


def _asked_for(scope: Scope, asked: Asked) -> Probe:
    if asked.is_condition:
        return Probe(asked.expression, "condition", INT, 1)
    return _typed(scope, asked.expression, 1) or Probe(asked.expression, "number", INT, 1)
