"""With no run to go by: the statements where a variable could do harm, and how well each fits what a fix fears."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import (
    CALLS,
    ELEMENTS,
    LOOPS,
    MEMBERS,
    ancestors,
    arguments,
    callee,
    condition,
    contains,
    holder,
    line_of,
    operator,
    own_parts,
    part,
    text,
    walk,
)
from workbench.facts import exploration
from workbench.facts.exploration import Concern
from workbench.languages.c.hazards import ALLOCATES, FREES, SIZED, STRING_WRITERS
from workbench.propose.constraints import variables_of, written_out

_USES = {"indexes with": 0.9, "reads through": 0.9, "follows": 0.9, "copies with": 0.9}
FITS: dict[Concern, dict[str, float]] = {
    "bound": dict.fromkeys(("indexes with", "reads through", "copies with", "divides by", "shifts by", "acts on"), 1.0)
    | {
        "asserts on": 0.9,
        "sizes memory with": 0.9,
        "branches on": 0.35,
        "computes with": 0.5,
        "loops on": 0.45,
        "follows": 0.3,
    },
    "width": {"computes with": 1, "shifts by": 1},
    "null": _USES | {"follows": 1, "reads through": 1},
    "lifetime": _USES | {"frees": 1},
    "leak": {"allocates": 1},
    "depth": {"recurses with": 1},
}
DERIVED, CONTROLLED, GUARDED, EARLIER = 0.9, 0.6, 0.5, 0.7  # what each takes off a statement's fit
FURTHER, FURTHEST = 0.98, 0.7  # for each statement after the fix, and at most
_ACTS = re.compile(r"(?i)open\w*|(read|write)_?File\w*|exec\w*|system|popen|query|eval|str(n?cmp|len|r?chr|str)")


@dataclass(frozen=True)
class Sink:
    statement: Node
    fit: float
    variables: tuple[str, ...]
    reason: str


class Critical:
    """A set of variables. A field is known by its name, whatever object it is reached through."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = dict.fromkeys(names)

    def among(self, names: Sequence[str]) -> list[str]:
        fields = {flow.last_name(one) for one in self.names if flow.owner(one)}
        inside = (name for name in names if flow.owner(name) in self.names and "->" not in name)  # a struct's own
        alike = (name for name in names if flow.owner(name) and flow.last_name(name) in fields)
        return list(dict.fromkeys([*(name for name in names if name in self.names), *alike, *inside]))


def onward(function: Function, line: int) -> list[tuple[Node, float]]:
    """The statements that can run after a line, in order, each with its nearness."""
    start = function.statement_from(line)
    loop = next(ancestors(start, *LOOPS), None) if start else None
    later = [one for one in function.statements if start and one.start_byte >= start.start_byte]
    again = [one for one in function.statements if start and contains(loop, one) and one.start_byte < start.start_byte]
    return [(one, max(FURTHER**at, FURTHEST)) for at, one in enumerate(later)] + [(one, EARLIER) for one in again]


def spread(code: Code, function: Function, line: int, names: Collection[str]) -> Critical:
    """The variables, and those computed from them after the line."""
    critical = Critical(names)
    for statement, _ in onward(function, line):
        for write in flow.writes(own_parts(statement)):
            if write.target and critical.among(
                flow.variables([write.value and written_out(code, function, write.value)])
            ):
                critical.names[write.target] = None
    return critical


