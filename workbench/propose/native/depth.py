"""Limit a recursion's depth, well short of the depth at which the stack ran out."""

import re
from collections.abc import Iterator

from workbench.code.edits import Piece, block, layout_of
from workbench.code.source import Function, short_name
from workbench.code.syntax import part, text
from workbench.experiment.candidate import Candidate
from workbench.propose.native.context import EditContext, candidate
from workbench.propose.native.exits import Exit, exits, return_type

LIMITS = (1000, 500, 256, 128)
MARGIN = 1.5


def depth_limits(context: EditContext) -> Iterator[Candidate]:
    frames = (
        [short_name(frame.function) for frame in context.failure.own_frames]
        if context.is_about("stack-overflow")
        else []
    )
    for site in context.sites:
        function = site.function
        if site.statement != function.statements[0] or frames.count(function.short_name) < 3:
            continue
        limit = next((one for one in LIMITS if one * MARGIN <= context.crash[site.number].count), None)
        ways = [one for one in exits(site, "nesting") if one.statements[-1].startswith(("return", "throw"))]
        if limit and ways:
            name = f"MAX_{re.sub(r'(?<=[a-z])(?=[A-Z])', '_', function.short_name).upper()}_DEPTH"
            pieces = (_counted if function.source.cpp else _wrapped)(function, name, limit, ways[0])
            yield candidate(
                site,
                "depth",
                "Limit the depth of recursion",
                f"calls nest at most {limit} deep",
                ways[0].prior,
                *pieces,
            )


def _wrapped(function: Function, name: str, limit: int, way: Exit) -> list[Piece]:
    """C has no destructors, so the old body becomes a function of its own, with one place to count on either side."""
    returned, inner = return_type(function), f"{function.short_name}_unlimited"
    header = (
        f"static {returned} {inner}{function.source.spelled(part(function.header, 'parameters') or function.header)}"
    )
    call, void = f"{inner}({', '.join(function.parameters)});", returned == "void"
    steps = ["static _Thread_local int depth;", *([] if void else [f"{returned} result;"])]
    steps += [
        block(f"if (depth >= {name})", *way.statements),
        "depth++;",
        call if void else f"result = {call}",
        "depth--;",
    ]
    body = _laid_out(function, *steps, *([] if void else ["return result;"]))
    first, brace = function.node.children[0], function.body.children[0]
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
        block(f"if (depth > {name})", *way.statements),
    )
    return [Piece(function, function.body.children[0], "text", f"{{\n{body}")]


def _laid_out(function: Function, *statements: str) -> str:
    layout = layout_of(function)
    return "\n".join(layout.unit + line for line in layout.lines("\n".join(statements)))
