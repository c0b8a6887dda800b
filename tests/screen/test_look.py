"""Sizes, themes, remapped keys and NO_COLOR."""

import re
import tomllib
from itertools import groupby
from pathlib import Path

import pytest

from tests.screen.driving import User, using
from workbench.cli.main import main
from workbench_sessions.workshop.classroom import Classroom, Learner
from workbench_sessions.workshop.expected import Comparison
from workbench_sessions.workshop.lesson import find_lesson
from workbench_sessions.workshop.marking import Mark
from workbench_sessions.workshop.progress import Progress, Work
from workbench_themes import BUNDLED, load_palette, remember_theme
from workbench_widgets.app import WorkbenchApp
from workbench_widgets.dialogs.entry import Entry
from workbench_widgets.keys import GROUPS, Keymap, load_keymap
from workbench_widgets.lesson_pages import rule_page, story_page, witness_page
from workbench_widgets.screens.board import BoardScreen

SIZES = {"small": (80, 24), "large": (160, 48)}
# Each is reached by its keys from the one before.
VIEWS = {
    "story": "0",
    "chain": "1",
    "source": "2",
    "values": "3",
    "inputs": "v",
    "hex": "v",
    "spec": "4",
    "patch": "5",
    "skills": "6",
    "log": "7",
    "form": "4e",
}
SNAPSHOTS = Path(__file__).with_name("snapshots")


def drawn(user):
    """The text of the screen; then for each row its styles, as a style's number and how many cells have it."""
    numbers, rows = {}, []
    for strip in user.app.screen._compositor.render_strips():
        cells = []
        for segment in strip:
            style = str(segment.style.clear_meta_and_links()) if segment.style else ""
            cells += [numbers.setdefault(style, len(numbers))] * segment.cell_length
        rows.append(" ".join(f"{number}x{len(list(same))}" for number, same in groupby(cells)))
    legend = (f"{number}: {style}" for style, number in numbers.items())
    return "\n".join([*map(str.rstrip, user.lines), *rows, *legend])


def workshop_views():
    lesson, room = find_lesson("1"), Classroom("monday")
    works = [Work("value", 2, 0, True, ["room"], "length"), Work("condition", 3, 1, False, ["length <= room"])]
    room.register.learners["a"] = Learner("ada", Progress(current=lesson.name, lessons={lesson.name: works}))
    shown = Comparison(b"Margaret\n", "stack-buffer-overflow", "prints [ Margare ]")
    return {
        "lesson": story_page(lesson, ()),
        "witness": witness_page(Mark(False, "The result is wrong.", hint="Does it fit?", shown=shown)),
        "rule": rule_page(lesson, lesson.solution.replace(b"length >= room", b"length + 1 > room")),
        "board": BoardScreen(room),
    }


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("theme", ["dark", "light", "no-colour"])
async def test_snapshots_of_each_view(staged, monkeypatch, request, theme, size):
    """`pytest --snapshot-update` writes them anew."""
    if theme == "no-colour":
        monkeypatch.setenv("NO_COLOR", "1")
    else:
        remember_theme(theme)
    monkeypatch.setattr(Entry, "cursor_blink", False)
    views = []

    async def take(user, name):
        await user.pilot.pause()
        views.append(f"=== {name}\n{drawn(user)}\n")

    async with using(staged, size=SIZES[size]) as user:
        await user.until(lambda: user.app.repair.source.listing)
        for name, keys in VIEWS.items():
            await user.press(*keys)
            await user.pilot.pause()
            if name == "form":
                await user.sees("If it is false")
            await user.rest()
            await take(user, name)
        await user.press("escape")
        for name, screen in workshop_views().items():
            await user.app.push_screen(screen)
            await take(user, name)
            await user.app.pop_screen()
    snapshot = SNAPSHOTS / f"{theme}-{size}.txt"
    if request.config.getoption("--snapshot-update"):
        snapshot.write_text("".join(views), encoding="utf-8")
    assert "".join(views) == snapshot.read_text(encoding="utf-8")
    assert ("#" in "".join(re.findall(r"(?m)^\d+: .*", views[0]))) == (theme != "no-colour")


