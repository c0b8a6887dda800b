"""A session at one moment, as a screen or an agent is shown it."""

from dataclasses import dataclass

from workbench.facts.contrast import Site
from workbench.facts.failure import Place
from workbench.facts.model import Call, calls_of, next_call_of
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.journal import Entry


@dataclass(frozen=True)
class Moment:
    state: State
    history: tuple[Entry, ...] = ()  # the entries that led to `state`; undone ones are left out
    busy: bool = False
    visited: Place | None = None  # the function that Explore came to last
    remark: str = ""  # how the last correction fared, or why the work stopped; it outlasts the steps after it
    trouble: str = ""  # an error that left the state as it was
    patched_sites: tuple[Site, ...] | None = None  # values before and after the patch on show, once asked for
    notes: tuple[Entry, ...] = ()
    company: str = ""  # who else is here, or that this is a replay

    def notes_at(self, place: Place, expression: str = "") -> list[str]:
        notes = []
        for entry in self.notes:
            pin = entry.pin
            if pin and pin.place and str(pin.place) == str(place) and expression in ("", pin.expression):
                notes.append(f"{entry.by}: {entry.note}".removeprefix(": "))
        return notes

    @property
    def patch(self) -> Patch | None:
        return patch_on_show(self.state)

    @property
    def last_call(self) -> Call | None:
        """The model's, if that is what the last step was."""
        return self.call_behind(self.state.note)

    def call_behind(self, note: str) -> Call | None:
        made = (call for call in reversed(calls_of(self.state.exchanges)) if call.outcome)
        return next((call for call in made if note.startswith(call.outcome)), None)

    @property
    def next_call(self) -> Call | None:
        return None if self.state.finished else next_call_of(self.state.exchanges)

    @property
    def on_show(self) -> Stage:
        """The stage that the last step or correction worked on."""
        worked = (
            entry.stage
            for entry in reversed(self.history)
            if entry.kind != "approve" and (entry.kind, entry.stage) != ("correct", Stage.LEARN)
        )
        return next(worked, self.state.stage)

    @property
    def awaits_approval(self) -> bool:
        return self.on_show.position < self.state.stage.position and self.on_show not in self.state.approved


def patch_on_show(state: State) -> Patch | None:
    """The patch in force or, when all are rejected, the best of those."""
    return state.patch or next(iter(state.patches), None)
