"""The fold over a journal's entries. A session, a guest's copy of one and a replay all use it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from workbench.errors import BadInput
from workbench.facts.model import Exchange
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench_sessions.journal import Entry


class View(NamedTuple):
    state: State
    history: tuple[Entry, ...]  # the entries that led to the state; undone ones are left out
    notes: tuple[Entry, ...]


class Timeline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self.live: list[int] = []  # the numbers of the entries in force
        self.undone: list[int] = []
        self.attempts: dict[bytes, Patch] = {}  # by their diffs, each as it last stood
        self._states: dict[int, State] = {}
        self._paid: dict[int, list[Exchange]] = {}  # the model's answers that came with each entry
        for entry in entries:
            self.add(entry)

    @property
    def state(self) -> State:
        return self._states[self.live[-1]]

    @property
    def view(self) -> View:
        notes = (entry for entry in self.entries if entry.kind == "note")
        return View(self.state, tuple(self.entries[number] for number in self.live), tuple(notes))

    @property
    def taken_back(self) -> list[Exchange]:
        """The answers that were paid for and then undone."""
        live = set(self.live)
        return [one for number, paid in self._paid.items() if number not in live for one in paid]

    def add(self, entry: Entry) -> None:
        number = len(self.entries)
        try:
            if entry.kind == "undo" and len(self.live) > 1:
                self.undone.append(self.live.pop())
            elif entry.kind == "redo":
                self.live.append(self.undone.pop())
            elif entry.kind != "note" or not self.live:
                self._states[number] = _whole(entry.applied_to(self.state if self.live else None))
                self._paid[number] = _newly_paid(self.state.exchanges if self.live else (), self._states[number])
                self.live.append(number)
                self.undone.clear()
                self.attempts |= {one.diff: one for one in self.state.patches if one.gates or one.is_handed_in}
        except (LookupError, TypeError, ValueError, msgspec.MsgspecError) as error:
            raise BadInput(f"Step {number + 1} of the session is damaged: {error}.") from error
        self.entries.append(entry)

    def state_at(self, number: int) -> State:
        """Just after a step or a correction."""
        return self._states[number]

    def overtaker(self, seen: int, by: str) -> Entry | None:
        """What someone else has done since the first `seen` entries."""
        return next((one for one in reversed(self.entries[seen:]) if one.kind != "note" and one.by != by), None)


def _newly_paid(before: Sequence[Exchange], state: State) -> list[Exchange]:
    paid = {at for at, one in enumerate(before) if one.tokens_in}
    return [one for at, one in enumerate(state.exchanges) if one.tokens_in and at not in paid]


def _whole(state: State) -> State:
    """Types do not say that an index is in range, and the screen relies on it."""
    contrast = state.contrast
    specs = (*state.specs, *filter(None, (patch.spec for patch in state.patches)))
    indices = (contrast.crashing, contrast.twin, *(at for spec in specs for at in spec.counterexamples))
    if not all(at is None or 0 <= at < len(contrast.variants) for at in indices):
        raise ValueError("it names a variant that is not there")
    for site in contrast.sites:
        rows = (row for hit in (*site.crashing, *site.passing) for row in (hit.values, hit.texts or hit.values))
        if any(len(row) != len(site.expressions) for row in rows):
            raise ValueError("its values do not match its probes")
    return state
