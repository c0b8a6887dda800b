"""The functions of a recursion that overflowed the stack, and the calls between them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, arguments, callee, holder, text, walk
from workbench.propose.managed.context import EditContext

RECURRING = 3  # frames of one function in a stack, which show it to be part of the recursion
DETOUR = 2  # how many calls another way round may stray from the one that the failing input took


def on_the_stack(context: EditContext) -> list[Routine]:
    """The functions through which the failing input went round."""
    frames = Counter[Routine]()
    for frame in context.failure.own_frames:
        if routine := context.tree.module(frame.file).function_at(frame.line):
            frames[routine.named] += 1
    return [routine for routine, count in frames.items() if count >= RECURRING and routine.statements]


def with_other_ways(context: EditContext, cycle: list[Routine]) -> list[Routine]:
    """The failing input took one way round, such as by arrays. Others, such as by tables, go through its members."""
    onward = dict.fromkeys(cycle)
    for _ in range(DETOUR):
        for caller in list(onward):
            onward |= dict.fromkeys(one for one in _called_by(context, caller) if not _is_in_a_copy(one, cycle))
    members = list(cycle)
    for member in members:  # which grows, until no other function leads back into it
        members += [one for one in onward if one not in members and calls(one, member)]
    return members


def _is_in_a_copy(routine: Routine, cycle: list[Routine]) -> bool:
    """A file such as a bundle has functions of the cycle's names, and its calls go to those."""
    names = {one.name for one in cycle} - {one.name for one in cycle if one.source.file == routine.source.file}
    return any(one.name in names for one in routine.source.functions)


def outside_callers(context: EditContext, member: Routine, members: list[Routine]) -> list[Routine]:
    """The other functions in the member's folder that mention it."""
    near = [file for file in context.tree.files if _folder(file) == _folder(member.source.file)]
    found = []
    for source, line in context.tree.matching(member.short_name, member.short_name, near):
        routine = context.tree.module(source.file).function_at(line)
        if routine and routine.named not in members:
            found.append(routine.named)
    return list(dict.fromkeys(found))


def calls(caller: Routine, called: Routine) -> list[Node]:
    return [call for call in walk(caller.body, *CALLS) if _is_call_of(call, called)]


def _called_by(context: EditContext, caller: Routine) -> Iterator[Routine]:
    """The functions of its own folder that it calls."""
    file = caller.source.file
    for name in filter(str.isidentifier, dict.fromkeys(map(callee, walk(caller.body, *CALLS)))):
        for routine in context.tree.definitions(name, file):
            assert isinstance(routine, Routine)
            if _folder(routine.source.file) == _folder(file):
                yield routine.named


def _is_call_of(call: Node, routine: Routine) -> bool:
    """By its name and its number of arguments. A plain function may be called through the name of its module."""
    is_method = "." in routine.name
    if callee(call) != routine.short_name or not (is_method or text(holder(call)) in routine.source.file):
        return False
    if routine.source.dialect.compiled:
        return len(arguments(call)) == len(routine.parameters)
    return len(arguments(call)) <= len(routine.parameters)


def _folder(file: str) -> PurePosixPath:
    return PurePosixPath(file).parent
