"""Which functions and statements are worth a probe."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import JUMPS, LOOPS, SIMPLE, ancestors, contains, line_of, own_parts, text
from workbench.facts import exploration
from workbench.facts.state import State
from workbench.languages.c.hazards import FREES

# A probe costs about a millisecond to compile, so these bound the probed build at a few seconds.
FUNCTIONS = 10
FILES = 4
SITES_AT_FULL_BELIEF = 36
_COPIES = re.compile(r"mem(cpy|move|set)\b.*sizeof|\*\w+ = \*\w+;")


def probed_functions(state: State, code: Code) -> dict[Function, exploration.Node]:
    by_place = {node.place: node for node in state.exploration.nodes}
    chosen: dict[Function, exploration.Node] = {}
    for node in (by_place[place] for place in state.exploration.chain if place in by_place):
        function, files = code.function(node.place), {one.source for one in chosen}
        room = len(chosen) < FUNCTIONS and function and (function.source in files or len(files) < FILES)
        if function and room and function.statements and not code.is_harness(node.place.file):
            chosen.setdefault(function, node)
    for one in state.to_probe:
        if function := code.function(one.place):
            chosen.setdefault(function, exploration.Node(place=one.place, relation="engineer"))
    return chosen


def relevant_statements(
    function: Function, focus: Node, weights: Mapping[str, float], belief: float, *, leak: bool
) -> dict[Node, float]:
    """The statements most worth a look, each with its relevance. A span needs the entry and the exits too."""
    reach = max((loop.end_byte for loop in ancestors(focus, *LOOPS)), default=focus.end_byte)
    relevance: dict[Node, float] = {}
    carried = 0.0
    for statement in function.statements:
        parts = own_parts(statement)
        written = max((weights.get(write.target, 0) for write in flow.writes(parts)), default=0)
        read = max((weights.get(name, 0) for name in flow.variables(parts)), default=0)
        around = 0.8 if contains(statement, focus) else 0
        nearness = 1 / (1 + abs(line_of(statement) - line_of(focus)) / 40)
        late = 0.6 if statement.start_byte > reach and not carried else 1
        score = max(0.9 * written, 0.7 * read, 0.9 * carried, around, 0.3)
        relevance[statement] = 1 if statement == focus else score * (0.6 + 0.4 * nearness) * late
        if leak and (statement.type in JUMPS or (re.search(FREES, text(statement)) and statement.type in SIMPLE)):
            relevance[statement] = 0.95  # memory is lost on the way out, however far from its allocation
        if _COPIES.match(text(statement)) and read:  # it writes every field at once
            relevance[statement] = max(relevance[statement], 0.95)
        carried = written  # a value is checked just after it is set
    best = sorted(relevance, key=lambda one: -relevance[one])[: max(8, int(SITES_AT_FULL_BELIEF * belief**2))]
    last = function.statements[-1]
    span = [function.statements[0], last if last.type == "return_statement" else function.body]
    return {statement: relevance.get(statement, 0.3) for statement in (*best, *span)}