def best_sink(code: Code, function: Function, node: exploration.Node, changed: Collection[int]) -> Sink | None:
    """`changed` are the lines that the fix changes."""
    concern, line, found = node.concern, node.place.line, []
    given, derived, statements = (
        Critical(node.variables),
        spread(code, function, line, node.variables),
        onward(function, line),
    )
    if concern == "leak":  # the memory was allocated earlier, and flowed into the variable
        given = derived = Critical(_holders(function, given))
        statements = [(one, 1) for one in function.statements]
    # A check that the fix changes, or follows with one of its own, is known not to protect.
    failed = {*changed, *range(line if node.relation == "fix" else 0)}
    # Beside the fix, the same field of another parameter is another variable.
    apart = {*function.parameters} - {*map(flow.root, derived.names)} if node.relation == "fix" else set()
    for statement, nearness in statements:
        for does, operands in _dangers(code, function, statement):
            operands = [name for name in operands if flow.root(name) not in apart]
            if not (fit := FITS[concern].get(does, 0) * nearness):
                continue
            if hit := given.among(operands) or derived.among(operands):
                fit *= 1 if given.among(operands) else DERIVED
                fit *= (
                    GUARDED
                    if concern in ("bound", "null") and _is_guarded(code, function, statement, hit, failed)
                    else 1
                )
            elif concern == "depth" or (concern == "bound" and _is_controlled(statement, given, changed)):
                hit, fit = operands, fit * (1 if concern == "depth" else CONTROLLED)
            if hit:
                found.append(Sink(statement, round(fit, 3), tuple(dict.fromkeys(hit)), f"{does} {hit[0]}"))
    return max(found, key=lambda one: one.fit, default=None)


def _holders(function: Function, given: Critical) -> list[str]:
    held = [one for one in flow.writes_in(function) if given.among([one.target]) and flow.path(one.value)]
    return [*given.names, *(flow.path(one.value) for one in held)]


def _dangers(code: Code, function: Function, statement: Node) -> Iterator[tuple[str, list[str]]]:
    """What the statement does that can go wrong, each with the variables that decide it."""
    if condition(statement):
        yield "loops on" if statement.type in LOOPS else "branches on", flow.variables([condition(statement)])
    for write in flow.writes(own_parts(statement)):
        if any(re.search(ALLOCATES, callee(one) or "new") for one in walk(write.value, *CALLS, "new_expression")):
            yield "allocates", [write.target]
    for own in own_parts(statement):
        tops = [own, *(written_out(code, function, one) for one in walk(own, *ELEMENTS, "pointer_expression", *CALLS))]
        for node in (one for top in dict.fromkeys(tops) for one in walk(top)):
            if danger := _danger(function, node):
                yield danger


def _danger(function: Function, node: Node) -> tuple[str, list[str]] | None:
    symbol = operator(node).removesuffix("=")
    if node.type in ELEMENTS:
        return "indexes with", [*flow.variables(node.named_children[1:]), *_base(holder(node))]
    if (node.type, symbol) == ("pointer_expression", "*"):
        return "reads through", _base(holder(node))
    if symbol == "->" or node.type in MEMBERS:
        return "follows", [*filter(None, [flow.path(holder(node))])]
    if symbol in ("/", "%", "<<", ">>", "//"):
        return "shifts by" if symbol[0] in "<>" else "divides by", flow.variables([part(node, "right")])
    if symbol in ("*", "+") and node.type != "unary_expression":
        return "computes with", flow.variables(node.named_children)
    if node.type not in CALLS:
        return None
    name, given = callee(node), flow.variables(arguments(node))
    kinds = {
        "copies with": name in SIZED or name in STRING_WRITERS,
        "asserts on": "assert" in name.lower(),
        "frees": re.search(FREES, name),
        "sizes memory with": re.search(ALLOCATES, name),
        "acts on": _ACTS.fullmatch(name),
        "recurses with": function.leads_back(name),
    }
    return next(((does, given or [name]) for does, fits in kinds.items() if fits), None)


def _base(pointer: Node | None) -> list[str]:
    """The pointer itself, not the object that holds it."""
    return [name] if (name := flow.path(pointer)) else flow.variables([pointer])


def _is_guarded(code: Code, function: Function, statement: Node, names: list[str], changed: Collection[int]) -> bool:
    checks = [condition(one) for one in flow.controls(statement) if one.type != "switch_statement"]
    own = condition(statement)
    checks += [part(one, "left") for one in walk(own, "binary_expression") if operator(one) in ("&&", "||")]
    standing = (one for one in checks if one and line_of(one) not in changed and "[" not in text(one))
    return bool(Critical(names).among(variables_of(code, function, standing)))


def _is_controlled(statement: Node, given: Critical, changed: Collection[int]) -> bool:
    return any(
        line_of(check) in changed and given.among(flow.variables([condition(check)]))
        for check in flow.controls(statement)
    )
