"""The operations in a statement that can fail, and what they depend on."""

from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import (
    ancestors,
    arguments,
    callee,
    expression,
    index_of,
    operator,
    own_parts,
    part,
    parts,
    text,
    walk,
    walk_all,
)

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
_ACCESSES: tuple[Kind, ...] = ("index", "pointer", "call")  # for any other failure
_OPERATIONS = ("binary_expression", "assignment_expression", "unary_expression", "update_expression")
_BY_OPERATOR: dict[str, Kind] = {
    **dict.fromkeys(("/", "%"), "divide"),
    **dict.fromkeys(("<<", ">>"), "shift"),
    **dict.fromkeys(("+", "-", "*", "++", "--"), "arithmetic"),
}
_CALL_DEPTH = 2  # how far calls are followed to show that a function changes nothing


@dataclass(frozen=True)
class Hazard:
    kind: Kind
    node: Node
    operands: tuple[Node, ...]  # those that decide whether it fails


def hazards(tops: list[Node], failure_kind: str) -> list[Hazard]:
    """Those in these trees that can end in this kind of failure."""
    kinds = _FOR_FAILURE.get(failure_kind, _ACCESSES)
    found = filter(None, map(_hazard, walk_all(tops)))
    return [hazard for hazard in found if hazard.kind in kinds and _is_evaluated(hazard.node)]


def critical_variables(code: Code, function: Function, statement: Node, failure_kind: str) -> list[str]:
    """Macros are written out, since the access often lies inside one."""
    tops = own_parts(statement)
    for access in walk_all(own_parts(statement), "subscript_expression", "pointer_expression", "call_expression"):
        written_out = code.expanded(text(access), function.source.file)
        if written_out != text(access) and (tree := expression(written_out)):
            tops.insert(0, tree)
    operands: list[Node] = []
    for hazard in hazards(tops, failure_kind):
        operands += hazard.operands
    return flow.variables(operands) or flow.variables(tops)


def value_of(code: Code, function: Function, node: Node | None) -> str:
    """An operand as an expression that can be evaluated early and twice; or nothing."""
    if node is None:
        return ""
    if plain := flow.pure(node):
        return plain
    file = function.source.file
    tree = expression(code.expanded(text(node), file))
    if tree is None or any(walk(tree, "assignment_expression", "update_expression")):
        return ""
    if all(_is_pure(code, callee(call), file, _CALL_DEPTH) for call in walk(tree, "call_expression")):
        return text(node)
    return ""


def _is_evaluated(node: Node) -> bool:
    return not any(ancestors(node, "sizeof_expression"))


def _hazard(node: Node) -> Hazard | None:
    match node.type, operator(node):
        case "subscript_expression", _:
            operands = filter(None, (index_of(node), part(node, "argument")))
            return Hazard("index", node, tuple(operands))
        case ("pointer_expression", "*") | ("field_expression", "->"):
            return Hazard("pointer", node, tuple(parts(node, "argument")))
        case "call_expression", _:
            return Hazard("call", node, tuple(arguments(node)))
        case "delete_expression", _:
            return Hazard("call", node, tuple(node.named_children))
    return _calculation(node)


def _calculation(node: Node) -> Hazard | None:
    kind = _BY_OPERATOR.get(operator(node).removesuffix("="))
    if node.type not in _OPERATIONS or kind is None:
        return None
    if kind == "arithmetic":
        return Hazard(kind, node, tuple(parts(node, "left", "right", "argument")))
    return Hazard(kind, node, tuple(parts(node, "right")))


def _is_pure(code: Code, name: str, near: str, depth: int) -> bool:
    """Whether a call of this name changes nothing."""
    if name in _PURE or name.lower().endswith("strlen"):
        return True
    if depth == 0 or not name.isidentifier():
        return False
    definitions = code.definitions(name, near)
    return bool(definitions) and all(_changes_nothing(code, one, depth) for one in definitions)


def _changes_nothing(code: Code, function: Function, depth: int) -> bool:
    if b"static" in (function.body.text or b""):
        return False
    if any(write.target not in function.locals for write in flow.writes([function.body])):
        return False
    return all(_is_pure(code, callee(call), function.source.file, depth - 1) for call in function.calls)
