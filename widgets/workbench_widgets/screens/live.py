"""The debugger: an input and its twin, stopped side by side."""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from workbench.errors import BadInput, WorkbenchError
from workbench.facts import debugging as order
from workbench.facts.debugging import Sight, Stop
from workbench.facts.failure import Place
from workbench_sessions.inquiries import ReadPatched, ask
from workbench_sessions.steering import Steering
from workbench_widgets.bars import Bar, brief
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.console import Console
from workbench_widgets.dialogs.dialog import Page, Sheet
from workbench_widgets.dialogs.form import Field, Form, names
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import LIVE
from workbench_widgets.listing import Listing
from workbench_widgets.panes.source import LazyRows, code
from workbench_widgets.rows import Row, RowView, arrow, paragraph
from workbench_widgets.screens.tool import ToolScreen
from workbench_widgets.text import Line, Span, fit

COLOURS = ("crashing", "passing")
BOTH_SOURCES = 110  # columns from which the twin has a source of its own


class LiveScreen(ToolScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(LIVE)
    AUTO_FOCUS = "#live-values"
    help = (
        "Debugger",
        "The crashing input and its passing twin under gdb or pdb, in the sandbox. Every move is made in both. Each "
        "begins before the selected line: at its last hit, or at the hit that Values had on show. To see where a "
        "value came from, put the cursor on it and rewind; then pick a value on the line that wrote it, and rewind "
        "again. Rewinding a function goes to where it last returned."
        "\n≠ the two runs differ   » the line that runs next   ● a break   ↶ what a rewind found",
        ("Debugger", "Moving"),
    )

    def __init__(self, steering: Steering, opening: order.Open) -> None:
        super().__init__(steering)
        self.sight = Sight()
        self._opening = opening
        self._files: dict[str, Listing | str] = {}
        self._transcript: list[str] = []
        self._is_python = opening.place.file.endswith(".py")
        self.sources = [Sheet(lambda width, n=n: self._source(n, width), classes="framed") for n in (0, 1)]  # type: ignore[misc]
        self.table = Sheet(lambda width: list(self._table(width)), id="live-values", classes="framed")
        self.stack = Sheet(lambda width: list(self._stack(width)), id="live-stack", classes="framed")
        self._status = Bar(self._said, id="status", tint="background")

    def compose(self) -> ComposeResult:
        self.sources[1].can_focus = self.sources[1].display = False
        yield from (self.header, Horizontal(*self.sources, id="live-source"))
        yield from (Horizontal(self.table, self.stack, id="live-lower"), self._status, self.footer)

    def on_mount(self) -> None:
        self.stack.border_title = app_of(self).painter.content([Span("Stack", "bold")])
        self._order(self._opening)

    def on_resize(self) -> None:
        self.sources[1].display = len(self.sight.stops) > 1 and self.app.size.width >= BOTH_SOURCES

    def caption(self) -> str:
        patch = next((one for one in self.steering.patches if one.diff == self._opening.diff), None)
        return f"patched: {patch.summary}" if patch else "the original program"

    def hints(self) -> list[tuple[str, str]]:
        moves = [("live_next", "next"), ("live_into", "into"), ("live_out", "out"), ("live_continue", "continue")]
        rest = [("live_prompt", "pdb" if self._is_python else "gdb"), ("live_back", "undo"), ("live_program", "patch")]
        if self.focused is self.sources[0]:
            return [("live_until", "run to"), ("live_break", "break"), ("live_condition", "break if"), *moves, *rest]
        rewind = [] if self._is_python else [("live_writer", "rewind")]
        return [*rewind, *moves, ("next_part", "pane"), ("live_evaluate", "evaluate"), *rest]

    def action_live_next(self) -> None:
        self._order(order.Go("over"))

    def action_live_into(self) -> None:
        self._order(order.Go("into"))

    def action_live_out(self) -> None:
        self._order(order.Go("out"))

    def action_live_continue(self) -> None:
        self._order(order.Go("continue"))

    def action_live_until(self) -> None:
        self._order(order.RunTo(self._line))

    def action_live_break(self) -> None:
        self._order(order.Break(self._line))

    def action_live_back(self) -> None:
        self._order(order.Back())

    def action_live_caller(self) -> None:
        self._order(order.Select(self.sight.depth + 1))

    def action_live_callee(self) -> None:
        self._order(order.Select(max(self.sight.depth - 1, 0)))

    def action_live_writer(self) -> None:
        if isinstance(row := self.table.row.subject, order.Row):
            self._order(order.OnValue("rewind", row.expression))
        else:
            app_of(self).tell("Put the cursor on a value first.")

    def action_live_condition(self) -> None:
        async def take(values: list[str]) -> None:
            file, _, line = values[1].strip().rpartition(":")
            if not re.fullmatch(r"[1-9][0-9]{0,8}", line):
                raise BadInput(f"{values[1]} is not a place.", f"Write it like {self._line}.")
            await self._carry_out(order.Break(Place(file or self._line.file, int(line)), values[0].strip()))

        fields = [
            Field("If", advice="Empty for always.", complete=names(self._names)),
            Field("Before", str(self._line)),
        ]
        about = "If the run is over, continuing starts it again and stops at the first break."
        self.app.push_screen(Form("Break", about, fields, take))

    def action_live_evaluate(self) -> None:
        async def take(values: list[str]) -> None:
            if expression := values[0].strip():
                await self._carry_out(order.OnValue("watch", expression))
                self._point_at_first_value()

        about = "It is evaluated in both runs, and again after each step."
        self.app.push_screen(Form("Evaluate", about, [Field("Expression", complete=names(self._names))], take))

    def action_live_prompt(self) -> None:
        async def run(line: str) -> str:
            await self._carry_out(order.Prompt(line))
            printed, self.sight = self.sight.said, replace(self.sight, said="")
            self._status.update()
            return printed

        self.app.push_screen(Console("(Pdb)" if self._is_python else "(gdb)", self._transcript, run))

    def action_live_program(self) -> None:
        def reopen(diff: bytes | None) -> None:
            if diff is not None:
                self._opening = replace(self._opening, diff=diff or None)
                self._files.clear()
                self.sight = Sight()
                self._order(self._opening)

        patches = (Choice(one.diff, one.summary, one.status) for one in self.steering.patches)
        self.app.push_screen(Menu("Debug", [Choice(b"", "The original program"), *patches]), reopen)

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        subject = event.row.subject
        if isinstance(subject, int):
            self._order(order.Select(subject))
        elif isinstance(subject, order.Row) and subject.expandable:
            self._order(order.OnValue("fold", subject.expression))
        elif isinstance(subject, order.Row):
            self.app.push_screen(Page(subject.expression, lambda width: list(self._in_full(subject, width))))

    @property
    def _line(self) -> Place:
        """Under the source's cursor."""
        return Place(self._place(0).file, self.sources[0].cursor + 1)

    @property
    def _titles(self) -> tuple[str, ...]:
        if self._opening.data is not None:
            return ("your input",)
        return ("crashing", "passing twin")[: len(self.sight.stops)]

    def _place(self, side: int) -> Place:
        """A run that has ended is shown where it was asked to stop."""
        stops = self.sight.stops[side : side + 1]
        return (stops[0].place_at(self.sight.depth) if stops else None) or self._opening.place

    def _names(self) -> list[str]:
        return sorted({row.expression for _, rows in self.sight.groups for row in rows})

    def _order(self, given: order.Order) -> None:
        self.attempt(lambda: self._carry_out(given))

    async def _carry_out(self, given: order.Order) -> None:
        before = self.sight
        sight = await ask(self.steering, given, Sight)
        places = (stop.place_at(sight.depth) or self._opening.place for stop in sight.stops)
        for file in {place.file for place in places} - self._files.keys():
            self._files[file] = await self._listing(file)
        self.sight = sight
        self.on_resize()
        for view in (*self.sources, self.table, self.stack):
            view.invalidate()
        if (sight.stops, sight.depth, sight.trail) != (before.stops, before.depth, before.trail):
            self._show_stops()
        if not before.stops or sight.trail != before.trail:
            self._point_at_first_value()
        self._status.update()

    async def _listing(self, file: str) -> Listing | str:
        diff = self._opening.diff or self.steering.moment.state.base
        try:
            return Listing(file, await ask(self.steering, ReadPatched(file, diff), bytes))
        except WorkbenchError as error:
            return str(error)

    def _show_stops(self) -> None:
        painter = app_of(self).painter
        for side, stop in enumerate(self.sight.stops):
            source, place = self.sources[side], self._place(side)
            where = f"  {place.function}  {place}" if stop.place else ""
            source.border_title = painter.content([Span(self._titles[side], f"bold {COLOURS[side]}"), Span(where)])
            source.border_subtitle = painter.content([Span(_note(stop), "dim")])
            if source.rows:
                source.place_cursor(place.line - 1, above=max(self.sources[0].size.height - 1, 0) // 2)
        sides = (Span(f" {title} ", f"bold {COLOURS[side]}") for side, title in enumerate(self._titles))
        self.table.border_title = painter.content([Span("Values ", "bold"), *sides])
        if self.stack.rows:
            self.stack.place_cursor(self.sight.depth)

    def _point_at_first_value(self) -> None:
        self.table.place_cursor(next((at for at, row in enumerate(self.table.rows) if row.subject), 0), above=2)

    def _said(self, width: int) -> list[Line]:
        sight = self.sight
        if sight.said or len(sight.stops) < 2 or self.sources[1].display:
            return brief([Span(sight.said, "cause")], width, 2)
        twin = sight.stops[1]
        where = f" at {self._place(1)}" if twin.place else ""
        return brief([Span("The twin: ", "passing"), Span(_note(twin) + where, "dim")], width, 1)

    def _source(self, side: int, width: int) -> Sequence[Row]:
        if side >= len(self.sight.stops):
            return [Row([Span("Starting…", "dim")])]
        stop, place = self.sight.stops[side], self._place(side)
        if isinstance(listing := self._files[place.file], str):
            return paragraph([Span(listing, "dim")], width)
        breaks = {one.place.line: one for one in self.sight.breaks if one.place.file == place.file}
        here = Span(_mark(stop), f"bold {COLOURS[side]}")

        def row(index: int) -> Row:
            point = breaks.get(index + 1)
            spans = [
                Span(f"{index + 1:{len(str(len(listing.lines)))}}", "dim"),
                Span("●" if point else " ", "warning"),
                here if index + 1 == place.line else Span(" "),
            ]
            condition = [Span(f"if {point.condition}", "warning")] if point and point.condition else []
            return Row([*spans, *code(listing, index, width)], condition, copy=listing.lines[index])

        return LazyRows(len(listing.lines), row)

    def _stack(self, width: int) -> Iterator[Row]:
        for depth, frame in enumerate(self.sight.stops[0].own_frames if self.sight.stops else ()):
            is_selected = depth == self.sight.depth
            name = [Span("» " if is_selected else "  ", "bold accent"), Span(frame.function, "bold" * is_selected)]
            yield Row(name, [Span(str(frame.place) if width > 40 else str(frame.line), "dim")], subject=depth)
        for found in self.sight.trail:
            yield from paragraph([Span("↶ ", "cause"), Span(found, "dim")], width, 2)

    def _table(self, width: int) -> Iterator[Row]:
        longest = max((2 * row.depth + len(row.name) for _, rows in self.sight.groups for row in rows), default=0)
        first = min(max(longest + 6, 14), width // 2)
        kind = 24 if width >= 100 else 0
        column = (width - first - kind) // max(len(self._titles), 1)
        for title, rows in self.sight.groups:
            yield Row([Span(title, "bold")])
            for row in rows:
                yield self._value(row, title, first, column, kind)

    def _value(self, row: order.Row, group: str, first: int, column: int, kind: int) -> Row:
        differs = len(self.sight.stops) > 1 and _differs(row)
        mark = arrow(row.is_open) if row.expandable else Span("  ")
        name = Span(fit(row.name, first - 2 * row.depth - 5) + " ")
        spans = [Span("≠ " if differs else "  ", "bold cause"), Span("  " * row.depth), mark, name]
        for text, colour, _ in zip((row.crashing, row.passing), COLOURS, self._titles, strict=False):
            spans.append(
                Span(fit(_brief(text, column), column - 1) + " ", colour if differs else "" if text else "dim")
            )
        copy = f"{row.expression}: {row.crashing} crashing, {row.passing} passing"
        return Row([*spans, Span(fit(row.type, kind), "dim")], key=(group, row.expression), subject=row, copy=copy)

    def _in_full(self, row: order.Row, width: int) -> Iterator[Row]:
        lines = zip((row.type, row.crashing, row.passing), ("type", *self._titles), ("dim", *COLOURS), strict=False)
        for text, title, colour in lines:
            yield from paragraph([Span(title.ljust(14), colour), Span(text or "–")], width, 14, copy=text or "")


def _mark(stop: Stop) -> str:
    return {"failed": "✖", "ended": " "}.get(stop.state, "»")


def _note(stop: Stop) -> str:
    return f"hit {stop.hit}, {stop.note}" if stop.hit and stop.state == "stopped" else stop.note


def _brief(text: str | None, room: int) -> str:
    """Where a string and its address do not both fit, the string says more."""
    return re.sub(r'^0x[0-9a-f]+ (?=")', "", text) if text and len(text) >= room else text or "–"


def _differs(row: order.Row) -> bool:
    """Two addresses seldom agree, so only NULL and what they point to count."""
    crashing, passing = (re.sub(r"\b0x[0-9a-f]{4,}", "", text or "–") for text in (row.crashing, row.passing))
    return crashing != passing
