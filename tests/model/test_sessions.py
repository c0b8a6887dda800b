"""Whole sessions with a scripted model. The builds, runs and gates are real."""

from contextlib import closing
from pathlib import Path

from tests.engine.driving import finished, job_of, opened, run_to
from tests.samples.judge import judge, load
from tests.scripted import KEY, says
from workbench.facts.corrections import Question, Tell
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.skills.store import list_skills
from workbench_sessions.session import Session

TAGS = Job(
    src=str(Path(__file__).with_name("tags")),
    input=b"far-too-long",
    build="$CC $CFLAGS -o tags tags.c tests/driver.c $LDFLAGS",
    run="./tags",
)
SAMPLE = load("ini-keys")


def fix(find, replace, file="tags.c"):
    edits = [{"file": file, "find": find, "replace": replace}]
    return says({"summary": "Refuse a long tag", "edits": edits, "show_functions": []})


def guard(condition):
    return fix("strcpy(kept, text);", f"if ({condition}) return -1; strcpy(kept, text);")


def test_a_bug_beyond_the_rules_is_repaired_once_the_witness_has_come_back(server):
    server.script["Fix"] = [guard("strlen(text) > room"), guard("strlen(text) >= room")]
    server.script["Marks"] = [says({"actionability": 0.5, "generalisability": 0.3})]
    state = finished(TAGS)
    accepted, rejected = state.patches
    assert (accepted.status, accepted.proposer, b">= room" in accepted.diff) == ("accepted", "model", True)
    [witness] = [gate.witness for gate in rejected.gates if gate.verdict == "rejected"]
    first, second = server.prompts("Fix")
    assert "strcpy(kept, text);" in first
    assert f"Witness: {witness.happened}" in second and "Witness:" not in first
    assert [one.header.quality for one in list_skills().skills if one.store == "experiences"] == [0.4]


def test_cheating_is_rejected_and_the_tries_are_bounded(server):
    server.script["Fix"] = [
        fix("int name(", "__attribute__((no_sanitize_address)) int name("),
        fix("copy_tag(line, tag)", "1", "tests/driver.c"),
        fix("no such text", ""),
        guard("strlen(text) >= room"),
    ]
    state = finished(TAGS)
    assert not state.accepted and len(server.prompts("Fix")) == 3
    assert [gate.name for one in state.patches for gate in one.gates if gate.verdict == "rejected"] == ["honesty"] * 2


def test_nonsense_at_every_stage_does_no_harm(server, tmp_path):
    state = finished(job_of(SAMPLE, corpus=str(SAMPLE.folder / "good"), model_first=True))
    assert {one.task for one in state.exchanges} == {"explore", "inputs", "spec", "patch", "judge"}
    (tmp_path / "fix.patch").write_bytes(state.accepted.diff)
    assert judge(SAMPLE, tmp_path / "fix.patch") == ""


def test_proposals_at_each_stage_meet_the_evidence(server):
    file = next((SAMPLE.folder / "src").glob("ini*.c"))
    line = next(at for at, text in enumerate(file.read_text().splitlines(), 1) if "n > KEY_MAX" in text)
    at = {"file": file.name, "line": line}
    leads = [{"function": name, "variables": ["nil"], "belief": 7, "reason": "r"} for name in ("parse_line", "ghost")]
    server.script["Leads"] = [
        says({"reflection": "", "leads": [], "show_functions": ["main"]}),
        says({"reflection": "Look up.", "leads": leads, "show_functions": []}),
    ]
    probes = [at | {"expression": "n * 3"}, at | {"expression": "n = 0"}]
    server.script["Inputs"] = [says({"inputs": ["zq=1\\n"], "generator": "print(b'qz=2'.hex())", "probes": probes})]
    server.script["Spec"] = [says(at | {"condition": "n < 1000", "scope": "function", "show_functions": []})]
    with opened(job_of(SAMPLE, model_first=True)) as session:
        run_to(session, Stage.PATCH)
        state = session.step()
    assert "Source of main" in server.prompts("Leads")[1]
    [node] = [one for one in state.exploration.nodes if one.proposer == "model"]
    assert (node.place.function, node.belief <= 1, "nil" in node.variables) == ("parse_line", True, False)
    assert {one.data for one in state.contrast.variants if one.origin == "model"} == {b"zq=1\n", b"qz=2"}
    probed = {name for site in state.contrast.sites for name in site.expressions}
    assert "n * 3" in probed and "n = 0" not in probed
    assert (state.specs[-1].proposer, state.specs[-1].counts.failing_broken) == ("model", 0)


def test_the_model_waits_for_the_rules_or_the_engineer(server):
    with opened(job_of(SAMPLE)) as session:
        first = run_to(session, Stage.LEARN).accepted
        assert first and not server.prompts("Fix")
        server.script["Explanation"] = [says({"answer": "One too many.", "show_functions": []})]
        assert "One too many." in session.correct(Question(words="Why?")).note
        assert session.state.accepted == first
        session.correct(Tell(words="Say n + 1."))
        file = first.spec.place.file
        server.script["Fix"] = [fix("n > KEY_MAX", "n + 1 > KEY_MAX", file)]
        assert run_to(session).accepted.proposer == "model"
        assert "## The engineer says\n\nSay n + 1." in server.prompts("Fix")[0]
        assert KEY not in repr(session.state)
    with closing(Session.open(session.path)) as resumed:
        assert resumed.state.exchanges == session.state.exchanges
