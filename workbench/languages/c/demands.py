"""What the language demands of an operation's operands, as conditions that can be probed."""

import re
from collections.abc import Callable

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import bare, bracketed, callee, operator, own_parts, part, text
from workbench.languages.c.hazards import SIZED, Hazard, Kind, hazards, value_of
from workbench.languages.c.types import INT, INTEGERS, Scope
from workbench.languages.sites import Demand

_STRING_COPIES = ("strcpy", "strcat", "stpcpy")
_LIMITS = {4: "INT", 8: "LLONG"}  # how limits.h begins the names of a signed type's limits, by its size
_SHORTEST_ARRAY = 2  # an array of one element stands for a flexible member

# By operator: the conditions under which `a` and `b` give a result in range. The plainest comes first.
_WITH_CONSTANT = {
    "+": ["{a} <= {most} - {b}"],
    "-": ["{a} >= {least} + {b}"],
    "*": ["{a} <= {most} / {b}", "{a} >= {least} / {b} && {a} <= {most} / {b}"],
}
_WITH_VARIABLE = {
    "+": ["{b} >= 0 && {a} <= {most} - {b}", "{b} < 0 ? {a} >= {least} - {b} : {a} <= {most} - {b}"],
    "-": ["{b} >= 0 && {a} >= {least} + {b}", "{b} < 0 ? {a} <= {most} + {b} : {a} >= {least} + {b}"],
    "*": ["{a} >= 0 && {b} >= 0 && ({b} == 0 || {a} <= {most} / {b})"],
}


def demands(code: Code, scope: Scope, statement: Node, failure_kind: str) -> list[Demand]:
    """Of every operation in the statement that can end in this kind of failure."""
    found: list[Demand] = []
    for hazard in hazards(own_parts(statement), failure_kind):
        values = _values(code, scope, hazard)
        if _has_subject(hazard, values):
            found += _BY_KIND[hazard.kind](code, scope, hazard.node, values)
        if failure_kind == "null-dereference":
            found += _not_null(scope, values if hazard.kind == "call" else values[-1:])
    return list(dict.fromkeys(found))


def _values(code: Code, scope: Scope, hazard: Hazard) -> list[str]:
    if hazard.kind == "arithmetic":  # a cast decides in which type the result must fit
        return [value_of(code, scope.function, operand) for operand in hazard.operands]
    return [value_of(code, scope.function, bare(operand)) for operand in hazard.operands]


def _has_subject(hazard: Hazard, values: list[str]) -> bool:
    """A constant index, divisor or shift count needs no check."""
    if hazard.kind in ("call", "arithmetic"):
        return True
    return any(map(flow.variables_in, values[:1]))


def _not_null(scope: Scope, values: list[str]) -> list[Demand]:
    return [
        Demand(f"{value} != NULL", f"{value} can be null where it is used.")
        for value in filter(flow.variables_in, values)
        if scope.kind(value) == "pointer"
    ]


