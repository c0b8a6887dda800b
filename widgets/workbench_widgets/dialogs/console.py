"""A debugger's own prompt, under what it has printed so far."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from workbench.errors import Cancelled, WorkbenchError
from workbench_widgets.dialogs.dialog import Dialog, Sheet, fixed_hint
from workbench_widgets.dialogs.entry import Entry
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span

KEPT_LINES = 2000


class Console(Dialog[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(-1)", show=False, priority=True),
        Binding("down", "recall(1)", show=False, priority=True),
        Binding("pageup", "scroll(-1)", show=False, priority=True),
        Binding("pagedown", "scroll(1)", show=False, priority=True),
    ]

    def __init__(self, prompt: str, transcript: list[str], run: Callable[[str], Awaitable[str]]) -> None:
        """`transcript` is added to, so that it outlasts the dialog."""
        super().__init__()
        self._prompt, self._transcript, self._run = f"{prompt} ", transcript, run
        self._sheet = Sheet(self._rows, classes="")
        self._entry = Entry(placeholder=f"{prompt} a command of one line; it goes to both runs")
        self._recalled = 0  # how many commands back

    def compose(self) -> ComposeResult:
        self._sheet.can_focus = False
        with Vertical(classes="box") as box:
            self.label(box, self._prompt.strip(), [*fixed_hint("↑↓", "earlier"), *fixed_hint("pgup", "scroll")])
            yield from (self._sheet, self._entry)

    def on_mount(self) -> None:
        self._add("")

    @work
    async def on_input_submitted(self, event: Input.Submitted) -> None:
        if not (line := event.value.strip()):
            return
        self._entry.value, self._recalled = "", 0
        self._add(self._prompt + line)
        try:
            self._add(await self._run(line))
        except WorkbenchError as error:
            self._add(f"✖ {error}")
        except Cancelled:
            self._add("Cancelled.")

    def action_recall(self, way: int) -> None:
        typed = [line.removeprefix(self._prompt) for line in self._transcript if line.startswith(self._prompt)]
        self._recalled = max(min(self._recalled + way, 0), -len(typed))
        self._entry.value = typed[self._recalled] if self._recalled else ""
        self._entry.cursor_position = len(self._entry.value)

    def action_scroll(self, way: int) -> None:
        self._sheet.place_cursor(self._sheet.cursor + way * self._sheet.size.height)

    def _add(self, text: str) -> None:
        self._transcript += text.expandtabs().splitlines()
        del self._transcript[:-KEPT_LINES]
        self._sheet.invalidate()
        self._sheet.place_cursor(len(self._sheet.rows))

    def _rows(self, width: int) -> list[Row]:
        spans = (Span(line, "bold accent" if line.startswith(self._prompt) else "") for line in self._transcript)
        return [row for span in spans for row in paragraph([span], width)]
