"""Put one task to the model, within the session's caps, and keep a record of every request."""

import sys
import time
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from workbench.code.source import Function
from workbench.experiment.lab import Lab
from workbench.experiment.read import search
from workbench.facts.model import Exchange, Message, Task, cost_of, tokens_of
from workbench.facts.state import State
from workbench.model.answers import Answer
from workbench.model.client import complete, estimate
from workbench.model.prompts import prompt
from workbench.settings import Model, read_settings
from workbench.stages.briefing import Section, briefing
from workbench.stages.values import code_of

A = TypeVar("A", bound=Answer)
ROOM = 24_000  # characters of evidence; halved whenever the server says that it is too much
REQUESTS = 5  # for one task, counting those for more source and with a shorter prompt
SHOWN_FUNCTIONS = 3
ANSWER_TOKENS = 4000
LEAST_ANSWER_TOKENS = 200  # no answer fits in fewer
PROGRESS_CHARACTERS = 70  # the end of the answer so far, on the progress line
TIME_SHARE = 0.5  # of the budget, so that a slow model leaves the rules their turn
FAILURES_IN_A_ROW = 2


def chosen_model(state: State) -> Model | None:
    model = read_settings().model if state.job.use_model else Model()
    return model if model.name else None


def since_correction(state: State) -> list[Exchange]:
    """A correction gives the model a new chance, as it gives the rules a new budget."""
    return [one for one in state.exchanges if one.corrections == len(state.corrections) and one.status != "retried"]


def is_open(state: State) -> bool:
    return chosen_model(state) is not None and all(one.status != "closed" for one in since_correction(state))


def consult(
    state: State, lab: Lab, task: Task, shape: type[A], extra: Sequence[Section] = (), *, evidence: bool = True
) -> tuple[State, A | None]:
    """With no answer, the state's note says why."""
    room = ROOM
    wanted: list[Function] = []
    for left in reversed(range(REQUESTS)):
        shown = briefing(state if evidence else State(job=state.job), code_of(state, lab), extra, wanted, room)
        messages = (Message("system", prompt("system")), Message("user", f"{shown}\n\n## Task\n\n{prompt(task)}"))
        exchange, answer, too_long = _request(state, lab, task, shape, messages)
        asked = _functions(state, lab, getattr(answer, "show_functions", []))
        more = [one for one in asked if one not in wanted]
        again = left > 0 and (too_long or bool(more))
        if again:
            why = exchange.outcome or f"It asked to see {', '.join(one.name for one in more)}."
            exchange = replace(exchange, status="retried", outcome=why)
            wanted = more + wanted
        if too_long:
            room //= 2
        state = replace(state, exchanges=(*state.exchanges, exchange))
        if not again:
            break
    if answer is None:
        going_on = "The rules go on alone." if exchange.status == "closed" else "Going on without that."
        state = replace(state, note=f"No proposal from the model. {exchange.outcome} {going_on}")
    return state, answer


def concluded(state: State, outcome: str) -> State:
    """Record what the evidence made of the last answer."""
    *earlier, last = state.exchanges
    return replace(state, exchanges=(*earlier, replace(last, outcome=outcome)), note=outcome)


def _request(
    state: State, lab: Lab, task: Task, shape: type[A], messages: tuple[Message, ...]
) -> tuple[Exchange, A | None, bool]:
    model = chosen_model(state)
    assert model
    exchange = Exchange(task=task, model=model.name, corrections=len(state.corrections))
    tokens, cap = _allowance(state, model, estimate(*(one.content for one in messages)))
    spent = sum(one.seconds for one in state.exchanges if one.corrections == exchange.corrections)
    seconds = min(model.timeout, lab.clock.real_seconds_left - 1, TIME_SHARE * state.job.budget - spent)
    if tokens < LEAST_ANSWER_TOKENS or seconds <= 0:
        return replace(exchange, status="closed", outcome=cap or "Its share of the budget is spent."), None, False

    def watch(text: str) -> None:
        lab.clock.check()
        latest = " ".join(text[-PROGRESS_CHARACTERS:].split())
        lab.log.progress(f"{model.name}: {latest}" if text else f"Waiting for {model.name}")

    started = time.monotonic()
    reply = complete(model, messages, shape, tokens=tokens, seconds=seconds, watch=watch)
    exchange = replace(
        exchange,
        sent=messages,
        answer=reply.text,
        tokens_in=reply.tokens_in,
        tokens_out=reply.tokens_out,
        cost=model.cost(reply.tokens_in, reply.tokens_out),
        seconds=time.monotonic() - started,
        outcome=reply.reason.encode(errors="replace").decode(),
    )
    if reply.trouble == "too long":
        return replace(exchange, status="unusable"), None, True
    if reply.trouble:
        status = "closed" if _keeps_failing(state, reply.trouble) else reply.trouble
        return replace(exchange, status=status), None, False
    try:
        return exchange, msgspec.json.decode(reply.text, type=shape), False
    except (msgspec.DecodeError, RecursionError) as error:
        return replace(exchange, status="unusable", outcome=f"Its answer was malformed ({error})."), None, False


def _keeps_failing(state: State, trouble: str) -> bool:
    statuses = [one.status for one in since_correction(state)]
    latest = [*statuses, trouble][-FAILURES_IN_A_ROW:]
    return latest.count("failed") == FAILURES_IN_A_ROW


def _allowance(state: State, model: Model, tokens_in: int) -> tuple[int, str]:
    """The longest answer that keeps within the caps, and which cap leaves no room for one."""
    job = state.job
    most_tokens = model.max_tokens if job.max_tokens is None else job.max_tokens
    most_cost = model.max_cost if job.max_cost is None else job.max_cost
    tokens = min(ANSWER_TOKENS, most_tokens - tokens_of(state.exchanges) - tokens_in)
    if tokens < LEAST_ANSWER_TOKENS:
        return 0, f"Another request would pass the cap of {most_tokens:,} tokens."
    if most_cost is None:
        return tokens, ""
    if (prompt_cost := model.cost(tokens_in, 0)) is None:
        return 0, "A cap on cost needs input_price and output_price in config.toml."
    token_price = model.cost(0, 1) or sys.float_info.epsilon  # an answer may be free
    affordable = (most_cost - cost_of(state.exchanges) - prompt_cost) / token_price
    if affordable < LEAST_ANSWER_TOKENS:
        return 0, f"Another request would pass the cap of ${most_cost:g}."
    return min(tokens, int(affordable)), ""


def _functions(state: State, lab: Lab, names: Sequence[str]) -> list[Function]:
    return [function for name in names[:SHOWN_FUNCTIONS] if (function := function_named(state, lab, name))]


def function_named(state: State, lab: Lab, name: str) -> Function | None:
    trigger = state.exploration.trigger
    if not trigger:
        return None
    return next(iter(search(code_of(state, lab), name, trigger)), None)
