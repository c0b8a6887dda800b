"""What a fix constrains: the variables that it checks, sets, frees or hands over, and what each is feared to do."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function, Source
from workbench.code.syntax import (
    CALLS,
    JUMPS,
    LOOPS,
    SIMPLE,
    ancestors,
    arguments,
    bare,
    callee,
    children,
    condition,
    contains,
    expression,
    last_child,
    line_of,
    lines_of,
    operator,
    own_parts,
    part,
    parts,
    text,
    walk,
    walk_all,
)
from workbench.diffs.make import Change, changes_of
from workbench.facts.exploration import Concern
from workbench.languages.c.hazards import FREES

_NULL = re.compile(r"NULL|nullptr|null|nil|None|undefined")
_CHOICES = ("conditional_expression", "ternary_expression")
_WIDE = re.compile(r"\b(?:\w+_t|long|unsigned)\b")
_DEPTH = re.compile(r"(?i)depth|nest|recurs")
_LOGICAL = ("&&", "||", "!", "and", "or")
NAMED_VARIABLES = 3  # in a reason


class Act(NamedTuple):
    """Something that a fix does: what it shows the fix to fear, how surely, and the words for it."""

    concern: Concern
    weight: float
    wording: str


class Acts:
    """A weight of 1 is for what is done only to mend such a fault. The others are also done in passing."""

    BOUNDS = Act("bound", 1, "checks {names}")
    COMPARES = Act("bound", 0.85, "checks {names}")  # with == or !=, which also selects a case
    SETS = Act("bound", 0.85, "sets {names}")
    CALLS = Act("bound", 0.8, "calls {called} on {names}")  # what the call does is not looked at
    WIDENS = Act("width", 1, "widens {names}")
    CHECKS_NULL = Act("null", 0.9, "checks {names}")
    MOVES = Act("lifetime", 0.9, "moves {names}")
    CLEARS = Act("lifetime", 0.85, "clears {names}")
    STOPS_FREEING = Act("lifetime", 1, "no longer frees {names}")
    EMPTIES = Act("leak", 1, "empties {names}")
    FREES = Act("leak", 0.95, "frees {names}")
    FREES_ON_NEW_EXIT = Act("leak", 0.3, "frees {names}")  # only tidying up after a check that is the real fix
    LIMITS_DEPTH = Act("depth", 1, "limits {names}")
    SETS_DEPTH = Act("depth", 0.85, "sets {names}")
    STOPS_RECURSING = Act("depth", 1, "no longer calls {called}")


@dataclass(frozen=True)
class Constraint:
    function: Function  # as it was before the fix
    line: int
    variables: tuple[str, ...]
    concern: Concern
    weight: float
    reason: str


def constraints(code: Code, old: Source, new: Source) -> Iterator[Constraint]:
    """Those of each function that the fix changes and keeps."""
    changes = changes_of(old.data, new.data)
    fixed = {one.name: one for one in new.functions}
    ends = chain.from_iterable((one.old_start + 1, one.old_end) for one in changes)
    for function in dict.fromkeys(filter(None, map(old.function_at, ends))):
        if after := fixed.get(function.name):
            yield from _Reading(code, function, after, changes).constraints()


def variables_of(code: Code, function: Function, nodes: Iterable[Node]) -> list[str]:
    """With macros written out, and without an object whose field is named too."""
    names = flow.variables(written_out(code, function, node) for node in nodes)
    owners = set(map(flow.owner, names))
    return [name for name in names if name not in owners]


def written_out(code: Code, function: Function, node: Node) -> Node:
    """The expression with its macros expanded, or the node itself if it has none."""
    if not any(walk(node, "call_expression")):
        return node
    expanded = code.expanded(text(node), function.source.file)
    if expanded == text(node):
        return node
    return expression(expanded) or node


@dataclass
class _Reading:
    """One function before and after the fix."""

    code: Code
    before: Function
    after: Function
    changes: list[Change]

    def constraints(self) -> Iterator[Constraint]:
        for test in self._surplus(_tests(self.after), _tests(self.before)):
            names = _without_element_parts(variables_of(self.code, self.after, [test]))
            is_new = _key(test) not in map(_key, _tests(self.before))
            act = Acts.EMPTIES if is_new and _empties(test) else _act_of_test(self.after, test, names)
            yield from self._made(test, names, act)
        old = self.before.statements_of(*SIMPLE)
        new = self.after.statements_of(*SIMPLE)
        added = self._surplus(new, old)
        moved = _moved(old, new)
        for statement in new:
            if statement in added:
                yield from self._added(statement)
            elif _key(statement) in moved:
                replaced = [write.target for write in flow.writes([statement]) if write.plain]
                yield from self._made(statement, replaced or _freed(statement), Acts.MOVES)
        yield from self._dropped_recursions()
        yield from map(self._dropped_free, filter(_freed, self._surplus(old, new)))

    def _dropped_recursions(self) -> Iterator[Constraint]:
        still_called = set(map(callee, self.after.calls))
        for call in self.before.calls:
            if callee(call) not in still_called and self.before.leads_back(callee(call)):
                names = flow.variables(arguments(call))
                reason = Acts.STOPS_RECURSING.wording.format(called=callee(call))
                yield self._constraint(line_of(call), names, Acts.STOPS_RECURSING, reason)

    def _dropped_free(self, statement: Node) -> Constraint:
        """What was taken out of the memory was freed with it."""
        (name,) = _freed(statement)
        taken = [write.target for write in flow.writes_in(self.before) if name in flow.variables([write.value])]
        next_line = lines_of(statement).stop
        reason = Acts.STOPS_FREEING.wording.format(names=name)
        return self._constraint(next_line, [name, *taken], Acts.STOPS_FREEING, reason)

    def _added(self, statement: Node) -> Iterator[Constraint]:
        if statement.type in JUMPS:
            return
        writes = [one for one in flow.writes([statement]) if one.node.type not in CALLS]
        if names := _freed(statement):
            exits = [one for one in children(statement.parent) if one.type in JUMPS]
            act = Acts.FREES_ON_NEW_EXIT if any(map(self._is_changed, exits)) else Acts.FREES
            yield from self._made(statement, names, act)
        elif writes:
            for write in writes:
                yield from self._made(statement, *self._written(statement, write))
        elif call := next(walk(statement, *CALLS), None):
            names = variables_of(self.code, self.after, arguments(call)) or self._used_next(statement)
            yield from self._made(statement, names, Acts.CALLS, callee(call))

    def _written(self, statement: Node, write: flow.Write) -> tuple[list[str], Act]:
        """The variables that a new write is about, and what it does to them."""
        if _NULL.fullmatch(text(write.value)):
            return [write.target], Acts.CLEARS
        old_values = {_untyped(one.value) for one in flow.writes_in(self.before)}
        if _WIDE.search(text(statement)) and _untyped(write.value) in old_values:
            return flow.variables([write.value]), Acts.WIDENS
        if _is_depth(self.after, write.target):
            return [write.target], Acts.SETS_DEPTH
        return [write.target], Acts.SETS

    def _used_next(self, statement: Node) -> list[str]:
        """A call without arguments prepares for the statement after it."""
        for one in self.after.statements:
            if one.start_byte > statement.start_byte:
                return flow.mentioned(one)
        return []

    def _made(self, node: Node, names: list[str], act: Act, called: str = "") -> Iterator[Constraint]:
        """The constraint of a new node, if it names a variable that the old code has."""
        new = self.after.locals - self.before.locals
        if act in (Acts.BOUNDS, Acts.COMPARES):
            # A number that the fix brings in and checks stands for those that it is computed from.
            numbers = [name for name in names if flow.root(name) in new]
            names = [*names, *flow.origins(self.after, node, numbers, depth=1)]
        known = [name for name in dict.fromkeys(filter(None, names)) if flow.root(name) not in new]
        if known:
            reason = act.wording.format(names=", ".join(known[:NAMED_VARIABLES]), called=called)
            yield self._constraint(self._old_line(node), known, act, reason)

    def _constraint(self, line: int, names: list[str], act: Act, reason: str) -> Constraint:
        return Constraint(self.before, line, tuple(names), act.concern, act.weight, reason)

    def _old_line(self, node: Node) -> int:
        """Where the last change that starts before the end of a new node lies in the old file."""
        for change in reversed(self.changes):
            if change.new_start <= node.end_point[0]:
                return change.old_start + 1
        return line_of(self.before.body)

    def _surplus(self, nodes: list[Node], others: list[Node]) -> list[Node]:
        """The nodes that have no like among the others. Of several that read alike, those on changed lines."""
        spare = Counter(map(_key, nodes)) - Counter(map(_key, others))
        found = []
        for node in sorted(nodes, key=self._is_changed, reverse=True):
            if spare[_key(node)] > 0:
                spare[_key(node)] -= 1
                found.append(node)
        return found

    def _is_changed(self, node: Node) -> bool:
        return any(one.new_start <= node.end_point[0] and node.start_point[0] < one.new_end for one in self.changes)


def _without_element_parts(names: list[str]) -> list[str]:
    """A test of an element's value says nothing about the array or the index."""
    inside = {part for name in names if "[" in name for part in flow.variables_in(name)[1:]}
    return [name for name in names if name not in inside]


