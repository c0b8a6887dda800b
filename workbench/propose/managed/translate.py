"""Turn one kind of exception, from one statement, into the package's own error."""

import contextlib
from collections.abc import Iterator

from workbench.code import flow
from workbench.code.layout import neutral, rewritten
from workbench.code.syntax import SIMPLE
from workbench.experiment.candidate import Candidate
from workbench.propose.managed.context import LIKELY, EditContext, candidate
from workbench.propose.managed.exits import exits

FRAMES = 4
# A check says better than a catch what is wrong with an index or a null.
_FITS = {"index-out-of-bounds": 0.55, "division-by-zero": 0.55, "null-dereference": 0.25}


def own_errors(context: EditContext) -> Iterator[Candidate]:
    kind, error, dialect = context.failure.kind, context.failure.error, context.dialect
    fit = 1 if kind.startswith("uncaught") else _FITS.get(kind, 0)
    for distance, (routine, statement) in enumerate(context.stack[:FRAMES] if fit and not context.is_check else ()):
        if statement.type not in SIMPLE:
            continue
        written = next((flow.last_name(one.target) for one in flow.writes([statement])), "")
        subject = (written if len(written) > 2 else routine.short_name.strip("_").partition("_")[2]).replace("_", " ")
        message = f"Invalid {subject if subject.islower() else 'input'}"
        for way in (
            one for one in exits(context, routine, statement, message) if one.prior > 0.65 and one.scope == "function"
        ):
            handler = dialect.chained(way.code) if way.raises else way.code
            with contextlib.suppress(ValueError):
                if code := dialect.caught(statement, neutral(routine, statement), error, handler):
                    name = error.rpartition(".")[2]
                    prior = LIKELY * fit * way.prior * 0.88**distance * (1 if way.raises else 0.7)
                    summary, requirement = f"Turn {name} into the package's own error", f"no {name} escapes"
                    piece = rewritten(routine, statement, code)
                    yield candidate("error", summary, requirement, prior, piece, imports=way.imports)
