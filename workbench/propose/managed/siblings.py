"""Give one arm of an `if` or a `switch` the check that another arm has."""

from collections.abc import Iterator

from workbench.code.layout import before, neutral
from workbench.code.syntax import condition, line_of, text
from workbench.experiment.candidate import Candidate, Rank
from workbench.propose.managed.context import EditContext, candidate, has_room
from workbench.propose.siblings import missing_checks, reworded


def sibling_checks(context: EditContext) -> Iterator[Candidate]:
    for site in context.hit:
        if not has_room(site.function, site.statement):
            continue
        for check in missing_checks(site.statement):
            piece = before(site.function, site.statement, reworded(neutral(site.function, check), site.statement))
            claim = f"this branch has the check that line {line_of(check)} has"
            yield candidate("guard", f"Also refuse {text(condition(check))}", claim, Rank.EVIDENT, piece)
