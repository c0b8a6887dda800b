"""Which variables a piece of code reads and writes, and where their values come from within a function."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from workbench.code.source import Function
from workbench.code.syntax import (
    CALLS,
    ELEMENTS,
    FUNCTIONS,
    JUMPS,
    LOOPS,
    MEMBERS,
    ancestors,
    arguments,
    bare,
    body_of,
    children,
    condition,
    declared_name,
    expression,
    holder,
    index_of,
    kind,
    operator,
    own_parts,
    part,
    parts,
    text,
    walk,
    walk_all,
)

BOUND_NAME = re.compile(r"(?i)len|size|end|count|max|cap|limit|num|last|avail|left|remain|total|alloc|used|^n$|cnt|nr")
CASES = ("case_statement", "switch_case", "switch_default", "switch_block_statement_group", "expression_case")
_NOT_VALUES = (
    "sizeof_expression",
    "type_descriptor",
    "lambda_expression",
    "string_literal",
    "concatenated_string",
    "lambda",
    *FUNCTIONS,
)
_ASSIGNMENTS = (
    "assignment_expression",
    "assignment",
    "augmented_assignment",
    "augmented_assignment_expression",
    "assignment_statement",
    "short_var_declaration",
    "range_clause",
    "for_in_statement",
)


@dataclass(frozen=True)
class Write:
    target: str
    value: Node | None  # None for ++, and for a variable whose address is passed on
    node: Node
    plain: bool = False  # the old value plays no part


def path(node: Node | None) -> str:
    """The variable, field or element that a node names, free of side effects; or nothing."""
    node = bare(node)
    if node is None:
        return ""
    if node.type in ("identifier", "this", "qualified_identifier"):
        return text(node)
    operand = part(node, "argument")
    if node.type == "update_expression":
        return path(operand) if _is_postfix(node) else ""
    if node.type not in (*MEMBERS, *ELEMENTS, "field_expression", "pointer_expression"):
        return ""
    base = path(holder(node))
    if not base or any(walk(operand, "cast_expression")):
        return ""
    return _extended(base, node)


def _extended(base: str, node: Node) -> str:
    """The path of a field, an element or a pointer's target, given that of what it belongs to."""
    if node.type == "pointer_expression":
        return f"*{base}" if operator(node) == "*" else ""
    if base.startswith("*"):
        base = f"({base})"
    if node.type in MEMBERS:
        return f"{base}.{text(children(node)[-1])}"
    if node.type == "field_expression":
        return f"{base}{operator(node)}{text(part(node, 'field'))}"
    index = pure(index_of(node))
    return f"{base}[{index}]" if index else ""


def _is_postfix(update: Node) -> bool:
    return children(update)[0].start_byte == update.start_byte


def pure(node: Node | None) -> str:
    """The node's value as an expression with no side effects and no calls; or nothing."""
    if any(walk(node, "assignment_expression", "new_expression", "named_expression", *CALLS)):
        return ""
    result = text(node)
    for update in walk(node, "update_expression"):
        result = result.replace(text(update), _value_of_update(update, is_whole=update == node))
    return result


def _value_of_update(update: Node, *, is_whole: bool) -> str:
    """`i` for `i++`, and `i + 1` for `++i`."""
    operand = text(children(update)[0])
    if _is_postfix(update):
        return operand
    stepped = f"{operand} {text(update)[0]} 1"
    return stepped if is_whole else f"({stepped})"


def variables(nodes: Iterable[Node | None]) -> list[str]:
    """The longest paths that the nodes mention, then the indices and pointers on the way."""
    found: list[str] = []
    waiting = list(filter(None, nodes))
    for node in waiting:  # it grows, so that the search goes breadth first
        found.append(path(node))
        waiting += filter(None, _operands(node))
    return list(filter(_is_variable, dict.fromkeys(found)))


def _operands(node: Node) -> Sequence[Node | None]:
    """The parts of a node that may name variables."""
    if node.type in _NOT_VALUES:
        return []
    if node.type in CALLS:
        return [*arguments(node), holder(node)]
    if node.type == "keyword_argument":
        return children(node)[1:]
    if node.type.endswith("declarator"):
        return [part(node, "value"), declared_name(node)]
    if node.type in MEMBERS:
        return children(node)[:1]
    return children(node)


def _is_variable(name: str) -> bool:
    return name not in ("", "this", "self") and not is_constant(name)


@lru_cache(maxsize=8192)
def variables_in(source: str) -> tuple[str, ...]:
    return tuple(variables([expression(source)]))


