"""Against a real llama.cpp server with a tiny model, and a real embedding model: `make test-services`."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.conftest import run
from tests.engine.driving import finished, job_of
from tests.samples.judge import judge, load
from tests.support import UNREACHED_BUDGET
from workbench.facts.model import tokens_of
from workbench.model.client import Request
from workbench.settings import read_settings
from workbench.skills.bank import Bank
from workbench.skills.embed import chosen_embedder
from workbench.skills.record import Header, parse, render

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def _server():
    services = Path(os.environ["WORKBENCH_SERVICES"])
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    line = [services / "llama/bin/llama-server", "-m", services / "model.gguf", "--host", "127.0.0.1"]
    line += ["--port", str(port), "-c", "4096", "--api-key", "right", "--embeddings", "--pooling", "mean"]
    line += ["--threads", "1", "--n-predict", "250", "--seed", "1"]  # a tiny model can ramble for minutes
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_healthy(port):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_healthy(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
        return True


@pytest.fixture
def llama(_server, monkeypatch):
    for name, value in {"WORKBENCH_MODEL": "smol", "OPENAI_BASE_URL": _server, "OPENAI_API_KEY": "right"}.items():
        monkeypatch.setenv(name, value)


def test_a_whole_session_ends_within_its_caps_and_with_a_right_patch(llama, tmp_path, workbench_home):
    (workbench_home / "config.toml").write_text(f"[model]\ntimeout = {UNREACHED_BUDGET}\n")
    sample = load("ini-keys")
    state = finished(job_of(sample, corpus=str(sample.folder / "good"), model_first=True, max_tokens=12_000))
    assert state.exchanges[0].task == "explore"
    assert any(one.by_schema and one.answer.startswith("{") for one in state.exchanges), state.exchanges
    assert 0 < tokens_of(state.exchanges) <= 12_000
    (tmp_path / "fix.patch").write_bytes(state.accepted.diff)
    assert judge(sample, tmp_path / "fix.patch") == ""


def test_doctor_tells_a_right_key_from_a_wrong_one(llama, monkeypatch, tmp_path):
    assert "smol: it makes its calls through a JSON Schema" in run(tmp_path, "doctor").stdout
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    assert "refused the key" in run(tmp_path, "doctor").stdout


def test_a_long_prompt_and_a_cut_off_answer_are_recognised(llama):
    def reply(text, tokens):
        body = {"messages": [{"role": "user", "content": text}]}
        return Request(read_settings().model, body, tokens=tokens, seconds=60).reply()

    assert reply("word " * 9000, 50).trouble == "too long"
    assert "cut off" in reply("Count to twenty.", 2).reason


def bank_of(*titles):
    skills = [parse(f"s{at}", "corrections", render(Header(title=title), "")) for at, title in enumerate(titles)]
    return Bank(skills, chosen_embedder(remote=True))


def test_the_endpoint_gives_embeddings(llama, workbench_home):
    (workbench_home / "config.toml").write_text('[embeddings]\nname = "smol"\n')
    bank = bank_of("Check for a null pointer", "Limit the depth")
    assert (bank.retrieve("Limit the depth")[0].skill.name, bank.warnings) == ("s1", [])


def test_the_local_model_finds_what_words_alone_do_not(tmp_path):
    def best():
        bank = bank_of("Limit the depth of recursion", "Refuse a divisor of zero")
        return [hit.skill.name for hit in bank.retrieve("division by 0")[:1]]

    assert best() == []
    assert run(tmp_path, "skills", "download").returncode == 0
    assert best() == ["s1"]
