"""The operations in a statement that can fail, what they depend on, and what the language demands of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import (
    ancestors,
    arguments,
    bare,
    bracketed,
    callee,
    expression,
    index_of,
    operator,
    own_parts,
    part,
    text,
    walk,
)
from workbench.languages.c.types import INTEGERS, Scope
from workbench.languages.sites import Demand

Kind = Literal["index", "pointer", "call", "divide", "shift", "arithmetic"]
# Library functions that touch memory: the positions of their buffers, and of their length.
SIZED: dict[str, tuple[tuple[int, ...], int]] = {
    **dict.fromkeys(("memcpy", "memmove", "memcmp"), ((0, 1), 2)),
    **dict.fromkeys(("memset", "strncpy", "memchr"), ((0,), 2)),
    **dict.fromkeys(("read", "recv", "write", "pread"), ((1,), 2)),
    **dict.fromkeys(("snprintf", "vsnprintf", "fgets"), ((0,), 1)),
    **dict.fromkeys(("fread", "fwrite"), ((0,), 2)),
}
STRING_WRITERS = ("strcpy", "strcat", "stpcpy", "sprintf")
FREES = r"(?i:free|destroy|delete|release|close|unref|clean_?up|dispose|unlock)"
ALLOCATES = r"(?i:alloc|strn?dup|_new\b|\bnew\b)"
_PURE = {"strlen", "abs", "labs", "ntohl", "ntohs", "size", "length", "empty", "get"}
_FOR_FAILURE: dict[str, tuple[Kind, ...]] = {
    "division-by-zero": ("divide",),
    "invalid-shift": ("shift",),
    "integer-overflow": ("arithmetic",),
    "uninitialized-value": (),  # any value that the statement reads
}
_LIMITS = {4: "INT", 8: "LLONG"}


@dataclass(frozen=True)
class Hazard:
    kind: Kind
    node: Node
    operands: tuple[Node, ...]  # those that decide whether it fails


def hazards(parts: list[Node], failure_kind: str) -> list[Hazard]:
    """Those that can end in this kind of failure."""
    kinds = _FOR_FAILURE.get(failure_kind, ("index", "pointer", "call"))
    nodes = (node for top in parts for node in walk(top) if not any(ancestors(node, "sizeof_expression")))
    return [hazard for node in nodes if (hazard := _hazard(node)) and hazard.kind in kinds]


def critical_variables(code: Code, function: Function, statement: Node, failure_kind: str) -> list[str]:
    """Macros are written out, since the access often lies inside one."""
    parts = own_parts(statement)
    for top in [
        one for own in parts for one in walk(own, "subscript_expression", "pointer_expression", "call_expression")
    ]:
        written_out = code.expanded(text(top), function.source.file)
        if written_out != text(top) and (tree := expression(written_out)):
            parts = [tree, *parts]
    found = hazards(parts, failure_kind)
    return flow.variables(operand for hazard in found for operand in hazard.operands) or flow.variables(parts)


def value_of(code: Code, function: Function, node: Node | None) -> str:
    """An operand as an expression that can be evaluated early and twice; or nothing."""
    if node is None or (plain := flow.pure(node)):
        return plain if node else ""
    tree = expression(code.expanded(text(node), function.source.file))
    if tree is None or any(walk(tree, "assignment_expression", "update_expression")):
        return ""
    calls = walk(tree, "call_expression")
    return text(node) if all(_is_pure(code, callee(call), function.source.file) for call in calls) else ""


def demands(code: Code, scope: Scope, statement: Node, failure_kind: str) -> list[Demand]:
    found = (
        demand
        for hazard in hazards(own_parts(statement), failure_kind)
        for demand in _demands(code, scope, hazard, failure_kind)
    )
    return list(dict.fromkeys(found))


def length_of(code: Code, scope: Scope, array: str) -> tuple[str, int] | None:
    """An array's length: as the code names it, and as a number."""
    found = scope.type(array)
    if not found or found.kind != "array" or not found.length or found.length < 2:
        return None
    name, near = flow.last_name(array), scope.function.source.file
    declared = rf"[\w*]\s+\**{re.escape(name)}\s*\[\s*([A-Za-z_][\w +*-]*?)\s*\]\s*[;=,]"
    for source, line in code.matching(name, declared, [near, *(file for file in code.files if file != near)]):
        size = re.search(declared, source.line(line))
        if size and all(map(flow.is_constant, re.findall(r"[A-Za-z_]\w*", size[1]))):
            visible = source.file == near or all(code.macro(word, near) for word in re.findall(r"[A-Z_]\w*", size[1]))
            if visible:
                return size[1], found.length
    element = scope.target(found)
    return f"sizeof({array})" + ("" if element and element.size == 1 else f" / sizeof({array}[0])"), found.length


def _hazard(node: Node) -> Hazard | None:
    symbol = operator(node).removesuffix("=") if node.type == "assignment_expression" else operator(node)
    kind: Kind
    if node.type == "subscript_expression":
        kind, operands = "index", [index_of(node), part(node, "argument")]
    elif (node.type, symbol) in (("pointer_expression", "*"), ("field_expression", "->")):
        kind, operands = "pointer", [part(node, "argument")]
    elif node.type in ("call_expression", "delete_expression"):
        kind, operands = "call", [*(arguments(node) if node.type == "call_expression" else node.named_children)]
    elif node.type not in ("binary_expression", "assignment_expression", "unary_expression", "update_expression"):
        return None
    elif symbol in ("/", "%", "<<", ">>"):
        kind, operands = "divide" if symbol in "/%" else "shift", [part(node, "right")]
    elif symbol in ("+", "-", "*", "++", "--"):
        kind, operands = "arithmetic", [part(node, name) for name in ("left", "right", "argument")]
    else:
        return None
    return Hazard(kind, node, tuple(filter(None, operands)))


