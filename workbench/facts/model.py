"""What was said to a model, and what came of it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Task = Literal["explore", "inputs", "spec", "patch", "question", "judge"]


class Message(Struct, frozen=True):
    role: Literal["system", "user"]
    content: str


class Exchange(Struct, frozen=True, kw_only=True):
    task: Task
    model: str
    sent: tuple[Message, ...] = ()  # exactly; empty if a cap stopped it
    answer: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None  # None if no price is configured
    seconds: float = 0
    outcome: str = ""  # what the evidence made of the answer, or what went wrong
    # retried: the same task is asked again at once. failed: no answer came. closed: the model is asked no more.
    status: Literal["answered", "unusable", "retried", "failed", "closed"] = "answered"
    corrections: int = 0  # how many the engineer had made by then


def tokens_of(exchanges: Sequence[Exchange]) -> int:
    return sum(one.tokens_in + one.tokens_out for one in exchanges)


def cost_of(exchanges: Sequence[Exchange]) -> float:
    return sum(one.cost or 0 for one in exchanges)


def spending(exchanges: Sequence[Exchange]) -> str:
    priced = any(one.cost is not None for one in exchanges)
    return f"{tokens_of(exchanges):,} tokens" + f", ${cost_of(exchanges):.4f}" * priced
