"""With no run to go by: the statements where a variable could do harm, and how well each fits what a fix fears."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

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
    kind,
    line_of,
    operator,
    own_parts,
    part,
    text,
    walk,
    walk_all,
)
from workbench.facts import exploration
from workbench.facts.exploration import Concern
from workbench.languages.c.hazards import ALLOCATES, FREES, SIZED, STRING_WRITERS
from workbench.propose.constraints import variables_of, written_out

_USES = dict.fromkeys(("indexes with", "reads through", "follows", "copies with"), 0.9)
# How well each thing that a statement does fits a concern. 1 is the feared fault itself, 0.9 is one of its kind
# that is rarer, and less is a use that only leads to one.
FITS: dict[Concern, dict[str, float]] = {
    "bound": {
        **dict.fromkeys(("indexes with", "reads through", "copies with", "divides by", "shifts by", "acts on"), 1),
        "asserts on": 0.9,
        "sizes memory with": 0.9,
        "computes with": 0.5,
        "loops on": 0.45,
        "branches on": 0.35,
        "follows": 0.3,
    },
    "width": {"computes with": 1, "shifts by": 1},
    "null": _USES | {"follows": 1, "reads through": 1},
    "lifetime": _USES | {"frees": 1},
    "leak": {"allocates": 1},
    "depth": {"recurses with": 1},
}


class Share:
    """What is left of a statement's fit when something speaks against it."""

    DERIVED = 0.9  # it uses a value that is only computed from the fix's variable
    CONTROLLED = 0.6  # it uses none, but the check that the fix changes decides whether it runs
    GUARDED = 0.5  # a check that the fix leaves alone already covers the variable
    MENTIONED = 0.3  # it lies in the function of the fix and names the variable, but does nothing that is feared
    FURTHER = 0.98  # for each statement between it and the fix
    FAR = 0.7  # the least for distance, and that of a statement which only a loop's next turn reaches


_ACTS = r"open\w*|(read|write)_?File\w*|exec\w*|system|popen|query|eval|str(n?cmp|len|r?chr|str)"
_NULL_TEST = re.compile(r"!\s*[\w.>-]+|[\w.>-]+ ?[!=]= ?(NULL|nullptr)")
_OPERATIONS = {"/": "divides by", "%": "divides by", "//": "divides by", "<<": "shifts by", ">>": "shifts by"}
# What a call does, by a pattern in its name. The first that fits counts.
_CALLS = {
    f"^(?:{'|'.join([*SIZED, *STRING_WRITERS])})$": "copies with",
    "(?i)assert": "asserts on",
    FREES: "frees",
    ALLOCATES: "sizes memory with",
    f"(?i)^(?:{_ACTS})$": "acts on",
}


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
        """Those that are critical: the very variables, then fields of the same name, then a critical struct's own."""
        fields = set(map(flow.last_name, filter(flow.owner, self.names)))
        same = filter(self.names.__contains__, names)
        alike = (name for name in filter(flow.owner, names) if flow.last_name(name) in fields)
        inside = (name for name in names if flow.owner(name) in self.names and "->" not in name)
        return list(dict.fromkeys([*same, *alike, *inside]))


def onward(function: Function, line: int) -> list[tuple[Node, float]]:
    """The statements that can run after a line, in order, each with its nearness."""
    start = function.statement_from(line)
    if start is None:
        return []
    loop = next(ancestors(start, *LOOPS), None)
    at = function.statements.index(start)
    later = [(one, max(Share.FURTHER**gap, Share.FAR)) for gap, one in enumerate(function.statements[at:])]
    again = [(one, Share.FAR) for one in function.statements[:at] if contains(loop, one)]
    return later + again


def spread(code: Code, function: Function, line: int, names: Collection[str]) -> Critical:
    """The variables, and those computed from them after the line."""
    critical = Critical(names)
    evaluated = chain.from_iterable(own_parts(statement) for statement, _ in onward(function, line))
    for write in flow.writes(evaluated):
        if write.target and write.value and critical.among(flow.variables([written_out(code, function, write.value)])):
            critical.names[write.target] = None
    return critical


def best_sink(code: Code, function: Function, node: exploration.Node, changed: Collection[int]) -> Sink | None:
    """The statement that best fits the node's concern. `changed` are the lines that the fix changes."""
    return max(_Search(code, function, node, changed).sinks(), key=lambda one: one.fit, default=None)


