"""Choose one of a few things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog, Sheet
from workbench_widgets.rows import Row, RowView, paragraph
from workbench_widgets.text import Span

T = TypeVar("T")


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    title: str
    note: str = ""


class Choices(Sheet):
    """Only a row with a subject takes the cursor, and one click chooses it."""

    def rebuilt(self) -> None:
        if self._rows and self._rows[self.cursor].subject is None:
            self.place_cursor(next((i for i, row in enumerate(self._rows) if row.subject is not None), 0))

    def move(self, index: int) -> None:
        open_rows = [number for number, row in enumerate(self.rows) if row.subject is not None]
        ahead = [number for number in open_rows if (number > self.cursor) == (index > self.cursor)] or open_rows
        ahead = [number for number in ahead if number != self.cursor or number == index] or [self.cursor]
        if (index > self.cursor and ahead[-1] > self.cursor) or index <= self.cursor:
            super().move(min(ahead, key=lambda number: abs(number - index)))

    def clicked(self, twice: bool) -> None:
        self.action_open()


class Menu(Dialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close", show=False)]

    def __init__(self, heading: str, choices: Sequence[Choice[T]], *, about: str = "", start: int = 0) -> None:
        super().__init__()
        self._heading, self._choices, self._about, self._start = heading, choices, about, start

    def compose(self) -> ComposeResult:
        choices = Choices(lambda width: list(self._rows(width)))
        choices.cursor = self._start
        self.label(choices, self._heading, app_of(self).hints(("open", "choose"), ("search", "search")))
        yield choices

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if isinstance(choice := event.row.subject, Choice):
            self.dismiss(choice.value)

    def on_key(self, event: events.Key) -> None:
        if event.key in list("123456789"[: len(self._choices)]):
            event.stop()
            self.dismiss(self._choices[int(event.key) - 1].value)

    def _rows(self, width: int) -> Iterator[Row]:
        for line in self._about.splitlines():
            yield from (replace(row, spans=row.spans or [Span(" ")]) for row in paragraph([Span(line)], width))
        if self._about:
            yield Row()
        for number, choice in enumerate(self._choices, 1):
            spans = [Span(f"{number if number < 10 else ' '} ", "bold accent"), Span(choice.title)]
            yield Row(spans, [Span(choice.note, "dim")] if choice.note else (), subject=choice)
