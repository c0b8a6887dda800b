"""The loop by itself: what is sent, and each way in which a server or a model can let it down. Nothing is built."""

import json
import tempfile
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from tests.cli.conftest import run
from tests.scripted import KEY, SILENCE, call, calls, chunk, fails, says
from workbench.errors import BadInput, Cancelled
from workbench.experiment.lab import Lab
from workbench.facts.job import Job
from workbench.facts.model import cost_of
from workbench.facts.state import State
from workbench.home import home
from workbench.model import tools
from workbench.model.edits import diff_from
from workbench.model.generator import generated
from workbench.model.providers import PROVIDERS, limit_name
from workbench.runtime.log import Log
from workbench.runtime.snapshot import Snapshot
from workbench.settings import Model
from workbench.stages import agent
from workbench.stages.consult import is_open

FINE = call("answer", text="Because.")
RUNS = {"c": "./a", "py": "python3 m.py @@", "js": "node m.js @@"}
SOURCE = b"""#define LIMIT(a) \\
    ((a) + 1)
typedef struct {
    int count;
} table;
struct row { int cells; };
int get(table *t) { return t->count; }
"""


@pytest.fixture
def state(tmp_path):
    (tree := tmp_path / "tree").mkdir()
    (tree / "a.c").write_bytes(SOURCE)
    return State(job=Job(src=str(tree), report="It crashed on Tuesday.\n" * 200))


def lab_for(job, log=None):
    return Lab(job, Snapshot.take(Path(job.src), Path(tempfile.mkdtemp(dir=home()), "tree"), ()), log)


def ask(state, lab=None):
    return agent.answered(state, lab or lab_for(state.job), "Why?")


def results(server, state, *made):
    server.script["question"] = [calls(*made), FINE]
    return [one.result for one in ask(state).exchanges[0].calls]


@pytest.mark.parametrize(
    ("replies", "said", "goes_on"),
    [
        ([fails(401, message=f"Bad key {KEY}")], "refused the key", False),
        ([fails(403, message="Not in this project")], "does not let this key use parrot (403): Not in this", False),
        ([fails(404, message=f"No such model for {KEY}")], "404: No such model for [the key]", False),
        ([fails(429)] * 3, "still answered 429", True),
        ([fails(429, code="insufficient_quota")] * 3, "still answered 429", False),
        ([fails(503)] * 6, "still answered 503", False),
        ([[chunk("stop", refusal="I cannot help.")]], "refused. I cannot help.", True),
        ([says('{"answer": "Bec', "length")], "cut off", True),
        ([says("{" + "[" * 5000 + "}")], "called no tool", True),
        ([[]], "empty", True),
        ([[{"choices": "none"}]], "broke off", True),
        ([fails(400, code="context_length_exceeded")] * 6, "too long", False),
    ],
)
def test_trouble_is_named_and_the_session_goes_on(server, state, replies, said, goes_on):
    server.script["question"] = [*replies, FINE]
    after = ask(state)
    assert said in after.exchanges[0].outcome
    assert ("Because." in after.note, len(server.requests)) == (goes_on, len(replies) + goes_on)
    assert KEY not in repr(after)


def test_silence_ends_at_the_time_out_or_a_cancel(server, state, workbench_home):
    server.script["question"] = [SILENCE] * 4
    lab = lab_for(state.job, Log(lambda _: lab.clock.cancelled.set()))
    with pytest.raises(Cancelled):
        ask(state, lab)
    (workbench_home / "config.toml").write_text("[model]\ntimeout = 0.2\n")
    assert not is_open(ask(state))


def test_each_request_starts_with_the_one_before_and_is_recorded(server, state, workbench_home):
    (workbench_home / "prompts").mkdir()
    (workbench_home / "prompts/question.md").write_bytes(b"\xef\xbb\xbfAnswer in Welsh.\r\n")
    server.script["question"] = [call("read", name="get"), FINE]
    exchange = ask(state).exchanges[0]
    first, second = server.requests
    assert [one.content for one in exchange.sent] == [one["content"] for one in first["messages"]]
    assert "It crashed on Tuesday." in exchange.sent[1].content and exchange.sent[1].content.endswith("in Welsh.")
    assert (second["messages"][:2], second["tools"]) == (first["messages"], first["tools"])
    assert second["messages"][3] == {"role": "tool", "tool_call_id": "id0", "content": exchange.calls[0].result}


