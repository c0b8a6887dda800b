"""A pinned note that goes into the report."""

from msgspec import Struct

from workbench.facts.failure import Place


class ReportNote(Struct, frozen=True):
    text: str
    by: str = ""
    place: Place | None = None
    expression: str = ""
