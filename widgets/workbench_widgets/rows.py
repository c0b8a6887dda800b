"""A list of styled rows with a cursor. It draws only the rows in sight, so its length costs nothing."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textual import events
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from workbench.facts.failure import Place
from workbench_widgets.base import app_of
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import MOVING
from workbench_widgets.text import Line, Span, counted, plain, visible, wrap

MARGIN = 2  # rows kept in sight around the cursor
SIDEWAYS = 12
WHEEL = 3
KEPT_STRIPS = 1000


@dataclass(frozen=True, slots=True)
class Row:
    spans: Line = ()
    right: Line = ()  # set against the right edge; `spans` give way to it
    tint: str = "background"
    key: Hashable = None  # keeps the cursor on this row when the rows are made again
    folds: bool = False
    hidden: str = ""  # what a search would find if the row were unfolded
    place: Place | None = None
    subject: object = None  # the fact that a correction here is about
    copy: str = ""  # if not the row's own text


def paragraph(line: Iterable[Span], width: int, hang: int = 0, **fields: Any) -> list[Row]:
    """Wrapped rows that copy as the one line they were."""
    line = list(line)
    first, *rest = wrap(line, width, hang)
    fields.setdefault("copy", plain(line).strip())
    row = Row(first, **fields)
    return [row, *(replace(row, spans=spans, key=None, folds=False) for spans in rest)]


def arrow(is_open: bool) -> Span:
    return Span("▾ " if is_open else "▸ ", "dim")


class RowView(Widget, can_focus=True, inherit_bindings=False):
    BINDINGS = bindings(MOVING)
    ALLOW_SELECT = False

    @dataclass
    class Moved(Message):
        view: "RowView"
        row: Row

    @dataclass
    class Opened(Message):
        row: Row

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self.cursor = 0
        self.needle = ""
        self._rows: Sequence[Row] = ()
        self._built_for: int | None = None
        self._toggled: set[Hashable] = set()
        self._strips: dict[tuple[int, str], Strip] = {}  # by a row's index and tint
        self._strips_for: object = None
        self._top = 0
        self._left = 0
        self._height = 0  # at which the cursor was last brought into sight; 0 asks for that again

    def build(self, width: int) -> Sequence[Row]:
        raise NotImplementedError

    def rebuilt(self) -> None:
        """Called with new rows in place, for a view that wants its cursor elsewhere."""

    def text_at(self, index: int) -> str:
        row = self._rows[index]
        return f"{plain(row.spans)} {plain(row.right)} {row.hidden}"

    @property
    def rows(self) -> Sequence[Row]:
        width = (self.size.width or self.app.size.width) - 2  # less the cursor's and the scroll bar's columns
        if width != self._built_for:
            key = self._rows[self.cursor].key if self._rows else None
            self._rows, self._built_for = self.build(width), width
            self._strips.clear()
            self.cursor = clamp(self.cursor, 0, max(len(self._rows) - 1, 0))
            if key is not None and self._rows and self._rows[self.cursor].key != key:
                self.cursor = next((i for i, row in enumerate(self._rows) if row.key == key), self.cursor)
            self.rebuilt()
        return self._rows

    @property
    def row(self) -> Row:
        return self.rows[self.cursor] if self.rows else Row()

    def invalidate(self) -> None:
        self._built_for = None
        self.refresh()

    def is_open(self, key: Hashable, default: bool = False) -> bool:
        return (key in self._toggled) != default

    def place_cursor(self, index: int, *, above: int | None = None) -> None:
        """Put the cursor on a row without telling anyone, if wanted with so many rows in sight above it."""
        self.cursor = clamp(index, 0, max(len(self._rows) - 1, 0))
        if above is not None:
            self._top = self.cursor - above
        self._height = 0
        self.refresh()

    def move(self, index: int) -> None:
        if rows := self.rows:
            heading = 1 if index >= self.cursor else -1
            index = clamp(index, 0, len(rows) - 1)
            while not rows[index].spans and 0 < index < len(rows) - 1:
                index += heading
            self.place_cursor(index)
            self.post_message(self.Moved(self, self.row))

    def find(self, needle: str, heading: int = 1) -> None:
        self.needle, count = needle, len(self.rows)
        for distance in range(1, count + 1) if needle else ():
            index = (self.cursor + heading * distance) % count
            if needle.lower() in self.text_at(index).lower():
                self.move(index)
                if needle.lower() in self.row.hidden.lower():
                    self.action_open()
                    self.find(needle)
                return
        self.refresh()
        if needle:
            app_of(self).tell(f"{needle} is not in this pane.")

    def action_down(self) -> None:
        self.move(self.cursor + 1)

    def action_up(self) -> None:
        self.move(self.cursor - 1)

    def action_half_down(self) -> None:
        self.move(self.cursor + max(self.size.height // 2, 1))

    def action_half_up(self) -> None:
        self.move(self.cursor - max(self.size.height // 2, 1))

    def action_top(self) -> None:
        self.move(0)

    def action_bottom(self) -> None:
        self.move(len(self.rows) - 1)

    def action_left(self) -> None:
        self._left = max(self._left - SIDEWAYS, 0)
        self.refresh()

    def action_right(self) -> None:
        self._left += SIDEWAYS
        self.refresh()

    def action_open(self) -> None:
        if (row := self.row).folds:
            self._toggled ^= {row.key}
            before = len(self._rows)
            self.invalidate()
            if (added := len(self.rows) - before) > 0:
                room = max(self.size.height - 1 - added, 0)
                self.place_cursor(self.cursor, above=min(self.cursor - self._top, room))
        else:
            self.post_message(self.Opened(row))

    def action_search(self) -> None:
        from workbench_widgets.dialogs.search import Search

        self.app.push_screen(Search(), lambda needle: self.find(needle or ""))

    def action_next_match(self) -> None:
        self.find(self.needle)

    def action_previous_match(self) -> None:
        self.find(self.needle, -1)

    def action_copy(self) -> None:
        text = self.row.copy or plain(self.row.spans).strip()
        self.app.copy_to_clipboard(text.encode(errors="replace").decode())
        lines = len(text.splitlines())
        app_of(self).tell(f"Copied {counted(lines, 'line')}." if lines > 1 else f"Copied: {text[:200]}")

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if offset.x == self.size.width - 1:
            self.move(offset.y * len(self.rows) // max(self.size.height - 1, 1))
        elif (index := self._top + offset.y) < len(self.rows):
            top = self._top
            self.move(index)
            self._top, self._height = top, self.size.height  # the row stays under the pointer
            self.clicked(event.chain > 1 or (self.row.folds and offset.x < 3))

    def clicked(self, twice: bool) -> None:
        if twice:
            self.action_open()

    def on_mouse_scroll_down(self) -> None:
        self._top += WHEEL
        self.refresh()

    def on_mouse_scroll_up(self) -> None:
        self._top -= WHEEL
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        count, height = len(self.rows), self.size.height
        if self._height != height:
            margin = min(MARGIN, (height - 1) // 2)
            self._top = clamp(self._top, self.cursor - height + 1 + margin, self.cursor - margin)
            self._height = height
        self._top = clamp(self._top, 0, max(count - height, 0))
        if (look := (app_of(self).painter, self.needle, self._left)) != self._strips_for or len(
            self._strips
        ) > KEPT_STRIPS:
            self._strips, self._strips_for = {}, look
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index = self._top + y
        cursor = ("cursor" if self.has_focus else "cursor_idle") if index == self.cursor and self.shows_cursor else ""
        if (index, cursor) not in self._strips:
            self._strips[index, cursor] = self._draw(self._rows[index] if index < len(self._rows) else Row(), cursor)
        return self._strips[index, cursor] + app_of(self).painter.strip([Span(self._thumb(y), "border")])

    def _draw(self, row: Row, cursor: str) -> Strip:
        painter, width = app_of(self).painter, self._built_for or 0
        tint = cursor if cursor and row.spans else row.tint
        right = painter.strip([Span(" "), *row.right] if row.right else (), tint)
        room = max(width - right.cell_length, 0)
        left = painter.strip(self._marked(row.spans), tint)
        if left.cell_length > self._left + room:
            left = Strip.join([left.crop(self._left, self._left + room - 1), painter.strip([Span("…", "dim")], tint)])
        else:
            left = left.crop_extend(self._left, self._left + room, painter.style("", tint))
        pointer = painter.strip([Span("▌" if tint == "cursor" else " ", "accent")], tint)
        return Strip.join([pointer, left, right])

    @property
    def shows_cursor(self) -> bool:
        return True

    def _thumb(self, y: int) -> str:
        count, height = len(self._rows), self._height
        if count <= height:
            return " "
        length = max(height * height // count, 1)
        start = round(self._top / (count - height) * (height - length))
        return "▐" if start <= y < start + length else " "

    def _marked(self, line: Line) -> Iterable[Span]:
        for span in line:
            text = visible(span.text) if self.needle else ""
            if (start := text.lower().find(self.needle.lower())) < 0 or not self.needle:
                yield span
                continue
            end = start + len(self.needle)
            yield from (Span(text[:start], span.style), Span(text[start:end], "bold reverse cause"))
            yield Span(text[end:], span.style)
