"""From one function, the others worth a look: callers, callees, and whoever wrote a critical variable."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile

import tree_sitter

from workbench.code import flow
from workbench.code.index import Code, substituted
from workbench.code.source import Function, short_name
from workbench.code.syntax import (
    CALLS,
    arguments,
    bare,
    callee,
    calls_in,
    declared_name,
    lines_of,
    operator,
    part,
    text,
    walk,
)
from workbench.facts.exploration import Node, Relation
from workbench.facts.failure import Failure, Frame, Place
from workbench.propose.constraints import is_free

Reached = Mapping[str, Collection[str]] | None  # the functions that the failing run entered, by file
Blocks = Collection[tuple[str, int]]  # each by its file and first line

SMALL_FUNCTION = 14  # statements, in one that does little but free
WRAPPER = 6  # statements, in one that does little but call another
WRITERS = 6  # of one variable
CALLERS = 3  # that are on no stack
DEFINITIONS = 2  # of one name
VARIABLES = 8  # that a node keeps
_FILLS = ("push_back", "emplace_back", "insert", "assign", "resize", "reset")
_WRITTEN = rf"\b(?:\[[^\]\n]*\])*\s*(?:[-+*/|&]?=(?!=)|\+\+|--|\.(?:{'|'.join(_FILLS)})\b)"  # after a name
_TYPE_AFFIXES = re.compile(r"^(struct|union|class) |^auto$|(_[a-z]|Ptr|_ptr|Rec)$|_")


class Belief:
    """The share of a node's belief that one lead passes on."""

    FREE = 0.95  # of memory that is used again, the free is as likely the fault as the use
    ALLOCATION = 0.75  # it chose the size
    ALLOCATION_OF_FREED = 0.45  # the size plays no part
    DESTRUCTOR = 0.8  # it ran, and may have missed a part
    UNREACHED_DESTRUCTOR = 0.6

    CALLER_OF_WRAPPER = 0.97  # a wrapper decides nothing; its caller does
    ANY_CALLER = 0.95  # of a leak or a runaway recursion, where any of them may be the one
    PASSING_CALLER = 0.85  # it hands over a critical value
    CALLER_OF_LEAD = 0.7  # it hands over none, but decides when a free or a write happens
    OTHER_CALLER = 0.55

    RETURNING_CALLEE = 0.65
    CHANGING_CALLEE = 0.6

    WRITER_AMONG = ((3, 0.9), (8, 0.75), (math.inf, 0.55))  # by how many write the variable: each is less likely
    NEXT_VARIABLE = 0.93  # for each variable that is more critical
    CONSTANT_WRITER = 0.6  # input does not reach a constant; but NULL is one

    HARNESS = 0.3  # no fix belongs in it


