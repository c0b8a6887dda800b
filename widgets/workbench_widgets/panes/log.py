"""Every step, and every command that it ran."""

import heapq
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from workbench.facts.model import Call, calls_of
from workbench_widgets.base import app_of
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span
from workbench_widgets.view_state import ViewState

if TYPE_CHECKING:
    from workbench_sessions.journal import Entry

LABEL = 10
OPEN_TOOLS = ("search", "run", "attack")  # no other pane shows their results
_KINDS = {"correct": Span("✎ ", "cause"), "approve": Span("✓ ", "passing"), "note": Span("✉ ", "accent")}


class LogPane(Pane):
    TITLE = "Log"
    HELP = (
        "What each step found and each command that it ran, oldest first. The commands ran in the sandbox, in the "
        "root of a copy of your tree; @@ is the input. Copying a row copies the whole command, over SSH too."
        "\n$ a command   ✎ a correction   ✓ an approval   ✉ a note   ▹ a call that the model has yet to make"
    )

    def __init__(self, name: str, view_state: ViewState) -> None:
        super().__init__(name, view_state)
        self._made: dict[tuple[float, int], list[Row]] = {}  # by an entry's time and the width
        self._last = -1

    def basis(self) -> object:
        moment = self.view_state.moment
        return moment.history, moment.notes, moment.trouble

    def hints(self) -> Line:
        return app_of(self).hints(("edit", "change commands"), ("copy", "copy"), ("search", "search"))

    def rebuilt(self) -> None:
        if self.cursor >= min(self._last, len(self._rows) - 1) or not self.has_focus:
            self.place_cursor(len(self._rows) - 1)
        self._last = len(self._rows) - 1

    def build(self, width: int) -> Sequence[Row]:
        moment, rows = self.view_state.moment, []
        for entry in heapq.merge(moment.history, moment.notes, key=lambda entry: entry.time):
            if (entry.time, width) not in self._made:
                self._made[entry.time, width] = list(_entry_rows(entry, width))
            rows += self._made[entry.time, width]
            if call := moment.call_behind(entry.note):
                rows += self._call_rows(call, entry.time, width)
        if moment.next_call:
            waiting = [call for call in calls_of(moment.state.exchanges) if call.result is None]
            rows += (row for call in waiting for row in paragraph(_waiting(call), width, LABEL))
        if problem := moment.state.problem:
            rows += _output(problem.detail, width)
        if moment.trouble:
            cause, _, detail = moment.trouble.partition("\n")
            rows += [*_output(detail, width), *_failed(cause, width)]
        return rows or aside("Nothing has run yet.", width)

    def _call_rows(self, call: Call, key: float, width: int) -> Iterator[Row]:
        """What came back is open while it is the latest."""
        result = call.result or ""
        is_open = self.is_open(key) != (call.tool in OPEN_TOOLS and call is self.view_state.moment.last_call)
        spans = [Span(" " * LABEL), arrow(is_open), Span(call.gist, "accent")]
        yield Row(spans, key=key, folds=True, hidden="" if is_open else result, copy=result, place=call.place)
        if is_open:
            yield from _output(result, width)


def _waiting(call: Call) -> Line:
    return [Span(f"{'▹':>{LABEL - 1}} ", "bold accent"), Span(call.gist), Span(f"  {call.why}", "dim")]


def _entry_rows(entry: "Entry", width: int) -> Iterator[Row]:
    for command in entry.commands:
        line = [Span(f"{'$':>{LABEL - 1}} ", "accent"), Span(command, "string")]
        yield from paragraph(line, width, LABEL, copy=command)
    if entry.note:
        line = [Span(entry.stage.title().ljust(LABEL), "dim"), _KINDS.get(entry.kind, Span(""))]
        line += [Span(_byline(entry), "bold"), Span(entry.note)]
        yield from paragraph(line, width, LABEL, copy=entry.note)


def _byline(entry: "Entry") -> str:
    pin = entry.pin
    where = f"on {pin.expression} at {pin.place}".replace("on  at", "at") if pin and pin.place else ""
    words = " ".join(filter(None, (entry.by, "suggests" if pin and pin.suggestion else where)))
    return f"{words}: " if words and entry.kind != "step" else ""


def _output(text: str, width: int) -> Iterator[Row]:
    for line in text.splitlines():
        yield from paragraph([Span("│ ", "border"), Span(line.expandtabs())], width, 2, copy=text)


def _failed(text: str, width: int) -> list[Row]:
    return paragraph([Span(f"✖ {text}", "bold crashing")], width, 2)
