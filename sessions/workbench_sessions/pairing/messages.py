"""What a host and its guests tell each other."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from workbench.facts.corrections import Correction
from workbench.facts.failure import Place
from workbench.facts.stage import Stage
from workbench_sessions.journal import Entry, Pin

Verb = Literal["step", "run_on", "approve", "undo", "redo", "stop"]
Count = Annotated[int, Meta(ge=0)]


class Look(Struct, frozen=True, tag=True):
    """Where the driver is looking."""

    pane: Annotated[str, Meta(max_length=20)] = ""
    place: Place | None = None
    site: Count | None = None
    hit: Count | None = None


class Activity(Struct, frozen=True):
    """What the screen shows that is not in the journal."""

    busy: bool = False
    progress: str = ""
    remark: str = ""
    trouble: str = ""
    visited: Place | None = None


class Room(Struct, frozen=True):
    host: str = ""
    driver: str = ""
    present: tuple[str, ...] = ()  # the guests
    look: Look = Look()
    activity: Activity = Activity()


class Update(Struct, tag=True):
    entries: list[Entry]  # the next ones
    remaining: int
    room: Room
    you: str  # the guest's name, which is the host's to settle
    may_drive: bool


class Answer(Struct, tag=True):
    number: int
    refusal: str = ""
    data: bytes = b""


class _Request(Struct, tag=True, kw_only=True):
    number: int = 0


class Act(_Request):
    verb: Verb
    seen: Count  # entries that the guest had


class Correct(_Request):
    correction: Correction
    seen: Count


class Note(_Request):
    stage: Stage
    text: str
    pin: Pin


class Read(_Request):
    file: str


class Inquire(_Request):
    """Something that runs in the host's sandbox and changes no state, such as a step of the debugger."""

    inquiry: bytes


Request = Act | Correct | Note | Read | Inquire
