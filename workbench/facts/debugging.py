"""What a debugger is asked, and what it shows. A guest's screen gets the same values as the host's."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from workbench.facts.failure import Frame, Place

Step = Literal["over", "into", "out", "continue"]
Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Break(Struct, frozen=True, tag=True):
    """As an order, it sets the break; or clears it, if there is one at its place."""

    place: Place
    condition: str = ""


class Stop(Struct, frozen=True):
    """Where a run is. Values can be read unless it has ended."""

    state: Literal["stopped", "failed", "late", "ended"]  # late: interrupted, since it ran for too long
    note: str  # a phrase for the screen
    frames: tuple[Frame, ...] = ()  # innermost first
    hit: int = 0  # of the line that was asked for; 0 if the run did not get there, or has moved on

    @property
    def own_frames(self) -> tuple[Frame, ...]:
        return tuple(frame for frame in self.frames if frame.in_tree)

    @property
    def place(self) -> Place | None:
        return self.place_at(0)

    @property
    def can_go_on(self) -> bool:
        return self.state in ("stopped", "late")

    def place_at(self, depth: int) -> Place | None:
        """A shorter stack gives its outermost frame."""
        own = self.own_frames
        return own[min(depth, len(own) - 1)].place if own else None


class Row(Struct, frozen=True, kw_only=True):
    """One expression in both runs."""

    name: str  # a variable, a field or `[index]`
    expression: str
    type: str
    crashing: str | None  # foreign text; None if that run has ended or has no such name
    passing: str | None
    expandable: bool
    depth: int = 0  # inside the rows above it
    is_open: bool = False

    @property
    def differs(self) -> bool:
        return self.crashing != self.passing


class Sight(Struct, frozen=True, kw_only=True):
    """The debugger after an order."""

    stops: tuple[Stop, ...] = ()  # the run's, and its twin's if there is one
    depth: int = 0  # of the selected frame, among those in the tree
    breaks: tuple[Break, ...] = ()
    groups: tuple[tuple[str, tuple[Row, ...]], ...] = ()  # each under its title
    said: str = ""  # about the order
    trail: tuple[str, ...] = ()  # what each rewind has found, in order


class Open(Struct, frozen=True, tag=True, kw_only=True):
    place: Place  # in the unpatched tree
    hit: Count | None = None
    diff: bytes | None = None  # the patch whose program is run
    data: bytes | None = None  # by default, the crashing input beside its twin


class Go(Struct, frozen=True, tag=True):
    how: Step


class RunTo(Struct, frozen=True, tag=True):
    place: Place


class Select(Struct, frozen=True, tag=True):
    depth: Count


class OnValue(Struct, frozen=True, tag=True):
    action: Literal["watch", "fold", "rewind"]
    expression: str


class Prompt(Struct, frozen=True, tag=True):
    line: str


class Back(Struct, frozen=True, tag=True):
    """To where the runs were before the last move."""


class Close(Struct, frozen=True, tag=True):
    pass


Order = Open | Go | RunTo | Break | Select | OnValue | Prompt | Back | Close