class Leads:
    """`stack` is that of the failure, from where it fired. `blocks` are those that its run entered, if it was run."""

    def __init__(self, code: Code, failure: Failure, stack: Sequence[Frame], reached: Reached, blocks: Blocks) -> None:
        self._blocks = blocks
        self._code = code
        self._failure = failure
        self._reached = reached
        self._stack = list(stack)
        self._freed = _in_tree(failure.freed_at)
        self._allocated = _in_tree(failure.allocated_at)

    def of_object(self, trigger: Node) -> Iterator[Node]:
        """Where the memory came from, and where it went."""
        belief = Belief.ALLOCATION
        if self._freed:
            belief = Belief.ALLOCATION_OF_FREED
            yield self._node(trigger, self._freed[0].place, "free", Belief.FREE, "frees the memory that is used")
        if self._allocated and self._allocated[0].function != trigger.place.function:
            yield self._node(trigger, self._allocated[0].place, "allocation", belief, "allocates the memory")

    def of_leak(self, trigger: Node) -> Iterator[Node]:
        """What frees such memory on other paths may be what misses a part of it."""
        if self._failure.kind != "memory-leak":
            return
        for function in self._code.source(trigger.place.file).functions:
            frees = list(filter(is_free, function.calls))
            if frees and len(function.statements) <= SMALL_FUNCTION:
                belief = Belief.DESTRUCTOR if self._was_reached(function) else Belief.UNREACHED_DESTRUCTOR
                place = function.place(frees[-1])
                yield self._node(trigger, place, "free", belief, "frees such memory", flow.variables(frees))

    def callers(self, node: Node, function: Function) -> Iterator[Node]:
        """Those on the stacks; or else, if a parameter is critical, those that the failing run reached."""
        places = self._callers_on_stacks(function)
        if not places and set(function.parameters).intersection(map(flow.root, node.variables)):
            places = self._reached_callers(function)
        for place in places:
            yield self._caller(node, function, place)

    def _callers_on_stacks(self, function: Function) -> list[Place]:
        stacks = (self._stack, self._freed, self._allocated)
        return list(filter(None, (self._caller_on(stack, function) for stack in stacks)))

    def _caller_on(self, stack: list[Frame], function: Function) -> Place | None:
        """The first frame of another function below the function's own."""
        below = list(dropwhile(lambda frame: self._code.function(frame.place) is not function, stack))
        return next((frame.place for frame in below if frame.function != below[0].function), None)

    def _reached_callers(self, function: Function) -> list[Place]:
        return [
            Place(caller.source.file, line, caller.name)
            for caller, line in self._code.calls_of(function.short_name, self._reached)
            if caller is not function and self._was_reached(caller)
        ][:CALLERS]

    def _caller(self, node: Node, function: Function, place: Place) -> Node:
        name = function.short_name
        given = self._arguments_at(place, name)
        passed = _as_the_caller_names(node.variables, function, given)
        reason = f"passes {passed[0]} to {name}" if passed else f"calls {name}"
        belief, step = self._weigh_caller(node, function, passes=bool(passed))
        return self._node(node, place, "caller", belief, reason, passed or flow.variables(given), step)

    def _weigh_caller(self, node: Node, function: Function, *, passes: bool) -> tuple[float, int]:
        """The belief in a caller, and the step in depth: none for one that is as near to the fault as its callee."""
        if self._failure.kind in ("memory-leak", "stack-overflow"):
            return Belief.ANY_CALLER, 0
        if len(function.statements) <= WRAPPER:
            return Belief.CALLER_OF_WRAPPER, 0
        if passes:
            return Belief.PASSING_CALLER, -1
        if node.relation != "crash" and node.depth == 0:
            return Belief.CALLER_OF_LEAD, -1
        return Belief.OTHER_CALLER, -1

    def _arguments_at(self, place: Place, name: str) -> list[tree_sitter.Node]:
        """Those of the call of `name`, or else of the first call there, which may go through a pointer or a macro."""
        caller = self._code.function(place)
        if caller is None:
            return []
        call = max(calls_in(caller.statement_at(place.line)), key=lambda one: callee(one) == name, default=None)
        return arguments(call) if call else []

    def callees(self, node: Node, function: Function, statement: tree_sitter.Node) -> Iterator[Node]:
        """Those that return a critical value, or are handed one and may change it. The last to run come first."""
        results = _critical_results(node, function, statement)
        end = flow.reach(statement)
        for call in reversed(function.calls):
            if call.start_byte < end and (call in results or _handed(node.variables, arguments(call))):
                for found in self._definitions(callee(call), function.source.file):
                    yield from self._callee(node, found, call, results.get(call, ""))

    def _callee(self, node: Node, found: Function, call: tree_sitter.Node, result: str) -> Iterator[Node]:
        """`result` is the critical value that the call gives, if it gives one."""
        returns = [one for one in found.statements_of("return_statement") if flow.variables([one])]
        if result and returns:
            place = found.place(returns[-1])
            variables = flow.variables(returns)
            yield self._node(node, place, "callee", Belief.RETURNING_CALLEE, f"returns {result}", variables, 1)
        elif write := _last_change(found, node.variables, arguments(call)):
            place = found.place(write.node)
            yield self._node(
                node, place, "callee", Belief.CHANGING_CALLEE, f"changes {write.target}", [write.target], 1
            )

    def _definitions(self, name: str, near: str) -> list[Function]:
        if not name.isidentifier():
            return []
        if self._reached is None:
            return self._code.definitions(name, near)[:DEFINITIONS]
        found = []
        for file, functions in self._reached.items():
            if name in functions:
                found += self._code.source(file).functions_named(name)
        return found[:DEFINITIONS]

    def writers(self, node: Node, function: Function, variables: Sequence[str]) -> Iterator[Node]:
        """Fields and globals carry a value from functions that are on no stack."""
        if self._failure.kind == "memory-leak":
            return
        for rank, variable in enumerate(variables):
            name = flow.last_name(variable)
            if name and (flow.owner(variable) or name not in function.locals):
                yield from self._writers(node, function, variable, Belief.NEXT_VARIABLE**rank)

    def _writers(self, node: Node, function: Function, variable: str, share: float) -> Iterator[Node]:
        """Those of the same file first, and those that set a value before those that step it."""
        writes = self._writes_to(variable, self._reached, self._has_run)
        writers = [one for one in writes if self._was_reached(one) and _may_share(function, variable, one, writes[one])]
        writers.sort(key=lambda one: (one.source is not function.source, writes[one].value is None))
        share *= next(belief for most, belief in Belief.WRITER_AMONG if len(writers) <= most)
        for writer in writers[:WRITERS]:
            write = writes[writer]
            sources = flow.variables([write.value])
            belief = share
            if write.value and not sources and self._failure.kind != "null-dereference":
                belief *= Belief.CONSTANT_WRITER
            place = writer.place(write.node)
            yield self._node(node, place, "writer", belief, f"writes {write.target}", [write.target, *sources])

    def _has_run(self, function: Function, write: flow.Write) -> bool:
        """Whether the failing run entered the branch that holds it."""
        branch = flow.branch_around(write.node)
        if branch is None or not self._blocks:
            return True
        return any((function.source.file, line) in self._blocks for line in lines_of(branch))

    def _writes_to(
        self, variable: str, files: Iterable[str] | None, counts: Callable[[Function, flow.Write], bool]
    ) -> dict[Function, flow.Write]:
        """For each function that writes it, its last write of a computed value, or else its last."""
        name = flow.last_name(variable)
        matches = self._code.matching(name, rf"\b{re.escape(name)}{_WRITTEN}", files)
        found = {}
        for function in filter(None, dict.fromkeys(source.function_at(line) for source, line in matches)):
            if own := [write for write in _own_writes(function, variable) if counts(function, write)]:
                found[function] = max(reversed(own), key=_is_computed)
        return found

    def has_unreached_caller(self, place: Place) -> bool:
        """Whether a function outside the harness calls the place's, and the failing run did not enter it."""
        return any(
            not self._was_reached(caller) and not self._code.is_harness(caller.source.file)
            for caller, _ in self._code.calls_of(short_name(place.function))
        )

    def has_unreached_writer(self, variable: str, near: Function) -> bool:
        """Whether a function of the same file computes the variable, and the failing run did not enter it."""
        writes = self._writes_to(variable, [near.source.file], lambda _, write: _is_computed(write))
        return not all(map(self._was_reached, writes))

    def _was_reached(self, function: Function) -> bool:
        return self._reached is None or function.short_name in self._reached.get(function.source.file, ())

    def _node(
        self,
        parent: Node,
        place: Place,
        relation: Relation,
        belief: float,
        reason: str,
        variables: Sequence[str] = (),
        step: int = 0,
    ) -> Node:
        if self._code.is_harness(place.file):
            belief *= Belief.HARNESS
            reason += ", but is the harness"
        return Node(
            place=place,
            relation=relation,
            parent=parent.place.function,
            depth=parent.depth + step,
            belief=round(parent.belief * belief, 2),
            reason=reason,
            variables=tuple(dict.fromkeys(variables))[:VARIABLES],
        )


