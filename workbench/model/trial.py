"""Try a model with one small request that holds nothing of the user's."""

from workbench.errors import BadInput
from workbench.facts.model import Exchange, Message
from workbench.model.client import Reply, Request
from workbench.model.dialogue import calls_in, request_for
from workbench.model.tools import Mark, parsed
from workbench.settings import Model

SECONDS = 60
ANSWER_TOKENS = 2000
_ASKED = (Message("system", "This is a test."), Message("user", "Call mark, with 1 for both marks."))


def tried(model: Model) -> str:
    """How it makes its calls. Raises BadInput if it cannot."""
    if model.tool_calls:
        reply = _reply(model, by_schema=False)
        if reply.calls:
            parsed(reply.calls[0], [Mark])
            return "it makes tool calls"
        if reply.trouble in ("closed", "failed"):
            raise BadInput(reply.reason)
    reply = _reply(model, by_schema=True)
    calls = calls_in(reply.text)
    if not calls:
        raise BadInput(reply.reason or "It makes no tool calls, and its answer does not follow the JSON Schema.")
    return "it makes its calls through a JSON Schema"


def _reply(model: Model, *, by_schema: bool) -> Reply:
    body = request_for([Exchange(task="judge", model=model.name, sent=_ASKED, by_schema=by_schema)], [Mark])
    return Request(model, body, tokens=ANSWER_TOKENS, seconds=min(model.timeout, SECONDS)).reply()
