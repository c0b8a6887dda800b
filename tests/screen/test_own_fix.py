"""The engineer's own fix, by the keys at 80x24: read, edit, try, compare and commit."""

from pathlib import Path

import pytest

from tests.screen.driving import using
from tests.screen.together.test_pairing import hosting
from tests.support import commit_all, contents, git
from workbench.errors import BadInput
from workbench.facts.debugging import Go, Open, Prompt, Sight
from workbench.facts.trial import Result
from workbench_sessions.inquiries import ReadPatched, ask
from workbench_widgets.guest import GuestSteering
from workbench_widgets.panes.outputs import output_rows
from workbench_widgets.text import plain


async def test_reading_goes_to_a_definition_its_callers_any_text_or_file_and_back(repaired):
    async with using(repaired) as user:
        await user.press("o")
        await user.sees("Nothing is changed yet")
        await user.sees("A commit would be refused")
        code = user.app.screen
        await user.press("f")
        await user.fill("main.c")
        await user.press("enter")
        await user.until(lambda: code.file == "main.c")
        await user.find("query_parse(")
        start = code.place
        await user.press("enter")
        await user.until(lambda: code.file == "query.c" or "Go to the definition" in user.text)
        if code.file != "query.c":
            await user.choose("query_parse")
        await user.until(lambda: code.file == "query.c" and "query_parse" in user.cursor)
        await user.press("c")
        await user.sees("Callers of query_parse")
        await user.press("escape", "s")
        await user.fill("#define")
        await user.press("enter")
        await user.sees("Lines with #define")
        await user.press("enter")
        await user.until(lambda: "#define" in user.cursor)
        await user.press("b", "b")
        assert code.place == start


async def test_a_file_opens_at_a_line_and_the_editor_indents_in_whole_steps(repaired):
    async with using(repaired) as user:
        await user.press("o")
        await user.sees("Nothing is changed yet")
        code = user.app.screen
        await user.press("f")
        await user.fill("ain.c:3")
        await user.press("enter")
        await user.until(lambda: (code.file, code.place.line) == ("main.c", 3))
        await user.press("e")
        area = user.app.screen.area
        area.text = ""
        await user.press("{", "enter", "enter", "x", "enter", "backspace", "}")
        assert area.text == "{\n\n    x\n}"


async def test_from_a_typo_to_a_commit_with_a_new_file_and_a_test(repaired):
    tree = Path(repaired.state.job.src)
    commit_all(tree)
    before = {name: data for name, data in contents(tree).items() if not name.startswith(".git")}
    async with using(repaired) as user:
        await user.press("C")
        await user.sees("Against the original")
        await user.press("e")
        await user.sees("e edit A commit")
        code = user.app.screen
        await user.press("e")
        await user.sees("Editing query.c")
        await user.press(*"oops ", "escape")
        await user.sees("✖ rejected query.c:")
        await user.until(lambda: "✖" in user.cursor and "oops" in user.cursor)

        await user.press("e", *["delete"] * 5, "escape", "f")
        await user.fill("docs/NEWS")
        await user.press("enter")
        await user.sees("a new file")
        await user.press("e", *"Mended", "escape")
        await user.until(lambda: user.state.accepted and b"+Mended" in user.state.accepted.diff)
        await user.sees("Is the failure cured? Yes")
        unseen = user.state.accepted.tally.unseen
        await user.press("tab", "j", "enter")
        await user.until(lambda: getattr(user.app.screen, "runs", None))
        assert [run.label for run in user.app.screen.runs].count("unseen") == unseen > 0
        await user.press("escape")
        await user.until(lambda: user.app.screen is code)

        await user.press("A")
        await user.choose("Commit it")
        await user.sees("Nothing is pushed")
        await user.press(*"query: ", "ctrl+s")
        await user.sees("✓ Committed")
        await user.press("C")
        await user.sees("✖ build")
    message = git(tree, "log", "-1", "--branches=fix*", "--format=%B").decode()
    assert message.startswith("query: Check ") and "\nFixes: " in message
    assert b"docs/NEWS\nquery.c\ntests/" in git(tree, "log", "-1", "--branches=fix*", "--format=", "--name-only")
    assert before.items() <= contents(tree).items() and not git(tree, "status", "--short")


async def test_a_tried_input_shows_both_results_and_the_right_one_can_be_pinned_or_debugged(repaired):
    async with using(repaired) as user:
        await user.press("T")
        await user.sees("✖ heap-buffer-overflow")
        await user.sees("≠ differs")
        await user.press("p")
        await user.sees("Pinned.")
        [pinned] = [one for one in user.state.contrast.variants if one.expectation]
        assert pinned.data == user.state.reproduction.input and pinned.expectation.status is not None
        await user.press("e")
        await user.fill("colour=blue")
        await user.press("enter")
        await user.sees("the same")
        assert user.words.count("blue") == 3, "in the title, and in the output of each"
        await user.press("d")
        await user.sees("your input")


async def test_a_guest_has_the_debugger_only_while_driving_and_only_in_the_sandbox(repaired, tmp_path):
    (canary := tmp_path / "canary").write_text("the host's own")
    opening = Open(place=repaired.state.exploration.trigger)
    async with hosting(repaired) as (controller, join):
        guest, seat = await join("gil")
        steering = GuestSteering(guest)
        with pytest.raises(BadInput, match="has the controls"):
            await ask(steering, opening, Sight)
        controller.host.hand_to(seat)
        assert (await ask(steering, opening, Sight)).stops[0].place == opening.place
        assert "No such file" in (await ask(steering, Prompt(f"shell cat {canary}"), Sight)).said
        with pytest.raises(BadInput, match="No run is under the debugger"):
            await ask(controller, Go("over"), Sight)  # the host's is another
        with pytest.raises(BadInput, match="not among the sources"):
            await ask(steering, ReadPatched("Makefile", b""), bytes)


def test_where_the_original_crashes_two_patches_are_marked_against_each_other():
    crash = Result(ending="index-out-of-bounds", has_failed=True)
    right = Result(ending="exit 0", stdout=b"title\nsee [a](\nend\n")
    swallowing = Result(ending="exit 0", stdout=b"title\nsee \nend\n")
    rows = list(output_rows([crash, right, swallowing], 1, 78))
    cells = [[cell.strip() for cell in plain(row.spans).split("│")][1:] for row in rows[2:]]
    assert cells == [["title", "title"], ["- see [a](", "+ see"], ["end", "end"]]
    assert "".join(span.text for span in rows[3].spans if "underline" in span.style) == "[a]("