def _of_pointer(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    """The code does not say how far a pointer may go."""
    return []


def _of_division(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    divisor = values[0]
    return [Demand(f"{bracketed(divisor, '[-+*]')} != 0", f"The divisor {divisor} can be zero.")]


def _of_shift(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    count = values[0]
    shifted = scope.type(text(part(node, "left"))) or INT
    width = 8 * max(shifted.size, INT.size)  # a narrower type is promoted
    return [_below(scope, count, str(width), width, f"The shift count {count} is not held below {width}.")]


def _of_index(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    index = values[0]
    array = values[-1]
    length = _length(scope, array)
    if length < _SHORTEST_ARRAY:
        return []
    limit = _declared_length(code, scope, array) or _length_by_sizeof(scope, array)
    cause = f"The index {index} is not held within the {length} elements of {array}."
    return [_below(scope, index, limit, length, cause)]


def _length(scope: Scope, array: str) -> int:
    found = scope.type(array)
    if not found or found.kind != "array":
        return 0
    return found.length or 0


def _declared_length(code: Code, scope: Scope, array: str) -> str:
    """The constants that the array's declaration names, if they can be used here."""
    name = flow.last_name(array)
    here = scope.function.source.file
    declaration = rf"[\w*]\s+\**{re.escape(name)}\s*\[\s*([A-Za-z_][\w +*-]*?)\s*\]\s*[;=,]"
    nearest_first = sorted(code.files, key=lambda file: file != here)
    for source, line in code.matching(name, declaration, nearest_first):
        size = re.search(declaration, source.line(line))
        if not size or not all(map(flow.is_constant, re.findall(r"[A-Za-z_]\w*", size[1]))):
            continue
        if source.file == here or all(code.macro(word, here) for word in re.findall(r"[A-Z_]\w*", size[1])):
            return size[1]
    return ""


def _length_by_sizeof(scope: Scope, array: str) -> str:
    element = scope.target(scope.type(array))
    if element and element.size == 1:
        return f"sizeof({array})"
    return f"sizeof({array}) / sizeof({array}[0])"


def _below(scope: Scope, value: str, limit: str, number: int, cause: str) -> Demand:
    """That the value is from zero to below the limit, which the code spells as `limit` and which is `number`."""
    operand = bracketed(value, "[-+*/]")
    high = str(number - 1) if limit.isdigit() else f"{limit} - 1"
    if _can_be_negative(scope, value):
        return Demand(f"{operand} >= 0 && {operand} < {limit}", cause, value, "0", high, number - 1)
    return Demand(f"{operand} < {limit}", cause, value, "", high, number - 1)


def _can_be_negative(scope: Scope, value: str) -> bool:
    found = scope.type(value)
    if not found or not found.signed:
        return False
    changes = [write for write in flow.writes_in(scope.function) if write.target == value]
    return not changes or not all(map(_counts_up, changes))


def _counts_up(write: flow.Write) -> bool:
    return operator(write.node) == "++" or text(write.value).isdigit()


def _of_call(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    name = callee(node)
    if name in SIZED:
        return _of_sized_call(scope, name, values)
    if name in _STRING_COPIES and _are_two(values):
        return _of_string_copy(scope, name, *values)
    return []


def _of_sized_call(scope: Scope, name: str, values: list[str]) -> list[Demand]:
    buffers_at, length_at = SIZED[name]
    if len(values) <= length_at or not flow.variables_in(values[length_at]):
        return []
    length = values[length_at]
    found = []
    for position in buffers_at:
        as_sum = re.sub(r"^&(.*)\[(.*)\]$", r"\1 + \2", values[position])
        array, _, offset = as_sum.partition(" + ")
        if scope.kind(array) != "array":
            continue
        room = f"sizeof({array})"
        if offset:
            room += f" - {bracketed(offset)}"
        cause = f"{name} is given the length {length}, which can exceed the room in {array}."
        found.append(Demand(f"{bracketed(length, '[-+*/]')} <= {room}", cause, length, "", room))
    return found


def _of_string_copy(scope: Scope, name: str, target: str, source: str) -> list[Demand]:
    if scope.kind(target) != "array":
        return []
    needed = f"strlen({source})"
    if name == "strcat":
        needed = f"strlen({target}) + {needed}"
    return [Demand(f"{needed} < sizeof({target})", f"{name} copies {source} whatever the room in {target}.")]


def _of_arithmetic(code: Code, scope: Scope, node: Node, values: list[str]) -> list[Demand]:
    if not _are_two(values):
        return []
    symbol = operator(node)[0]
    left, right = values
    if flow.variables_in(left):
        return _no_overflow(scope, left, symbol, right)
    if symbol == "-":  # its sides cannot change places
        return []
    return _no_overflow(scope, right, symbol, left)


def _no_overflow(scope: Scope, left: str, symbol: str, right: str) -> list[Demand]:
    a = bracketed(left, r"\*")
    b = bracketed(right)
    result = scope.type(f"{a} {symbol} {b}")
    if not result or result.kind not in INTEGERS or not result.signed or result.size not in _LIMITS:
        return []
    prefix = _LIMITS[result.size]
    forms = _WITH_VARIABLE if flow.variables_in(right) else _WITH_CONSTANT
    cause = f"{left} {symbol} {right} can leave the range of {result.name}."
    return [Demand(form.format(a=a, b=b, most=f"{prefix}_MAX", least=f"{prefix}_MIN"), cause) for form in forms[symbol]]


def _are_two(values: list[str]) -> bool:
    return len(values) == 2 and all(values)


_BY_KIND: dict[Kind, Callable[[Code, Scope, Node, list[str]], list[Demand]]] = {
    "index": _of_index,
    "pointer": _of_pointer,
    "call": _of_call,
    "divide": _of_division,
    "shift": _of_shift,
    "arithmetic": _of_arithmetic,
}
