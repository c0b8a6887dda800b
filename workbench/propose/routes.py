"""With no run to go by: the functions that a critical value can reach next."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from pathlib import PurePosixPath

import tree_sitter

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function, Source
from workbench.code.syntax import arguments, callee, calls_in, own_parts
from workbench.facts.exploration import Node, Relation
from workbench.facts.failure import Place
from workbench.propose.dangers import onward, spread

READERS = 12  # of one variable
CALLERS = 4
DEFINITIONS = 2  # of one name
FIELDS = 6  # and globals, that are followed out of a function
VARIABLES = 8  # that a node keeps


class Belief:
    """The share of a node's belief that one route passes on."""

    HANDED = 0.95  # the value goes there as an argument or a result
    LEFT_TO_CALLER = 0.8  # only in a field or a global, but the caller runs next
    LEFT_TO_CALLEE = 0.6  # only in a field of an object that the callee is not given
    READER = 0.7  # nothing shows that it runs after the fix
    READER_OF_LEAK = 0.9  # the allocation is usually in another function
    NEXT_READER = 0.98  # for each reader that uses the value more
    OTHER_FOLDER = 0.8  # there a name is more often another thing's
    HARNESS = 0.3  # no fault of the library lies in it


def routes(code: Code, node: Node, function: Function) -> Iterator[Node]:
    """The nodes that follow from one: its function's callees and callers, and from a fix also other readers."""
    start = _Start(code, node, function)
    yield from start.callees()
    if node.relation != "callee":
        yield from start.callers()
    if node.relation == "fix":
        yield from start.readers()


class _Start:
    """A node that routes start from."""

    def __init__(self, code: Code, node: Node, function: Function) -> None:
        self._code = code
        self._node = node
        self._function = function
        self._critical = spread(code, function, node.place.line, node.variables)
        self._shared = list(filter(self._outlives_call, self._critical.names))[:FIELDS]

    def _outlives_call(self, variable: str) -> bool:
        return bool(flow.owner(variable)) or flow.root(variable) not in self._function.locals

    def callees(self) -> Iterator[Node]:
        for statement, nearness in onward(self._function, self._node.place.line):
            for call in calls_in(statement):
                yield from self._called(call, nearness)

    def _called(self, call: tree_sitter.Node, nearness: float) -> Iterator[Node]:
        given = [flow.variables([one]) for one in arguments(call)]
        critical = list(map(self._critical.among, given))
        if not (any(critical) or self._shared) or not callee(call).isidentifier():
            return
        objects = set(map(flow.root, chain.from_iterable(given)))
        has_object = not objects.isdisjoint(map(flow.root, self._shared))
        for found in self._code.definitions(callee(call), self._function.source.file)[:DEFINITIONS]:
            passed = list(compress(found.parameters, critical))
            belief = Belief.HANDED if passed or has_object else Belief.LEFT_TO_CALLEE
            if names := [*passed, *self._shared]:
                yield self._to(found.place(found.body), "callee", nearness * belief, f"is given {names[0]}", names)

    def callers(self) -> Iterator[Node]:
        """They get what it returns, and go on with what it has left in fields."""
        calls = [
            (one, line) for one, line in self._code.calls_of(self._function.short_name) if one is not self._function
        ]
        for caller, line in calls[:CALLERS]:
            results = self._results(caller.statement_at(line))
            belief = Belief.HANDED if results else Belief.LEFT_TO_CALLER
            if names := [*filter(None, results), *self._shared]:
                place = Place(caller.source.file, line, caller.name)
                yield self._to(place, "caller", belief, f"goes on with {names[0]}", names)

    def _results(self, calling: tree_sitter.Node | None) -> list[str]:
        """The variables that a caller's statement sets, if the function returns a critical value."""
        returns = self._function.statements_of("return_statement")
        if calling is None or not self._critical.among(flow.variables(returns)):
            return []
        return [write.target for write in flow.writes(own_parts(calling))]

    def readers(self) -> Iterator[Node]:
        """A field or a global carries the value to functions that no call leads to."""
        belief = Belief.READER_OF_LEAK if self._node.concern == "leak" else Belief.READER
        for variable in self._shared:
            for rank, reader in enumerate(self._users(variable)[:READERS]):
                place = reader.place(reader.body)
                yield self._to(place, "reader", belief * Belief.NEXT_READER**rank, f"uses {variable}", [variable])

    def _users(self, variable: str) -> list[Function]:
        """The other functions that use it, the busiest first. For a field, those of the same file come before all."""
        uses = Counter(filter(None, (source.function_at(line) for source, line in _mentions(self._code, variable))))
        del uses[self._function]
        busiest = sorted(uses, key=uses.__getitem__, reverse=True)
        if flow.owner(variable):
            busiest.sort(key=lambda one: one.source is not self._function.source)
        return busiest

    def _to(self, place: Place, relation: Relation, share: float, reason: str, names: Sequence[str]) -> Node:
        parent = self._node
        belief = parent.belief * share
        if self._code.is_harness(place.file):
            belief *= Belief.HARNESS
        if PurePosixPath(place.file).parent != PurePosixPath(parent.place.file).parent:
            belief *= Belief.OTHER_FOLDER
        return Node(
            place=place,
            relation=relation,
            parent=parent.place.function,
            depth=parent.depth + {"callee": 1, "caller": -1}.get(relation, 0),
            belief=round(belief, 3),
            reason=reason,
            variables=tuple(dict.fromkeys(names))[:VARIABLES],
            concern=parent.concern,
        )


def _mentions(code: Code, variable: str) -> list[tuple[Source, int]]:
    """The lines that name a field or a global, or a macro that does."""
    name = flow.last_name(variable)
    before = r"(?:->|\.)" if flow.owner(variable) else r"\b"
    direct = list(code.matching(name, rf"{before}{re.escape(name)}\b"))
    found = direct.copy()
    for source, line in direct:
        if macro := re.match(r"#\s*define\s+(\w+)", source.line(line)):
            found += code.matching(macro[1], rf"\b{macro[1]}\b")
    return found
