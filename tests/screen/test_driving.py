"""Taking a real session through its stages."""

import subprocess
from pathlib import Path

from msgspec.structs import replace

from tests.screen.driving import using
from workbench.diffs import make_diff
from workbench.facts.stage import Stage
from workbench.handover.portable import handed_patch
from workbench_sessions.session import Session


async def test_step_approve_pause_run_on_undo_and_redo(demo_job):
    async with using(Session.create(demo_job)) as user:
        entries = user.app.repair.controller.session.entries
        await user.press("space")
        await user.rest()
        assert len(entries) == 3
        if user.state.stage is Stage.REPRODUCE:
            await user.press("a")
            await user.rest()
        assert "a approve Reproduce" in user.lines[-1]

        await user.press("a")
        await user.rest()
        assert (user.state.approved, user.state.stage) == ((Stage.REPRODUCE,), Stage.CONTRAST)

        await user.press("b")
        await user.choose("Specify")
        await user.press("r")
        await user.rest()
        assert user.state.stage is Stage.PATCH
        assert "Paused after Specify" in user.text
        assert "[4 RepairSpec]" in user.text

        await user.press("r")
        await user.rest()
        finished = user.state
        assert "✓ accepted" in user.text

        while "nothing to undo" not in user.text:
            await user.press("z")
            await user.rest()
        assert (user.state.stage, user.state.learned) == (Stage.REPRODUCE, ())
        while "nothing to redo" not in user.text:
            await user.press("Z")
            await user.rest()
        assert user.state == finished


def sleepers(seconds):
    return subprocess.run(["pgrep", "-xf", f"sleep {seconds}"], capture_output=True).stdout.split()


async def test_long_work_is_cancelled_and_quitting_leaves_no_process(demo_job):
    async with using(Session.create(replace(demo_job, build="sleep 271.5")), wait=False) as user:
        before = user.state
        await user.until(lambda: sleepers(271.5))
        await user.sees("esc cancel")
        await user.press("escape")
        await user.sees("Cancelled")
        await user.until(lambda: not sleepers(271.5))
        assert user.state == before
        await user.press("r")
        await user.until(lambda: sleepers(271.5))
        await user.press("q")
    assert not sleepers(271.5)


async def test_a_failing_build_shows_its_output_and_is_mended_in_place(demo_job):
    async with using(Session.create(replace(demo_job, build="echo no rule for [that]; false"))) as user:
        assert "✖Reproduce" in user.text
        assert "│ no rule for [that]" in user.text
        await user.press("e")
        await user.fill("make")
        await user.press("enter")
        await user.sees("a approve Reproduce")
        assert user.state.reproduction


async def test_the_patch_is_applied_only_after_a_confirmation_and_not_to_a_changed_file(repaired):
    async with using(repaired) as user:
        file = Path(user.state.job.src, user.state.accepted.spec.place.file)
        before = file.read_bytes()
        await user.press("A")
        await user.sees("Apply the patch?")
        await user.press("enter")
        await user.rest()
        assert file.read_bytes() == before

        file.write_bytes(before + b"/* mine */\n")
        await user.press("A")
        await user.choose("Change the files")
        await user.sees("has changed since")
        assert file.read_bytes() == before + b"/* mine */\n"

        file.write_bytes(before)
        await user.press("A")
        await user.choose("Change the files")
        await user.sees("✓ Applied to")
        assert file.read_bytes() != before


async def test_the_patch_is_committed_to_a_new_branch(repaired, monkeypatch):
    def git(line):
        return subprocess.check_output(f"git {line}", shell=True, cwd=repaired.state.job.src, text=True)

    git("init -q && git config user.name Test && git config user.email test@example.org")
    git("add . && git commit -qm Start")
    async with using(repaired) as user:
        await user.press("A")
        await user.choose("new branch")
        await user.sees("Nothing is pushed")
        await user.press("shift+tab")
        await user.fill("not a name")
        await user.press("ctrl+s")
        await user.sees("not a valid name")
        await user.fill("fix")
        await user.press("ctrl+s")
        await user.sees("to the branch fix")
    assert git("diff --name-only HEAD fix").split()[0] == repaired.state.accepted.spec.place.file
    assert not git("status --porcelain")


async def test_the_hand_over_is_written(repaired, tmp_path):
    async with using(repaired) as user:
        await user.press("w")
        await user.fill(str(tmp_path / "out"))
        await user.press("enter")
        await user.sees("Written")
    assert (tmp_path / "out/fix.patch").read_bytes() == handed_patch(repaired.state)
    assert (tmp_path / "out/report.md").is_file()


async def test_someone_elses_patch_is_judged_and_shown_with_values_before_and_after(demo_job):
    source = Path(demo_job.src, "query.c").read_bytes()
    useless = make_diff({"query.c": (source, source.replace(b"if (c <= 0)", b"if (c < 1)"))})
    async with using(Session.create(replace(demo_job, patch=useless))) as user:
        await user.press("r")
        await user.sees("✖ rejected")
        await user.rest()
        await user.press("3")
        await user.sees("before patch after patch")


async def test_the_debugger_expands_rewinds_evaluates_steps_and_runs_the_patched_program(repaired):
    async with using(repaired) as user:
        await user.press("1")
        await user.find("read_field")
        await user.press("d")
        await user.sees("▸ in")
        live = user.app.screen
        await user.find("▸ in ")
        await user.press("enter")
        await user.sees(" pos ")
        await user.find(" pos ")
        await user.press("w")
        await user.sees("in->pos was written at")
        await user.press("z", "e")
        await user.fill("40 + 2")
        await user.press("enter")
        await user.sees("40 + 2 42 42")
        await user.press("s")
        await user.until(lambda: live.sight.stops[0].place.function == "read_word")
        await user.press("]")
        await user.sees("» read_field")
        await user.press(":")
        await user.fill("print 6 * 7")
        await user.press("enter")
        await user.sees("$1 = 42")
        await user.press("escape", "c")
        await user.sees("failed with SIGABRT")
        await user.press("v", "2")
        await user.sees("patched: ")
        await user.sees("Variables")
        await user.press("c")
        await user.sees("ended with status")
        await user.press("escape")
        await user.until(lambda: user.app.screen is user.app.repair)
