"""One streamed request, and a plain sentence for each way in which it can go wrong."""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from workbench.facts.model import Call
from workbench.model.providers import limit_name
from workbench.model.tools import Json
from workbench.settings import Model

if TYPE_CHECKING:
    import openai

RETRIES = 2  # by the package: after 408, 409, 429 and 5xx, with back-off and the server's Retry-After
CHARACTERS_PER_TOKEN = 3  # on the safe side for code; used only where the server counts nothing
POLL_SECONDS = 0.05
OVERRUN = 4  # times the limit on an answer, after which a server that ignores the limit is cut off
SAID_CHARACTERS = 200
# Hosted servers give a code; llama.cpp gives a type; vLLM and Anthropic say it in words.
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|maximum context length|prompt is too long"
    r"|max_\w*tokens\W+(is too large|\d+ > \d+)"
)
_NO_TOOLS = re.compile(r"(?i)support\w* tool|tools?\b.{0,40}(not supported|unsupported|requires)")
Trouble = Literal["", "too long", "no tools", "unusable", "failed", "closed"]


@dataclass
class Reply:
    text: str = ""
    thinking: str = ""
    calls: list[Call] = field(default_factory=list)
    tokens_in: int = 0
    tokens_out: int = 0
    seconds: float = 0
    trouble: Trouble = ""
    reason: str = ""

    @property
    def written(self) -> str:
        return "".join([self.thinking, self.text, *(call.arguments for call in self.calls)])


def estimate(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN


def connect(model: Model, seconds: float) -> "openai.OpenAI":
    import openai

    key = model.api_key or "none"  # a local server needs no key, but the package refuses an empty one
    return openai.OpenAI(api_key=key, base_url=model.base_url or None, timeout=seconds, max_retries=RETRIES)


class Request:
    """It is sent at once, and other work may go on until its reply is wanted."""

    def __init__(self, model: Model, body: Json, *, tokens: int, seconds: float) -> None:
        self._model = model
        self._body = body
        self._tokens = tokens
        self._seconds = seconds
        self._reply = Reply()
        self._refusal = ""
        self._finish = ""
        self._slots: dict[object, int] = {}  # which of the reply's calls the server means by an index
        self._started = time.monotonic()
        self._abandoned = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def reply(self, watch: Callable[[str], None] = lambda _: None) -> Reply:
        """`watch` is shown the text so far, and may raise to cancel. A silent server cannot hold it up."""
        try:
            while self._thread.is_alive():
                watch(self._reply.written)
                if time.monotonic() > self._started + self._seconds:
                    return self._late()
                self._thread.join(POLL_SECONDS)
        finally:
            self._abandoned.set()
        return self._reply

    def _late(self) -> Reply:
        return Reply(
            tokens_in=estimate(json.dumps(self._body)),
            tokens_out=estimate(self._reply.written),
            seconds=self._seconds,
            trouble="closed",
            reason=f"It did not finish within {self._seconds:.0f} s.",
        )

    def _run(self) -> None:
        reply = self._reply
        try:
            self._stream()
            reply.reason = self._shortfall()
            reply.trouble = "unusable" if reply.reason else ""
        except Exception as error:  # whatever a server sends, the session goes on
            reply.trouble, reply.reason = explained(error, self._model)
        reply.seconds = time.monotonic() - self._started
        if reply.written and not reply.tokens_in:
            reply.tokens_in = estimate(json.dumps(self._body))
            reply.tokens_out = estimate(reply.written)

    def _stream(self) -> None:
        body: Any = self._body | {"model": self._model.name, limit_name(self._model): self._tokens}
        with (
            connect(self._model, self._seconds) as client,
            client.chat.completions.create(**body, stream=True, stream_options={"include_usage": True}) as stream,
        ):
            for chunk in stream:
                self._take(chunk.to_dict(warnings=False))
                if self._abandoned.is_set() or estimate(self._reply.written + self._refusal) > OVERRUN * self._tokens:
                    self._finish = "length"
                    return

    def _take(self, chunk: Json) -> None:
        reply = self._reply
        if usage := chunk.get("usage"):
            reply.tokens_in = max(0, int(usage["prompt_tokens"]))
            # Gemini counts its thinking only in the total.
            unlisted = int(usage.get("total_tokens") or 0) - reply.tokens_in
            reply.tokens_out = max(0, int(usage.get("completion_tokens") or 0), unlisted)
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}  # Azure's content filter sends none
            reply.text += _text(delta, "content")
            reply.thinking += _text(delta, "reasoning_content") or _text(delta, "reasoning")
            self._refusal += _text(delta, "refusal")
            self._finish = choice.get("finish_reason") or self._finish
            for piece in delta.get("tool_calls") or []:
                self._take_call(piece)

    def _take_call(self, piece: Json) -> None:
        """Some servers give parallel calls the same index, or none. A name under another id starts a new call."""
        calls = self._reply.calls
        function = piece.get("function") or {}
        index = piece.get("index")
        name = _text(function, "name")
        given = _text(piece, "id")
        if index not in self._slots or (name and (not given or given != calls[self._slots[index]].id)):
            self._slots[index] = len(calls)
            calls.append(Call(tool=name, arguments="", id=given))
        call = calls[self._slots[index]]
        signature = json.dumps(piece["extra_content"]) if piece.get("extra_content") else call.signature
        arguments = call.arguments + _text(function, "arguments")
        calls[self._slots[index]] = replace(call, arguments=arguments, signature=signature)

    def _shortfall(self) -> str:
        if self._refusal or self._finish == "content_filter":
            return f"It refused. {self._refusal[:SAID_CHARACTERS]}".strip()
        if self._finish == "length":
            return f"Its answer was cut off at {self._tokens:,} tokens."
        return "" if self._reply.text.strip() or self._reply.calls else "Its answer was empty."


def _text(part: Json, key: str) -> str:
    """Without the halves of characters, which JSON can hold and a journal cannot."""
    value = part.get(key) or ""
    return _whole(value if isinstance(value, str) else json.dumps(value))


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()


def explained(error: Exception, model: Model) -> tuple[Trouble, str]:
    import openai

    body = getattr(error, "body", None)
    said = _said(body or error, model)
    match error:
        case openai.AuthenticationError():
            return "closed", "The server refused the key (401). Check it, or OPENAI_API_KEY."
        case openai.PermissionDeniedError():
            return "closed", f"The server does not let this key use {model.name} (403): {said}"
        case openai.APIError() if _TOO_LONG.search(str(body)):
            return "too long", "The prompt is too long for this model."
        case openai.APIError() if _NO_TOOLS.search(str(body)):
            return "no tools", f"The server takes no tool calls: {said}"
        case openai.APITimeoutError():
            return "closed", "The server did not answer in time."
        case openai.APIConnectionError():
            return "closed", "The server cannot be reached. Check its address, or OPENAI_BASE_URL."
        case openai.RateLimitError() | openai.InternalServerError():
            lasting = error.code == "insufficient_quota"
            return "closed" if lasting else "failed", f"The server still answered {error.status_code}: {said}"
        case openai.APIStatusError():
            return "closed", f"The server answered {error.status_code}: {said}"
    return "failed", f"The answer broke off: {said}"


def _said(body: object, model: Model) -> str:
    said = str(body.get("message", body) if isinstance(body, dict) else body)
    if model.api_key:
        said = said.replace(model.api_key, "[the key]")
    return _whole(" ".join(said.split())[:SAID_CHARACTERS])
