"""Limit a recursion's depth, well short of the depth at which the stack ran out."""

import re
from collections import Counter
from collections.abc import Iterator

from workbench.code.edits import Piece, block, layout_of
from workbench.code.source import Function, short_name
from workbench.code.syntax import part, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate
from workbench.propose.native.exits import exits, return_type
from workbench.propose.reasons import Exit

LIMITS = (1000, 500, 256, 128)
MARGIN = 1.5  # the stack that the failing run had must hold this many times the limit
RECURRING = 3  # frames of one function in a stack, which show it to be part of the recursion


def depth_limits(context: EditContext) -> Iterator[Candidate]:
    if not context.is_about("stack-overflow"):
        return
    frames = Counter(short_name(frame.function) for frame in context.failure.own_frames)
    for site in context.sites:
        if site.statement == site.function.statements[0] and frames[site.function.short_name] >= RECURRING:
            yield from _limited(site, context.crash[site.number].count)


def _limited(site: NativeSite, depth: int) -> Iterator[Candidate]:
    """At most one, since each needs a build of its own."""
    limits = [limit for limit in LIMITS if limit * MARGIN <= depth]
    ways = [way for way in exits(site, "nesting") if re.search(r"(?m)^(return|throw)\b", way.code)]
    if not limits or not ways:
        return
    function = site.function
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", function.short_name)
    limiting = _counted if function.source.cpp else _wrapped
    pieces = limiting(function, f"MAX_{words.upper()}_DEPTH", limits[0], ways[0])
    claim = f"calls nest at most {limits[0]} deep"
    rank = Rank.EVIDENT.lowered(ways[0].fit)
    yield candidate(site, "depth", "Limit the depth of recursion", claim, min(rank, Rank.FOUNDED), *pieces)


def _wrapped(function: Function, name: str, limit: int, way: Exit) -> list[Piece]:
    """C has no destructors, so the old body becomes a function of its own, with one place to count on either side."""
    returned = return_type(function)
    inner = f"{function.short_name}_unlimited"
    parameters = part(function.header, "parameters")
    assert parameters
    header = f"static {returned} {inner}{function.source.spelled(parameters)}"
    call = f"{inner}({', '.join(function.parameters)});"
    check = block(f"if (depth >= {name})", way.code)
    if returned == "void":
        steps = [check, "depth++;", call, "depth--;"]
    else:
        steps = [f"{returned} result;", check, "depth++;", f"result = {call}", "depth--;", "return result;"]
    body = _laid_out(function, "static _Thread_local int depth;", *steps)
    first = function.node.children[0]
    brace = function.body.children[0]
    return [
        Piece(function, first, "text", f"#define {name} {limit}\n\n{header};\n\n{text(first)}"),
        Piece(function, brace, "text", f"{{\n{body}\n}}\n\n{header}\n{{"),
    ]


def _counted(function: Function, name: str, limit: int, way: Exit) -> list[Piece]:
    body = _laid_out(
        function,
        f"const int {name} = {limit};",
        "static thread_local int depth;",
        "struct Level { Level() { depth++; } ~Level() { depth--; } } level;",
        block(f"if (depth > {name})", way.code),
    )
    return [Piece(function, function.body.children[0], "text", f"{{\n{body}")]


def _laid_out(function: Function, *statements: str) -> str:
    layout = layout_of(function)
    return "\n".join(layout.unit + line for line in layout.lines("\n".join(statements)))
