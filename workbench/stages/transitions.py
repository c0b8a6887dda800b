"""Which stage comes next. No other file decides that."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from workbench.facts.stage import Stage
from workbench.facts.state import State


class Event(Enum):
    MORE_TO_DO = auto()  # in the same stage
    NEW_FAILURE = auto()  # reproduced, or to be explored from the report alone, or found behind a patch
    NEW_LEAD = auto()
    EXPLORED = auto()
    TRACED = auto()
    PROBED = auto()
    NEW_WITNESS = auto()
    SPECIFIED = auto()
    OUT_OF_PATCHES = auto()  # all that were proposed are rejected, and there may be others
    PROPOSED = auto()
    DECIDED = auto()  # a patch is accepted, the one handed in has its verdict, or there is nothing more to try
    LEARNED = auto()


_NEXT: Mapping[Event, Stage] = {
    Event.NEW_FAILURE: Stage.EXPLORE,
    Event.NEW_LEAD: Stage.EXPLORE,
    Event.EXPLORED: Stage.CONTRAST,
    Event.TRACED: Stage.DONE,
    Event.PROBED: Stage.SPECIFY,
    Event.NEW_WITNESS: Stage.SPECIFY,
    Event.SPECIFIED: Stage.PATCH,
    Event.OUT_OF_PATCHES: Stage.PATCH,
    Event.PROPOSED: Stage.VERIFY,
    Event.DECIDED: Stage.LEARN,
    Event.LEARNED: Stage.DONE,
}


class Step(NamedTuple):
    """What a step found, and what that means."""

    state: State
    note: str
    event: Event = Event.MORE_TO_DO


def taken(step: Step) -> State:
    """The state after a step."""
    return replace(step.state, stage=_NEXT.get(step.event, step.state.stage), note=step.note)


def back_to(stage: Stage, state: State) -> State:
    """After a correction. A session that has not come so far stays where it is."""
    return replace(state, stage=min(stage, state.stage, key=lambda one: one.position))
