"""Do in one arm of an `if` or a `switch` what the other arms do."""

from collections.abc import Iterator

from tree_sitter import Node

from workbench.code.edits import neutral
from workbench.code.syntax import arguments, callee, condition, line_of, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, before, candidate, is_critical, lone_call, replaced
from workbench.propose.siblings import arm_of, in_other_arms, missing_checks, reworded


def sibling_checks(context: EditContext) -> Iterator[Candidate]:
    for site in context.sites:
        for check in missing_checks(site.statement):
            if is_critical(site, [condition(check)]):
                piece = before(site, reworded(neutral(site.function, check), site.statement))
                claim = f"this branch has the check that line {line_of(check)} has"
                yield candidate(site, "guard", f"Also refuse {text(condition(check))}", claim, Rank.EVIDENT, piece)


def sibling_counts(context: EditContext) -> Iterator[Candidate]:
    """On the way to the failure an arm asks for a number of things, and another arm asks the same function for more."""
    for site in context.on(context.failure.frames):
        earlier = [one for one in arm_of(site.statement) if one.start_byte < site.statement.start_byte]
        for call in filter(None, map(lone_call, earlier)):
            for ours, theirs in _larger_counts(site, call):
                claim = f"{callee(call)} is asked for {text(theirs)}, as at line {line_of(theirs)}"
                piece = replaced(site, ours, text(theirs))
                yield candidate(site, "size", f"Ask {callee(call)} for {text(theirs)}", claim, Rank.EVIDENT, piece)


def _larger_counts(site: NativeSite, call: Node) -> Iterator[tuple[Node, Node]]:
    others = filter(None, map(lone_call, in_other_arms(site.statement)))
    pairs = [
        (ours, theirs)
        for other in others
        for ours, theirs in zip(arguments(call), arguments(other), strict=False)
        if callee(other) == callee(call) and text(ours).isdecimal() and text(theirs).isdecimal()
    ]
    for ours, theirs in sorted(pairs, key=lambda pair: int(text(pair[1]))):
        if int(text(theirs)) > int(text(ours)):
            yield ours, theirs
