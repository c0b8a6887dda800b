"""With no run to go by: the functions that a critical value can reach next."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import CALLS, arguments, callee, own_parts, walk
from workbench.facts.exploration import Node, Relation
from workbench.facts.failure import Place
from workbench.propose.dangers import onward, spread

READERS = 12  # of one variable
CALLERS = 4
FIELDS = 6  # and globals, that are followed out of a function


def routes(code: Code, node: Node, function: Function) -> Iterator[Node]:
    critical = spread(code, function, node.place.line, node.variables)
    shared = [name for name in critical.names if flow.owner(name) or flow.root(name) not in function.locals][:FIELDS]
    for statement, nearness in onward(function, node.place.line):
        for call in (one for own in own_parts(statement) for one in walk(own, *CALLS)):
            given = [flow.variables([one]) for one in arguments(call)]
            roots = {flow.root(name) for names in given for name in names}
            if not (any(map(critical.among, given)) or shared):
                continue
            for found in (
                code.definitions(callee(call), function.source.file)[:2] if callee(call).isidentifier() else ()
            ):
                passed = [name for name, names in zip(found.parameters, given, strict=False) if critical.among(names)]
                belief = nearness * (0.95 if passed or roots & {*map(flow.root, shared)} else 0.6)
                names = [*passed, *shared]
                yield _node(code, node, found.place(found.body), "callee", belief, f"is given {names[0]}", names)
    yield from _callers(code, node, function, shared)
    for name in shared if node.relation == "fix" else ():
        yield from _readers(code, node, function, name)


def _callers(code: Code, node: Node, function: Function, shared: Sequence[str]) -> Iterator[Node]:
    """They get what it returns, and go on with what it has left in fields."""
    if node.relation == "callee":
        return
    critical, name = spread(code, function, node.place.line, node.variables), function.short_name
    returned = any(
        critical.among(flow.variables([one])) for one in function.statements if one.type == "return_statement"
    )
    found = ((source.function_at(line), line) for source, line in code.matching(name, rf"\b{re.escape(name)}\s*\("))
    for caller, line in [(one, line) for one, line in found if one and one is not function][:CALLERS]:
        statement = caller.statement_at(line)
        targets = [one.target for one in flow.writes(own_parts(statement))] if statement and returned else []
        if names := [*filter(None, targets), *shared]:
            place = Place(caller.source.file, line, caller.name)
            yield _node(code, node, place, "caller", 0.95 if targets else 0.8, f"goes on with {names[0]}", names)


def _readers(code: Code, node: Node, function: Function, variable: str) -> Iterator[Node]:
    """A field or a global carries the value to functions that no call leads to. The busiest users come first."""
    name = flow.last_name(variable)
    pattern = (r"(?:->|\.)" if flow.owner(variable) else r"\b") + rf"{re.escape(name)}\b"
    uses: dict[Function, int] = {}
    found = list(code.matching(name, pattern))
    for macro in [one[1] for source, line in found if (one := re.match(r"#\s*define\s+(\w+)", source.line(line)))]:
        found += code.matching(macro, rf"\b{macro}\b")
    for source, line in found:
        if (reader := source.function_at(line)) and reader is not function:
            uses[reader] = uses.get(reader, 0) + 1
    ranked = sorted(
        uses, key=lambda one: (one.source is not function.source and bool(flow.owner(variable)), -uses[one])
    )
    for rank, reader in enumerate(ranked[:READERS]):
        belief = (0.9 if node.concern == "leak" else 0.7) * 0.98**rank
        yield _node(code, node, reader.place(reader.body), "reader", belief, f"uses {variable}", [variable])


def _node(
    code: Code, parent: Node, place: Place, relation: Relation, belief: float, reason: str, names: Sequence[str]
) -> Node:
    near = PurePosixPath(place.file).parent == PurePosixPath(parent.place.file).parent
    return Node(
        place=place,
        relation=relation,
        parent=parent.place.function,
        depth=parent.depth + {"callee": 1, "caller": -1}.get(relation, 0),
        belief=round(parent.belief * belief * (0.3 if code.is_harness(place.file) else 1) * (1 if near else 0.8), 3),
        reason=reason,
        variables=tuple(dict.fromkeys(names))[:8],
        concern=parent.concern,
    )