class _Search:
    """For the sinks of one node."""

    def __init__(self, code: Code, function: Function, node: exploration.Node, changed: Collection[int]) -> None:
        self._code = code
        self._function = function
        self._concern = node.concern
        self._changed = changed
        self._is_at_fix = node.relation == "fix"
        line = node.place.line
        if node.concern == "leak":  # the memory was allocated earlier, and flowed into the variable
            self._given = self._derived = Critical(_holders(function, Critical(node.variables)))
            self._statements = [(one, 1.0) for one in function.statements]
        else:
            self._given = Critical(node.variables)
            self._derived = spread(code, function, line, node.variables)
            self._statements = onward(function, line)
        self._failed = set(changed)  # the lines of checks that are known not to protect
        self._unrelated: set[str] = set()  # variables
        if self._is_at_fix:
            # The fix follows the earlier checks with one of its own.
            self._failed.update(range(line))
            # Beside the fix, the same field of another parameter is another variable.
            self._unrelated = set(function.parameters) - set(map(flow.root, self._derived.names))

    def sinks(self) -> Iterator[Sink]:
        fits = FITS[self._concern]
        for statement, nearness in self._statements:
            for does, operands in _dangers(self._code, self._function, statement):
                if does in fits and (sink := self._sink(statement, fits[does] * nearness, does, operands)):
                    yield sink
            if self._is_at_fix and (
                sink := self._sink(statement, Share.MENTIONED * nearness, "uses", flow.mentioned(statement))
            ):
                yield sink

    def _sink(self, statement: Node, fit: float, does: str, operands: list[str]) -> Sink | None:
        operands = [name for name in operands if flow.root(name) not in self._unrelated]
        if names := self._given.among(operands):
            fit *= self._share_past_guards(statement, names)
        elif names := self._derived.among(operands):
            fit *= Share.DERIVED
            fit *= self._share_past_guards(statement, names)
        elif self._concern == "depth":  # any way round the recursion will do
            names = operands
        elif self._concern == "bound" and self._is_controlled(statement):
            names = operands
            fit *= Share.CONTROLLED
        if not names:
            return None
        return Sink(statement, round(fit, 3), tuple(dict.fromkeys(names)), f"{does} {names[0]}")

    def _share_past_guards(self, statement: Node, names: list[str]) -> float:
        if self._concern not in ("bound", "null"):
            return 1
        standing = filter(self._may_protect, _guards(statement))
        checked = variables_of(self._code, self._function, standing)
        return Share.GUARDED if Critical(names).among(checked) else 1

    def _may_protect(self, check: Node) -> bool:
        """A test of an element says nothing about its index, and one for null nothing about a bound."""
        if self._concern == "bound" and _NULL_TEST.fullmatch(text(check)):
            return False
        return line_of(check) not in self._failed and "[" not in text(check)

    def _is_controlled(self, statement: Node) -> bool:
        """Whether a changed check of the fix's variables decides if it runs."""
        changed = [check for check in flow.controls(statement) if line_of(check) in self._changed]
        return bool(self._given.among(flow.variables(map(condition, changed))))


def _holders(function: Function, given: Critical) -> list[str]:
    """The variables, and those whose values are put into them as they are."""
    sources = (flow.path(write.value) for write in flow.writes_in(function) if given.among([write.target]))
    return [*given.names, *filter(None, sources)]


def _guards(statement: Node) -> Iterator[Node]:
    """The conditions that are tested before it runs, or before the rest of its own condition is."""
    checks = [condition(one) for one in flow.controls(statement) if one.type != "switch_statement"]
    for node in walk(condition(statement), "binary_expression"):
        if operator(node) in ("&&", "||"):
            checks.append(part(node, "left"))
    return filter(None, checks)


def _dangers(code: Code, function: Function, statement: Node) -> Iterator[tuple[str, list[str]]]:
    """What the statement does that can go wrong, each with the variables that decide it."""
    if tested := condition(statement):
        does = "loops on" if statement.type in LOOPS else "branches on"
        yield does, flow.variables([tested])
    for write in flow.writes(own_parts(statement)):
        if any(map(_allocates, walk(write.value, *CALLS, "new_expression"))):
            yield "allocates", [write.target]
    for own in own_parts(statement):
        expanded = [written_out(code, function, one) for one in walk(own, *ELEMENTS, "pointer_expression", *CALLS)]
        for node in walk_all(dict.fromkeys([own, *expanded])):
            if danger := _danger(function, node):
                yield danger


def _allocates(call: Node) -> bool:
    return re.search(ALLOCATES, callee(call) or "new") is not None


def _danger(function: Function, node: Node) -> tuple[str, list[str]] | None:
    """What one operation does that can go wrong, with the variables that decide it."""
    symbol = operator(node).removesuffix("=")
    if node.type in ELEMENTS and operator(node.parent) == "&" and kind(node.parent) == "pointer_expression":
        return "computes with", flow.variables(node.named_children[1:])  # only an address: the harm comes with its use
    if node.type in ELEMENTS:
        return "indexes with", [*flow.variables(node.named_children[1:]), *_base(holder(node))]
    if (node.type, symbol) == ("pointer_expression", "*"):
        return "reads through", _base(holder(node))
    if symbol == "->" or node.type in MEMBERS:
        return "follows", list(filter(None, [flow.path(holder(node))]))
    if symbol in _OPERATIONS:
        return _OPERATIONS[symbol], flow.variables([part(node, "right")])
    if symbol in ("*", "+") and node.type != "unary_expression":
        return "computes with", flow.variables(node.named_children)
    if node.type in CALLS and (does := _call_does(function, callee(node))):
        return does, flow.variables(arguments(node)) or [callee(node)]
    return None


def _call_does(function: Function, name: str) -> str:
    for pattern, does in _CALLS.items():
        if re.search(pattern, name):
            return does
    return "recurses with" if function.leads_back(name) else ""


def _base(pointer: Node | None) -> list[str]:
    """The pointer itself, not the object that holds it."""
    name = flow.path(pointer)
    return [name] if name else flow.variables([pointer])
