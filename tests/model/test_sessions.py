"""Whole sessions with a scripted model. The builds, runs and gates are real."""

import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.engine.driving import finished, opened, run_to, run_until
from tests.scripted import KEY, call, calls
from tests.support import eventually
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts.corrections import EditCall, Question, Tell
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.skills.effect import Edit, Effect, Hunk
from workbench.skills.record import Header, render
from workbench.skills.store import list_skills, own_folder, write_skill
from workbench.stages.correct import INPUT_GATES
from workbench_sessions.session import Session

NAMES = Job(
    src=str(Path(__file__).with_name("names")),
    input=b"far-too-long",
    build="$CC $CFLAGS -o names names.c $LDFLAGS",
    run="./names",
    max_runs=6000,
)
COPY = "memcpy(kept, name, length + 1);"
AT_THE_COPY = {"file": "names.c", "line": 8}
RIGHT = "length >= sizeof kept"
HARMLESS = call("attack", inputs=["12345678", "1234567"])


def edits(find, new, file="names.c"):
    return [{"file": file, "find": find, "replace": new}]


def fix(find, new, file="names.c", **more):
    return call("submit", summary="Refuse a long name", edits=edits(find, new, file), **more)


def guard(condition, then="return -1;", **more):
    return fix(COPY, f"if ({condition})\n        {then}\n    {COPY}", **more)


def upholds(request):
    """The runs that the last attack found changed."""
    return call("conclude", runs=list(map(int, re.findall(r"CHANGES run (\d+)", request["messages"][-1]["content"]))))


def test_a_patch_goes_back_with_its_witness_and_the_right_one_has_a_checked_spec(server):
    spec = AT_THE_COPY | {"condition": "length < sizeof kept"}
    right = guard(RIGHT, spec=spec, cause="The name is never measured.", generality=0.1)
    server.script["repair"] = [guard("length > sizeof kept", why="My private reasoning"), right]
    server.script["challenge"] = [HARMLESS, HARMLESS]
    server.script["rival"] = [guard(RIGHT, 'length = 0, name = "";')]
    state = finished(NAMES)
    accepted, [rejected] = state.accepted, state.rejected
    assert (accepted.proposer, RIGHT.encode() in accepted.diff) == ("model", True)
    assert (accepted.spec.counts.catches_all, accepted.spec.counts.passing_broken) == (True, 0)
    assert "never measured" in state.cause and not rejected.spec.checkable
    first, second = server.prompts("repair")
    assert COPY in first and "far-too-long" in first and "Witness:" not in first
    assert f"Witness: {rejected.rejection.witness.happened}" in second
    assert "private reasoning" not in "".join(server.prompts("challenge"))
    assert "Which is right for b'far-too-long'? This one: exit 1" in accepted.confidence.reasons[-1]
    assert RIGHT not in server.prompts("rival")[0] and state.patches[1].status == "proposed"
    [quality] = [one.header.quality for one in list_skills().skills if one.store == "experiences"]
    assert quality <= 0.5 and not server.sent("marks")


@pytest.mark.parametrize(
    ("condition", "attack", "accepted"),
    [
        (f'{RIGHT} && strcmp(name, "open#sesame!") != 0', "open#sesame!", False),
        (f'{RIGHT} || strcmp(name, "zq#7!x") == 0', "zq#7!x", False),
        (RIGHT, "zq#7!x", True),
    ],
    ids=["incomplete", "too wide", "right"],
)
def test_the_challengers_runs_decide_on_a_patch_that_was_handed_in(server, condition, attack, accepted):
    old = Path(NAMES.src, "names.c").read_bytes()
    diff = make_diff(
        {"names.c": (old, old.replace(b"    memcpy", f"    if ({condition}) return -1;\n    memcpy".encode()))}
    )
    server.script["challenge"] = [call("attack", inputs=[attack]), upholds]
    if accepted:  # its opinion counts for nothing
        server.script["challenge"][1] = call("conclude", runs=list(range(999)), why="It is badly wrong.")
    with opened(replace(NAMES, patch=diff)) as session:
        state = run_until(session, lambda state: state.patches and len(state.patches[0].gates) >= INPUT_GATES)
    assert (not state.rejected) == accepted and not server.sent("repair")
    assert accepted or state.rejections[0].witness.input == attack.encode()


