"""An OpenAI-compatible server that says what a test tells it to, for what a real one cannot be made to do."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-not-for-the-journal"


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def says(answer, finish="stop"):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    usage = {"choices": [], "usage": {"prompt_tokens": 700, "completion_tokens": 50, "total_tokens": 750}}
    return [chunk(content=text[:9]), chunk(content=text[9:]), chunk(finish), usage]


def fails(status, **error):
    return status, {"error": {"message": "No."} | error}


SILENCE = object()


class Scripted(ThreadingHTTPServer):
    """`script` has a list of replies for each answer's schema. When one runs out, the reply is nonsense."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.closing = defaultdict(list), [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def prompts(self, schema):
        return [one["messages"][-1]["content"] for one in self.requests if _schema(one) == schema]


def _schema(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name", "embeddings")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        replies = self.server.script[_schema(request)]
        reply = replies.pop(0) if replies else says("Colourless green ideas.")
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
