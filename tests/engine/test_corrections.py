"""Every correction, on one real session. Each test's work is undone after it."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.engine.driving import opened, run_to, run_until
from workbench.demos import list_demos
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts import corrections as told
from workbench.facts.failure import Place
from workbench.facts.gates import PATCH_GATES
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.judge.aim import LEAST_RUNS
from workbench.skills.store import list_skills
from workbench.stages.verify import verify
from workbench_sessions.session import Session
from workbench_sessions.snapshots import SUFFIX


@pytest.fixture(scope="module")
def repaired():
    with opened(list_demos()[0].job()) as session:
        assert run_to(session, Stage.LEARN).accepted
        yield session


@pytest.fixture
def session(repaired):
    before = repaired.state
    yield repaired
    while repaired.state is not before:
        assert repaired.undo()


def passing_inputs(state):
    return {one.data for one in state.contrast.variants if one.outcome == "passes"}


def source(session):
    return session.lab.sources.file("query.c")


def line_with(session, text):
    return Place("query.c", source(session).partition(text)[0].count(b"\n") + 1)


def guarded(session, condition):
    old, call = source(session), b"            c = hex_byte("
    return make_diff({"query.c": (old, old.replace(call, b"if (%s)\ngoto fail;\n%s" % (condition, call)))})


def test_a_right_condition_becomes_the_patch_and_a_skill(session):
    old = session.state.accepted.diff
    session.correct(told.EditSpec(place=line_with(session, b"c = hex_byte("), condition="in->size - in->pos >= 3"))
    assert (session.state.stage, session.state.accepted) == (Stage.PATCH, None)
    assert [skill.header.facts["kind"] for skill in list_skills().skills] == ["EditSpec"]
    patch = run_to(session, Stage.VERIFY).patch
    assert patch.diff != old and b"in->size - in->pos < 3" in patch.diff


def test_a_weak_condition_is_answered_with_a_failing_run(session):
    state = session.correct(told.EditSpec(place=line_with(session, b"c = hex_byte("), condition="in->size != 18"))
    assert "failing runs through; here is one" in state.note
    assert state.specs[0].counts.failing_broken < state.specs[0].counts.failing


@pytest.mark.parametrize("condition", ["no_such_name > 1", "in->pos = 0", "1) { abort(); } if (1"])
def test_an_unusable_condition_changes_nothing(session, condition):
    before = session.state
    with pytest.raises(BadInput):
        session.correct(told.EditSpec(place=line_with(session, b"c = hex_byte("), condition=condition))
    assert session.state is before


def test_undo_takes_a_correction_back_with_its_skill_and_a_resumed_session_agrees(session):
    before = session.state
    after = session.correct(told.ChooseSpec(index=1))
    assert after.specs[0].chosen and after.specs[0].condition == before.specs[1].condition
    session.undo()
    assert (session.state, list_skills().skills) == (before, [])
    session.redo()
    assert len(list_skills().skills) == 1
    with closing(Session.open(session.path)) as resumed:
        assert resumed.state == after


def test_an_edited_patch_is_judged(session):
    session.correct(told.EditPatch(diff=guarded(session, b"in->size - in->pos == 2")))
    edited = next(one for one in run_to(session, Stage.LEARN).patches if one.proposer == "engineer")
    assert edited.status == "rejected"


def test_a_rejected_patch_gives_way_to_another(session):
    old = session.state.accepted
    session.correct(told.RejectPatch(index=0, reason="Not our style."))
    state = run_to(session, Stage.VERIFY)
    assert state.patch.diff != old.diff
    assert [one.refusal for one in state.patches if one.diff == old.diff] == ["Not our style."]


def test_a_chosen_patch_is_judged_next(session):
    wanted = session.state.accepted.diff
    other = guarded(session, b"in->size - in->pos < 3")
    assert session.correct(told.EditPatch(diff=other)).patch.diff == other
    state = session.correct(told.ChoosePatch(index=1))
    assert (state.patch.diff, state.stage, len(state.patch.gates)) == (wanted, Stage.VERIFY, 2)


def test_a_patch_that_is_judged_anew_is_run_again(session):
    before = session.state
    state = session.correct(told.ChoosePatch(index=0))
    assert (state.accepted, state.patch.tally.searched) == (None, 0)
    runs = run_until(session, lambda state: len(state.patch.gates) > PATCH_GATES.index("new failures")).runs
    assert runs - before.runs >= before.accepted.tally.unseen + len(passing_inputs(before))


def test_the_tally_survives_a_resume(session, tmp_path):
    accepted = session.state.accepted
    session.undo()
    try:
        assert not session.state.accepted
        path = shutil.copy(session.path, tmp_path)
        session.snapshot.cloned(Path(path).with_suffix(SUFFIX))
    finally:
        session.redo()
    with closing(Session.open(Path(path))) as resumed:
        assert resumed.step().accepted == accepted
    assert accepted.tally.searched >= LEAST_RUNS


def test_the_gates_do_not_know_who_wrote_a_patch_or_from_which_shape(session):
    wide = guarded(session, b"in->size - in->pos < 4")

    def gates(**labels):
        state = replace(session.state, stage=Stage.VERIFY, patches=(Patch(diff=wide, **labels),))
        while state.patches[0].status == "proposed":
            state = verify(state, session.lab).state
        return state.patches[0].gates

    by_the_rules = gates(proposer="rules", shape="limit", spec=session.state.specs[0])
    assert "rejected" in [gate.verdict for gate in by_the_rules]
    assert by_the_rules == gates(proposer="engineer") == gates(proposer="model", shape="guard")


def test_a_counterexample_is_run_against_the_patch(session):
    session.correct(told.EditPatch(diff=guarded(session, b"in->size - in->pos < 3 && in->size != 777")))
    data = b"a=" + b"x" * 774 + b"%"
    state = session.correct(told.AddCounterexample(data=data))
    assert data in [gate.witness.input for one in state.patches for gate in one.gates if gate.verdict == "rejected"]


def test_an_added_input_is_labelled(session):
    assert session.correct(told.AddInput(data=b"zz=%4")).note == "Your input fails in the same way."
    assert session.correct(told.AddInput(data=b"zz=%")).note.startswith("Your input fails differently: ")
    assert session.correct(told.AddInput(data=b"zz=%41")).note == "Your input passes."
    assert not session.state.specs


def test_an_added_probe_gives_both_values_and_discards_nothing(session):
    before = session.state
    state = session.correct(told.AddProbe(place=line_with(session, b"c = hex_byte("), expression="in->size - in->pos"))
    assert (state.stage, state.specs, state.patches) == (before.stage, before.specs, before.patches)
    assert state.note.startswith("in->size - in->pos is 2 in the crashing run")


def test_a_pair_needs_both_sides(session):
    passing = max(at for at, one in enumerate(session.state.contrast.variants) if one.outcome == "passes")
    assert session.correct(told.ChoosePair(crashing=0, twin=passing)).contrast.twin == passing
    with pytest.raises(BadInput, match="one variant that fails"):
        session.correct(told.ChoosePair(crashing=passing, twin=passing))


def test_steering_changes_the_chain(session):
    state = session.correct(told.SteerNode(function="read_word", action="prune"))
    assert "read_word" not in [place.function for place in state.exploration.chain]
    state = session.correct(told.SteerNode(function="main", action="pick"))
    assert state.exploration.frontier[0].place.function == "main"


def test_a_named_variable_is_followed(session):
    session.correct(told.NameVariable(function="read_word", expression="in->size"))
    nodes = run_to(session, Stage.CONTRAST).exploration.nodes
    assert next(node for node in nodes if node.place.function == "read_word").variables[0] == "in->size"


def test_a_named_trigger_replaces_the_found_one(session):
    place = line_with(session, b"c = hex_byte(")
    assert session.correct(told.NameTrigger(place=place)).exploration.trigger.line == place.line


def test_a_skill_can_be_edited_and_dropped(session):
    skill = run_to(session).learned[0]
    session.correct(told.ReviewSkill(name=skill.name, action="edit", text=skill.text + "\nA remark.\n"))
    assert any("A remark." in one.body for one in list_skills().skills)
    session.correct(told.ReviewSkill(name=skill.name, action="drop"))
    assert skill.name not in [one.name for one in list_skills().skills]


def test_a_new_input_or_command_starts_again(session):
    session.correct(told.ChangeInput(data=b"a=b"))
    assert "does not crash" in run_to(session).problem.cause
    session.correct(told.ChangeCommands(build="false", run="./query @@"))
    assert run_to(session).problem.cause == "The build failed."
