"""The story, and what the screen says around it, at 80x24."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.screen.driving import using
from tests.screen.staged import CAUSE, finished_state, session_of
from workbench.facts.contrast import Hit, Variant
from workbench.facts.corrections import EditPatch
from workbench.facts.repair import Confidence, Tally
from workbench.facts.stage import Stage
from workbench.handover.excerpts import around_difference, telling_parts
from workbench_sessions.moment import Moment
from workbench_widgets import bars
from workbench_widgets.text import plain


@pytest.fixture
def state(tmp_path):
    return finished_state(tmp_path / "table")


async def test_a_finished_session_opens_on_the_whole_story_and_each_line_leads_to_its_evidence(staged):
    async with using(staged) as user:
        for line in (
            "Input `a=1;` comes in at main.c:12, through read_table. Its twin `a=1;b` passes.",
            "Value `in->pos` is `4` and `in->len - in->pos` is `0` (twin: `1`) at table.c:19",
            "after `in->pos++`.",
            "Cause Nothing ensures `in->pos < in->len` before table.c:19",
            "Failure `if (in->buf[in->pos] == '=')` at table.c:6 ends in heap-buffer-overflow",
            "✓ accepted, medium confidence",
            "+ if (in->pos >= in->len)",
            "What else changes?",
            "Unchecked Gates that could not run: tests.",
            "Next Read the patch, then apply it.",
        ):
            assert line in user.words
        for label, pane, line in (("Failure", "source", 6), ("Cause", "spec", 19), ("Value", "values", 19)):
            await user.press("0", "g")
            await user.find(f"{label}  ")
            await user.press("enter")
            assert (user.app.focused.id, user.app.repair.view_state.place.line) == (pane, line)


async def test_with_no_patch_it_shows_the_best_that_fell_and_what_would_help(state):
    lacking = Confidence("low", missing=("A test that runs through the patch: give its command with --test.",))
    candidate = replace(state.accepted, is_withheld=True, confidence=lacking)
    async with using(session_of(replace(state, patches=(state.patches[1], candidate)))) as user:
        for line in (
            "? Stop read_table at the end of its input. It stops the failure, but too little",
            "✖ Refuse a position of 4 or more. Rejected (unseen failing variants): 1 variant still fails",
            "No experiment has confirmed a cause.",
            "Next A test that runs through the patch",
        ):
            assert line in user.words


async def test_a_zoomed_pane_stays_when_a_verdict_comes(state):
    session = session_of(replace(state, stage=Stage.PATCH, patches=()))
    async with using(session) as user:
        before = user.app.focused.id
        await user.press("+")
        session.record("step", Stage.VERIFY, state)
        user.app.repair.controller.publish()
        await user.sees("✓Learn")
        assert user.app.focused.id == before != "story"


async def test_a_field_lists_its_choices_and_a_correction_says_what_it_will_do(repaired):
    async with using(repaired) as user:
        await user.press("4", "e")
        await user.sees("the patch will leave the function, likely by `goto fail;`. It discards the accepted patch.")
        await user.press("down", "down", "tab")
        await user.sees("● statement skip this statement or turn")
        await user.sees("○ loop leave the loop, likely by `break;`")
        await user.press("escape", "2", "p")
        await user.sees("RepairSpecs and the accepted patch. The work is done again from Explore.")
        await user.choose("Leave it")
        assert user.state.accepted and not user.state.corrections


async def test_real_values_are_characters_and_offsets_and_the_pair_that_parts_the_runs_is_plotted(repaired):
    async with using(repaired, size=(100, 50)) as user:
        await user.press("3", "+")
        for line in ("c '%' '%'", "in->text +0 of 18 bytes +0 of 19 bytes", "fails if in->pos >= in->size - 2"):
            assert line in user.words, user.text


def test_a_typo_in_a_patch_leaves_the_cause_as_it_was(repaired):
    with closing(repaired):
        cause = repaired.state.named_cause
        repaired.correct(EditPatch(diff=repaired.state.accepted.diff.replace(b"+                goto", b"+ got o")))
    assert repaired.state.patches[0].rejection.name == "build"
    assert repaired.state.named_cause.place == cause.place


async def test_values_from_another_hit_are_not_called_a_difference(state):
    site = replace(state.contrast.site_at(CAUSE), passing=(Hit(1, (1, 4, 0x7020)),))
    async with using(session_of(replace(state, contrast=replace(state.contrast, sites=(site,))))) as user:
        await user.press("3")
        assert "in->len - in->pos 0 (4)" in user.words
        assert "≠" not in user.text


async def test_a_scripts_twin_is_a_diff(state):
    scripts = (Variant(data=b"import a\na.cut(%d)\n" % n, outcome=end) for n, end in ((9, "fails"), (3, "passes")))
    job = replace(state.job, run="python3 @@", input_name="crash.py")
    contrast = replace(state.contrast, variants=(*scripts, state.contrast.variants[2]))
    async with using(session_of(replace(state, job=job, contrast=contrast))) as user:
        await user.press("3", "v")
        assert "import a -a.cut(9) +a.cut(3)" in user.words


def test_long_values_and_inputs_are_shown_where_they_differ():
    assert around_difference("a" * 99 + "XY" + "b" * 99, "a" * 99 + "Y" + "b" * 99, 6) == ("…aaaXYb…", "…aaaYbb…")
    assert around_difference(bytes(40) + b"\1", bytes(41), 9) == ("…00 00 01", "…00 00 00")
    padding = bytes(range(20))
    pair = (padding + name + padding for name in (b"../site/logo", b"./site/logo"))
    assert telling_parts(*pair, 20) == (b"../site/logo", b"./site/logo")


def test_the_status_names_the_gate_that_failed_and_not_one_that_passed_before(state):
    rejected = state.patches[1]
    moment = Moment(replace(state, patches=(rejected,)), remark="✎ Reported input: passed. no fault")
    assert plain(bars.status(moment, (), 200)[0]) == " ✎ Unseen failing variants: rejected. 1 variant still fails"


def test_a_stage_that_ran_out_of_time_gets_no_tick(state):
    hurried = replace(state.accepted, tally=Tally(cut_short=("fuzz again",)))
    assert "!Verify" in plain(bars.header(Moment(replace(state, patches=(hurried,))), set(), 80)[1])
