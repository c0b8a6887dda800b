"""A conversation in the API's form. What was once sent is always sent alike, so that a server can cache it."""

import json
from collections.abc import Iterator, Sequence

import msgspec

from workbench.facts.model import Call, Exchange
from workbench.model.prompts import prompt
from workbench.model.tools import Json, Tools, declared, schema_of_calls


class _Listed(msgspec.Struct):
    tool: str
    arguments: msgspec.Raw = msgspec.Raw(b"{}")


class _Calls(msgspec.Struct):
    calls: list[_Listed]


def request_for(exchanges: Sequence[Exchange], tools: Tools) -> Json:
    """The last exchange is the one that has yet to be answered."""
    functions = list(map(declared, tools))
    if not exchanges[-1].by_schema:
        messages = [message for one in exchanges for message in _with_tool_calls(one)]
        return {"messages": _joined(messages), "tools": [{"type": "function", "function": one} for one in functions]}
    system, *rest = (message for one in exchanges for message in _as_text(one))
    # Some servers ignore the schema, and others hold the model to it without showing it.
    listing = _said("system", f"{prompt('schema')}\n\n" + "\n".join(map(json.dumps, functions)))
    schema = {"name": "calls", "strict": True, "schema": schema_of_calls(tools)}
    return {
        "messages": _joined([system, listing, *rest]),
        "response_format": {"type": "json_schema", "json_schema": schema},
    }


def calls_in(text: str) -> list[Call]:
    """Those of an answer that lists them, whatever it says around the list."""
    try:
        listed = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Calls)
    except (msgspec.DecodeError, RecursionError):
        return []
    return [Call(tool=one.tool, arguments=bytes(one.arguments).decode()) for one in listed.calls]


def _said(role: str, content: str) -> Json:
    return {"role": role, "content": content}


def _with_tool_calls(exchange: Exchange) -> Iterator[Json]:
    yield from (_said(one.role, one.content) for one in exchange.sent)
    if exchange.calls:
        calls = list(map(_tool_call, exchange.calls))
        yield {"role": "assistant", "content": exchange.answer or None, "tool_calls": calls}
        yield from (_said("tool", call.result or "") | {"tool_call_id": call.id} for call in exchange.calls)
    elif exchange.answer.strip():
        yield _said("assistant", exchange.answer)


def _tool_call(call: Call) -> Json:
    function = {"name": call.tool, "arguments": call.arguments if _is_object(call.arguments) else "{}"}
    signature = {"extra_content": json.loads(call.signature)} if call.signature else {}
    return {"id": call.id, "type": "function", "function": function} | signature


def _is_object(text: str) -> bool:
    """A server may refuse a whole conversation for one earlier call that is not."""
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (msgspec.DecodeError, RecursionError):
        return False


def _as_text(exchange: Exchange) -> Iterator[Json]:
    yield from (_said(one.role, one.content) for one in exchange.sent)
    if exchange.answer.strip() and not exchange.misfit:
        yield _said("assistant", exchange.answer)
    yield from (_said("user", f"## Result of {call.tool}\n\n{call.result}") for call in exchange.calls)


def _joined(messages: Sequence[Json]) -> list[Json]:
    """Many chat templates want the speakers to take turns."""
    joined: list[Json] = []
    for message in messages:
        role = message["role"]
        if joined and role in ("system", "user") and joined[-1]["role"] == role:
            joined[-1] = _said(role, f"{joined[-1]['content']}\n\n{message['content']}")
        else:
            joined.append(message)
    return joined
