"""An OpenAI-compatible server that says what a test tells it to, for what a real one cannot be made to do."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-not-for-the-journal"
USAGE = {"choices": [], "usage": {"prompt_tokens": 700, "completion_tokens": 50, "total_tokens": 750}}
SILENCE = object()
# Who is being asked, by a tool that no one before it in this list has.
_ROLES = {"follow": "repair", "attack": "challenge", "submit": "rival", "answer": "question", "commands": "commands"}


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def says(answer, finish="stop"):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return [chunk(content=text[:9]), chunk(content=text[9:]), chunk(finish), USAGE]


def calls(*made):
    """Each is a tool with its arguments, which come in pieces as a real server sends them."""
    chunks = []
    for at, (tool, arguments) in enumerate(made):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        chunks.append(chunk(tool_calls=[{"index": at, "id": f"id{at}", "function": {"name": tool}}]))
        chunks += [chunk(tool_calls=[{"index": at, "function": {"arguments": part}}]) for part in (text[:5], text[5:])]
    return [*chunks, chunk("tool_calls"), USAGE]


def call(tool, **arguments):
    return calls((tool, arguments))


def fails(status, **error):
    return status, {"error": {"message": "No."} | error}


class Scripted(ThreadingHTTPServer):
    """`script` has a list of replies for each role. When one runs out, the reply is nonsense."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.closing = defaultdict(list), [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def sent(self, role):
        return [one for one in self.requests if _role(one) == role]

    def prompts(self, role):
        """All the text of each request."""
        return ["\n".join(one["content"] or "" for one in request["messages"]) for request in self.sent(role)]


def _role(request):
    if "messages" not in request:
        return "embeddings"
    offered = json.dumps(request.get("tools") or request["response_format"])
    return next((role for tool, role in _ROLES.items() if f'"{tool}"' in offered), "marks")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        replies = self.server.script[_role(request)]
        reply = replies.pop(0) if replies else says("Colourless green ideas.")
        if callable(reply):
            reply = reply(request)
        if reply is SILENCE:
            self.server.closing.wait()
        elif isinstance(reply, tuple):
            self._send(reply[0], "application/json", json.dumps(reply[1]))
        else:
            self._send(200, "text/event-stream", "".join(f"data: {json.dumps(one)}\n\n" for one in reply))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
