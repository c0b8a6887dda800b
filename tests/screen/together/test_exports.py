import contextlib
import shutil
import sqlite3
import zlib

import msgspec
import pytest

from tests.cli.conftest import run
from tests.screen.driving import using
from workbench.errors import BadInput
from workbench.facts.stage import Stage
from workbench_sessions import journal
from workbench_sessions.export import Recording
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session, recent_sessions
from workbench_widgets.replay import Replay


@pytest.fixture
def exported(repaired, tmp_path):
    repaired.close()
    done = run(tmp_path, "sessions", "export", "out.session", "--yes")
    assert "whole source files: main.c, query.c" in done.stdout
    return tmp_path / "out.session"


def test_an_export_says_what_it_holds_and_waits_to_be_confirmed(staged, tmp_path):
    staged.close()
    done = run(tmp_path, "sessions", "export", "out.session", "--no-source")
    assert (done.returncode, "whole source files: none" in done.stdout, "--yes" in done.stderr) == (2, True, True)
    assert not (tmp_path / "out.session").exists()


async def test_an_export_replays_without_the_tree_or_any_tool(exported, monkeypatch):
    recording = Recording.read(exported)
    shutil.rmtree(recording.timeline.state.job.src)
    monkeypatch.setenv("PATH", "")
    async with using(Replay(recording), wait=False) as user:
        await user.sees("Replay: step 2 of")
        await user.press("space")
        await user.sees("Replay: step 3 of")
        await user.press("r")
        await user.sees("✓ accepted")
        await user.sees("read_word")
        await user.until(lambda: user.app.repair.source.listing)
        await user.press("A")
        await user.sees("This is a replay")
        await user.press("z")
        await user.sees("▸Learn")


def test_an_imported_session_runs_nothing_until_its_commands_are_confirmed(exported, tmp_path, monkeypatch):
    tree = Recording.read(exported).timeline.state.job.src
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "other"))
    assert run(tmp_path, "sessions", "import", exported).returncode == 0
    assert "patched    heap-buffer-overflow in hex_byte" in run(tmp_path, "sessions").stdout
    for name in ((), (exported,)):
        assert "can only be replayed" in run(tmp_path, "resume", *name, "--out", "out").stderr
    asked = run(tmp_path, "sessions", "import", exported, "--src", tree)
    assert ("./query @@" in asked.stdout, len(recent_sessions())) == (True, 1)
    run(tmp_path, "sessions", "import", exported, "--src", tree, "--yes")
    with contextlib.closing(Session.open(find_session())) as session:
        assert (session.state.stage, session.state.job.sandbox) == (Stage.REPRODUCE, "bubblewrap")
    assert "2 sessions start with" in run(tmp_path, "sessions", "remove", "query").stderr
    assert run(tmp_path, "sessions", "remove", session.name).returncode == 0
    assert len(recent_sessions()) == 1


def packed(kind="step", **changes):
    fields = {name: msgspec.Raw(msgspec.msgpack.encode(value)) for name, value in changes.items()}
    return zlib.compress(msgspec.msgpack.encode(journal.Entry(kind=kind, stage=Stage.LEARN, changes=fields)))


@pytest.mark.parametrize(
    "row",
    [
        packed("redo"),
        packed(nothing=1),
        packed(runs="many"),
        packed(contrast={"twin": 5}),
        b"x",
        7,
        zlib.compress(bytes(2 << 20)),
    ],
    ids=range(7),
)
def test_a_hostile_session_file_gets_a_message(staged, row, monkeypatch):
    monkeypatch.setattr(journal, "UNPACKED_BYTES", 1 << 20)
    staged.close()
    Recording.read(staged.path)
    with contextlib.closing(sqlite3.connect(staged.path, isolation_level=None)) as database:
        database.execute("INSERT INTO entries VALUES (1000, ?)", (row,))
    with pytest.raises(BadInput):
        Recording.read(staged.path)
