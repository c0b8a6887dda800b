"""Edit a file or a message without leaving the app."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.document._document import Document
from textual.widgets import TextArea

from workbench.errors import BadInput
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog, fixed_hint
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import EDITING
from workbench_widgets.listing import coloured, lexer_for
from workbench_widgets.text import Line, Span, cut

TICK_SECONDS = 0.2


def editable(data: bytes) -> str:
    """The text, if editing it here would keep every other byte, and show the terminal nothing that it would obey."""
    text = data.decode(errors="surrogateescape")
    if not re.sub(r"[\t\r\n]", "", text).isprintable() or Document(text).text != text:
        raise BadInput("This file has bytes or line ends that the app's editor would not keep.", "Use $EDITOR.")
    return text


class Area(TextArea):
    """With the source's colours, and a new line indented like the last."""

    # As in an Entry: or text that is typed just after an editing key would overtake it.
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True) for binding in Binding.make_bindings(TextArea.BINDINGS)
    ]

    def __init__(self, text: str, file: str = "", *, id: str | None = None) -> None:
        self._lexer = lexer_for(file)
        behaviour = "indent" if file else "focus"
        super().__init__(text, show_line_numbers=bool(file), soft_wrap=False, tab_behavior=behaviour, id=id)  # type: ignore[arg-type]
        self.indent_type = "tabs" if text.count("\n\t") > text.count("\n  ") else "spaces"

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        painter = app_of(self).painter
        for start, end, colour in coloured(self._lexer, line.plain):
            line.stylize(Style(color=painter.style(colour).color), start, end)
        return line

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default()
            event.stop()
            row, column = min(self.selection)
            before = self.document[row][:column]
            indent = before[: len(before) - len(before.lstrip())]
            if self.show_line_numbers and before.rstrip().endswith((":", "{")):
                indent += "\t" if self.indent_type == "tabs" else " " * self.indent_width
            start = row, len(before.rstrip())  # no line is left with blanks at its end
            self.replace(f"\n{indent}", start, max(self.selection), maintain_selection_offset=False)

    def action_delete_left(self) -> None:
        """In a line's indentation it takes back a whole step, as tab gives one."""
        row, column = self.cursor_location
        if self.selection.is_empty and column and not self.document[row][:column].strip(" "):
            self.delete((row, (column - 1) // self.indent_width * self.indent_width), (row, column))
        else:
            super().action_delete_left()


class TextEditor(Dialog[int]):
    """Closing it saves too, and gives the line that the cursor was on."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings(EDITING), Binding("escape", "close", show=False, priority=True)]

    def __init__(
        self, file: str, text: str, line: int, save: Callable[[bytes], object], news: Callable[[], Line]
    ) -> None:
        super().__init__()
        self._file, self._saved, self._line, self._save, self._news = file, text, line, save, news
        self.area = Area(text, file)
        self._header = Bar(self._title, id="header")
        self._status = Bar(lambda _: [[Span(" "), *news()]], id="status", tint="background")

    def compose(self) -> ComposeResult:
        hints = [*app_of(self).hints(("save", "save and judge")), *fixed_hint("ctrl+z", "undo")]
        right = fixed_hint("esc", "save and close", "screen.close")
        yield from (self._header, self.area, self._status, Bar(lambda width: [apart(hints, right, width)], id="footer"))

    def on_mount(self) -> None:
        row = min(self._line, self.area.document.line_count) - 1
        line = self.area.document[row]
        self.area.move_cursor((row, len(line) - len(line.lstrip())))
        self.call_after_refresh(self.area.scroll_cursor_visible, center=True)
        self.set_interval(TICK_SECONDS, self._status.update)

    def on_text_area_changed(self) -> None:
        self._header.update()

    def action_save(self) -> bool:
        try:
            if self.area.text != self._saved:
                self._save(self.area.text.encode())
        except (OSError, BadInput) as error:
            app_of(self).complain(BadInput(f"{self._file} cannot be saved: {error}"))
            return False
        self._saved = self.area.text
        self._header.update()
        return True

    def action_close(self) -> None:
        if self.action_save():
            self.dismiss(self.area.cursor_location[0] + 1)

    def _title(self, width: int) -> list[Line]:
        unsaved = [Span("not saved ", "warning")] if self.area.text != self._saved else []
        return [apart([Span(" Editing ", "bold accent"), Span(cut(f" {self._file}", width - 22))], unsaved, width)]
