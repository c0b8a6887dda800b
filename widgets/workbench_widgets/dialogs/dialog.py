"""A box over the screen, closed by escape."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widget import Widget

from workbench_themes import DIALOG_STYLESHEET
from workbench_widgets.base import app_of
from workbench_widgets.rows import Row, RowView
from workbench_widgets.text import Line, Span

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    CSS_PATH = DIALOG_STYLESHEET
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "close", show=False, priority=True)]

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Two quick keys can each ask to close it, and the second would close the screen below."""
        return super().dismiss(result) if self in self.app.screen_stack else AwaitComplete()

    def action_close(self) -> None:
        self.dismiss(None)

    def label(self, box: Widget, title: str, hints: Line) -> None:
        painter = app_of(self).painter
        box.border_title = painter.content([Span(title, "bold accent")])
        box.border_subtitle = painter.content([*hints, *fixed_hint("esc", "close", "screen.close")])


def fixed_hint(key: str, words: str, action: str = "") -> list[Span]:
    return [Span(f" {key}", "bold accent", action), Span(f" {words} ", "dim", action)]


class Sheet(RowView):
    """Rows from a function of the width, as tall as they are."""

    def __init__(self, make: Callable[[int], Sequence[Row]], *, id: str | None = None, classes: str = "box") -> None:
        super().__init__(id=id, classes=classes)
        self._make = make

    def build(self, width: int) -> Sequence[Row]:
        return self._make(width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._make(width - 2))


class Page(Dialog[None]):
    """Something to read."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,question_mark", "close", show=False, priority=True)]

    def __init__(self, heading: str, make: Callable[[int], Sequence[Row]]) -> None:
        super().__init__()
        self._heading, self._make = heading, make

    def compose(self) -> ComposeResult:
        sheet = Sheet(self._make)
        self.label(sheet, self._heading, app_of(self).hints(("down", "down"), ("search", "search")))
        yield sheet
