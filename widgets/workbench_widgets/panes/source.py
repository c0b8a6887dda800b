"""The source, with what the runs found written beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

from textual.message import Message

from workbench.facts.contrast import Site, mentions
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench_widgets.base import app_of
from workbench_widgets.panes.chain import MARKS
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.panes.readings import readings
from workbench_widgets.rows import Row
from workbench_widgets.text import Line, Span, cut, width_of
from workbench_widgets.view_state import ViewState, cause_of

if TYPE_CHECKING:
    from workbench_widgets.listing import Listing

NARROW = 70  # columns below which indentation is halved
INLINE_VALUES = 3
PROBE = Span("•", "dim")
OPENING = "Opening…"


class LazyRows(Sequence[Row]):
    def __init__(self, count: int, make: Callable[[int], Row]) -> None:
        self._indices, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self._make(number) for number in self._indices[index]]
        return self._make(self._indices[index])


class SourcePane(Pane):
    TITLE = "Source"
    HELP = (
        "The file as your tree has it. A probed line ends with the values that differ just before it runs, crashing "
        "first and passing second. Moving here moves the values."
        "\n✖ the failure fires here   ▲ the trigger   ◆ the cause   • a probe   ✉ a note"
        "\nc only the crashing run reached this line   p only the passing twin did"
    )

    @dataclass
    class Wanted(Message):
        file: str

    def __init__(self, name: str, view_state: ViewState) -> None:
        self._files: dict[str, Listing | str] = {}  # a string says why there is no listing
        self._at: Place | None = None
        super().__init__(name, view_state)

    def basis(self) -> object:
        view_state, state = self.view_state, self.view_state.state
        file = view_state.place.file if view_state.place else ""
        marks = state.failure, state.exploration.trigger, cause_of(state), view_state.moment.notes
        return file, marks, state.contrast, view_state.sites, view_state.hit

    def caption(self) -> str:
        place = self.view_state.place
        return f"{place}  {place.function}" if place else ""

    def hints(self) -> Line:
        debug = [("live_look", "debug")] if can_debug(self.view_state.state) else []
        return app_of(self).hints(("open_code", "edit"), *debug, ("edit", "probe"), ("pick", "trigger"))

    @property
    def shows_cursor(self) -> bool:
        return self.listing is not None

    @property
    def listing(self) -> "Listing | None":
        found = self._files.get(self.view_state.place.file) if self.view_state.place else None
        return None if isinstance(found, str) else found

    def show(self, view_state: ViewState) -> None:
        if view_state.state.base != self.view_state.state.base:  # a further round reads the patched files
            self._files.clear()
            self.invalidate()
        super().show(view_state)
        if view_state.place and view_state.place.file not in self._files:
            self._files[view_state.place.file] = OPENING
            self.post_message(self.Wanted(view_state.place.file))
        if self._built_for is not None:
            self.rebuilt()

    def receive(self, file: str, listing: "Listing | str") -> None:
        self._files[file] = listing
        self.invalidate()

    def named(self, place: Place) -> Place:
        """The place with the name of its function, if the file is open."""
        listing = self._files.get(place.file, "")
        if place.function or isinstance(listing, str):
            return place
        return Place(place.file, place.line, listing.function_at(place.line))

    def move(self, index: int) -> None:
        if self.listing:
            self.place_cursor(index)
            self._at = self.row.place and self.named(self.row.place)
            self.post_message(self.Moved(self, self.row))

    def rebuilt(self) -> None:
        if (place := self.view_state.place) and self.listing and self._at != place:
            self._at = place
            self.place_cursor(place.line - 1, above=(self.size.height - 1) // 2)
        elif not self.listing:
            self._at = None

    def text_at(self, index: int) -> str:
        return self.listing.lines[index] if self.listing else ""

    def build(self, width: int) -> Sequence[Row]:
        if not (place := self.view_state.place):
            return aside("No line of your tree is selected.", width)
        if not (listing := self.listing):
            return aside(str(self._files.get(place.file, OPENING)), width)
        return LazyRows(len(listing.lines), _Annotator(self.view_state, place.file, listing, width).row)


class _Annotator:
    def __init__(self, view_state: ViewState, file: str, listing: "Listing", width: int) -> None:
        self.view_state, self.file, self.listing, self.width = view_state, file, listing, width
        state, contrast = view_state.state, view_state.state.contrast
        self.sites = {s.place.line: s for s in view_state.sites if s.place.file == file and s.when == "before"}
        fires = next((frame.place for frame in state.failure.frames if frame.in_tree), None) if state.failure else None
        self.marks = dict.fromkeys(self.sites, PROBE)
        for place, mark in ((state.exploration.trigger, "trigger"), (cause_of(state), "cause"), (fires, "fires")):
            if place and place.file == file:
                self.marks[place.line] = MARKS[mark]
        sides = (("crashing", contrast.only_crashing), ("passing", contrast.only_passing))
        self.reached = {place.line: side for side, places in sides for place in places if place.file == file}

    def row(self, index: int) -> Row:
        number, side = index + 1, self.reached.get(index + 1, "")
        spans = [
            Span(f"{number:{len(str(len(self.listing.lines)))}}", "dim"),
            Span(side[0], side) if side else Span(" "),
            self.marks.get(number, Span(" ")),
            Span(" "),
            *code(self.listing, index, self.width),
        ]
        notes = "; ".join(self.view_state.moment.notes_at(Place(self.file, number)))
        right = [Span(cut(f"✉ {notes}", self.width // 2), "accent")] if notes else []
        if site := self.sites.get(number):
            spans += self._values(site, self.width - width_of(spans + right))
        tint = f"{side}_line" if side else "background"
        return Row(spans, right, tint=tint, place=Place(self.file, number), copy=self.listing.lines[index])

    def _values(self, site: Site, room: int) -> list[Span]:
        """The differing values that the line names, as many as fit. A marked line adds its variables' fields."""
        spans: list[Span] = []
        text, marked = self.listing.lines[site.place.line - 1], self.marks[site.place.line] is not PROBE
        found = [one for one in readings(site, self.view_state) if one.differs]
        named = [one for one in found if mentions(text, one.expression) or (marked and one.is_in(text))]
        for reading in named[:INLINE_VALUES]:
            name = Span(f"  {reading.expression} ", "italic dim")
            more = [name, Span(reading.crashing, "crashing"), Span("≠", "dim"), Span(reading.passing, "passing")]
            if width_of(spans + more) <= room:
                spans += more
        return spans


def can_debug(state: State) -> bool:
    return state.failure is not None and state.failure.language in ("", "python")


def code(listing: "Listing", index: int, width: int) -> list[Span]:
    spans, line = listing.spans(index), listing.lines[index]
    surplus = (len(line) - len(line.lstrip(" "))) // 2 if width < NARROW else 0
    kept = []
    for span in spans:
        kept.append(span._replace(text=span.text[surplus:]) if surplus else span)
        surplus = max(surplus - len(span.text), 0)
    return kept
