"""One request at a time: what is sent, and each way in which a server can let it down."""

import tempfile
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from tests.cli.conftest import run
from tests.screen.staged import finished_state
from tests.scripted import KEY, SILENCE, chunk, fails, says
from workbench.code.index import Code
from workbench.errors import BadInput, Cancelled
from workbench.experiment.lab import Lab
from workbench.facts.model import cost_of
from workbench.home import home
from workbench.model import answers
from workbench.model.edits import diff_from
from workbench.model.generator import generated
from workbench.runtime.log import Log
from workbench.runtime.snapshot import Snapshot
from workbench.stages.consult import consult, is_open
from workbench.strict import strict_schema

FINE = {"answer": "Because.", "show_functions": []}


@pytest.fixture
def state(tmp_path):
    return finished_state(tmp_path / "table")


def lab_for(job, log=None):
    return Lab(job, Snapshot.take(Path(job.src), Path(tempfile.mkdtemp(dir=home()), "tree"), ()), log)


def ask(state, lab=None):
    return consult(state, lab or lab_for(state.job), "question", answers.Explanation)


@pytest.mark.parametrize(
    ("replies", "said", "still_open"),
    [
        ([fails(401, message=f"Bad key {KEY}")], "refused the key", False),
        ([fails(404, message=f"No such model for {KEY}")], "404: No such model for [the key]", False),
        ([fails(429)] * 3, "still answered 429", True),
        ([fails(429, code="insufficient_quota")] * 3, "still answered 429", False),
        ([fails(503)] * 3, "still answered 503", True),
        ([[chunk("stop", refusal="I cannot help.")]], "refused. I cannot help.", True),
        ([says('{"answer": "Bec', "length")], "cut off", True),
        ([says({"answer": 7})], "malformed", True),
        ([says("[" * 5000)], "malformed", True),
        ([[]], "empty", True),
        ([[{"choices": "none"}]], "broke off", True),
        ([fails(400, code="context_length_exceeded")] * 5, "too long", True),
    ],
)
def test_trouble_is_named_and_the_session_goes_on(server, state, replies, said, still_open):
    server.script["Explanation"] = list(replies)
    after, answer = ask(state)
    assert answer is None and said in after.note
    assert (is_open(after), len(server.requests)) == (still_open, len(replies))
    assert KEY not in repr(after)


def test_a_busy_server_is_tried_again_but_not_for_ever(server, state):
    server.script["Explanation"] = [fails(429), fails(500), says(FINE), *[fails(500)] * 6]
    state, answer = ask(state)
    assert answer.answer == "Because."
    assert not is_open(ask(ask(state)[0])[0])


def test_silence_ends_at_the_time_out_or_a_cancel(server, state, workbench_home):
    server.script["Explanation"] = [SILENCE] * 4
    lab = lab_for(state.job, Log(lambda _: lab.clock.cancelled.set()))
    with pytest.raises(Cancelled):
        ask(state, lab)
    (workbench_home / "config.toml").write_text("[model]\ntimeout = 0.2\n")
    assert not is_open(ask(state)[0])


def test_what_is_recorded_is_what_was_sent(server, state, workbench_home):
    (workbench_home / "prompts").mkdir()
    (workbench_home / "prompts/question.md").write_bytes(b"\xef\xbb\xbfAnswer in Welsh.\r\n")
    [exchange] = ask(state)[0].exchanges
    assert [one.content for one in exchange.sent] == [one["content"] for one in server.requests[0]["messages"]]
    assert exchange.sent[1].content.endswith("## Task\n\nAnswer in Welsh.")
    assert state.exploration.statement in exchange.sent[1].content


def test_a_long_prompt_is_shortened(server, state, monkeypatch):
    monkeypatch.setattr("workbench.stages.consult.ROOM", 1600)
    server.script["Explanation"] = [fails(400, type="exceed_context_size_error"), says(FINE)]
    assert ask(state)[1]
    first, second = server.prompts("Explanation")
    assert len(second) < len(first)


@pytest.mark.parametrize("cap", [{"max_tokens": 4000}, {"max_cost": 0.005}])
def test_a_cap_stops_the_requests(server, state, workbench_home, cap):
    (workbench_home / "config.toml").write_text("[model]\ninput_price = 1\noutput_price = 4\n")
    state = replace(state, job=replace(state.job, **cap))
    for _ in range(8):
        state = ask(state)[0]
    assert "would pass the cap" in state.note and 0 < len(server.requests) <= 5
    assert cost_of(state.exchanges) == pytest.approx(len(server.requests) * 900e-6)


def test_a_cap_on_cost_without_prices_sends_nothing(server, state):
    assert "needs input_price" in ask(replace(state, job=replace(state.job, max_cost=1)))[0].note
    assert not server.requests


@pytest.mark.parametrize("shape", answers.Answer.__subclasses__())
def test_schemas_are_strict(shape):
    schema = strict_schema(shape)
    jsonschema.Draft202012Validator.check_schema(schema)
    for one in (schema, *schema.get("$defs", {}).values()):
        assert (one["type"], one["additionalProperties"]) == ("object", False)
        assert set(one["required"]) == set(one["properties"])


def test_replacement_text_keeps_other_bytes_and_stays_in_the_tree(tmp_path):
    (tmp_path / "a.c").write_bytes(b"/* caf\xe9 */\r\nint a;\r\nint\tb;\r\n")
    code = Code(tmp_path, lambda file: (tmp_path / file).read_bytes())
    assert b"+int b;\r\n+int c;\r\n" in diff_from(code, [answers.Replacement("a.c", "int b;", "int b;\nint c;")])
    for file, find, said in (("../a.c", "int a;", "not a source"), ("a.c", "int", "2 times"), ("a.c", " ", "0 times")):
        with pytest.raises(BadInput, match=said):
            diff_from(code, [answers.Replacement(file, find, "")])


def test_a_generator_runs_only_in_the_sandbox(server, state, tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    program = "import os\nprint(open('reported', 'rb').read().hex())\n"
    program += f"assert 'OPENAI_API_KEY' not in os.environ\nopen('{canary}')"
    lab = lab_for(state.job)
    inputs, complaint = generated(lab, program, b"ab")
    lab.close()
    assert inputs == [b"ab"] and "FileNotFoundError" in complaint
    assert generated(lab_for(replace(state.job, sandbox="none")), program, b"ab")[0] == []


def test_doctor_tries_the_endpoint(server, tmp_path):
    server.script["Marks"] = [fails(401)]
    done = run(tmp_path, "doctor")
    assert done.returncode == 1 and "refused the key" in done.stdout


@pytest.mark.parametrize(("config", "said"), [("", "needs a model"), ("[model]\nnmae = 1", "unknown field `nmae`")])
def test_a_missing_model_or_broken_config_is_named(tmp_path, workbench_home, config, said):
    (workbench_home / "config.toml").write_text(config)
    done = run(tmp_path, "repair", "--input", __file__, "--model-first", "--out", "out")
    assert done.returncode == 2 and said in done.stderr