def _in_tree(frames: Sequence[Frame]) -> list[Frame]:
    return [frame for frame in frames if frame.in_tree]


def _as_the_caller_names(variables: Sequence[str], function: Function, given: list[tree_sitter.Node]) -> list[str]:
    """The variables of a call's arguments that the function's own stand for. Its locals stand for none."""
    values = dict(zip(function.parameters, map(text, given), strict=False))
    unknown = function.locals - values.keys()
    names: list[str] = []
    for variable in variables:
        if unknown.isdisjoint(map(flow.root, flow.variables_in(variable))):
            renamed = re.sub(r"\*\(&([^()]*)\)", r"\1", substituted(variable, values))
            names += flow.variables_in(renamed)
    return names


def _critical_results(node: Node, function: Function, statement: tree_sitter.Node) -> dict[tree_sitter.Node, str]:
    """The calls that give a critical value, each with a name for that."""
    results = {}
    if node.relation == "caller":  # as in `draw(width_of(text))`
        for given in chain.from_iterable(map(arguments, calls_in(statement))):
            if given.type in CALLS and set(node.variables).intersection(flow.variables([given])):
                results[given] = "the argument"
    for write in flow.writes_in(function):
        if write.target in node.variables:
            results.update(dict.fromkeys(walk(write.value, *CALLS), write.target))
    return results


