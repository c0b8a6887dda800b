"""An agent's events, as Codex CLI sends them."""

import json

import pytest

from tests.cli.conftest import run
from tests.cli.test_repair import CALL
from workbench.skills.store import list_skills


@pytest.fixture
def send(desk):
    (desk / "crash.txt").rename(desk / "query/crash.txt")

    def sent(name, *flags, **fields):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(desk / "query"), **fields}
        return run(desk, "hook", *flags, stdin=json.dumps(event))

    return sent


def crash(send, desk):
    said = {"stdout": "", "stderr": (desk / "report.txt").read_text()}
    return send("PostToolUse", tool_name="Bash", tool_input={"command": "./query crash.txt"}, tool_response=said)


def edit(desk, condition):
    path = desk / "query/query.c"
    path.write_bytes(path.read_bytes().replace(CALL, b"if (%s)\ngoto fail;\n%s" % (condition, CALL)))


def test_the_gate_holds_an_agent_until_its_edits_pass(desk, send):
    assert (send("Stop", "--gate").returncode, crash(send, desk).returncode) == (0, 0)
    assert send("PreToolUse", "--gate", tool_name="TodoWrite").stdout == ""
    told = json.loads(send("PreToolUse", "--gate", tool_name="apply_patch").stdout)["hookSpecificOutput"]
    assert "heap-buffer-overflow fires at query.c:" in told["additionalContext"]
    assert send("PreToolUse", "--gate", tool_name="apply_patch").stdout == ""

    unchanged = send("Stop", "--gate", cwd=str(desk))
    assert (unchanged.returncode, "Input: user=ada&note=50%2" in unchanged.stderr) == (2, True)
    edit(desk, b"in->size - in->pos == 2")
    weak = send("Stop", "--gate", stop_hook_active=True)
    assert (weak.returncode, "Witness: " in weak.stderr) == (2, True)
    given_up = send("Stop", "--gate", stop_hook_active=True)
    assert (given_up.returncode, "without a cure" in given_up.stdout) == (0, True)

    edit(desk, b"in->size - in->pos < 3")
    cured = send("Stop", "--gate", "--max-runs", "3000")
    assert (cured.returncode, cured.stdout, cured.stderr) == (0, "", "")


def test_without_the_gate_it_keeps_the_report_and_learns_nothing_from_a_failed_edit(desk, send):
    report = f"Exit code 1\n{(desk / 'report.txt').read_text()}"
    send("PostToolUseFailure", tool_name="Bash", tool_input={"command": "./query crash.txt"}, error=report)
    assert "query-" in run(desk, "sessions").stdout
    edit(desk, b"in->size == 0")
    crash(send, desk)
    assert list_skills().skills == []
    assert send("Stop").returncode == 0


def test_a_mistyped_option_blocks_nothing_and_codex_is_told_of_a_fault(tmp_path):
    assert run(tmp_path, "hook", "--gaet", stdin="{}").returncode == 1
    done = run(tmp_path, "hook", stdin='{"hook_event_name": "Stop", "cwd": "nowhere", "turn_id": "1"}')
    assert (done.returncode, "not a folder" in json.loads(done.stdout)["systemMessage"]) == (0, True)


@pytest.mark.parametrize("event", ["", "[]", '{"hook_event_name": "Stop", "cwd": "nowhere"}', "[" * 100_000], ids=len)
def test_a_bad_event_is_named_and_blocks_nothing(tmp_path, event):
    done = run(tmp_path, "hook", "--gate", stdin=event)
    assert (done.returncode, "event" in done.stderr) == (1, True)
