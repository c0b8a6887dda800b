"""What to read at each probe site."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.modules import Routine
from workbench.code.syntax import arguments, callee, holder, text
from workbench.experiment.lab import Lab
from workbench.experiment.places import probed_functions, relevant_statements
from workbench.facts.corrections import EditSpec
from workbench.facts.state import State
from workbench.languages.managed.columns import columns, elements
from workbench.languages.managed.probes import ManagedSite, failing_samples
from workbench.languages.sites import When

SITES = 90  # each costs an interpreter microseconds at every hit
READS = 9
# Methods that only tell how much there is, and can be called at any time.
_MEASURE = re.compile(r"(?i)(?:get)?(?:size|length|len|count|remaining|available|readable\w*|capacity|position|tell)")


def plan(state: State, lab: Lab, dialect: Dialect) -> list[ManagedSite]:
    """Types are only known at run time, so the reported input runs first, and its values decide the columns."""
    code, watches, weights = lab.code(state), list[ManagedSite](), list[Mapping[str, float]]()
    asked: list[dict[str, bool]] = []  # at each site, with whether it is a condition
    for function, node in probed_functions(state, code).items():
        assert isinstance(function, Routine)
        focus = function.statement_at(node.place.line) or function.body
        near = {name: 0.8**distance for name, distance in flow.origins(function, focus, node.variables).items()}
        told = [
            (function.statement_from(one.place.line), one)
            for one in state.to_probe
            if code.function(one.place) is function
        ]
        statements = relevant_statements(function, focus, near, node.belief, leak=False)
        statements |= {statement: 1 for statement, _ in told if statement}
        for statement, relevance in sorted(statements.items(), key=lambda item: item[0].start_byte):
            own = {
                one.condition if isinstance(one, EditSpec) else one.expression: isinstance(one, EditSpec)
                for at, one in told
                if at == statement
            }
            wanted = dict.fromkeys(own, 1.0) | _wanted(function, statement, near)
            if wanted and statement != function.body and (own or len(watches) < SITES):
                leaving, entering = statement.type == "return_statement", statement == function.statements[0]
                when: When = "exit" if leaving else "entry" if entering else "before"
                watches.append(
                    ManagedSite(len(watches), function, statement, when, (), node.belief * relevance, tuple(wanted))
                )
                weights.append(wanted)
                asked.append(own)
    assert state.failure
    seen = failing_samples(state, lab, dialect, watches)
    return [
        replace(one, probes=columns(one, state.failure, seen.get(one.number), weight, own))
        for one, weight, own in zip(watches, weights, asked, strict=True)
    ]


def can_read(routine: Routine, statement: Node, source: str) -> bool:
    """A compiler refuses a name that is out of scope, where an interpreter only fails to read it."""
    module, node = routine.source, routine.source.dialect.expression(source)
    if node is None:
        return False
    visible = routine.visible(statement)
    for name in {flow.root(one) for one in flow.variables([node])} - visible - {"this", "self"}:
        is_field = re.search(
            rb"(?m)^\s*(?:private|protected|public|static|final)\b[^(=;{]*\b%s\s*[=;]" % name.encode("latin-1"),
            module.data,
        )
        if name in routine.locals or (module.dialect.compiled and not is_field):
            return False
    return True


def _wanted(routine: Routine, statement: Node, near: Mapping[str, float]) -> dict[str, float]:
    dialect, wanted = routine.source.dialect, dict[str, float]()

    def want(source: str, weight: float) -> None:
        # Reading an element can make one, as in a defaultdict, and reading a method says nothing.
        if weight > wanted.get(source, 0) and ("[" not in source or dialect.name != "python"):
            wanted[source] = weight

    for name, weight in near.items():
        want(name, weight)
    for whole, index in elements(statement):
        weight = max(near.get(name, 0.5) for name in (whole, *flow.variables([dialect.expression(index)])))
        for source in (whole, index, *[dialect.has_key.format(index, whole)] * bool(dialect.has_key)):
            want(source, weight)
    for name in flow.mentioned(statement):
        want(name, 0.5)
    for call in routine.calls:
        if not arguments(call) and _MEASURE.fullmatch(callee(call)) and (whole := flow.path(holder(call))):
            want(text(call), 0.9 * near.get(whole, 0.5))
    for name in sorted(routine.visible(statement)):
        want(name, 0.45 if flow.BOUND_NAME.search(name) else 0.25)
    best = (one for one in sorted(wanted, key=lambda one: -wanted[one]) if can_read(routine, statement, one))
    return {source: wanted[source] for source, _ in zip(best, range(READS), strict=False)}
