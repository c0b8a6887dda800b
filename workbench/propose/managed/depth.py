"""Limit a recursion's depth, by handing a count round its cycle."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from tree_sitter import Node

from workbench.code.edits import Piece, block
from workbench.code.layout import declared, rewritten, spliced
from workbench.code.modules import Routine
from workbench.code.syntax import arguments, body_of, children, part, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.propose.managed.context import EditContext, candidate, starts_its_line
from workbench.propose.managed.cycle import calls, on_the_stack, outside_callers, with_other_ways
from workbench.propose.managed.exits import check, complaints
from workbench.propose.reasons import Exit

LIMITS = (1000, 500, 256, 128, 64)
MARGIN = 2  # the stack that the failing run had must hold this many times the limit
HEADS = 2  # functions in which the check is tried
CHOICES = 3  # of limits, and of ways to give up
MESSAGE = "Input is nested too deeply"
_TAKES_THE_REST = re.compile(r"\.\.\.|[(,] *\*")


@dataclass(frozen=True)
class Addition:
    """One more item at the end of a list of parameters or arguments."""

    routine: Routine
    listed: Node | None
    item: str

    def piece(self) -> Piece | None:
        """None if the list has no brackets, or nothing can follow its last item."""
        listed = self.listed
        if listed is None or not text(listed).startswith("(") or _TAKES_THE_REST.search(text(listed)):
            return None
        if items := children(listed):
            return spliced(self.routine, listed, items[-1].end_byte, items[-1].end_byte, f", {self.item}")
        return spliced(self.routine, listed, listed.start_byte + 1, listed.start_byte + 1, self.item)


def depth_limits(context: EditContext) -> Iterator[Candidate]:
    if context.failure.kind != "stack-overflow":
        return
    cycle = on_the_stack(context)
    members = with_other_ways(context, cycle)
    # Every way round must pass the check, so it goes where most of them lead.
    heads = sorted(cycle, key=lambda head: (-sum(bool(calls(one, head)) for one in members), head.name))
    for head in heads[:HEADS]:
        yield from _limited(context, head, members)


def _limited(context: EditContext, head: Routine, members: list[Routine]) -> Iterator[Candidate]:
    name = context.dialect.constant_name("max depth")
    counting = _counted if any(map(_is_public_java, members)) else _handed_round
    ways = complaints(context, head, head.statements[0], MESSAGE)
    for limit, way in product(_limits(context, head)[:CHOICES], ways[:CHOICES]):
        if pieces := counting(context, head, members, name, way):
            pieces.append(declared(head, context.dialect.constant.format(name, limit)))
            summary = f"Limit the depth to {limit}"
            rank = Rank.FOUNDED.lowered(way.fit)
            yield candidate("depth", summary, "the recursion has a limit", rank, *pieces, imports=way.imports)


def _limits(context: EditContext, head: Routine) -> list[int]:
    """Those that the stack has room for, or else the smallest. Go's stack grows, and holds any of them."""
    if context.dialect.name == "go":
        return list(LIMITS)
    depth = max((context.crash[site.number].count for site in context.hit if site.function is head), default=0)
    return [limit for limit in LIMITS if limit * MARGIN <= depth] or list(LIMITS[-2:])


def _is_public_java(routine: Routine) -> bool:
    is_public = re.search("public|protected|@Override", text(routine.node.children[0])) is not None
    return is_public and routine.source.dialect.name == "java"


def _handed_round(context: EditContext, head: Routine, members: list[Routine], limit: str, way: Exit) -> list[Piece]:
    """Each member takes the depth as a last parameter. No pieces, if one of them cannot."""
    parameter = context.dialect.depth_parameter
    if any(re.search(r"\b_?depth\b", text(one.node)) for one in members):
        parameter = parameter.replace("depth", "nesting")
    name = re.findall(r"\w*(?:depth|nesting)", parameter)[0]
    additions = []
    for member in members:
        additions.append(Addition(member, part(member.node, "parameters"), parameter))
        additions += _passed_on(member, head, members, name)
        if context.dialect.compiled:  # such a language has no default values
            additions += _started(context, member, members)
    pieces = list(filter(None, map(Addition.piece, additions)))
    if len(pieces) < len(additions):
        return []
    return [check(head, head.statements[0], f"{name} > {limit}", way), *pieces]


def _passed_on(caller: Routine, head: Routine, members: list[Routine], name: str) -> list[Addition]:
    """The depth, in each call of a member. It grows in the calls of the head."""
    found = {}
    for called in members:
        value = f"{name} + 1" if called is head else name
        for call in calls(caller, called):
            skipped = ["undefined"] * (len(called.parameters) - len(arguments(call)))
            given = f"{name}={value}" if caller.source.dialect.name == "python" else ", ".join([*skipped, value])
            found[call] = Addition(caller, part(call, "arguments"), given)
    return list(found.values())


def _started(context: EditContext, member: Routine, members: list[Routine]) -> Iterator[Addition]:
    """A depth of 0, in each call from outside the cycle."""
    for caller in outside_callers(context, member, members):
        for call in calls(caller, member):
            yield Addition(caller, part(call, "arguments"), "0")


def _counted(context: EditContext, head: Routine, members: list[Routine], limit: str, way: Exit) -> list[Piece]:
    """For Java methods whose signatures others rely on: the count is kept beside them, for each thread."""
    first = body_of(head.body)[0]
    last = body_of(head.body)[-1]
    if not starts_its_line(head, first):
        return []
    body = head.source.data[first.start_byte : last.end_byte].decode("latin-1").replace("\r\n", "\n")
    body = re.sub(rf"(?m)^[ \t]{{{first.start_point[1]}}}", "", body)
    steps = [
        context.dialect.check(f"DEPTH.get() > {limit}", way.code),
        "DEPTH.set(DEPTH.get() + 1);",
        block("try", body) + block(" finally", "DEPTH.set(DEPTH.get() - 1);"),
    ]
    counter = "private static final ThreadLocal<Integer> DEPTH = ThreadLocal.withInitial(() -> 0);"
    return [rewritten(head, first, "\n".join(steps), last), declared(head, counter)]
