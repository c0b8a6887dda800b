"""Pass up an error that a call reports and its caller drops."""

from collections.abc import Iterator
from itertools import product

from tree_sitter import Node

from workbench.code.edits import block
from workbench.code.syntax import callee, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import EditContext, candidate, instead, lone_call, type_of
from workbench.propose.native.exits import exits

EXITS = 3
SUCCESS_CODES = 2  # success is one of an enum's first values
_FAILURE_TESTS = {
    "int": ("{} < 0", "{} != 0", "!{}"),
    "bool": ("!{}",),
    "pointer": ("{} == NULL",),
}


def checked_calls(context: EditContext) -> Iterator[Candidate]:
    """For a call of one of the tree's own functions whose result is not used."""
    for site in context.sites:
        call = lone_call(site.statement)
        if call is None or not _is_own(context, site, callee(call)):
            continue
        summary = f"Check the result of {callee(call)}"
        claim = f"a failure of {callee(call)} is passed up"
        ways = [way for way in exits(site, "input") if not way.is_silent]
        for way, test in product(ways[:EXITS], _failure_tests(site, call)):
            piece = instead(site, block(f"if ({test})", way.code))
            yield candidate(site, "error", summary, claim, Rank.FOUNDED.lowered(way.fit), piece)


def _is_own(context: EditContext, site: NativeSite, name: str) -> bool:
    return name.isidentifier() and bool(context.code.definitions(name, site.function.source.file))


def _failure_tests(site: NativeSite, call: Node) -> list[str]:
    returned = type_of(site, text(call))
    if returned.kind == "enum":
        return [f"{text(call)} != {success}" for success, _ in returned.enumerators[:SUCCESS_CODES]]
    return [form.format(text(call)) for form in _FAILURE_TESTS.get(returned.kind, ())]
