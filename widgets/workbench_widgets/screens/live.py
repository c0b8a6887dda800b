"""The live look: both inputs stopped under gdb, side by side."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import ClassVar, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen

from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts.failure import Frame, Place
from workbench.runtime.debugger import live
from workbench_sessions.controller import Controller
from workbench_themes import DIALOG_STYLESHEET
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import BaseApp, app_of
from workbench_widgets.dialogs.dialog import Page, Sheet, fixed_hint
from workbench_widgets.dialogs.form import Field, Form, names
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import LIVE
from workbench_widgets.listing import Listing
from workbench_widgets.panes.source import LazyRows, code
from workbench_widgets.reading import listing_of
from workbench_widgets.rows import Row, RowView, arrow, paragraph
from workbench_widgets.text import Line, Span, cut, fit
from workbench_widgets.view_state import ViewState

T = TypeVar("T")
SIDES = (("crashing", "crashing"), ("passing twin", "passing"))  # a title and its colour


async def look(app: BaseApp, controller: Controller, view_state: ViewState) -> None:
    state, contrast = view_state.state, view_state.state.contrast
    if not (view_state.place and state.reproduction):
        raise BadInput("The live look needs a reproduced failure and a line of your tree.", "Run Reproduce first.")
    crashing = state.reproduction.input if contrast.crashing is None else contrast.variants[contrast.crashing].data
    twin = None
    if contrast.twin is not None and state.job.form != "command":  # gdb starts both runs with the same arguments
        twin = contrast.variants[contrast.twin].data
    runs = live.LiveLook(await controller.debug_target(), crashing, twin)
    try:
        await app.push_screen_wait(LiveScreen(controller, runs, view_state.place, view_state.hit))
    finally:
        runs.close()


class LiveScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [*bindings(LIVE), Binding("escape", "close", show=False, priority=True)]
    CSS_PATH = DIALOG_STYLESHEET
    AUTO_FOCUS = "#live-values"
    help = (
        "Live look",
        "The crashing input and its passing twin, each under gdb in the sandbox, stopped before the selected line. "
        "Each stops at its last hit of the line, or at the hit that Values had on show. Unfold a structure or a "
        "pointer to see inside it.\n≠ the two runs differ   » the line that runs next",
        ("Live look", "Moving"),
    )

    def __init__(self, controller: Controller, runs: live.LiveLook, place: Place, hit: int | None) -> None:
        super().__init__()
        self._controller, self._runs, self._place, self._hit = controller, runs, place, hit
        self.stops: Sequence[live.Stop | None] = (None, None)
        self._files: dict[str, Listing | str] = {}
        self._watched: list[str] = []
        self._open: set[str] = set()
        self._values: list[tuple[int, live.Row]] = []  # each with its depth
        self._waiting = 0
        self._sources = [Sheet(lambda width, n=n: self._source(n, width), classes="framed") for n in (0, 1)]  # type: ignore[misc]
        self.table = Sheet(lambda width: list(self._table(width)), id="live-values", classes="framed")
        self._header = Bar(self._title, id="header")

    def compose(self) -> ComposeResult:
        for source in self._sources:
            source.can_focus = False
        yield from (self._header, Horizontal(*self._sources, id="live-source"), self.table)
        yield Bar(self._footer, id="footer")

    def on_mount(self) -> None:
        self._attempt(lambda: self._go(lambda: self._runs.run_to(self._place, self._hit)))

    def action_close(self) -> None:
        self._controller.drive("stop")
        self.dismiss()

    def action_live_next(self) -> None:
        self._attempt(lambda: self._go(lambda: self._runs.step("over")))

    def action_live_into(self) -> None:
        self._attempt(lambda: self._go(lambda: self._runs.step("into")))

    def action_live_evaluate(self) -> None:
        async def take(values: list[str]) -> None:
            if expression := values[0].strip():
                row = await self._ask(lambda: self._runs.evaluate(expression))
                if row.crashing and row.crashing.startswith("<") and row.passing in (None, row.crashing):
                    raise BadInput(row.crashing.strip("<>"))
                self._watched = list(dict.fromkeys([expression, *self._watched]))
                await self._read()
                self.table.place_cursor(0)

        here = {stop.place.function for stop in self.stops if stop and stop.place}
        sites = [site for site in self._controller.moment.state.contrast.sites if site.place.function in here]
        words = {row.expression for _, row in self._values}.union(*(site.expressions for site in sites))
        known = names(lambda: sorted(words))
        about = "It is evaluated in both runs, and again after each step."
        self.app.push_screen(Form("Evaluate", about, [Field("Expression", complete=known)], take))

    def action_live_writer(self) -> None:
        async def flow(expression: str) -> None:
            stacks = await self._ask(lambda: self._runs.last_writer(expression))
            for frame in (frame for stack in stacks for frame in stack or () if frame.in_tree):
                await self._fetch(frame.file)
            self.app.push_screen(Page(f"Who last wrote {expression}", lambda width: list(self._writers(stacks, width))))

        if isinstance(row := self.table.row.subject, live.Row):
            self._attempt(lambda: flow(row.expression))
        else:
            app_of(self).tell("Put the cursor on a value first.")

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if not isinstance(row := event.row.subject, live.Row):
            return
        if row.expandable:
            self._open ^= {row.expression}
            self._attempt(self._read)
        else:
            self.app.push_screen(Page(row.expression, lambda width: list(_in_full(row, width))))

    @work
    async def _attempt(self, flow: Callable[[], Awaitable[None]]) -> None:
        self._waiting += 1
        self._header.update()
        try:
            await flow()
        except WorkbenchError as error:
            app_of(self).complain(error)
        except Cancelled:
            return
        finally:
            self._waiting -= 1
        self._header.update()

    async def _ask(self, question: Callable[[], T]) -> T:
        return await self._controller.call(lambda _state, _lab: question())

    async def _fetch(self, file: str) -> None:
        if file not in self._files:
            self._files[file] = await listing_of(self._controller, file)

    async def _go(self, move: Callable[[], live.Pair[live.Stop]]) -> None:
        stops = await self._ask(move)
        for stop in stops:
            if stop and stop.place:
                await self._fetch(stop.place.file)
        self.stops = stops
        painter = app_of(self).painter
        for source, stop, (title, colour) in zip(self._sources, stops, SIDES, strict=True):
            where = f"  {stop.place.function}" if stop and stop.place else ""
            source.border_title = painter.content([Span(title, f"bold {colour}"), Span(where)])
            source.border_subtitle = painter.content([Span(_note(stop) if stop else "", "dim")])
            source.invalidate()
            if source.rows and stop and stop.place:
                source.place_cursor(stop.place.line - 1, above=(source.size.height - 1) // 2)
        await self._read()

    async def _read(self) -> None:
        def unfolded(rows: Sequence[live.Row], depth: int) -> Iterator[tuple[int, live.Row]]:
            for row in rows:
                yield depth, row
                if row.expandable and row.expression in self._open:
                    yield from unfolded(self._runs.expand(row.expression), depth + 1)

        def read() -> list[tuple[int, live.Row]]:
            return list(unfolded([*map(self._runs.evaluate, self._watched), *self._runs.variables()], 0))

        self._values = await self._ask(read)
        self.table.invalidate()

    def _title(self, width: int) -> list[Line]:
        title = [Span(" Live look ", "bold accent"), Span(cut(f" from {self._place}", width - 32))]
        return [apart(title, [Span("waiting for gdb… ", "cause")] * bool(self._waiting), width)]

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(
            ("live_next", "step"),
            ("open", "unfold"),
            ("live_into", "into"),
            ("live_evaluate", "evaluate"),
            ("live_writer", "writer"),
        )
        return [apart(left, [*app.hints(("help", "help")), *fixed_hint("esc", "back", "screen.close")], width)]

    def _source(self, side: int, width: int) -> Sequence[Row]:
        stop = self.stops[side]
        if not (stop and (place := stop.place)):
            absent = "There is no twin yet; Contrast finds one." if self.stops[0] else "Starting…"
            return paragraph([Span(stop.note if stop else absent, "dim")], width)
        if isinstance(listing := self._files[place.file], str):
            return paragraph([Span(listing, "dim")], width)
        here = Span("✖" if stop.state == "failed" else "»", f"bold {SIDES[side][1]}")

        def row(index: int) -> Row:
            number = Span(f"{index + 1:{len(str(len(listing.lines)))}}", "dim")
            return Row([number, here if index + 1 == place.line else Span(" "), *code(listing, index, width)])

        return LazyRows(len(listing.lines), row)

    def _table(self, width: int) -> Iterator[Row]:
        first = min(max((2 * depth + len(row.name) for depth, row in self._values), default=0) + 6, width // 3)
        kind = 24 if width >= 110 else 0
        column = (width - first - kind) // 2
        yield Row([Span(" " * first), *(Span(fit(title, column), f"bold {colour}") for title, colour in SIDES)])
        for depth, row in self._values:
            differs = self.stops[1] is not None and _differs(row)
            mark = arrow(row.expression in self._open) if row.expandable else Span("  ")
            name = Span(fit(row.name, first - 2 * depth - 5) + " ", "type" if row.expression in self._watched else "")
            spans = [Span("≠ " if differs else "  ", "bold cause"), Span("  " * depth), mark, name]
            for text, (_, colour) in zip((row.crashing, row.passing), SIDES, strict=True):
                spans.append(Span(fit(text or "–", column - 1) + " ", colour if differs else "" if text else "dim"))
            copy = f"{row.expression}: {row.crashing} crashing, {row.passing} passing"
            yield Row([*spans, Span(fit(row.type, kind), "dim")], key=row.expression, subject=row, copy=copy)

    def _writers(self, stacks: live.Pair[tuple[Frame, ...]], width: int) -> Iterator[Row]:
        for stack, (title, colour) in zip(stacks, SIDES, strict=True):
            if stack is None:
                continue
            yield Row(
                [Span(title, f"bold {colour}"), Span("" if stack else "  nothing changed it before this line", "dim")]
            )
            own = next((frame for frame in stack if frame.in_tree), None)
            for frame in (frame for frame in stack if frame.function):
                yield Row(
                    [Span(f"  {frame.function}", "" if frame.in_tree else "dim")],
                    [Span(str(frame.place) * frame.in_tree, "dim")],
                )
                if frame is own and not isinstance(listing := self._files[frame.file], str):
                    yield from paragraph([Span("    "), Span(listing.lines[frame.line - 1].strip(), "cause")], width, 4)


def _note(stop: live.Stop) -> str:
    return f"hit {stop.hit}, {stop.note}" if stop.hit and stop.state == "stopped" else stop.note


def _differs(row: live.Row) -> bool:
    """Two addresses seldom agree, so only NULL and what they point to count."""
    crashing, passing = (re.sub(r"^0x[0-9a-f]{4,}", "", text or "–") for text in (row.crashing, row.passing))
    return crashing != passing


def _in_full(row: live.Row, width: int) -> Iterator[Row]:
    for text, (title, colour) in zip((row.type, row.crashing, row.passing), (("type", "dim"), *SIDES), strict=True):
        yield from paragraph([Span(title.ljust(14), colour), Span(text or "–")], width, 14, copy=text or "")
