"""The manual's commands are typed into a real terminal, in the order of its pages, and its examples are read."""

import itertools
import json
import re
import shlex
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import msgspec
import pytest

from tests.screen.terminal import Tmux
from workbench.cli.arguments import COMMANDS, whole_parser
from workbench.settings import Settings
from workbench.skills.record import FRONT_MATTER, Header
from workbench_sessions.workshop.lesson import Plan

ROOT = Path(__file__).parents[2]
# Each page goes on in the folder that the one before has left.
PAGES = [*(ROOT / f"docs/{name}.md" for name in ("fix", "judge", "agents", "teach", "reference")), ROOT / "README.md"]
EVERY_PAGE = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
STUCK_SECONDS = 900
SHELL = "PS1='status $? of $number. ' bash --norc --noediting"  # so that ctrl+u drops any key that an app left


def blocks(language, pages=PAGES):
    return [text for page in pages for text in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]


def typed_lines():
    for page in PAGES:
        for block in blocks("sh", [page]):
            # These two install packages, and one of them is this very run.
            yield from re.sub(r"(?m)^make (?=demo|test)", f"make --dry-run -C {ROOT} ", block).splitlines()
        for script in blocks("python", [page]):
            yield f"python -c {shlex.quote(f'exec({script!r})')}"


def status_of(terminal, number, line):
    """An app is left by its keys once it has drawn itself, and `watch` by Ctrl-C."""
    terminal("send-keys", "C-u", f"number={number}; clear; {line}", "Enter")
    if "Ctrl-C" in line:
        terminal.press(then="Ctrl-C ends.")
        terminal("send-keys", "C-c")
    ways_out = itertools.cycle(("Escape", "q"))
    deadline = time.monotonic() + STUCK_SECONDS
    while not (ended := re.search(rf"status (\d+) of {number}\.", screen := terminal("capture-pane", "-p"))):
        assert time.monotonic() < deadline, screen
        if terminal("display", "-p", "#{alternate_on}").strip() == "1":
            terminal("send-keys", next(ways_out))
        time.sleep(0.2)
    assert "Traceback" not in screen, screen
    return int(ended[1]), screen


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "reader")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.invalid")
    terminal = Tmux(tmp_path / "socket")
    terminal("new-session", "-d", "-x", "160", "-y", "48", "-c", ROOT, SHELL)
    terminal.press(then="status 0")
    yield terminal
    terminal.stop()


def test_every_command_ends_as_the_manual_says(terminal):
    for number, line in enumerate(dict.fromkeys(typed_lines())):
        status, screen = status_of(terminal, number, line)
        assert status == int("exits with 1" in line or "Ctrl-C" in line), f"{line}\n{screen}"


def test_the_examples_of_files_are_read_by_the_product():
    settings, servers, lesson = map(tomllib.loads, blocks("toml"))
    assert msgspec.convert(settings, Settings).model.max_tokens == Settings().model.max_tokens
    assert servers["mcp_servers"]["workbench"]["args"][0] in COMMANDS
    assert msgspec.convert(lesson, Plan).question[0].place.line == 14
    [skill] = blocks("markdown")
    assert msgspec.convert(tomllib.loads(FRONT_MATTER.match(skill)[1]), Header).effect.place == "caller"
    [hooks] = map(json.loads, blocks("json"))
    for [event] in hooks["hooks"].values():
        assert whole_parser().parse_args(event["hooks"][0]["command"].split()[1:]).gate


def test_it_names_every_command_and_no_option_that_is_not_there():
    manual = "".join(page.read_text() for page in PAGES)
    assert [command for command in COMMANDS if not re.search(rf"(workbench |`){command}\b", manual)] == []
    script = subprocess.check_output([Path(sys.executable).with_name("workbench"), "completion", "bash"], text=True)
    assert set(re.findall(r"`(--[a-z][a-z-]+)", manual)) <= set(re.findall(r"--[a-z][a-z-]+", script))


@pytest.mark.parametrize("page", EVERY_PAGE, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in target.read_text().lower(), f"{file}#{heading}"
