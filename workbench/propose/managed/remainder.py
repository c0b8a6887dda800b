"""Keep a remainder that is used as an index from being negative."""

import re
from collections.abc import Iterator

from workbench.code.layout import replaced
from workbench.code.syntax import operator, part, text
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import EditContext, candidate

PRIOR = 1.05  # above a guard, which would refuse the numbers that this gives their answer


def floored(context: EditContext) -> Iterator[Candidate]:
    """Outside Python, `%` keeps the sign of its left side."""
    is_negative = context.failure.kind == "index-out-of-bounds" and re.search(r"[ \[]-\d", context.failure.message)
    for routine in context.reached if is_negative else ():
        for node in (one for one in routine.own("binary_expression") if operator(one) == "%"):
            whole, size = text(node), text(part(node, "right"))
            piece = replaced(routine, node, f"({whole} + {size}) % {size}")
            yield candidate("condition", f"Keep {whole} from being negative", f"{whole} is not negative", PRIOR, piece)
