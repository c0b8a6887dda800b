"""One streamed request, and a plain sentence for each way in which it can go wrong."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from workbench.facts.model import Message
from workbench.model.answers import Answer
from workbench.settings import Model
from workbench.strict import strict_schema

if TYPE_CHECKING:
    import openai

RETRIES = 2  # by the package: after 408, 409, 429 and 5xx, with back-off and the server's Retry-After
CHARACTERS_PER_TOKEN = 3  # on the safe side for code; used only where the server counts nothing
POLL_SECONDS = 0.05
# Hosted servers give a code; llama.cpp gives a type; vLLM says it in words.
_TOO_LONG = re.compile(r"context_length_exceeded|exceed_context_size_error|maximum context length")
Trouble = Literal["", "too long", "unusable", "failed", "closed"]


@dataclass
class Reply:
    text: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    trouble: Trouble = ""
    reason: str = ""


def estimate(*texts: str) -> int:
    return sum(map(len, texts)) // CHARACTERS_PER_TOKEN


def connect(model: Model, seconds: float) -> "openai.OpenAI":
    import openai

    key = model.api_key or "none"  # a local server needs no key, but the package refuses an empty one
    return openai.OpenAI(api_key=key, base_url=model.base_url or None, timeout=seconds, max_retries=RETRIES)


def complete(
    model: Model,
    messages: Sequence[Message],
    shape: type[Answer],
    *,
    tokens: int,
    seconds: float,
    watch: Callable[[str], None] = lambda _: None,
) -> Reply:
    """`watch` is shown the text so far, and may raise to cancel. A silent server cannot hold it up."""
    request = _Request(model, messages, shape, tokens, seconds)
    thread = threading.Thread(target=request.run, daemon=True)
    deadline = time.monotonic() + seconds
    thread.start()
    try:
        while thread.is_alive():
            watch(request.reply.text)
            if time.monotonic() > deadline:
                text = request.reply.text
                late = f"It did not finish within {seconds:.0f} s."
                return Reply(text, estimate(*(one.content for one in messages)), estimate(text), "closed", late)
            thread.join(POLL_SECONDS)
    finally:
        request.abandoned.set()
    return request.reply


class _Request:
    def __init__(
        self, model: Model, messages: Sequence[Message], shape: type[Answer], tokens: int, seconds: float
    ) -> None:
        self._model, self._messages, self._shape, self._tokens, self._seconds = model, messages, shape, tokens, seconds
        self.reply, self.abandoned = Reply(), threading.Event()

    def run(self) -> None:
        try:
            self._stream()
        except Exception as error:  # whatever a server sends, the session goes on
            self.reply.trouble, self.reply.reason = explained(error, self._model)
        if self.reply.text and not self.reply.tokens_in:
            self.reply.tokens_in = estimate(*(one.content for one in self._messages))
            self.reply.tokens_out = estimate(self.reply.text)

    def _stream(self) -> None:
        reply, refusal, finish = self.reply, "", ""
        messages: Any = [{"role": one.role, "content": one.content} for one in self._messages]
        schema: Any = {"name": self._shape.__name__, "strict": True, "schema": strict_schema(self._shape)}
        with (
            connect(self._model, self._seconds) as client,
            client.chat.completions.create(
                model=self._model.name,
                messages=messages,
                response_format={"type": "json_schema", "json_schema": schema},
                max_completion_tokens=self._tokens,
                stream=True,
                stream_options={"include_usage": True},
            ) as stream,
        ):
            for chunk in stream:
                if chunk.usage:
                    reply.tokens_in = max(0, int(chunk.usage.prompt_tokens))
                    reply.tokens_out = max(0, int(chunk.usage.completion_tokens))
                for choice in chunk.choices[:1]:
                    reply.text += (choice.delta.content or "").encode(errors="replace").decode()
                    refusal += choice.delta.refusal or ""
                    finish = choice.finish_reason or finish
                if self.abandoned.is_set() or estimate(reply.text, refusal) > 4 * self._tokens:
                    finish = "length"  # some servers ignore the limit
                    break
        if refusal or finish == "content_filter":
            reply.trouble, reply.reason = "unusable", f"It refused. {refusal[:200]}".strip()
        elif finish == "length":
            reply.trouble, reply.reason = "unusable", f"Its answer was cut off at {self._tokens} tokens."
        elif not reply.text.strip():
            reply.trouble, reply.reason = "unusable", "Its answer was empty."


def explained(error: Exception, model: Model) -> tuple[Trouble, str]:
    import openai

    body = getattr(error, "body", None)
    said = str(body.get("message", body) if isinstance(body, dict) else body or error)
    said = " ".join((said.replace(model.api_key, "[the key]") if model.api_key else said).split())[:200]
    match error:
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return "closed", f"The server refused the key ({error.status_code}). Check OPENAI_API_KEY."
        case openai.APIError() if _TOO_LONG.search(str(body)):
            return "too long", "The prompt is too long for this model."
        case openai.APITimeoutError():
            return "closed", "The server did not answer in time."
        case openai.APIConnectionError():
            return "closed", "The server cannot be reached. Check OPENAI_BASE_URL."
        case openai.RateLimitError() | openai.InternalServerError():
            lasting = error.code == "insufficient_quota"
            return "closed" if lasting else "failed", f"The server still answered {error.status_code}: {said}"
        case openai.APIStatusError():
            return "closed", f"The server answered {error.status_code}: {said}"
    return "failed", f"The answer broke off: {said}"
