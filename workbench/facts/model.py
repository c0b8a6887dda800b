"""What was said to a model, and what came of it."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from workbench.facts.failure import Place

Task = Literal["explore", "inputs", "spec", "patch", "challenge", "rival", "commands", "question", "judge"]
# What the server said of a request that is worth sending again in another form.
Misfit = Literal["", "too long", "no tools"]
_NOT_THE_GIST = ("why", "generator", "cause", "spec", "generality", "scope")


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

    @property
    def given(self) -> dict[str, Any]:
        """Its arguments, or none if they are malformed."""
        try:
            return msgspec.json.decode(self.arguments, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return {}

    @property
    def why(self) -> str:
        return " ".join(str(self.given.get("why", "")).split())

    @property
    def question(self) -> str:
        """That it puts to the engineer."""
        return str(self.given.get("question", "")) if self.tool == "ask" else ""

    @property
    def gist(self) -> str:
        """The tool and its short arguments, on one line."""
        given = self.given
        if "file" in given and "line" in given:
            given["file"] = f"{given['file']}:{given.pop('line')}"
        words = [_gist_of(name, value) for name, value in given.items() if value and name not in _NOT_THE_GIST]
        return " ".join(" ".join([self.tool, *words]).split())


def _gist_of(name: str, value: object) -> str:
    return f"({name}: {len(value)})" if isinstance(value, list) else str(value)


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


def calls_of(exchanges: Sequence[Exchange]) -> list[Call]:
    """Those from before a change of commands or input are about another failure."""
    return [call for one in exchanges if one.corrections >= 0 for call in one.calls]


def next_call_of(exchanges: Sequence[Exchange]) -> Call | None:
    """Of the latest request, a question of the engineer's apart."""
    latest = [one for one in exchanges if one.task != "question" and one.corrections >= 0][-1:]
    return latest[0].next_call if latest else None


def suggested_commands(exchanges: Sequence[Exchange]) -> Call | None:
    made = (call for call in reversed(calls_of(exchanges)) if call.result and not call.is_wasted)
    return next((call for call in made if call.tool == "commands"), None)


def tokens_of(exchanges: Sequence[Exchange]) -> int:
    return sum(one.tokens_in + one.tokens_out for one in exchanges)


def cost_of(exchanges: Sequence[Exchange]) -> float:
    return sum(one.cost or 0 for one in exchanges)


def spending(exchanges: Sequence[Exchange]) -> str:
    tokens = f"{tokens_of(exchanges):,} tokens"
    if all(one.cost is None for one in exchanges):
        return tokens
    return f"{tokens}, ${cost_of(exchanges):.4f}"
