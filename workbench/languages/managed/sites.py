"""What to read at a probe site in Python, JavaScript, Go and Java."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from tree_sitter import Node

from workbench.code import flow
from workbench.code.modules import Routine
from workbench.code.syntax import arguments, callee, holder, text
from workbench.languages.managed.operations import elements
from workbench.languages.sites import SitePlan

READS = 9
# Methods that only tell how much there is, and can be called at any time.
_MEASURE = re.compile(r"(?i)(?:get)?(?:size|length|len|count|remaining|available|readable\w*|capacity|position|tell)")
_FIELD = rb"(?m)^\s*(?:private|protected|public|static|final)\b[^(=;{]*\b%s\s*[=;]"

# How near a value is taken to be to the critical variables, where the data flow does not say.
MEASURED = 0.9  # the share that a measure keeps of its object's weight
MENTIONED = 0.5
NAMED_AS_BOUND = 0.45
VISIBLE = 0.25


def reads_for(plan: SitePlan, routine: Routine) -> dict[str, float]:
    """What was asked for, then the best of the rest, each with its weight."""
    weights: dict[str, float] = {}
    for source, weight in _candidates(routine, plan.statement, plan.weights):
        # In Python, reading an element can make one, as in a defaultdict.
        if "[" not in source or routine.source.dialect.name != "python":
            weights[source] = max(weight, weights.get(source, 0))
    ranked = sorted(weights, key=lambda one: -weights[one])
    readable = (source for source in ranked if can_read(routine, plan.statement, source))
    asked = {one.expression: 1.0 for one in plan.asked}
    return asked | {source: weights[source] for source in islice(readable, READS)}


def can_read(routine: Routine, statement: Node, source: str) -> bool:
    """A compiler refuses a name that is out of scope, where an interpreter only fails to read it."""
    module = routine.source
    node = module.dialect.expression(source)
    if node is None:
        return False
    unknown = set(map(flow.root, flow.variables([node]))) - routine.visible(statement) - {"this", "self"}
    if unknown & routine.locals:
        return False
    return not module.dialect.compiled or all(_is_field(name, module.data) for name in unknown)


def _is_field(name: str, source: bytes) -> bool:
    return re.search(_FIELD % re.escape(name.encode("latin-1")), source) is not None


def _candidates(routine: Routine, statement: Node, near: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    dialect = routine.source.dialect
    yield from near.items()
    for whole, index in elements(statement):
        weight = max(near.get(name, MENTIONED) for name in (whole, *flow.variables([dialect.expression(index)])))
        yield whole, weight
        yield index, weight
        if dialect.has_key:
            yield dialect.has_key.format(index, whole), weight
    for name in flow.mentioned(statement):
        yield name, MENTIONED
    for call in routine.calls:
        whole = flow.path(holder(call))
        if whole and not arguments(call) and _MEASURE.fullmatch(callee(call)):
            yield text(call), MEASURED * near.get(whole, MENTIONED)
    for name in sorted(routine.visible(statement)):
        yield name, NAMED_AS_BOUND if flow.BOUND_NAME.search(name) else VISIBLE
