"""Limit a recursion's depth, by handing a count round its cycle."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from workbench.code.edits import Piece, block
from workbench.code.layout import before, declared, rewritten, spliced
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, body_of, callee, children, holder, part, text, walk
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import LIKELY, EditContext, candidate
from workbench.propose.managed.exits import Exit, complaining_first, exits

LIMITS = (1000, 500, 256, 128, 64)
MARGIN = 2  # the stack that the failing run had must hold this many times the limit
MESSAGE = "Input is nested too deeply"


def depth_limits(context: EditContext) -> Iterator[Candidate]:
    if context.failure.kind != "stack-overflow":
        return
    frames = (context.tree.module(one.file).function_at(one.line) for one in context.failure.own_frames)
    cycle = [routine for routine, count in Counter(one.named for one in frames if one).items() if count >= 3]
    members = _with_other_ways(context, cycle)
    # Every way round must pass the check, so it goes where most of them lead.
    heads = sorted(cycle, key=lambda one: (-sum(bool(_calls(other, one)) for other in members), one.name))
    for place, head in enumerate(heads[:2]):
        counted = (
            context.crash[one.number].count
            for one in context.sites
            if one.function is head and one.number in context.crash
        )
        depth = max(counted, default=0)
        limits = [limit for limit in LIMITS if limit * MARGIN <= depth or context.dialect.name == "go"] or LIMITS[-2:]
        for rank, limit in enumerate(limits[:3]):
            for way in complaining_first(exits(context, head, head.statements[0], MESSAGE))[:3]:
                with contextlib.suppress(ValueError):
                    name = context.dialect.constant_name("max depth")
                    prior = LIKELY * way.prior * 0.8**place * 0.8**rank
                    is_public = context.dialect.name == "java" and any(
                        re.search("public|protected|@Override", text(one.node.children[0])) for one in members
                    )
                    pieces = (
                        _counted(context, head, name, way)
                        if is_public
                        else _handed_round(context, head, members, name, way)
                    )
                    pieces.append(declared(head, context.dialect.constant.format(name, limit)))
                    summary = f"Limit the depth to {limit}"
                    yield candidate("depth", summary, "the recursion has a limit", prior, *pieces, imports=way.imports)


def _with_other_ways(context: EditContext, cycle: list[Routine]) -> list[Routine]:
    """The failing input took one way round, such as by arrays. Others, such as by tables, go through its members."""
    onward = dict.fromkeys(cycle)
    frontier = cycle
    for _ in range(2):
        called = ((call, one) for one in frontier for call in walk(one.body, *CALLS))
        found = (other for call, one in called for other in _definitions(context, call, one))
        frontier = [one for one in dict.fromkeys(found) if one not in onward]
        onward |= dict.fromkeys(frontier)
    members = list(cycle)
    while more := [one for one in onward if one not in members and any(_calls(one, other) for other in members)]:
        members += more
    return members


def _definitions(context: EditContext, call: Node, caller: Routine) -> list[Routine]:
    name, folder = callee(call), caller.source.file.rpartition("/")[0]
    found = context.tree.definitions(name, caller.source.file) if name.isidentifier() else []
    # A bundle beside the modules repeats their functions, and the run has entered only one of the two.
    entered = {one.source for one in context.reached}
    found = [one for one in found if one.source in entered] or found
    own = (one for one in found if isinstance(one, Routine) and one.source.file.rpartition("/")[0] == folder)
    return [one for one in own if one.named is one and _is_call_of(call, one)]


def _calls(caller: Routine, called: Routine) -> list[Node]:
    return [call for call in walk(caller.body, *CALLS) if _is_call_of(call, called)]


def _is_call_of(call: Node, routine: Routine) -> bool:
    given, taken = len(arguments(call)), len(routine.parameters)
    fits = given == taken if routine.source.dialect.compiled else given <= taken
    is_method, through = "." in routine.name, text(holder(call))
    return fits and callee(call) == routine.short_name and (is_method or not through or through in routine.source.file)


def _handed_round(context: EditContext, head: Routine, members: list[Routine], limit: str, way: Exit) -> list[Piece]:
    dialect, parameter = context.dialect, context.dialect.depth_parameter
    if any(re.search(r"\b_?depth\b", text(one.node)) for one in members):
        parameter = parameter.replace("depth", "nesting")
    name = re.findall(r"\w*(?:depth|nesting)", parameter)[0]
    pieces = [before(head, head.statements[0], dialect.check(f"{name} > {limit}", way.code))]
    for member in members:
        pieces.append(_appended(member, part(member.node, "parameters"), parameter))
        for call, called in {call: one for one in members for call in _calls(member, one)}.items():
            value = f"{name} + 1" if called is head else name
            missing = len(called.parameters) - len(arguments(call))
            given = f"{name}={value}" if dialect.name == "python" else "undefined, " * missing + value
            pieces.append(_appended(member, part(call, "arguments"), given))
    for member in members if dialect.compiled else ():  # which has no default values
        folder = member.source.file.rpartition("/")[0]
        near = [file for file in context.tree.files if file.rpartition("/")[0] == folder]
        for file in dict.fromkeys(
            source.file for source, _ in context.tree.matching(member.short_name, member.short_name, near)
        ):
            outside = (one for one in context.tree.module(file).routines[1:] if one.named is one and one not in members)
            pieces += [_appended(one, part(call, "arguments"), "0") for one in outside for call in _calls(one, member)]
    return pieces


def _appended(routine: Routine, listed: Node | None, item: str) -> Piece:
    if (
        listed is None
        or not text(listed).startswith("(")
        or "..." in text(listed)
        or re.search(r"[(,] *\*", text(listed))
    ):
        raise ValueError("nothing can follow in this list")
    last = children(listed)[-1:]
    at = last[0].end_byte if last else listed.start_byte + 1
    return spliced(routine, listed, at, at, ", " * bool(last) + item)


def _counted(context: EditContext, head: Routine, limit: str, way: Exit) -> list[Piece]:
    """For Java methods whose signatures others rely on: the count is kept beside them, for each thread."""
    first, last = body_of(head.body)[0], body_of(head.body)[-1]
    margin = " " * first.start_point[1]
    body = head.source.data[first.start_byte : last.end_byte].decode("latin-1").replace("\r\n", "\n")
    body = re.sub(rf"(?m)^[ \t]{{{len(margin)}}}", "", body)
    check = context.dialect.check(f"DEPTH.get() > {limit}", way.code)
    counted = (
        f"{check}\nDEPTH.set(DEPTH.get() + 1);\n{block('try', body)}{block(' finally', 'DEPTH.set(DEPTH.get() - 1);')}"
    )
    counter = "private static final ThreadLocal<Integer> DEPTH = ThreadLocal.withInitial(() -> 0);"
    return [rewritten(head, first, counted, last), declared(head, counter)]
