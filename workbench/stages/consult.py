"""Send one request of a conversation, within the session's caps, and keep a record of it."""

import json
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.errors import Cancelled
from workbench.experiment.lab import Lab
from workbench.facts.model import Call, Exchange, cost_of, tokens_of
from workbench.facts.state import State
from workbench.model.client import Reply, Request, estimate
from workbench.model.dialogue import calls_in, request_for
from workbench.model.providers import context_of
from workbench.model.tools import Tools
from workbench.settings import Model, read_settings

LEAST_ANSWER_TOKENS = 200  # no answer fits in fewer
PROGRESS_CHARACTERS = 70  # the end of the answer so far, on the progress line
FAILURES_IN_A_ROW = 2
CALLS = 12  # of one answer; any more are dropped


def chosen_model(state: State) -> Model | None:
    model = read_settings().model if state.job.use_model else Model()
    return model if model.name else None


def since_correction(state: State) -> list[Exchange]:
    """A correction gives the model a new chance, as it gives the rules a new budget."""
    return [one for one in state.exchanges if one.corrections == len(state.corrections)]


def is_open(state: State) -> bool:
    return chosen_model(state) is not None and all(one.status != "closed" for one in since_correction(state))


def shrinkage(state: State) -> int:
    """Prompts and answers are halved each time that the server finds one too long."""
    return 1 << sum(one.misfit == "too long" for one in state.exchanges)


def needs_schema(state: State, model: Model) -> bool:
    return not model.tool_calls or any(one.misfit == "no tools" for one in state.exchanges)


def started(state: State, lab: Lab, exchanges: Sequence[Exchange], tools: Tools, seconds: float) -> Request | Reply:
    """The request for the last of a conversation's exchanges, or else the reason why it is not sent."""
    model = chosen_model(state)
    assert model
    body = request_for(exchanges, tools)
    tokens_in = estimate(json.dumps(body))
    tokens, cap = _allowance(state, model, tokens_in, [*state.exchanges, *lab.taken_back, *_cancelled(lab)])
    if cap:
        return Reply(trouble="closed", reason=cap)
    if context := context_of(model):
        tokens = min(tokens, context - tokens_in)
        if tokens < LEAST_ANSWER_TOKENS:
            return Reply(trouble="too long", reason=f"The prompt is too long for a context of {context:,} tokens.")
    return Request(model, body, tokens=tokens, seconds=min(seconds, model.timeout, lab.clock.real_seconds_left - 1))


def answered(state: State, lab: Lab, exchange: Exchange, request: Request | Reply) -> Exchange:
    """Wait for the reply."""
    model = chosen_model(state)
    assert model

    name = exchange.conversation

    def watch(text: str) -> None:
        lab.clock.check()
        latest = " ".join(text[-PROGRESS_CHARACTERS:].split())
        lab.log.progress(f"{model.name}: {latest}" if text else f"Waiting for {model.name}")

    try:
        reply = request if isinstance(request, Reply) else request.reply(watch)
    except Cancelled:
        sent = estimate(json.dumps(request_for([one for one in state.exchanges if one.conversation == name], [])))
        _cancelled(lab).append(replace(exchange, tokens_in=sent, cost=model.cost(sent, 0)))
        raise
    exchange = replace(
        exchange,
        answer=reply.text,
        calls=_calls(reply, len(state.exchanges)),
        tokens_in=reply.tokens_in,
        tokens_out=reply.tokens_out,
        cost=model.cost(reply.tokens_in, reply.tokens_out),
        seconds=reply.seconds,
        outcome=reply.reason,
    )
    return _with_status(state, exchange, reply)


def _cancelled(lab: Lab) -> list[Exchange]:
    """Requests whose answers nobody waited for. Their prompts are paid for all the same."""
    return lab.kept("cancelled requests", list)


def _calls(reply: Reply, number: int) -> tuple[Call, ...]:
    if reply.trouble:
        return ()
    calls = (reply.calls or calls_in(reply.text))[:CALLS]
    return tuple(replace(call, id=call.id or f"call{number:03}{at:02}") for at, call in enumerate(calls))


def _with_status(state: State, exchange: Exchange, reply: Reply) -> Exchange:
    if reply.trouble == "too long" or (reply.trouble == "no tools" and not exchange.by_schema):
        return replace(exchange, status="retried", misfit=reply.trouble)
    if reply.trouble in ("closed", "no tools") or (reply.trouble == "failed" and _keeps_failing(state)):
        return replace(exchange, status="closed")
    if reply.trouble == "failed":
        return replace(exchange, status="failed")
    if exchange.calls:
        return replace(exchange, status="answered")
    # A server may drop the tools without a word.
    if reply.text and not exchange.by_schema and not any(one.calls for one in state.exchanges):
        outcome = f"{reply.reason} It called no tool, so it is asked for its calls as JSON.".strip()
        return replace(exchange, status="retried", misfit="no tools", outcome=outcome)
    return replace(exchange, status="unusable", outcome=reply.reason or "It called no tool.")


def _keeps_failing(state: State) -> bool:
    earlier = [one.status for one in since_correction(state) if one.status != "waiting"]
    return [*earlier, "failed"][-FAILURES_IN_A_ROW:] == ["failed"] * FAILURES_IN_A_ROW


def _allowance(state: State, model: Model, tokens_in: int, paid: Sequence[Exchange]) -> tuple[int, str]:
    """The longest answer that keeps within the caps, and which cap leaves no room for one."""
    job = state.job
    most_tokens = model.max_tokens if job.max_tokens is None else job.max_tokens
    most_cost = model.max_cost if job.max_cost is None else job.max_cost
    left = most_tokens - tokens_of(paid) - tokens_in
    if left < LEAST_ANSWER_TOKENS:
        return 0, f"Another request would pass the cap of {most_tokens:,} tokens."
    tokens = min(left, max(LEAST_ANSWER_TOKENS, model.answer_tokens // shrinkage(state)))
    if most_cost is None:
        return tokens, ""
    if (prompt_cost := model.cost(tokens_in, 0)) is None:
        return 0, "A cap on cost needs input_price and output_price in config.toml."
    token_price = model.cost(0, 1) or sys.float_info.epsilon  # an answer may be free
    affordable = (most_cost - cost_of(paid) - prompt_cost) / token_price
    if affordable < LEAST_ANSWER_TOKENS:
        return 0, f"Another request would pass the cap of ${most_cost:g}."
    return min(tokens, int(affordable)), ""
