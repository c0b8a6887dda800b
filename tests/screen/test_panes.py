"""Looking around a finished session with the keyboard, at 80x24."""

from msgspec.structs import replace

from tests.screen.driving import using
from tests.screen.staged import SOURCE, finished_state, frame, session_of
from workbench.facts.stage import Stage
from workbench.facts.state import State


async def test_every_pane_is_reached_by_its_digit_and_by_tab(staged):
    titles = ["1 Call chain", "2 Source", "3 Values", "4 RepairSpec", "5 Patch", "6 Skills", "7 Log"]
    async with using(staged) as user:
        for title in titles:
            await user.press(title[0])
            assert f"┏━ {title}" in user.text or f"[{title}]" in user.text
            assert title[2:] == user.app.focused.TITLE
        await user.press("tab")
        assert user.app.focused.id == "story"
        await user.press("shift+tab")
        assert "$ ./table @@" in user.text


async def test_moving_in_the_chain_moves_the_source_and_the_values(staged):
    async with using(staged) as user:
        await user.press("3", "1")
        assert "before table.c:19" in user.text
        await user.press("k")
        await user.sees("Source table.c:6 read_name")
        assert "if (in->buf[in->pos] == '=')" in user.text
        assert "before table.c:6" in user.text


async def test_a_frame_whose_file_is_missing_says_so(staged):
    async with using(staged) as user:
        await user.press("1")
        await user.find("main")
        await user.sees("Source main.c:12")
        await user.rest()
        assert user.app.repair.source.listing is None
        assert "main.c" in user.app.repair.source.row.copy


async def test_the_chain_has_reasons_scores_gates_and_folded_libraries(staged):
    async with using(staged) as user:
        await user.press("1", "+")
        assert "_start" not in user.text
        await user.press("enter")
        await user.sees("caller, score 70: it moves in->pos")
        await user.press("G")
        for expected in ("new_row pruned no variable", "skip_to it writes in->pos 31", "! guard no check protects it"):
            assert expected in user.words
        await user.find("__libc_start")
        assert "__libc_start_main" in user.cursor
        await user.press("escape")
        await user.sees("2 Source")


async def test_a_deep_recursion_is_folded_and_can_be_read_to_its_end(tmp_path):
    state = finished_state(tmp_path / "table")
    frames = (*(frame("read_name", 6), frame("read_table", 19)) * 5000, frame("outermost", 1))
    deep = State(job=state.job, stage=Stage.EXPLORE, reported=replace(state.reported, frames=frames, allocated_at=()))
    async with using(session_of(deep)) as user:
        assert "↻ 4,999 more turns" in user.text
        assert "outermost" in user.text
        await user.find("more turns")
        await user.press("enter")
        assert "outermost" not in user.text
        await user.press("G")
        assert "outermost" in user.cursor


async def test_moving_and_searching_in_the_source(staged):
    async with using(staged) as user:
        await user.press("2")
        await user.pilot.pause()
        await user.press("g")
        assert "#include" in user.cursor
        await user.press("ctrl+d", "j", "down", "k")
        await user.sees("table.c:5")
        await user.press("ctrl+u")
        await user.sees("table.c:2")
        await user.find("SKIP_TO")
        assert "return skip_to" in user.cursor
        await user.press("n")
        assert "} while" in user.cursor
        await user.press("N", "l")
        assert "return" not in user.cursor
        await user.press("h")
        assert "return" in user.cursor
        await user.find("absent")
        await user.sees("absent is not in this pane")


async def test_the_source_has_values_inline_and_marks_lines_that_one_run_reached(staged):
    async with using(staged) as user:
        await user.press("2", "+")
        await user.sees("if (!read_name(row, in)) in->len - in->pos 0≠1")
        assert "20p goto fail;" in user.words


async def test_values_put_differences_first_for_any_site_and_hit(staged):
    async with using(staged) as user:
        await user.press("3")
        assert "hit 2 of 2 2 of 2 ≠ in->len - in->pos 0 1" in user.words
        assert "✖│●●" in user.text
        assert "≠ row" not in user.words, "two addresses always differ, which says nothing"
        await user.press("[")
        assert "hit 1 of 2 1 of 2 ≠ in->len - in->pos 3 4" in user.words
        await user.press("]", ">")
        assert "before table.c:6" in user.text
        assert "2 of 2" in user.text
        await user.press("<", "+")
        assert "fails if in->pos >= in->len in->len ↓ in->pos → 1 2 4 2 ● ✖ · 4 · ● ✖ 5 · · ●" in user.words
        await user.press("+", "G")
        assert "[░░░░]✖ offset 4" in user.text
        await user.find("paths part")
        await user.press("enter")
        await user.sees("Source table.c:6")