def test_broken_and_parallel_calls_each_get_an_answer(server, state):
    made = [("read", '{"file": "a.'), ("rm", {}), ("read", {"first": "one"}), ("search", {"text": "cells"})]
    cut_off, unknown, mistyped, fine = results(server, state, *made)
    assert "malformed" in cut_off and "There are: read, search" in unknown and "$.first" in mistyped
    assert fine == "a.c:6: struct row { int cells; };"
    for sent in server.requests[1]["messages"][2]["tool_calls"]:
        assert isinstance(json.loads(sent["function"]["arguments"]), dict)


def test_other_servers_ways_of_streaming_are_read(server, state):
    signed = {"google": {"thought_signature": "abc"}}
    whole = [
        {"index": 0, "function": {"name": "read", "arguments": json.dumps({"name": name})}} for name in ("get", "row")
    ]
    usage = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 900}}
    reply = [{"choices": [{"index": 0}]}, chunk(tool_calls=[whole[0] | {"extra_content": signed}, whole[1]]), usage]
    server.script["question"] = [reply, [chunk(reasoning_content="Hm. " * 300), *FINE[:-1]]]
    first, second = ask(state).exchanges
    assert [one.is_wasted for one in first.calls] == [False, False] and first.calls[0].id != first.calls[1].id
    assert (first.tokens_out, second.tokens_out > 400) == (890, True)
    assert server.requests[1]["messages"][2]["tool_calls"][0]["extra_content"] == signed


def test_a_model_that_repeats_itself_is_stopped(server, state):
    server.script["question"] = [call("read", name="get", why=str(at)) for at in range(9)]
    after = ask(state)
    assert "did nothing new" in after.note and len(server.requests) == 4
    assert "same as an earlier call" in after.exchanges[1].calls[0].result


@pytest.mark.parametrize("refusal", [says("I would read get."), fails(400, message="smol does not support tools")])
def test_a_server_with_no_tool_calls_gets_the_loop_through_a_schema(server, state, refusal):
    listed = json.dumps({"calls": [{"tool": "read", "arguments": {"name": "get"}}]})
    last = says({"calls": [{"tool": "answer", "arguments": {"why": "", "text": "Because."}}]})
    server.script["question"] = [refusal, says(f"Here:\n```json\n{listed}\n```"), last]
    assert "Because." in ask(state).note
    request = server.requests[2]
    assert [one["role"] for one in request["messages"]] == ["system", "user", "assistant", "user"]
    assert "tools" not in request and "return t->count" in request["messages"][3]["content"]
    schema = request["response_format"]["json_schema"]["schema"]
    jsonschema.validate({"calls": [{"tool": "answer", "arguments": {"why": "", "text": ""}}]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"calls": [{"tool": "answer", "arguments": {"why": ""}}]}, schema)


def test_a_long_prompt_is_shortened(server, state):
    server.script["question"] = [call("read", name="get"), fails(400, type="exceed_context_size_error"), FINE]
    assert "Because." in ask(state).note
    first, _, third = server.prompts("question")
    assert len(third) < len(first) and "Read get, at a.c:7" in third


def test_a_server_that_would_cut_a_prompt_is_sent_one_that_fits(server, state, workbench_home):
    (workbench_home / "config.toml").write_text("[model]\ncontext_tokens = 2000\n")
    server.script["question"] = [FINE]
    assert ask(state).exchanges[0].misfit == "too long"
    [request] = server.requests
    assert len(json.dumps(request)) // 4 + request["max_tokens"] < 2000


def test_the_limit_on_an_answer_has_the_name_that_the_server_takes():
    names = {one.name: limit_name(Model(base_url=one.base_url)) for one in PROVIDERS}
    assert (names["OpenAI"], names["Ollama"]) == ("max_completion_tokens", "max_tokens")


@pytest.mark.parametrize("cap", [{"max_tokens": 5000}, {"max_cost": 0.006}])
def test_a_cap_stops_the_requests(server, state, workbench_home, cap):
    (workbench_home / "config.toml").write_text("[model]\ninput_price = 1\noutput_price = 4\n")
    server.script["question"] = [call("read", file="a.c", first=at) for at in range(1, 7)]
    state = ask(replace(state, job=replace(state.job, **cap)))
    assert "would pass the cap" in state.note and 0 < len(server.requests) <= 5
    assert cost_of(state.exchanges) == pytest.approx(len(server.requests) * 900e-6)


def test_a_cap_on_cost_without_prices_sends_nothing(server, state):
    assert "needs input_price" in ask(replace(state, job=replace(state.job, max_cost=1))).note
    assert not server.requests


