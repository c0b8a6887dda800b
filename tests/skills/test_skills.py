import typing

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts import corrections as kinds
from workbench.facts.cause import Cause, Mended
from workbench.facts.contrast import Contrast, Variant
from workbench.facts.exploration import Exploration
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.gates import PATCH_GATES, Gate, Witness
from workbench.facts.job import Job
from workbench.facts.learned import Learned
from workbench.facts.repair import Confidence, Patch, RepairSpec
from workbench.facts.state import State
from workbench.skills.effect import Effect
from workbench.skills.store import find_skill, list_skills, remove_skill, sync_learned
from workbench.stages.teaching.skills import from_correction, from_fix, from_session

FOREIGN = 'a`` <script>[x](y)\n+++\n```\n\x1b[2J"""\\'
TRIGGER, CAUSE = Place("t.c", 9, "read_name"), Place("t.c", 30, "read_row")
SPEC = RepairSpec(place=CAUSE, condition="pos < len")
LEAK = Gate("new failures", "rejected", "It leaks.", Witness(happened="memory-leak in new_row"))
BOOST = Effect(steer="boost", function="read_row")
STATE = State(
    job=Job(src="/home/me/table", input=b"a=1;"),
    reported=Failure(
        kind="heap-buffer-overflow", frames=(Frame(function="read_name", file="t.c", line=9, in_tree=True),)
    ),
    exploration=Exploration(trigger=TRIGGER, statement=FOREIGN, chain=(TRIGGER, CAUSE)),
    contrast=Contrast(
        variants=(
            Variant(data=b"a=1;", outcome="fails", origin="minimised"),
            Variant(data=b"a=1;b", outcome="passes", origin="extend"),
            Variant(data=b"a=2;", outcome="fails", origin="set number"),
        ),
        crashing=0,
        twin=1,
    ),
    specs=(RepairSpec(place=TRIGGER, condition="pos != 4"), SPEC),
    patches=(
        Patch(diff=b"+++ b/t.c\n+return 0; \xff\n", shape="guard", gates=(LEAK,)),
        Patch(
            diff=b"+++ b/t.c\n+goto fail;\n",
            shape="guard",
            spec=SPEC,
            gates=tuple(Gate(name, "passed", "") for name in PATCH_GATES),
            confidence=Confidence("high"),
        ),
    ),
)
CORRECTIONS = [
    kinds.ChangeCommands(build="make", run=FOREIGN),
    kinds.ChangeInput(data=b"\xff\0"),
    kinds.SteerNode(function="read_row", action="boost"),
    kinds.NameVariable(function="read_row", expression="len"),
    kinds.NameTrigger(place=CAUSE),
    kinds.AddInput(data=b""),
    kinds.Tell(words=FOREIGN),
    kinds.Question(words="Why?"),
    kinds.AddProbe(place=CAUSE, expression=FOREIGN),
    kinds.ChoosePair(crashing=2, twin=1),
    kinds.ChooseSpec(index=1),
    kinds.EditSpec(place=CAUSE, condition="pos + 1 < len"),
    kinds.ChoosePatch(index=0),
    kinds.EditPatch(diff=FOREIGN.encode()),
    kinds.RejectPatch(index=1, reason=FOREIGN),
    kinds.AddCounterexample(data=b";"),
    kinds.Expect(data=b";", words=FOREIGN),
    kinds.EditCall(tool="read", arguments=FOREIGN),
    kinds.ReviewSkill(name="other", action="keep"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path))
    return tmp_path / "skills"


def learn(correction, effect=None):
    return from_correction(STATE, correction, replace(STATE, note="It holds in every passing run."), effect)


def test_every_correction_is_kept_with_foreign_text_as_text_and_is_no_skill_without_an_effect():
    assert {type(correction) for correction in CORRECTIONS} == set(typing.get_args(kinds.Correction))
    sync_learned((), [*map(learn, CORRECTIONS), *from_session(STATE)])
    skills, broken = list_skills()
    assert (len(skills), broken) == (len(CORRECTIONS) + 2, [])
    assert "corrections" not in {skill.store for skill in skills}
    for skill in skills:
        page = MarkdownIt().render(skill.body)
        assert ("<script" in page, "<a " in page, "\x1b" in skill.text) == (False, False, False)


