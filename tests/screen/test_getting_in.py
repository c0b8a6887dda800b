"""The home screen and the set-up form."""

from pathlib import Path

from textual.events import Paste

from tests.screen.driving import using
from workbench.project import propose_job
from workbench_sessions.shelf import new_session_path

REPORT = """==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000022 at pc 0x1 bp 0x2 sp 0x3
READ of size 1 at 0x602000000022 thread T0
    #0 0x1 in hex_byte /build/elsewhere/query.c:26
    #1 0x2 in read_word /build/elsewhere/query.c:47
    #2 0x3 in main /build/elsewhere/main.c:35
"""


async def test_home_resumes_a_recent_session_and_survives_a_damaged_one(staged):
    staged.close()
    new_session_path("damaged").write_text("not a database")
    async with using() as user:
        await user.sees("✖ unreadable")
        await user.find("unreadable")
        await user.press("enter")
        await user.sees("cannot be used")
        await user.find("patched")
        await user.press("enter")
        await user.sees("✓ accepted")


async def test_home_starts_a_demo():
    async with using() as user:
        await user.press("j", "enter")
        await user.sees("▸Reproduce")
        assert user.state.job.run


async def test_a_pasted_report_is_set_up_and_its_commands_are_saved(demo_job, monkeypatch):
    monkeypatch.chdir(demo_job.src)
    Path("crash-1").write_bytes(demo_job.input)
    async with using() as user:
        user.app.post_message(Paste("Hello"))
        await user.sees("That is not a crash report")
        user.app.post_message(Paste(REPORT.replace("\n", "\r")))
        await user.sees("crash-1 (18 bytes)")
        assert "heap-buffer-overflow in hex_byte" in user.words
        await user.press("enter")
        await user.choose("Save them")
        await user.sees("✖ hex_byte")
        assert user.state.job.input == demo_job.input
        assert user.state.job.run in Path("workbench.toml").read_text()


async def test_a_report_file_is_opened_and_a_wrong_path_is_named(demo_job, monkeypatch):
    monkeypatch.chdir(demo_job.src)
    Path("report.txt").write_text(REPORT)
    async with using() as user:
        await user.press("enter")
        await user.fill("repo")
        await user.press("enter")
        await user.sees("No such file")
        await user.press("tab", "enter")
        await user.sees("Set up")


async def test_with_nothing_to_run_the_chain_and_source_are_explored(demo_job):
    async with using(proposal=propose_job(REPORT, Path(demo_job.src), src=demo_job.src)) as user:
        await user.sees("No input was found")
        await user.press("down", "down", "down")
        await user.fill("")
        await user.press("enter")
        await user.sees("hex_digit(digits[1])")
        await user.press("r")
        await user.rest()
        assert user.state.exploration.nodes
        assert user.state.problem.cause[:40] in user.words
        assert not Path(demo_job.src, "workbench.toml").exists()