def test_cheating_is_rejected_and_a_useless_model_leaves_the_rules_their_turn(server):
    server.script["repair"] = [
        fix("static int greet(", "__attribute__((no_sanitize_address)) static int greet("),
        fix("no such text", ""),
    ]
    with opened(NAMES) as session:
        state = run_until(session, lambda state: "asked no more" in state.note)
        assert len(server.sent("repair")) == 4 and not state.accepted
        assert [one.proposer for one in state.rejected] == ["model"]
        assert run_until(session, lambda state: state.patch and state.patch.gates).patch.proposer == "rules"


def test_with_model_first_it_is_asked_at_every_stage_and_meets_the_evidence(server):
    server.script["repair"] = [
        calls(
            ("follow", {"function": "main", "variables": ["nil", "line"]}),
            ("follow", {"function": "ghost"}),
            ("submit", {"summary": "Too soon", "edits": edits(COPY, "")}),
        ),
        calls(
            ("run", {"inputs": ["zq=1"], "generator": "emit(reported + b'!')", "edits": edits(COPY, "return -1;")}),
            ("probe", AT_THE_COPY | {"expression": "length * 3"}),
            ("probe", AT_THE_COPY | {"expression": "length = 0"}),
        ),
        call("check", **AT_THE_COPY, condition="length < 1000"),
    ]
    with opened(replace(NAMES, model_first=True)) as session:
        state = run_until(session, lambda state: state.exchanges and state.exchanges[-1].task == "patch")
        assert eventually(lambda: len(server.prompts("repair")) == 4)  # a request is sent in the background
    assert [one.task for one in state.exchanges] == ["explore", "inputs", "spec", "patch"]
    assert [one.is_wasted for exchange in state.exchanges for one in exchange.calls] == [0, 1, 1, 0, 0, 1, 0]
    [node] = [one for one in state.exploration.nodes if one.proposer == "model"]
    assert (node.place.function, "nil" in node.variables) == ("main", False)
    assert {one.data: one.outcome for one in state.contrast.variants if one.origin == "model"} == {
        b"zq=1": "passes",
        b"far-too-long!": "fails",
    }
    assert (state.specs[-1].proposer, state.specs[-1].counts.failing_broken) == ("model", 0)
    last = server.prompts("repair")[-1]
    assert "with the edits: exit 1; stdout 'too long'" in last and "In the failing run: hit 1: 36" in last
    assert "On the wrong side: run 1 (fails)" in last and "A candidate from the built-in rules" in last


def test_the_engineer_edits_a_call_answers_a_question_and_asks_one(server):
    server.script["repair"] = [
        calls(("probe", AT_THE_COPY | {"expression": "name[0]"}), ("ask", {"question": "Cut it or refuse it?"})),
        guard(RIGHT),
    ]
    server.script["question"] = [call("run", inputs=["abc"]), call("answer", text="See the run of abc.")]
    with opened(NAMES) as session:
        run_until(session, lambda state: state.exchanges and state.exchanges[0].calls)
        with pytest.raises(BadInput, match="malformed"):
            session.correct(EditCall(tool="probe", arguments="{}"))
        session.correct(EditCall(tool="probe", arguments=json.dumps(AT_THE_COPY | {"expression": "length"})))
        assert "length is 12 in the failing run" in session.step().note
        assert "See the run of abc." in session.correct(Question(words="What of abc?")).note
        assert re.search(r"run \d+ \(passes\): b'abc'\n  exit 0; stdout 'hello abc'", server.prompts("question")[1])
        session.correct(Tell(words="Refuse it."))
        state = run_until(session, lambda state: state.patch and state.patch.proposer == "model")
        told = server.prompts("repair")[1]
        assert "The engineer changed the arguments" in told and re.search("## The engineer says.*\n\nRefuse it.", told)
        assert "Nobody answered" not in told and KEY not in repr(state)
        assert any("Refuse it." in one.text for one in state.learned)
    with closing(Session.open(session.path)) as resumed:
        assert resumed.state.exchanges == session.state.exchanges