def test_a_correction_skill_holds_both_answers_and_the_feedback():
    learned = learn(kinds.ChooseSpec(index=1, reason="Check in the caller."))
    sync_learned((), [learned])
    skill = find_skill(learned.name[:10])
    assert (skill.header.project, skill.header.bug_class) == ("table", "heap-buffer-overflow")
    assert [skill.header.facts[side]["function"] for side in ("rejected", "accepted")] == ["read_name", "read_row"]
    assert "Check in the caller.\nIt holds in every passing run." in skill.body


def test_a_session_leaves_one_skill_in_each_store_however_often_it_is_repeated():
    mended = replace(STATE, mended=Mended(STATE.accepted.diff, Cause(CAUSE, "The row is short.", "patch")))
    for state in (mended, replace(mended, runs=7)):
        sync_learned((), [*from_session(state), from_fix(state, state.accepted, BOOST)])
    correction, mutation, experience = list_skills().skills
    before, after = correction.body.split("new failures: It leaks.\nThe row is short.")
    assert ("+return 0;" in before, "+goto fail;" in after) == (True, True)
    assert mutation.header.facts["transformation"] == "extend"
    assert mutation.header.facts["outcomes"]["set number"] == {"fails": 1, "passes": 0, "other": 0}
    assert (experience.header.facts["spec"]["condition"], experience.header.quality) == ("pos < len", 0.9)


def test_a_session_without_a_patch_leaves_a_weak_experience():
    sync_learned((), from_session(State(job=STATE.job, reported=STATE.reported)))
    [experience] = list_skills().skills
    assert (experience.header.facts["repaired"], experience.header.quality) == (False, 0.2)


def test_an_undo_removes_a_skill_unless_it_was_edited_by_hand(folder):
    kept, undone = learn(CORRECTIONS[2], BOOST), learn(CORRECTIONS[3])
    sync_learned((), [kept, undone])
    edited = "\ufeff" + kept.text.replace("Boost", "Favour").replace("\n", "\r\n")
    (folder / "corrections" / f"{kept.name}.md").write_text(edited)
    sync_learned([kept, undone], ())
    sync_learned((), [kept])
    assert [skill.header.title for skill in list_skills().skills] == ["Favour read_row"]


def test_an_edit_in_the_session_is_written():
    first = learn(CORRECTIONS[2])
    sync_learned((), [first])
    sync_learned([first], [replace(first, text=first.text + "More.\n")])
    assert find_skill(first.name).body.endswith("More.")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# notes", "front matter"),
        ("+++\ntitle = \n+++\n", "broken"),
        ("+++\n+++\n", "title"),
        ("+++\nformat = 9\n+++", "newer"),
    ],
)
def test_a_broken_file_is_named_skipped_and_can_be_removed(folder, text, reason):
    sync_learned((), [learn(CORRECTIONS[2], BOOST)])
    (folder / "corrections" / "mine.md").write_text(text)
    [_], [message] = list_skills()
    assert "mine.md" in message and reason in message
    remove_skill("mine")
    assert list_skills().broken == []


def test_names_that_are_unknown_ambiguous_or_leave_the_folder_are_refused(folder):
    sync_learned((), [Learned(name, "mutations", '+++\ntitle = "t"\n+++\n') for name in ("grow-a", "grow-b")])
    for name, reason in (("grow", "2 skills"), ("", "No skill"), ("../grow-a", "No skill")):
        with pytest.raises(BadInput, match=reason):
            remove_skill(name)
    with pytest.raises(BadInput, match="not a skill's name"):
        sync_learned((), [Learned("../../escape", "mutations", "")])
    assert len(list(folder.parent.rglob("*.md"))) == 2


def test_an_experience_says_which_skills_helped_and_which_misled():
    patches = tuple(replace(one, spec=replace(SPEC, skill=one.status)) for one in STATE.patches)
    sync_learned((), from_session(replace(STATE, patches=patches))[:1])
    [experience] = list_skills().skills
    assert (experience.names("helped"), experience.names("misled")) == (["accepted"], ["rejected"])
