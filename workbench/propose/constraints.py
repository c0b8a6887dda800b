"""What a fix constrains: the variables that it checks, sets, frees or hands over, and what each is feared to do."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
    line_of,
    operator,
    own_parts,
    part,
    text,
    walk,
)
from workbench.diffs.make import Change, changes_of
from workbench.facts.exploration import Concern
from workbench.languages.c.hazards import FREES

_NULL = re.compile(r"NULL|nullptr|null|nil|None|undefined")
_CHOICES = ("conditional_expression", "ternary_expression")
_WIDE = re.compile(r"\b(?:u?int64_t|s?size_t|long|unsigned|u?int32_t)\b")
_DEPTH = re.compile(r"(?i)depth|nest|level|recurs")


@dataclass(frozen=True)
class Constraint:
    function: Function  # as it was before the fix
    line: int
    variables: tuple[str, ...]
    concern: Concern
    weight: float
    reason: str


def constraints(code: Code, old: Source, new: Source) -> Iterator[Constraint]:
    changes, fixed = changes_of(old.data, new.data), {one.name: one for one in new.functions}
    lines = [line for one in changes for line in (one.old_start + 1, one.old_end)]
    for function in dict.fromkeys(filter(None, map(old.function_at, lines))):
        if after := fixed.get(function.name):
            yield from _Reading(code, function, after, changes).constraints()


def variables_of(code: Code, function: Function, nodes: Iterable[Node | None]) -> list[str]:
    """With macros written out, and without an object whose field is named too."""
    names = flow.variables(written_out(code, function, node) for node in nodes if node)
    return [name for name in names if not any(flow.owner(other) == name for other in names)]


def written_out(code: Code, function: Function, node: Node) -> Node:
    expanded = code.expanded(text(node), function.source.file) if any(walk(node, "call_expression")) else text(node)
    return (expression(expanded) if expanded != text(node) else None) or node


@dataclass
class _Reading:
    code: Code
    before: Function
    after: Function
    changes: list[Change]

    def constraints(self) -> Iterator[Constraint]:
        for test in self._new(_tests(self.before), _tests(self.after)):
            yield from self._checked(test)
        old, new = ([one for one in side.statements if one.type in SIMPLE] for side in (self.before, self.after))
        added, moved = self._new(old, new), _moved(old, new)
        for statement in new:
            if statement in added:
                yield from self._done(statement)
            elif _key(statement) in moved:
                names = [write.target for write in flow.writes([statement]) if write.plain] or _freed(statement)
                yield from self._made(statement, names, "lifetime", 0.9, "moves")
        for call in self.before.calls:
            if callee(call) not in map(callee, self.after.calls) and self.before.leads_back(callee(call)):
                names, reason = flow.variables(arguments(call)), f"no longer calls {callee(call)}"
                yield Constraint(self.before, line_of(call), tuple(names), "depth", 1, reason)
        for statement in self._new(new, old):
            if names := _freed(statement):  # what was taken out of it is freed with it
                taken = (one for one in flow.writes_in(self.before) if {*names} & {*flow.variables([one.value])})
                kept = (*names, *(one.target for one in taken))
                yield Constraint(
                    self.before, statement.end_point[0] + 2, kept, "lifetime", 1, f"no longer frees {names[0]}"
                )

    def _checked(self, test: Node) -> Iterator[Constraint]:
        names, sides = variables_of(self.code, self.after, [test]), [part(test, "left"), part(test, "right")]
        loop = next((one for one in ancestors(test, *LOOPS) if contains(condition(one), test)), None)
        if loop and any(_freed(one) for one in walk(loop, *SIMPLE)):
            yield from self._made(test, names, "leak", 1, "empties")
        elif any(_NULL.fullmatch(text(side)) for side in sides) or flow.path(test):
            yield from self._made(test, names, "null", 0.9, "checks")
        elif any(map(_DEPTH.search, names)):
            yield from self._made(test, names, "depth", 1, "limits")
        else:
            yield from self._made(test, names, "bound", 0.85 if operator(test) in ("==", "!=") else 1, "checks")

    def _done(self, statement: Node) -> Iterator[Constraint]:
        if statement.type in JUMPS:
            return
        if names := _freed(statement):
            is_for_a_new_exit = any(one.type in JUMPS and self._is_changed(one) for one in children(statement.parent))
            yield from self._made(statement, names, "leak", 0.3 if is_for_a_new_exit else 0.95, "frees")
            return
        writes = [one for one in flow.writes([statement]) if one.node.type not in CALLS]
        for write in writes:
            if _NULL.fullmatch(text(write.value)):
                yield from self._made(statement, [write.target], "lifetime", 0.85, "clears")
            elif _WIDE.search(text(statement)) and _bare(write.value) in (
                _bare(one.value) for one in flow.writes_in(self.before)
            ):
                yield from self._made(statement, flow.variables([write.value]), "width", 1, "widens")
            else:
                yield from self._made(
                    statement, [write.target], "depth" if _DEPTH.search(write.target) else "bound", 0.85, "sets"
                )
        for call in () if writes else list(walk(statement, *CALLS))[:1]:
            after = [one for one in self.after.statements if one.start_byte > statement.start_byte]
            names = flow.variables(arguments(call)) or [name for one in after[:1] for name in flow.mentioned(one)]
            yield from self._made(statement, names, "bound", 0.8, f"calls {callee(call)} on")

    def _made(self, node: Node, names: list[str], concern: Concern, weight: float, verb: str) -> Iterator[Constraint]:
        """A number that the fix brings in and checks stands for those that it is computed from."""
        new = self.after.locals - self.before.locals
        numbers = [name for name in names if flow.root(name) in new and (concern, verb) == ("bound", "checks")]
        feeding = flow.origins(self.after, node, numbers, depth=1)
        if known := tuple(dict.fromkeys(name for name in (*names, *feeding) if name and flow.root(name) not in new)):
            change = next((one for one in reversed(self.changes) if one.new_start <= node.end_point[0]), None)
            line = change.old_start + 1 if change else line_of(self.before.body)
            yield Constraint(self.before, line, known, concern, weight, f"{verb} {', '.join(known[:3])}")

    def _new(self, old: list[Node], new: list[Node]) -> list[Node]:
        """Of several that read alike, those on changed lines are the new ones."""
        spare = Counter(map(_key, new)) - Counter(map(_key, old))
        found = []
        for node in sorted(new, key=lambda one: not self._is_changed(one)):
            if spare[_key(node)] > 0:
                spare[_key(node)] -= 1
                found.append(node)
        return found

    def _is_changed(self, node: Node) -> bool:
        return any(one.new_start <= node.end_point[0] and node.start_point[0] < one.new_end for one in self.changes)


def _moved(old: list[Node], new: list[Node]) -> set[str]:
    """Statements that both sides have once, in another order. Of two that swap, a diff shows only one."""
    counts = [Counter(map(_key, side)) for side in (old, new)]
    common = {key for key in counts[0] if counts[0][key] == counts[1][key] == 1}
    before, after = ([key for key in count if key in common] for count in counts)
    return {one for one, other in zip(before, after, strict=True) if one != other}


def _tests(function: Function) -> list[Node]:
    """Each comparison that a condition is made of."""
    choices = (one for top in function.statements for own in own_parts(top) for one in walk(own, *_CHOICES))
    checks = (one for one in function.statements if "switch" not in one.type)
    waiting = [*map(condition, checks), *(part(one, "condition") for one in choices)]
    found = []
    for node in map(bare, waiting):
        if node and (operator(node) in ("&&", "||", "!", "and", "or") or node.type == "not_operator"):
            waiting += children(node)
        elif node:
            found.append(node)
    return found


def _freed(statement: Node) -> list[str]:
    calls = (call for call in walk(statement, *CALLS) if re.search(FREES, callee(call)))
    operands = [*(one for call in calls for one in arguments(call)[-1:]), *walk(statement, "delete_expression")]
    return flow.variables(operands)[:1]


def _bare(value: Node | None) -> str:
    """Without types and brackets."""
    return re.sub(r"[\s()]", "", _WIDE.sub("", text(value)))


def _key(node: Node) -> str:
    return "".join(text(node).split())
