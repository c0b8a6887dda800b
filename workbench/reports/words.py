"""An exception that a report only quotes, with no stack."""

import re

from workbench.facts.failure import Failure
from workbench.reports.traces.common import failure

_QUOTED = re.compile(r"\b([A-Z]\w{0,80}(?:Error|Exception)): ([^\n`]{1,300})")


def fits_the_words(seen: Failure, report: str) -> bool:
    """False if the report quotes exceptions, and this is another one."""
    quoted = _QUOTED.findall(report)
    if not (quoted and seen.error):
        return True
    return any(
        seen.error.endswith(error) and failure(seen.language, seen.error, message, []).kind == seen.kind
        for error, message in quoted
    )