def _is_depth(function: Function, name: str) -> bool:
    """A level is one of nesting only in a function that can come back to itself."""
    if "level" in name.lower():
        return any(function.leads_back(callee(call)) for call in function.calls)
    return _DEPTH.search(name) is not None


def _empties(test: Node) -> bool:
    """Whether it is the test of a loop that frees."""
    loop = next((one for one in ancestors(test, *LOOPS) if contains(condition(one), test)), None)
    return any(map(_freed, walk(loop, *SIMPLE)))


def _act_of_test(function: Function, test: Node, names: list[str]) -> Act:
    sides = map(text, parts(test, "left", "right"))
    if flow.path(test) or any(map(_NULL.fullmatch, sides)):
        return Acts.CHECKS_NULL
    if any(_is_depth(function, name) for name in names):
        return Acts.LIMITS_DEPTH
    if operator(test) in ("==", "!="):
        return Acts.COMPARES
    return Acts.BOUNDS


def _moved(old: list[Node], new: list[Node]) -> set[str]:
    """Statements that both sides have once, in another order. Of two that swap, a diff shows only one."""
    in_old = Counter(map(_key, old))
    in_new = Counter(map(_key, new))

    def is_common(key: str) -> bool:
        return in_old[key] == in_new[key] == 1

    in_order = zip(filter(is_common, in_old), filter(is_common, in_new), strict=True)
    return {one for one, other in in_order if one != other}


def _tests(function: Function) -> list[Node]:
    """Each comparison that a condition is made of."""
    waiting = [condition(one) for one in function.statements if "switch" not in one.type]
    evaluated = chain.from_iterable(map(own_parts, function.statements))
    waiting += (part(choice, "condition") for choice in walk_all(evaluated, *_CHOICES))
    found = []
    for node in filter(None, map(bare, waiting)):  # it grows as conditions are taken apart
        if operator(node) in _LOGICAL or node.type == "not_operator":
            waiting += children(node)
        else:
            found.append(node)
    return found


def is_free(call: Node) -> bool:
    """Whether its name is that of a function that gives something back."""
    return re.search(FREES, callee(call)) is not None


def _freed(statement: Node) -> list[str]:
    """The variable that the statement frees, if there is one."""
    frees = filter(is_free, walk(statement, *CALLS))
    operands = [last_child(part(call, "arguments")) for call in frees]
    return flow.variables([*operands, *walk(statement, "delete_expression")])[:1]


def _untyped(value: Node | None) -> str:
    """Without types and brackets."""
    return re.sub(r"[\s()]", "", _WIDE.sub("", text(value)))


def _key(node: Node) -> str:
    return "".join(text(node).split())
