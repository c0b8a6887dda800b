"""What the panes have in common: a frame with tabs and hints, and rows that are made only when their facts change."""

from typing import ClassVar

from workbench.facts.gates import Gate
from workbench_widgets.base import app_of
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.rows import Row, RowView, paragraph
from workbench_widgets.text import Line, Span, cut, width_of
from workbench_widgets.view_state import ViewState

VERDICTS = {
    "passed": Span("✓ ", "passing"),
    "rejected": Span("✖ ", "crashing"),
    "warning": Span("! ", "bold warning"),
    "not run": Span("– ", "dim"),
}


class Pane(RowView):
    TITLE: ClassVar[str]
    HELP: ClassVar[str]

    def __init__(self, name: str, view_state: ViewState) -> None:
        super().__init__(id=name)
        self.view_state = view_state
        self.tabs: tuple[Pane, ...] = (self,)  # the panes that take turns in its place
        self._basis = self.basis()
        self._frame: object = None
        self._outer_width = 0

    def basis(self) -> object:
        """The facts that the rows are made from."""
        raise NotImplementedError

    def caption(self) -> str:
        return ""

    def hints(self) -> Line:
        return ()

    def action_view(self) -> None:
        app_of(self).tell(f"{self.TITLE} has one view. Values and Patch have more.")

    def show(self, view_state: ViewState) -> None:
        self.view_state = view_state
        if (basis := self.basis()) != self._basis:
            self._basis = basis
            self.invalidate()
        self.frame()

    def placed(self, tabs: "tuple[Pane, ...]", width: int) -> None:
        self.tabs, self._outer_width = tabs, width
        self.frame()

    def frame(self) -> None:
        app, room = app_of(self), self._outer_width - 6
        if room <= 0:
            return
        title: list[Span] = []
        for tab in self.tabs:
            style = "dim" if tab is not self else "bold accent" if self.has_focus else "bold"
            name = f"{app.keys[f'show_{tab.id}']} {tab.TITLE}"
            title += [Span(" · ", "border")] * bool(title)
            title.append(
                Span(f"[{name}]" if tab is self and len(self.tabs) > 1 else name, style, f"screen.show('{tab.id}')")
            )
        if (caption := self.caption()) and (left := room - width_of(title) - 2) > 5:
            title.append(Span(f"  {cut(caption, left)}"))
        hints = [span for span in self.hints() if self._is_bound(span.action)] if self.has_focus else []
        while width_of(hints) > room:
            del hints[-2:]
        if (frame := (title, hints, app.painter)) != self._frame:
            self._frame = frame
            self.border_title = app.painter.content(title)
            self.border_subtitle = app.painter.content(hints) if hints else None

    def _is_bound(self, action: str) -> bool:
        """A lesson's screen has fewer keys."""
        target, _, name = action.partition("(")[0].partition(".")
        return target != "screen" or hasattr(self.screen, f"action_{name}")

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.call_later(self.frame)  # the theme may have changed

    def watch_has_focus(self, value: bool) -> None:
        super().watch_has_focus(value)
        self.frame()

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus


def aside(text: str, width: int, indent: int = 0, **fields: object) -> list[Row]:
    return paragraph([Span(" " * indent), Span(text, "dim")], width, indent, **fields)


def gate_rows(gate: Gate, width: int, indent: int, **fields: object) -> list[Row]:
    """A gate's verdict and reason, and the witness to run it again with."""
    verdict = ": not run" if gate.verdict == "not run" else ""
    line = [Span(" " * indent), VERDICTS[gate.verdict], Span(gate.name + verdict), Span(f"  {gate.reason}", "dim")]
    rows = paragraph(line, width, indent + 2, **fields)
    if witness := gate.witness:
        shown = excerpt(witness.input) if witness.input is not None else ""
        for label, text in (("input", shown), ("run", witness.command), ("saw", witness.happened)):
            if text and text != gate.reason:
                line = [Span(f"{'':{indent + 2}}{label:6}", "dim"), Span(text)]
                rows += paragraph(line, width, indent + 8, **fields | {"copy": text})
    return rows
