"""Which variables a piece of code reads and writes, and where their values come from within a function."""

import re
from collections.abc import Iterable, Iterator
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
    operator,
    own_parts,
    part,
    text,
    walk,
)

BOUND_NAME = re.compile(r"(?i)len|size|end|count|max|cap|limit|num|last|avail|left|remain|total|alloc|used|^n$|cnt|nr")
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
    inner = part(node, "argument")
    if node.type in ("identifier", "this", "qualified_identifier"):
        return text(node)
    if not inner and node.type in (*MEMBERS, *ELEMENTS) and (base := path(holder(node))):
        if node.type in MEMBERS:
            return f"{base}.{text(children(node)[-1])}"
        return f"{base}[{index}]" if (index := pure(index_of(node))) else ""
    if node.type == "update_expression" and inner and inner.start_byte == node.start_byte:
        return path(inner)
    base = path(inner) if node.type in ("field_expression", "subscript_expression", "pointer_expression") else ""
    if not base or any(walk(inner, "cast_expression")):
        return ""
    if node.type == "pointer_expression":
        return f"*{base}" if operator(node) == "*" else ""
    base = f"({base})" if base.startswith("*") else base
    if node.type == "field_expression":
        return f"{base}{operator(node)}{text(part(node, 'field'))}"
    return f"{base}[{index}]" if (index := pure(index_of(node))) else ""


def pure(node: Node | None) -> str:
    """The node's value as an expression with no side effects and no calls; or nothing."""
    if node is None or any(walk(node, "assignment_expression", "new_expression", "named_expression", *CALLS)):
        return ""
    result = text(node)
    for update in walk(node, "update_expression"):
        operand = children(update)[0]
        before = operand.start_byte != update.start_byte
        stepped = f"{text(operand)} {'+' if '++' in text(update) else '-'} 1"
        result = result.replace(
            text(update), (stepped if update == node else f"({stepped})") if before else text(operand)
        )
    return result


def variables(nodes: Iterable[Node | None]) -> list[str]:
    """The longest paths that the nodes mention, then the indices and pointers on the way."""
    found: dict[str, None] = {}
    waiting = [node for node in nodes if node]
    for node in waiting:
        if node.type in _NOT_VALUES:
            continue
        if node.type in CALLS:
            waiting += [*arguments(node), *filter(None, [holder(node)])]
        elif node.type == "keyword_argument":
            waiting += children(node)[1:]
        elif node.type.endswith("declarator"):
            waiting += filter(None, [part(node, "value"), declared_name(node)])
        else:
            if (name := path(node)) and name not in ("this", "self") and not is_constant(name):
                found[name] = None
            waiting += children(node)[:1] if node.type in MEMBERS else children(node)
    return list(found)


@lru_cache(maxsize=8192)
def variables_in(source: str) -> tuple[str, ...]:
    return tuple(variables([expression(source)]))


@lru_cache(maxsize=256)
def variables_used(function: Function) -> frozenset[str]:
    return frozenset(variables([function.body]))


def is_constant(name: str) -> bool:
    return re.fullmatch(r"[A-Z_][A-Z0-9_]+|nullptr|true|false|undefined", name) is not None


def root(variable: str) -> str:
    return re.findall(r"\w+|$", variable)[0]  # type: ignore[no-any-return]


@lru_cache(maxsize=8192)
def last_name(variable: str) -> str:
    return re.findall(r"^|[A-Za-z_]\w*", re.sub(r"\[.*?\]", "", variable))[-1]  # type: ignore[no-any-return]


def owner(variable: str) -> str:
    """`a->b` for `a->b.c`."""
    found = re.fullmatch(r"(.*)(?:->|\.)\w+", variable)
    return found[1] if found else ""


def writes(nodes: Iterable[Node]) -> Iterator[Write]:
    steps, declarators = (
        ("update_expression", "inc_statement", "dec_statement"),
        ("init_declarator", "variable_declarator"),
    )
    kinds = (
        "assignment_expression",
        "call_expression",
        "named_expression",
        "var_spec",
        *steps,
        *declarators,
        *_ASSIGNMENTS,
    )
    for node in (found for top in nodes for found in walk(top, *kinds)):
        if node.type == "assignment_expression":
            yield Write(path(part(node, "left")), part(node, "right"), node, plain=operator(node) in ("=", ""))
        elif node.type in _ASSIGNMENTS:
            left = part(node, "left")
            targets = children(left) if left and re.search("list|pattern", left.type) else [left]
            yield from (Write(path(one), part(node, "right"), node, operator(node) in ("=", "")) for one in targets)
        elif node.type in steps:
            yield Write(path(children(node)[0]), None, node)
        elif node.type in declarators:
            yield Write(text(declared_name(node)), part(node, "value"), node, plain=True)
        elif node.type != "call_expression":
            yield Write(text(part(node, "name")), part(node, "value"), node, plain=True)
        else:
            addresses = (one for one in map(bare, arguments(node)) if operator(one) == "&")
            yield from (Write(path(part(one, "argument")), None, node) for one in addresses)


@lru_cache(maxsize=256)
def writes_in(function: Function) -> tuple[Write, ...]:
    return tuple(write for write in writes([function.body]) if write.target)


def origins(function: Function, at: Node, wanted: Iterable[str], depth: int = 3) -> dict[str, int]:
    """The variables that `wanted` are computed from on the way to `at`, each with its distance."""
    distances = dict.fromkeys(wanted, 0)
    reach = max((loop.end_byte for loop in ancestors(at, *LOOPS)), default=at.end_byte)
    for distance in range(1, depth + 1):
        known = set(distances)
        for write in writes_in(function):
            if write.target in known and write.node.start_byte < reach:
                for name in variables([write.value]):
                    distances.setdefault(name, distance)
    return distances


def controls(statement: Node) -> list[Node]:
    """The statements whose conditions decide whether this one runs, nearest first."""
    found = [statement] if statement.type in LOOPS else []
    for node in (statement, *ancestors(statement)):
        if node != statement and node.type in ("if_statement", "switch_statement", *LOOPS):
            found.append(node)
        earlier = node.prev_named_sibling if node.parent and node.parent.type not in FUNCTIONS else None
        while earlier:
            if leaves(earlier):
                found.append(earlier)
            earlier = earlier.prev_named_sibling
    return [one for one in found if condition(one)]


def leaves(statement: Node) -> bool:
    """Whether it is a check that jumps away."""
    body = body_of(part(statement, "consequence")) if statement.type == "if_statement" else []
    return bool(body) and body[-1].type in JUMPS


def mentioned(statement: Node) -> list[str]:
    return variables(own_parts(statement))