@lru_cache(maxsize=256)
def variables_used(function: Function) -> frozenset[str]:
    return frozenset(variables([function.body]))


def is_constant(name: str) -> bool:
    return re.fullmatch(r"[A-Z_][A-Z0-9_]+|nullptr|true|false|undefined", name) is not None


def root(variable: str) -> str:
    """`a` for `a->b[i].c`."""
    name: str = re.findall(r"\w+|$", variable)[0]
    return name


@lru_cache(maxsize=8192)
def last_name(variable: str) -> str:
    """`c` for `a->b.c[i]`."""
    without_indices = re.sub(r"\[.*?\]", "", variable)
    name: str = re.findall(r"^|[A-Za-z_]\w*", without_indices)[-1]
    return name


def owner(variable: str) -> str:
    """`a->b` for `a->b.c`."""
    found = re.fullmatch(r"(.*)(?:->|\.)\w+", variable)
    return found[1] if found else ""


def writes(nodes: Iterable[Node]) -> Iterator[Write]:
    """In source order. A target that is no plain path is empty."""
    for node in walk_all(nodes, *_WRITERS):
        yield from _WRITERS[node.type](node)


def _assigned(node: Node) -> Iterator[Write]:
    left = part(node, "left")
    is_several = node.type != "assignment_expression" and re.search("list|pattern", kind(left))
    targets = children(left) if is_several else [left]
    for target in targets:
        yield Write(path(target), part(node, "right"), node, plain=operator(node) in ("=", ""))


def _stepped(node: Node) -> Iterator[Write]:
    yield Write(path(children(node)[0]), None, node)


def _initialised(node: Node) -> Iterator[Write]:
    name = part(node, "name") or declared_name(node)
    yield Write(text(name), part(node, "value"), node, plain=True)


def _passed_by_address(call: Node) -> Iterator[Write]:
    for given in map(bare, arguments(call)):
        if operator(given) == "&":
            yield Write(path(part(given, "argument")), None, call)


_WRITERS = {
    **dict.fromkeys(_ASSIGNMENTS, _assigned),
    **dict.fromkeys(("update_expression", "inc_statement", "dec_statement"), _stepped),
    **dict.fromkeys(("init_declarator", "variable_declarator", "named_expression", "var_spec"), _initialised),
    "call_expression": _passed_by_address,
}


@lru_cache(maxsize=256)
def writes_in(function: Function) -> tuple[Write, ...]:
    return tuple(write for write in writes([function.body]) if write.target)


def origins(function: Function, at: Node, wanted: Iterable[str], depth: int = 3) -> dict[str, int]:
    """The variables that `wanted` are computed from on the way to `at`, each with its distance."""
    distances = dict.fromkeys(wanted, 0)
    end = reach(at)
    earlier = [write for write in writes_in(function) if write.node.start_byte < end]
    for distance in range(1, depth + 1):
        for write in [one for one in earlier if one.target in distances]:
            for name in variables([write.value]):
                distances.setdefault(name, distance)
    return distances


def reach(node: Node) -> int:
    """The offset up to which code may run before the node: its own end, or that of the loops around it."""
    return max(one.end_byte for one in (node, *ancestors(node, *LOOPS)))


def controls(statement: Node) -> list[Node]:
    """The statements whose conditions decide whether this one runs, nearest first."""
    found = [statement] if statement.type in LOOPS else []
    found += _earlier_exits(statement)
    for node in ancestors(statement):
        if node.type in ("if_statement", "switch_statement", *LOOPS):
            found.append(node)
        found += _earlier_exits(node)
    return list(filter(condition, found))


def branch_around(node: Node) -> Node | None:
    """The innermost arm of an `if` or a `switch` that holds the node."""
    for outer in (node, *ancestors(node)):
        if outer.type in CASES or outer in parts(outer.parent, "consequence", "alternative"):
            return outer
    return None


def _earlier_exits(node: Node) -> Iterator[Node]:
    """The checks before it in its block that jump away, nearest first."""
    earlier = node.prev_named_sibling
    while earlier:
        if leaves(earlier):
            yield earlier
        earlier = earlier.prev_named_sibling


def leaves(statement: Node) -> bool:
    """Whether it is a check that jumps away."""
    if statement.type != "if_statement":
        return False
    body = body_of(part(statement, "consequence"))
    return bool(body) and body[-1].type in JUMPS


def mentioned(statement: Node) -> list[str]:
    return variables(own_parts(statement))