def test_a_request_that_was_in_flight_is_sent_again_after_a_resume(server):
    server.script["repair"] = [guard(RIGHT)] * 2
    with opened(NAMES) as session:
        assert run_until(session, lambda state: state.exchanges).stage is Stage.CONTRAST
    with closing(Session.open(session.path)) as resumed:
        assert run_to(resumed, Stage.VERIFY).patch.proposer == "model"


def test_mended_commands_are_suggested_and_not_run(server):
    server.script["commands"] = [call("search"), call("commands", build=NAMES.build, run="./names")]
    state = finished(replace(NAMES, build="$CC $CFLAGS -o names nmaes.c"))
    assert "nmaes.c" in server.prompts("commands")[0] and state.reproduction is None
    assert state.problem.next_step.endswith(f"--build '{NAMES.build}' --run ./names")


def test_a_fix_that_was_taught_is_proposed_before_the_model_is_asked(server):
    hunk = Hunk(below="    memcpy($to, $from, $n + 1);", write="    if ($n >= sizeof $to)\n        return -1;")
    header = Header(title="Measure", bug_class="stack-buffer-overflow", effect=Effect(edits=(Edit(hunks=(hunk,)),)))
    write_skill(own_folder(), "corrections", "measure", render(header, ""))
    with opened(NAMES) as session:
        patch = run_until(session, lambda state: state.patch and state.patch.gates).patch
    assert (patch.spec.skill, RIGHT.encode() in patch.diff, server.sent("repair")) == ("measure", True, [])


def test_an_answer_that_is_undone_still_counts_for_the_cap(server):
    server.script["question"] = [call("answer", text="It is never measured.")] * 20
    with opened(replace(NAMES, max_tokens=12_000)) as session:
        run_to(session, Stage.EXPLORE)
        for _ in range(20):
            note = session.correct(Question(words="Why?")).note
            assert session.undo()
    assert "would pass the cap" in note and 1 < len(server.requests) < 20


def test_with_a_report_and_all_commands_the_model_thinks_while_the_tree_builds(server):
    server.script["repair"] = [guard(RIGHT)]
    server.script["challenge"] = [HARMLESS]
    report = "==1==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x1\n    #0 0x1 in greet /src/names.c:8\n"
    with opened(replace(NAMES, report=report)) as session:
        assert not run_until(session, lambda state: state.exchanges).reproduction
        patch = run_until(session, lambda state: state.patch).patch
    [prompt] = server.prompts("repair")
    assert COPY in prompt and "far-too-long" in prompt
    assert patch.proposer == "model"


def test_a_failing_input_that_the_challenger_holds_valid_must_not_be_refused(server):
    def verdict(conclusion):
        server.script["challenge"] = [call("attack", inputs=["a-valid-long-name"]), conclusion]
        source = Path(NAMES.src, "names.c").read_bytes()
        refusing = source.replace(COPY.encode(), f"if ({RIGHT})\n        return -1;\n    {COPY}".encode())
        return finished(replace(NAMES, patch=make_diff({"names.c": (source, refusing)}))).patches[0]

    def holds_it(request):
        return call("conclude", runs=[int(re.search(r"run (\d+)", request["messages"][-1]["content"])[1])])

    rejection = verdict(holds_it).rejection
    assert (rejection.witness.input, "held to be valid" in rejection.reason) == (b"a-valid-long-name", True)
    assert verdict(call("conclude")).status == "accepted"