async def test_the_inputs_are_shown_as_text_and_as_hex(staged):
    async with using(staged) as user:
        await user.press("3", "v")
        assert "a=1; a=1;b" in user.words
        await user.press("v")
        assert "61 3d 31 3b a=1; 61 3d 31 3b 62 a=1;b" in user.words


async def test_a_repairspec_shows_its_counts_and_counterexamples(staged):
    async with using(staged) as user:
        await user.press("4")
        assert "in 41 of 41 crashing runs and 0 of 212 passing" in user.words
        await user.press("G", "enter", "G")
        await user.sees("crashes though it holds: b;")


async def test_a_patch_is_shown_both_ways_with_its_alternatives_and_their_witnesses(staged):
    async with using(staged) as user:
        await user.press("5")
        assert "Is the failure cured?" in user.text
        assert user.text.count("in->pos++;") == 2
        await user.press("v")
        assert user.text.count("in->pos++;") == 3
        await user.press("+", "G", "enter", "G")
        await user.sees("1 variant still fails input b; run ./table @@")


async def test_copying_gives_the_whole_patch_or_command(staged):
    async with using(staged) as user:
        await user.press("5", "j", "y")
        assert user.app.clipboard.encode() == user.state.patch.diff
        await user.press("7")
        await user.find("table")
        await user.press("y")
        assert user.app.clipboard == "./table @@"


async def test_help_is_about_the_pane_in_focus(staged):
    async with using(staged) as user:
        await user.press("4", "?")
        await user.sees("A RepairSpec is a hypothesis")
        await user.press("G")
        await user.sees("Quit; the session is kept")
        await user.press("q", "q")
        await user.until(lambda: user.app.return_code == 0)


async def test_the_palette_runs_an_action(staged):
    async with using(staged) as user:
        await user.press("ctrl+p")
        await user.fill("log of steps")
        await user.until(lambda: "Log of steps" in user.text and "Take one step" not in user.text)
        await user.press("enter")
        await user.sees("[7 Log]")


async def test_the_mouse_reaches_tabs_rows_stages_and_hints(staged):
    async with using(staged) as user:
        await user.click("3 Values")
        assert "[3 Values]" in user.text
        await user.click("read_name           6")
        await user.sees("Source table.c:6")
        await user.click("library frames", times=2)
        await user.sees("__libc_start_main")
        await user.click("Explore")
        assert user.app.repair.controller.pauses == {Stage.EXPLORE}
        await user.click("help")
        await user.sees("Help: Call chain")


async def test_foreign_text_stays_text(tmp_path):
    hostile = "[bold]buf[i]\x1b[2J\u202e"
    shown = r"[bold]buf[i]\x1b[2J\u202e"
    source = SOURCE.replace(b"in->pos++;", hostile.encode() + b"\xff\r")
    state = finished_state(tmp_path / "table", source)
    site = replace(state.contrast.sites[1], expressions=(hostile, "a", "b"))
    variants = tuple(replace(variant, data=b"[b]\x1b\xffabcde") for variant in state.contrast.variants)
    spec = replace(state.specs[0], condition=hostile)
    failure = replace(state.failure, kind=hostile, frames=(frame(hostile, 6),))
    state = replace(
        state,
        job=replace(state.job, build=hostile),
        note=hostile,
        reproduction=replace(state.reproduction, failure=failure),
        contrast=replace(state.contrast, sites=(site,), variants=variants),
        specs=(spec,),
        patches=(replace(state.patch, summary=hostile, spec=spec),),
        learned=(replace(state.learned[0], text=f'+++\ntitle = "a"\n+++\n{hostile}'),),
    )
    async with using(session_of(state, commands=(hostile,)), size=(100, 30)) as user:
        await user.press("+")
        for pane in "01234567":
            await user.press(pane)
            assert shown in "\n".join(user.lines[2:-3]), user.text
            assert all(line.isprintable() for line in user.lines)
        assert shown in user.lines[0]
        await user.until(lambda: shown in user.lines[-3])
        await user.press("2")
        assert shown + r"\xff" in user.text
        await user.press("3", "v")
        assert r"[b]\x1b\xffabcde" in user.text
        for keys in (("4", "c"), ("4", "e"), ("7", "e"), ("4", "ctrl+p", *"edit the cond")):
            await user.press(*keys)
            await user.until(lambda: user.app.screen is not user.app.repair and shown in "".join(user.lines[1:-3]))
            assert all(line.isprintable() for line in user.lines)
            await user.press("escape")


async def test_a_dialog_that_is_closed_twice_leaves_the_screen_below(staged):
    async with using(staged) as user:
        for key in ("b", "ctrl+p"):
            await user.press(key)
            await user.until(lambda: user.app.screen.is_modal)
            dialog = user.app.screen
            dialog.dismiss()
            dialog.dismiss()
            await user.sees("✓ accepted")
            assert user.app.screen is user.app.repair
