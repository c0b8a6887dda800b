"""The agent's loop: ask the model, run its calls, and ask again. Each request and each call is one step."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.experiment.lab import Lab
from workbench.facts.corrections import AddProbe, EditCall
from workbench.facts.failure import Place
from workbench.facts.model import Call, Exchange, Message, Task
from workbench.facts.state import State
from workbench.model.client import Reply, Request
from workbench.model.prompts import prompt
from workbench.model.tools import Answer, Submit, Tool, parsed
from workbench.skills.record import block
from workbench.stages import consult
from workbench.stages.transitions import Event, Step

ROOM = 22_000  # characters of evidence in an opening
RESULT_ROOM = 14_000  # and in the result of one call
MOST_SHRINKAGE = 32
WASTED_IN_A_ROW = 3  # answers that did nothing new
WHY_CHARACTERS = 160


class Done(NamedTuple):
    """What a call did."""

    state: State
    result: str  # for the model
    outcome: str  # for the engineer
    place: Place | None = None
    event: Event = Event.MORE_TO_DO
    ends: bool = False  # the conversation


Handlers = Mapping[type[Tool], Callable[[State, Lab, Any], Done]]


@dataclass(frozen=True)
class Conversation:
    name: str
    task: Task
    speaker: str  # as the engineer knows it
    tools: Handlers
    opening: Callable[[State, Lab, int], Iterable[str]]  # paragraphs, in about so many characters
    news: Callable[[State, Lab, int], Iterable[str]] = lambda *_: ()  # each is sent once, as soon as it is there
    requests: int = 4
    time_share: float = 0.25  # of the budget

    def exchanges(self, state: State) -> list[Exchange]:
        """Those from before a change of commands or input are about another failure."""
        return [one for one in state.exchanges if one.conversation == self.name and one.corrections >= 0]

    def recent(self, state: State) -> list[Exchange]:
        return [one for one in consult.since_correction(state) if one.conversation == self.name]

    def is_over(self, state: State) -> bool:
        return not consult.is_open(state) or any(one.is_last for one in self.exchanges(state))

    def is_mid_turn(self, state: State) -> bool:
        return any(one.status == "waiting" or one.next_call for one in self.exchanges(state)[-1:])


def advance(talk: Conversation, state: State, lab: Lab) -> Step:
    latest = next(reversed(talk.exchanges(state)), None)
    if latest and latest.next_call:
        return _called(talk, state, lab, latest)
    if latest and latest.status == "waiting":
        return _heard(talk, state, lab, latest)
    if reason := _reason_to_stop(talk, state):
        return ended(talk, state, reason)
    state = asked(talk, state, lab)
    return _heard(talk, state, lab, state.exchanges[-1])


def to_the_end(talk: Conversation, state: State, lab: Lab) -> State:
    """A short conversation, all in one step."""
    while not talk.is_over(state):
        step = advance(talk, state, lab)
        state = replace(step.state, note=step.note)
    return state


def ended(talk: Conversation, state: State, reason: str) -> Step:
    latest = talk.exchanges(state)[-1]
    last = replace(latest, is_last=True, corrections=len(state.corrections))
    return Step(with_exchange(state, latest, last), f"{talk.speaker} is asked no more. {reason}")


def with_exchange(state: State, old: Exchange, new: Exchange) -> State:
    return replace(state, exchanges=tuple(new if one is old else one for one in state.exchanges))


def _reason_to_stop(talk: Conversation, state: State) -> str:
    recent = talk.recent(state)
    counted = [one for one in recent if one.status != "retried"]
    if len(counted) >= talk.requests:
        return f"It has had its {talk.requests} requests."
    if [one.is_wasted for one in counted[-WASTED_IN_A_ROW:]].count(True) == WASTED_IN_A_ROW:
        return f"Its last {WASTED_IN_A_ROW} answers did nothing new."
    if recent and recent[-1].misfit and consult.shrinkage(state) > MOST_SHRINKAGE:
        return "Even the shortest prompt is too long for it."
    return "Its share of the budget is spent." if recent and _seconds_left(talk, state) <= 0 else ""


def _seconds_left(talk: Conversation, state: State) -> float:
    spent = sum(one.seconds + sum(call.seconds for call in one.calls) for one in talk.recent(state))
    return talk.time_share * state.job.budget - spent


# Requests


def asked(talk: Conversation, state: State, lab: Lab) -> State:
    """Send the next request, and do not wait for its answer."""
    model = consult.chosen_model(state)
    assert model
    exchange = Exchange(
        task=talk.task,
        model=model.name,
        conversation=talk.name,
        sent=_to_send(talk, state, lab),
        by_schema=consult.needs_schema(state, model),
        status="waiting",
        corrections=len(state.corrections),
    )
    state = replace(state, exchanges=(*state.exchanges, exchange))
    _in_flight(lab)[exchange] = _request(talk, state, lab)
    return state


def _in_flight(lab: Lab) -> dict[Exchange, Request | Reply]:
    return lab.kept("requests", dict)


def _request(talk: Conversation, state: State, lab: Lab) -> Request | Reply:
    return consult.started(state, lab, _remembered(talk, state), list(talk.tools), _seconds_left(talk, state))


def _remembered(talk: Conversation, state: State) -> list[Exchange]:
    """A conversation that has grown too long starts afresh."""
    exchanges = talk.exchanges(state)
    start = max((at + 1 for at, one in enumerate(exchanges) if one.misfit == "too long"), default=0)
    return exchanges[start:]


def _to_send(talk: Conversation, state: State, lab: Lab) -> tuple[Message, ...]:
    earlier = _remembered(talk, state)
    room = ROOM // consult.shrinkage(state)
    told = "\n\n".join(message.content for one in earlier for message in one.sent)
    task = f"## Task\n\n{prompt(talk.task)}"
    news = [paragraph for paragraph in (*talk.news(state, lab, room), task) if paragraph not in told]
    if not earlier:
        opening = [*talk.opening(state, lab, room), *_forgotten(talk, state, room), *news]
        return Message("system", prompt("system")), Message("user", "\n\n".join(opening))
    if earlier[-1].status == "unusable":
        news.append(f"Your last answer could not be used. {earlier[-1].outcome} Call a tool.")
    return (Message("user", "\n\n".join(news)),) if news else ()


def _forgotten(talk: Conversation, state: State, room: int) -> list[str]:
    outcomes = "\n".join(call.outcome for one in talk.exchanges(state) for call in one.calls)
    return [f"## Your calls so far\n\n{block(outcomes[-room // 8 :])}"] if outcomes else []


def _heard(talk: Conversation, state: State, lab: Lab, waiting: Exchange) -> Step:
    request = _in_flight(lab).pop(waiting, None) or _request(talk, state, lab)  # again, after an undo or a resume
    exchange = consult.answered(state, lab, waiting, request)
    state = interrupted(with_exchange(state, waiting, exchange))
    if exchange.calls:
        return Step(state, f"{talk.speaker} calls {', '.join(call.tool[:20] for call in exchange.calls)}.")
    going_on = " Going on without it." if exchange.status == "closed" else ""
    return Step(state, f"Nothing from {talk.speaker.lower()}. {exchange.outcome}{going_on}")


# Calls


def interrupted(state: State) -> State:
    """Calls that were made before a correction are not run, so that the model hears of it at once."""
    for exchange in state.exchanges:
        since = state.corrections[exchange.corrections :]
        if exchange.next_call and not all(isinstance(one, EditCall | AddProbe) for one in since):
            passed_over = _without_waiting_calls(exchange, "The engineer has stepped in: see what follows.")
            state = with_exchange(state, exchange, passed_over)
    return state


def _called(talk: Conversation, state: State, lab: Lab, exchange: Exchange) -> Step:
    call = exchange.next_call
    assert call
    started = time.monotonic()
    done, is_wasted = _attempted(talk, state, lab, call)
    result = _cut(done.result, RESULT_ROOM // consult.shrinkage(state))
    if call.is_edited:
        result = f"The engineer changed the arguments to {call.arguments}\n\n{result}"
    seconds = time.monotonic() - started
    ran = replace(call, result=result, outcome=done.outcome, place=done.place, seconds=seconds, is_wasted=is_wasted)
    after = replace(exchange, calls=tuple(ran if one is call else one for one in exchange.calls), is_last=done.ends)
    if done.ends or done.event is Event.PROPOSED:
        after = _without_waiting_calls(after, f"It came after {call.tool}.")
    return Step(with_exchange(done.state, exchange, after), done.outcome, done.event)


def _attempted(talk: Conversation, state: State, lab: Lab, call: Call) -> tuple[Done, bool]:
    """With whether it was wasted. Whatever is wrong with a call goes back to the model."""
    try:
        tool = parsed(call, list(talk.tools))
        _refuse_repeat(talk, state, tool)
        done = talk.tools[type(tool)](state, lab, tool)
    except WorkbenchError as error:
        outcome = f"{talk.speaker}'s call of {call.tool[:20]} is refused: {error.cause}"
        return Done(state, f"{error}\n{error.detail}".strip(), outcome), True
    if call.why and not isinstance(tool, Submit | Answer):  # those speak for themselves
        why = call.why[:WHY_CHARACTERS]
        done = done._replace(outcome=f"{done.outcome} Why: {why}{'' if why[-1] in '.?!' else '.'}")
    return done, False


def _refuse_repeat(talk: Conversation, state: State, tool: Tool) -> None:
    recent = [one for one in _remembered(talk, state) if one.corrections == len(state.corrections)]
    calls = (call for one in recent for call in one.calls if call.result is not None and not call.is_wasted)
    made = [replace(parsed(call, list(talk.tools)), why="") for call in calls]
    if isinstance(tool, Submit):  # after more runs, the same patch has more evidence
        made = made[-1:]
    if replace(tool, why="") in made:
        raise BadInput("It is the same as an earlier call.", "Its result is above. Do something else.")


def _without_waiting_calls(exchange: Exchange, reason: str) -> Exchange:
    said = f"Not run. {reason}"
    calls = (
        replace(call, result=said, outcome=said, is_wasted=True) if call.result is None else call
        for call in exchange.calls
    )
    return replace(exchange, calls=tuple(calls))


def _cut(result: str, room: int) -> str:
    result = result.encode(errors="replace").decode()  # a file's name need not be UTF-8
    return result if len(result) <= room else f"{result[:room]}\n(Cut here. Ask for a smaller part to see the rest.)"
