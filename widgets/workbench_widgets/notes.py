"""Notes: hear of someone else's, and put one into the report."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.note import ReportNote
from workbench.facts.state import State
from workbench_sessions.controller import Controller
from workbench_sessions.journal import Entry, Pin
from workbench_sessions.steering import Steering
from workbench_widgets.base import BaseApp
from workbench_widgets.guest import GuestSteering

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

ANNOUNCED = 3  # of those that come at once, as after a dropped connection


def announce(app: BaseApp, steering: Steering, new: tuple[Entry, ...]) -> None:
    """Over whatever is on show. One's own notes and a replay's are no news."""
    if isinstance(steering, GuestSteering):
        own = steering.name
    elif isinstance(steering, Controller) and steering.host:
        own = steering.host.name
    else:
        return
    for entry in [entry for entry in new if entry.by != own][-ANNOUNCED:]:
        app.announce(f"✉ {_in_words(entry)}  ({app.keys['notes']} lists the notes)")


async def browse(app: BaseApp, steering: Steering) -> Place | None:
    """Gives the line to go to, if one is chosen."""
    from workbench_widgets.dialogs.menu import Choice, Menu
    from workbench_widgets.sharing import Sharing

    moment = steering.moment
    if not moment.notes:
        raise BadInput("There are no notes yet.")
    choices = [
        Choice(entry, _in_words(entry), "in the report" if _for_report(entry) in moment.state.notes else "")
        for entry in reversed(moment.notes)
    ]
    if not (entry := await app.push_screen_wait(Menu("Notes", choices))):
        return None
    place = entry.pin.place if entry.pin else None
    deeds = [Choice("go", f"Go to {place}")] if place else []
    if isinstance(steering, Controller):
        number = steering.session.entries.index(entry)
        if steering.host and number in steering.host.suggestions:
            await Sharing(app, steering).weigh(number)
            return None
        is_in = _for_report(entry) in moment.state.notes
        deeds.append(Choice("report", "Take it out of the report" if is_in else "Put it into the report"))
    deed = await app.push_screen_wait(Menu("Note", [*deeds, Choice("", "Close")], about=_in_words(entry)))
    if deed == "report":
        await _toggle(steering.local, entry)
    return place if deed == "go" else None


async def _toggle(controller: Controller, entry: Entry) -> None:
    def record(state: State, _: "Lab") -> None:
        note = _for_report(entry)
        others = tuple(one for one in state.notes if one != note)
        notes = others if note in state.notes else (*others, note)
        said = f"The note is {'in' if note in notes else 'out of'} the report."
        controller.session.record("approve", entry.stage, replace(state, notes=notes, note=said))
        controller.remark(said)

    await controller.call(record)


def _for_report(entry: Entry) -> ReportNote:
    pin = entry.pin or Pin()
    return ReportNote(entry.note, entry.by, pin.place, pin.expression)


def _in_words(entry: Entry) -> str:
    pin = entry.pin or Pin()
    words = [entry.by, "suggests" if pin.suggestion else ""]
    words += [f"on {pin.expression}" if pin.expression else "", f"at {pin.place}" if pin.place else ""]
    return f"{' '.join(filter(None, words))}: {entry.note}".removeprefix(": ")