@pytest.mark.parametrize(
    ("theme", "keys"), [("high-contrast", "4"), ("colour-blind", "5")], ids=["high-contrast-spec", "colour-blind-patch"]
)
def test_snapshot(snap_compare, staged, theme, keys):
    async def look(pilot):
        user = User(pilot.app, pilot)
        await user.sees("read_table")
        await user.until(lambda: user.app.repair.source.listing)
        await user.press(*keys)
        await user.rest()

    remember_theme(theme)
    assert snap_compare(WorkbenchApp(staged), terminal_size=(80, 24), run_before=look)


def luminance(colour):
    channels = [int(colour[start : start + 2], 16) / 255 for start in (1, 3, 5)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("name", [path.stem for path in sorted(BUNDLED.glob("*.toml"))])
def test_text_can_be_read_on_its_background(name):
    colours = load_palette(name).colours
    for role, colour in colours.items():
        if not re.match(r"background|surface|border|cursor|.*_line", role):
            darker, lighter = sorted(map(luminance, (colour, colours["background"])))
            assert (lighter + 0.05) / (darker + 0.05) >= (7 if name == "high-contrast" else 4.5), role


def styles(user):
    return {
        segment.style for strip in user.app.screen._compositor.render_strips() for segment in strip if segment.style
    }


async def test_an_own_theme_is_chosen_in_the_palette_and_remembered(staged, workbench_home):
    (workbench_home / "themes").mkdir()
    (workbench_home / "themes/paper.toml").write_text('\ufeffdark = false\r\n[colours]\r\nbackground = "#fbf6e9"\r\n')
    async with using(staged) as user:
        await user.press("ctrl+p")
        await user.fill("theme paper")
        await user.until(lambda: "Theme: paper" in user.text and "Take one step" not in user.text)
        await user.press("enter")
        await user.until(
            lambda: {"#fbf6e9", "#14171f"} & {s.bgcolor.name for s in styles(user) if s.bgcolor} == {"#fbf6e9"}
        )
    assert WorkbenchApp().painter.name == "paper"


async def test_keys_are_remapped_in_actions_and_in_hints(staged, workbench_home):
    (workbench_home / "keys.toml").write_text('zoom = "O, f5"\ndown = "K"\n')
    async with using(staged) as user:
        await user.press("5", "?")
        await user.sees("Help")
        await user.find("Zoom the pane")
        await user.until(lambda: "O f5" in user.cursor)
        await user.press("escape", "+", "j")
        assert "1 Call chain" in user.text
        assert "accepted" in user.cursor
        await user.press("f5", "K")
        assert "1 Call chain" not in user.text
        assert "accepted" not in user.cursor


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("keys.toml", 'stpe = "s"', "there is no action named stpe"),
        ("keys.toml", 'step = "r"', "r would be both step and run_on"),
        ("keys.toml", 'step = "ctrl-s"', "step needs keys such as"),
        ("keys.toml", "step = ", "cannot be read"),
        ("theme", "sepia", "There is no theme named sepia"),
        ("themes/dark.toml", '[colours]\ntext = "reddish"', "A colour looks like"),
        ("themes/dark.toml", '[colours]\ntxt = "#ffffff"', "sets txt, which is no colour"),
    ],
)
async def test_a_bad_setting_is_named_and_the_app_still_opens(workbench_home, file, text, message):
    (workbench_home / "themes").mkdir()
    (workbench_home / file).write_text(text)
    async with using(size=(120, 40)) as user:  # so that no other text stands beside the message
        await user.until(lambda: message in user.words.replace("▌", ""))
        assert "Demos" in user.text


def test_the_list_of_keys_has_every_action_and_can_be_saved_as_it_is(workbench_home, capsys):
    (workbench_home / "keys.toml").write_text('step = "f10"')
    assert main(["keys"]) == 0
    listed = capsys.readouterr().out
    assert all(key.name in tomllib.loads(listed) for group in GROUPS.values() for key in group)
    (workbench_home / "keys.toml").write_text(listed)
    assert load_keymap().labels("step") == ["f10"]
    assert not Keymap().clash()