@pytest.mark.parametrize(
    ("file", "source", "name", "lines"),
    [
        ("a.c", SOURCE, "LIMIT", [1, 2]),
        ("a.c", SOURCE, "table", [3, 4, 5]),
        ("a.c", SOURCE, "row", [6]),
        ("m.py", b"class A:\n    def f(self): ...\nclass B:\n    def f(self):\n        pass\n", "B.f", [4, 5]),
        ("m.py", b"import re\nclass A:\n    x = 1\nWORD = re.compile(\n    'a')\n", "A", [2, 3]),
        ("m.py", b"import re\nclass A:\n    x = 1\nWORD = re.compile(\n    'a')\n", "WORD", [4, 5]),
        ("m.js", b"let a;\nconst table = {\n  a: 1,\n};\n", "table", [2, 3, 4]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_definition_is_read_by_its_name(server, tmp_path, file, source, name, lines):
    (tmp_path / file).write_bytes(source)
    [result] = results(server, State(job=Job(src=str(tmp_path), run=RUNS[file[2:]])), ("read", {"name": name}))
    assert [int(line.split()[0]) for line in result.splitlines()[1:]] == lines


def test_long_results_are_cut_with_a_way_to_ask_for_more(server, state):
    Path(state.job.src, "notes.txt").write_text("".join(f"note {at}\n" for at in range(1, 301)))
    made = [("read", {"file": "notes.txt"}), ("search", {"text": "note"}), ("search", {"text": "note", "skip": 299})]
    start, found, rest = results(server, state, *made)
    assert start.endswith("Read from 251 for more.)") and "skip=60" in found and rest == "notes.txt:300: note 300"


def test_reading_stays_in_the_tree_and_out_of_hidden_files(server, state, tmp_path):
    tree = Path(state.job.src)
    for path in (tmp_path / "outside.c", tree / ".env"):
        path.write_text("secret")
    (tree / "link.c").symlink_to(".env")
    files = ["../outside.c", str(tmp_path / "outside.c"), ".env", "link.c", "a\0.c", "x" * 5000]
    said = results(server, state, *(("read", {"file": file}) for file in files), ("search", {"text": "secre"}))
    assert len(said) == 7 and "secret" not in "".join(said)


def test_replacement_text_keeps_other_bytes_and_stays_in_the_tree(state):
    Path(state.job.src, "a.c").write_bytes(b"/* caf\xe9 */\r\nint a;\r\n  int\tb;\r\n")
    sources = lab_for(state.job).sources
    assert b"+  int b;\r\n+int c;\r\n" in diff_from(sources, [tools.Edit("a.c", "int b;", "int b;\nint c;")])
    assert b"+int\tb;\r\n" in diff_from(sources, [tools.Edit("a.c", "  int\tb;", "int\tb;")])
    for file, find, said in (("../a.c", "int a;", "outside"), ("a.c", "int", "lines 2, 3"), ("a.c", " ", "0 times")):
        with pytest.raises(BadInput, match=said):
            diff_from(sources, [tools.Edit(file, find, "")])


def test_a_generator_runs_only_in_the_sandbox(server, state, tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    lab = lab_for(state.job)
    program = "import os\nassert 'OPENAI_API_KEY' not in os.environ\nemit(reported * 10**6)\nemit('é')\nemit(b'')"
    assert generated(lab, program, b"ab") == [b"ab" * 10**6, "é".encode(), b""]
    for program, said in ((f"open('{canary}')", "FileNotFoundError"), ("emit(bytes(10**7))", "may have 4 MiB")):
        with pytest.raises(BadInput, match=said):
            generated(lab, program, b"")
    lab.close()
    with pytest.raises(BadInput, match="no sandbox"):
        generated(lab_for(replace(state.job, sandbox="none")), "emit('')", b"")


def test_doctor_tries_the_endpoint(server, tmp_path):
    server.script["marks"] = [fails(401)]
    done = run(tmp_path, "doctor")
    assert done.returncode == 1 and "refused the key" in done.stdout


@pytest.mark.parametrize(("config", "said"), [("", "needs a model"), ("[model]\nnmae = 1", "unknown field `nmae`")])
def test_a_missing_model_or_broken_config_is_named(tmp_path, workbench_home, config, said):
    (workbench_home / "config.toml").write_text(config)
    done = run(tmp_path, "repair", "--input", __file__, "--model-first", "--out", "out")
    assert done.returncode == 2 and said in done.stderr