def _objects(given: list[tree_sitter.Node]) -> set[str]:
    """The arguments as names, whether they are passed by value or by address."""
    return {text(bare(one)).lstrip("&") for one in given}


def _handed(variables: Sequence[str], given: list[tree_sitter.Node]) -> bool:
    """Whether one of the variables, or an object that has it as a field, is among the arguments."""
    return not _objects(given).isdisjoint([*variables, *map(flow.owner, variables)])


def _last_change(function: Function, variables: Sequence[str], given: list[tree_sitter.Node]) -> flow.Write | None:
    """A callee's last write through a pointer, or to a critical field of an object that it is given."""
    objects = _objects(given[: len(function.parameters)])
    fields = {flow.last_name(one) for one in variables if flow.owner(one) in objects}
    for write in reversed(_outward(function, flow.writes_in(function))):
        if write.target.startswith("*") or flow.last_name(write.target) in fields:
            return write
    return None


def _own_writes(function: Function, variable: str) -> list[flow.Write]:
    """A field is known by its name, whatever object it is reached through. A global is not a field of that name."""
    writes = _outward(function, (*flow.writes_in(function), *_fills(function)))
    if not flow.owner(variable):
        writes = [write for write in writes if not flow.owner(write.target)]
    return [write for write in writes if flow.last_name(write.target) == flow.last_name(variable)]


def _may_share(reader: Function, variable: str, writer: Function, write: flow.Write) -> bool:
    """Fields of one name are not one field, if their objects are declared with different types."""
    ours = _declared_type(reader, flow.owner(variable))
    theirs = _declared_type(writer, flow.owner(write.target))
    return ours in theirs or theirs in ours


def _declared_type(function: Function, name: str) -> str:
    """Of a variable of C or C++, without what typedefs usually add. Nothing, if it is not known."""
    for declaration in walk(function.node, "parameter_declaration", "declaration"):
        if name in (text(declared_name(one)) for one in declaration.children_by_field_name("declarator")):
            return _TYPE_AFFIXES.sub("", text(part(declaration, "type"))).lower()
    return ""


def _outward(function: Function, writes: Iterable[flow.Write]) -> list[flow.Write]:
    """Those that outlast the call."""
    return [write for write in writes if write.target not in function.locals]


def _is_computed(write: flow.Write) -> bool:
    return bool(flow.variables([write.value]))


def _fills(function: Function) -> Iterator[flow.Write]:
    """A container's methods write to it."""
    for call in function.calls:
        called = part(call, "function")
        if callee(call) in _FILLS and operator(called) == "." and arguments(call):
            yield flow.Write(flow.path(part(called, "argument")), arguments(call)[-1], call)
