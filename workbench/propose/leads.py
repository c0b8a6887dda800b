"""From one function, the others worth a look: callers, callees, and whoever wrote a critical variable."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import tree_sitter

from workbench.code import flow
from workbench.code.index import Code, substituted
from workbench.code.source import Function, short_name
from workbench.code.syntax import (
    CALLS,
    LOOPS,
    ancestors,
    arguments,
    bare,
    callee,
    operator,
    own_parts,
    part,
    text,
    walk,
)
from workbench.facts.exploration import Node, Relation
from workbench.facts.failure import Failure, Frame, Place
from workbench.languages.c.hazards import FREES

Reached = Mapping[str, Collection[str]] | None  # the functions that the failing run entered, by file
SMALL_FUNCTION = 14  # statements
WRITERS = 6  # of one variable
_FILLS = ("push_back", "emplace_back", "insert", "assign", "resize", "reset")


class Leads:
    def __init__(self, code: Code, failure: Failure, stack: Sequence[Frame], reached: Reached) -> None:
        self._code, self._failure, self._reached = code, failure, reached
        own = ([frame for frame in frames if frame.in_tree] for frames in (failure.freed_at, failure.allocated_at))
        self._stacks = (list(stack), *own)

    def of_object(self, trigger: Node) -> Iterator[Node]:
        """Where the memory came from, and where it went."""
        _, freed, allocated = self._stacks
        if freed:
            yield self._node(trigger, freed[0].place, "free", 0.95, "frees the memory that is used", (), 0)
        if allocated and allocated[0].function != trigger.place.function:
            belief = 0.45 if freed else 0.75
            yield self._node(trigger, allocated[0].place, "allocation", belief, "allocates the memory", (), 0)

    def of_leak(self, trigger: Node) -> Iterator[Node]:
        """What frees such memory on other paths may be what misses a part of it."""
        for function in self._code.source(trigger.place.file).functions if self._failure.kind == "memory-leak" else ():
            frees = [call for call in function.calls if re.search(FREES, callee(call))]
            if frees and len(function.statements) <= SMALL_FUNCTION:
                belief = 0.8 if self._was_reached(function) else 0.6
                yield self._node(
                    trigger, function.place(frees[-1]), "free", belief, "frees such memory", flow.variables(frees), 0
                )

    def callers(self, node: Node, function: Function) -> Iterator[Node]:
        for place in self._calling_places(node, function):
            caller = self._code.function(place)
            statement = caller and caller.statement_at(place.line)
            calls = [call for own in (own_parts(statement) if statement else ()) for call in walk(own, *CALLS)]
            call = next((one for one in calls if callee(one) == function.short_name), calls[0] if calls else None)
            given = dict(zip(function.parameters, map(text, arguments(call)), strict=False)) if call else {}
            passed = [
                name
                for variable in node.variables
                if {*map(flow.root, flow.variables_in(variable))} & function.locals <= given.keys()
                for name in flow.variables_in(_renamed(variable, given))
            ]
            thin = len(function.statements) <= 6  # a wrapper decides nothing; its caller does
            belief = 0.97 if thin else 0.85 if passed else 0.7 if node.relation != "crash" and node.depth == 0 else 0.55
            if self._failure.kind in ("memory-leak", "stack-overflow"):  # any of them may be the one
                belief, thin = 0.95, True
            reason = f"passes {passed[0]} to {function.short_name}" if passed else f"calls {function.short_name}"
            variables = passed or (flow.variables(arguments(call)) if call else [])
            yield self._node(node, place, "caller", belief, reason, variables, -1 if not thin else 0)

    def callees(self, node: Node, function: Function, statement: tree_sitter.Node) -> Iterator[Node]:
        """Those that return a critical value, or are handed one and may change it."""
        reach = max((loop.end_byte for loop in ancestors(statement, *LOOPS)), default=statement.end_byte)
        sources = {
            call: write.target
            for write in flow.writes_in(function)
            if write.target in node.variables
            for call in walk(write.value, *CALLS)
        }
        if node.relation == "caller":  # as in `draw(width_of(text))`
            given = (one for own in own_parts(statement) for call in walk(own, *CALLS) for one in arguments(call))
            critical = (one for one in given if one.type in CALLS and {*flow.variables([one])} & {*node.variables})
            sources = dict.fromkeys(critical, "the argument") | sources
        for call in reversed([one for one in function.calls if one.start_byte < reach]):
            handed = [name.lstrip("&") for name in map(text, map(bare, arguments(call)))]
            touched = [one for one in node.variables if any(one == name or flow.owner(one) == name for name in handed)]
            if not (touched or call in sources):
                continue
            for found in self._definitions(callee(call), function.source.file):
                names = set(handed[: len(found.parameters)])
                fields = {flow.last_name(one) for one in touched if flow.owner(one) in names}
                changes = (write for write in flow.writes_in(found) if write.target not in found.locals)
                written = [one for one in changes if flow.last_name(one.target) in fields or one.target.startswith("*")]
                returns = [one for one in found.statements if one.type == "return_statement" and flow.variables([one])]
                if call in sources and returns:
                    place, variables = found.place(returns[-1]), flow.variables(returns)
                    yield self._node(node, place, "callee", 0.65, f"returns {sources[call]}", variables, 1)
                elif written:
                    place, target = found.place(written[-1].node), written[-1].target
                    yield self._node(node, place, "callee", 0.6, f"changes {target}", [target], 1)

    def writers(self, node: Node, function: Function, variables: Sequence[str]) -> Iterator[Node]:
        """Fields and globals carry a value from functions that are on no stack."""
        for rank, variable in enumerate(variables):
            name = flow.last_name(variable)
            if (
                not name
                or (name in function.locals and not flow.owner(variable))
                or self._failure.kind == "memory-leak"
            ):
                continue
            found = self._writes_to(name, field=bool(flow.owner(variable)))
            found.sort(key=lambda pair: (pair[0].source is not function.source, pair[1].value is None))
            for writer, write in found[:WRITERS]:
                computed = write.value is None or bool(flow.variables([write.value]))
                belief = (0.9 if len(found) <= 3 else 0.75 if len(found) <= 8 else 0.55) * 0.93**rank
                belief *= 1 if computed or self._failure.kind == "null-dereference" else 0.6
                wanted = [write.target, *flow.variables([write.value])]
                yield self._node(node, writer.place(write.node), "writer", belief, f"writes {write.target}", wanted, 0)

    def has_unreached_caller(self, place: Place) -> bool:
        name = short_name(place.function)
        callers = (source.function_at(line) for source, line in self._code.matching(name, rf"\b{re.escape(name)}\s*\("))
        return any(one and not self._was_reached(one) and not self._code.is_harness(one.source.file) for one in callers)

    def has_unreached_writer(self, variable: str, near: Function) -> bool:
        everywhere = Leads(self._code, self._failure, (), None)
        found = everywhere._writes_to(
            flow.last_name(variable), field=bool(flow.owner(variable)), files=[near.source.file]
        )
        return any(flow.variables([write.value]) and not self._was_reached(writer) for writer, write in found)

    def _writes_to(self, name: str, *, field: bool, files: Sequence[str] = ()) -> list[tuple[Function, flow.Write]]:
        """For each function that was reached, its last write of a computed value, or else its last."""
        pattern = rf"\b{re.escape(name)}\b(?:\[[^\]\n]*\])*\s*(?:[-+*/|&]?=(?!=)|\+\+|--|\.(?:{'|'.join(_FILLS)})\b)"
        matches = self._code.matching(name, pattern, files or self._reached)
        found = []
        for function in dict.fromkeys(source.function_at(line) for source, line in matches):
            if function is None or not self._was_reached(function):
                continue
            own = [
                write
                for write in (*flow.writes_in(function), *_fills(function))
                if flow.last_name(write.target) == name and write.target not in function.locals
                if field or not flow.owner(write.target)
            ]
            if own:
                found.append((function, max(reversed(own), key=lambda one: bool(flow.variables([one.value])))))
        return found

    def _calling_places(self, node: Node, function: Function) -> list[Place]:
        places = []
        for stack in self._stacks:
            at = next((at for at, frame in enumerate(stack) if self._code.function(frame.place) is function), None)
            if at is not None:
                places += [frame.place for frame in stack[at:] if frame.function != stack[at].function][:1]
        if places or not any(flow.root(name) in function.parameters for name in node.variables):
            return places
        name = function.short_name
        for source, line in self._code.matching(name, rf"\b{re.escape(name)}\s*\(", self._reached):
            caller = source.function_at(line)
            if caller and caller is not function and self._was_reached(caller):
                places.append(Place(source.file, line, caller.name))
        return places[:3]

    def _definitions(self, name: str, near: str) -> list[Function]:
        if not name.isidentifier():
            return []
        if self._reached is None:
            return self._code.definitions(name, near)[:2]
        files = [file for file, functions in self._reached.items() if name in functions]
        return [one for file in files for one in self._code.source(file).functions if one.short_name == name][:2]

    def _was_reached(self, function: Function) -> bool:
        return self._reached is None or function.short_name in self._reached.get(function.source.file, ())

    def _node(
        self,
        parent: Node,
        place: Place,
        relation: Relation,
        belief: float,
        reason: str,
        variables: Sequence[str],
        step: int,
    ) -> Node:
        if self._code.is_harness(place.file):
            belief, reason = belief * 0.3, f"{reason}, but is the harness"
        return Node(
            place=place,
            relation=relation,
            parent=parent.place.function,
            depth=parent.depth + step,
            belief=round(parent.belief * belief, 2),
            reason=reason,
            variables=tuple(dict.fromkeys(variables))[:8],
        )


def _renamed(variable: str, given: dict[str, str]) -> str:
    return re.sub(r"\*\(&([^()]*)\)", r"\1", substituted(variable, given))


def _fills(function: Function) -> Iterator[flow.Write]:
    """A container's methods write to it."""
    for call in function.calls:
        called = part(call, "function")
        if callee(call) in _FILLS and operator(called) == "." and arguments(call):
            yield flow.Write(flow.path(part(called, "argument")), arguments(call)[-1], call)
