"""Hold a value within its bounds, instead of giving up."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import Piece, block
from workbench.code.syntax import arguments, bare, bracketed, callee, expression, negated, operator, part, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.hazards import SIZED
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, before, candidate, nodes, replaced
from workbench.propose.reasons import Fit

NAMED_SIZES = 2  # variables that are tried as a buffer's size
_STEPS = {"<": -1, "<=": 0, ">=": 0, ">": 1}  # from a bound to the nearest value that it allows
_SPELLED_STEPS = {-1: " - 1", 0: "", 1: " + 1"}
_BOUNDED_FORMS = {
    "sprintf": "snprintf({buffer}, {room}, {rest})",
    "vsprintf": "vsnprintf({buffer}, {room}, {rest})",
    "strcpy": 'snprintf({buffer}, {room}, "%s", {rest})',
    "strcat": "strncat({buffer}, {rest}, {room} - strlen({buffer}) - 1)",
}


def clamps(context: EditContext) -> Iterator[Candidate]:
    """A number that every comparison in a RepairSpec bounds is set to the nearest value that they allow.

    That goes on with another number than the input gave, so the file must already do it to this one.
    """
    for required in context.requirements:
        comparisons = _conjuncts(expression(required.condition))
        limits = list(map(_limits, comparisons))
        for name in limits[0]:
            is_bounded = required.site.scope.kind(name) in ("int", "enum") and all(name in one for one in limits)
            if is_bounded and (required.is_stated or _is_clamped_elsewhere(required.site, name)):
                checks = "\n".join(_clamping(one, name) for one in comparisons)
                piece = before(required.site, checks)
                yield required.candidate("clamp", f"Clamp {name}", "statement", Fit.POSSIBLE, [piece])


def bounded_calls(context: EditContext) -> Iterator[Candidate]:
    """A library call that writes is told the room that there is."""
    for site in context.firing:
        for call in filter(arguments, nodes(site, "call_expression")):
            name = callee(call)
            for room, rank in _rooms(site, text(arguments(call)[0])):
                for piece in _bounded(site, call, room):
                    yield candidate(site, "clamp", f"Bound the {name}", f"{name} stays within {room}", rank, piece)


def _is_clamped_elsewhere(site: NativeSite, variable: str) -> bool:
    """As in `if (level > TOP) level = TOP;`, or in `level = MIN(level, TOP)`."""
    name = re.escape(flow.last_name(variable))
    by_check = rf"\b{name} *[<>]=? *(?P<limit>\w+)[^;{{]*\{{?\s*[\w.>-]*\b{name} = (?P=limit)\b"
    by_call = rf"\b{name} = [\w:]*(?i:min|max|clamp)\w* ?\("
    return re.search(f"{by_check}|{by_call}", site.function.source.data.decode("latin-1")) is not None


def _rooms(site: NativeSite, buffer: str) -> Iterator[tuple[str, Rank]]:
    if site.scope.kind(buffer) == "array":
        yield f"sizeof({buffer})", Rank.FOUNDED
    sizes = [one for one in site.probes if one.kind == "number" and "size" in one.expression.lower()]
    for size in sizes[:NAMED_SIZES]:
        yield size.expression, Rank.LIKELY


def _bounded(site: NativeSite, call: Node, room: str) -> Iterator[Piece]:
    """The call's bounded sibling, or the call with the room in place of a constant length."""
    name = callee(call)
    given = arguments(call)
    if name in _BOUNDED_FORMS:
        rest = ", ".join(map(text, given[1:]))
        yield replaced(site, call, _BOUNDED_FORMS[name].format(buffer=text(given[0]), room=room, rest=rest))
    elif name in SIZED:
        length = given[SIZED[name][1] :][:1]
        if length and not flow.variables(length):
            yield replaced(site, length[0], room)
            yield replaced(site, length[0], f"{room} - 1")


def _clamping(comparison: Node | None, name: str) -> str:
    return block(f"if ({negated(text(comparison))})", f"{name} = {_limits(comparison)[name]};")


def _conjuncts(node: Node | None) -> list[Node | None]:
    node = bare(node)
    if operator(node) == "&&":
        return _conjuncts(part(node, "left")) + _conjuncts(part(node, "right"))
    return [node]


def _limits(comparison: Node | None) -> dict[str, str]:
    """Each variable that the comparison bounds, with the nearest value that it allows."""
    step = _STEPS.get(operator(comparison))
    if step is None:
        return {}
    left = bare(part(comparison, "left"))
    bound = text(part(comparison, "right"))
    limit = str(int(bound) + step) if bound.isdecimal() else bound + _SPELLED_STEPS[step]
    limits = {flow.path(left): limit}
    if operator(left) == "+":
        first = part(left, "left")
        second = part(left, "right")
        limits[flow.path(second)] = f"{limit} - {bracketed(text(first))}"
        limits[flow.path(first)] = f"{limit} - {bracketed(text(second))}"
    limits.pop("", None)  # what is no variable has no path
    return limits