def _demands(code: Code, scope: Scope, hazard: Hazard, failure_kind: str) -> Iterator[Demand]:
    values = [
        value_of(code, scope.function, bare(one) if hazard.kind != "arithmetic" else one) for one in hazard.operands
    ]
    first = values[0] if values else ""
    if hazard.kind == "call":
        yield from _call_demands(scope, callee(hazard.node), values)
    elif not first or not flow.variables_in(first):
        if hazard.kind == "arithmetic" and len(values) == 2 and all(values) and operator(hazard.node)[0] != "-":
            yield from _overflow_demands(scope, operator(hazard.node)[0], values[1], values[0])
    elif hazard.kind == "divide":
        yield Demand(f"{bracketed(first, '[-+*]')} != 0", f"The divisor {first} can be zero.")
    elif hazard.kind == "shift":
        shifted = scope.type(text(part(hazard.node, "left")))
        width = 8 * max(shifted.size if shifted else 4, 4)
        yield from _range(scope, first, str(width), width, f"The shift count {first} is not held below {width}.")
    elif hazard.kind == "arithmetic" and all(values) and len(values) == 2:
        yield from _overflow_demands(scope, operator(hazard.node)[0], *values)
    elif hazard.kind == "index" and (length := length_of(code, scope, values[-1])):
        cause = f"The index {first} is not held within the {length[1]} elements of {values[-1]}."
        yield from _range(scope, first, *length, cause)
    if failure_kind == "null-dereference":
        for value in values if hazard.kind == "call" else values[-1:]:
            if value and flow.variables_in(value) and scope.kind(value) == "pointer":
                yield Demand(f"{value} != NULL", f"{value} can be null where it is used.")


def _range(scope: Scope, value: str, limit: str, number: int, cause: str) -> Iterator[Demand]:
    found, operand = scope.type(value), bracketed(value, "[-+*/]")
    high = str(number - 1) if limit.isdigit() else f"{limit} - 1"
    changes = [write for write in flow.writes_in(scope.function) if write.target == value]
    counts_up = changes and all(operator(one.node) == "++" or text(one.value).isdigit() for one in changes)
    if found and found.signed and not counts_up:
        yield Demand(f"{operand} >= 0 && {operand} < {limit}", cause, value, "0", high, number - 1)
    else:
        yield Demand(f"{operand} < {limit}", cause, value, "", high, number - 1)


def _call_demands(scope: Scope, name: str, values: list[str]) -> Iterator[Demand]:
    if name in SIZED and len(values) > SIZED[name][1] and (length := values[SIZED[name][1]]):
        for buffer in (values[position] for position in SIZED[name][0]):
            array, _, offset = re.sub(r"^&(.*)\[(.*)\]$", r"\1 + \2", buffer).partition(" + ")
            if scope.kind(array) == "array" and flow.variables_in(length):
                room = f"sizeof({array})" + (f" - {bracketed(offset)}" if offset else "")
                cause = f"{name} is given the length {length}, which can exceed the room in {array}."
                yield Demand(f"{bracketed(length, '[-+*/]')} <= {room}", cause, length, "", room)
    if name in STRING_WRITERS[:3] and len(values) == 2 and all(values) and scope.kind(values[0]) == "array":
        used = f"strlen({values[0]}) + " if name == "strcat" else ""
        cause = f"{name} copies {values[1]} whatever the room in {values[0]}."
        yield Demand(f"{used}strlen({values[1]}) < sizeof({values[0]})", cause)


def _overflow_demands(scope: Scope, symbol: str, left: str, right: str) -> Iterator[Demand]:
    a, b = bracketed(left, r"\*"), bracketed(right)
    result = scope.type(f"{a} {symbol} {b}")
    if not result or result.kind not in INTEGERS or not result.signed or result.size not in _LIMITS:
        return
    most, least = (f"{_LIMITS[result.size]}_{end}" for end in ("MAX", "MIN"))
    cause, fixed = f"{left} {symbol} {right} can leave the range of {result.name}.", not flow.variables_in(right)
    conditions = {
        "+": [f"{a} <= {most} - {b}", f"{b} < 0 ? {a} >= {least} - {b} : {a} <= {most} - {b}"],
        "-": [f"{a} >= {least} + {b}", f"{b} < 0 ? {a} <= {most} + {b} : {a} >= {least} + {b}"],
        "*": [f"{a} <= {most} / {b}", f"{a} >= {least} / {b} && {a} <= {most} / {b}"],
    }[symbol]
    if not fixed and symbol == "*":
        conditions = [f"{a} >= 0 && {b} >= 0 && ({b} == 0 || {a} <= {most} / {b})"]
    elif not fixed:
        conditions[0] = f"{b} >= 0 && {conditions[0]}"
    elif symbol != "*":
        del conditions[1]
    yield from (Demand(condition, cause) for condition in conditions)


def _is_pure(code: Code, name: str, near: str, depth: int = 2) -> bool:
    if name in _PURE or name.lower().endswith("strlen"):
        return True
    found = code.definitions(name, near) if depth and name.isidentifier() else []
    return bool(found) and all(
        all(write.target in one.locals for write in flow.writes([one.body]))
        and b"static" not in (one.body.text or b"")
        and all(_is_pure(code, callee(call), one.source.file, depth - 1) for call in one.calls)
        for one in found
    )
