"""What was said to a model, and what came of it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from workbench.facts.failure import Place

Task = Literal["explore", "inputs", "spec", "patch", "challenge", "rival", "commands", "question", "judge"]
# What the server said of a request that is worth sending again in another form.
Misfit = Literal["", "too long", "no tools"]


class Message(Struct, frozen=True):
    role: Literal["system", "user"]
    content: str


class Call(Struct, frozen=True, kw_only=True):
    """One use of a tool."""

    tool: str
    arguments: str  # JSON, unless the model got it wrong
    id: str = ""
    signature: str = ""  # JSON that the server wants back with the call
    result: str | None = None  # as the model reads it; None until it has run
    outcome: str = ""  # a sentence for the engineer
    place: Place | None = None  # that it looked at
    seconds: float = 0
    is_wasted: bool = False  # malformed, refused or a repeat
    is_edited: bool = False  # by the engineer


class Exchange(Struct, frozen=True, kw_only=True):
    """One request. All that its conversation's earlier ones sent and got goes before it."""

    task: Task
    model: str
    conversation: str = ""
    sent: tuple[Message, ...] = ()  # what it adds, beside the results of the last calls
    answer: str = ""
    calls: tuple[Call, ...] = ()
    by_schema: bool = False  # the calls were asked for as one JSON object
    misfit: Misfit = ""
    is_last: bool = False  # of its conversation
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None  # None if no price is configured
    seconds: float = 0
    outcome: str = ""  # what the evidence made of the answer, or what went wrong
    # retried: the same task is asked again at once. failed: no answer came. closed: the model is asked no more.
    status: Literal["waiting", "answered", "unusable", "retried", "failed", "closed"] = "answered"
    corrections: int = 0  # how many the engineer had made by then

    @property
    def next_call(self) -> Call | None:
        return next((call for call in self.calls if call.result is None), None)

    @property
    def is_wasted(self) -> bool:
        return self.status not in ("waiting", "retried") and all(call.is_wasted for call in self.calls)


def tokens_of(exchanges: Sequence[Exchange]) -> int:
    return sum(one.tokens_in + one.tokens_out for one in exchanges)


def cost_of(exchanges: Sequence[Exchange]) -> float:
    return sum(one.cost or 0 for one in exchanges)


def spending(exchanges: Sequence[Exchange]) -> str:
    tokens = f"{tokens_of(exchanges):,} tokens"
    if all(one.cost is None for one in exchanges):
        return tokens
    return f"{tokens}, ${cost_of(exchanges):.4f}"
