"""What each released format has stored. Later releases must open these files, so none is ever edited or removed."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from tests.support import contents
from workbench.errors import BadInput
from workbench.project.config import read_config
from workbench.settings import read_settings
from workbench.skills.record import parse
from workbench.skills.store import find_skill, list_skills
from workbench.text import text_of
from workbench_sessions.export import Recording
from workbench_sessions.journal import changes_between
from workbench_sessions.session import Session
from workbench_sessions.workshop.lesson import Lesson

FIRST = Path(__file__).with_name("1")
READERS = {
    "workbench.toml": lambda home: read_config(home),
    "config.toml": lambda home: read_settings(),
    "lesson/lesson.toml": lambda home: Lesson.read(home / "lesson"),
    "skills/corrections/chosen.md": lambda home: find_skill("chosen"),
}


@pytest.fixture
def stored(workbench_home):
    return shutil.copytree(FIRST, workbench_home, dirs_exist_ok=True)


def test_a_session_opens_whole(stored):
    with closing(Session.open(stored / "query.session")) as session:
        state, kinds = session.state, {entry.kind for entry in session.entries}
        assert kinds == {"open", "step", "approve", "correct", "undo", "redo", "note"}
        assert (state.accepted.confidence.level, state.exploration.trigger.function) == ("high", "hex_byte")
        assert state.contrast.sites and state.corrections and len(state.accepted.gates) == 9
        while session.undo():
            pass
        assert session.state.reproduction is None


def test_an_export_opens_whole():
    recording = Recording.read(FIRST / "guests.export")
    state = recording.timeline.state
    assert (state.accepted.confidence.level, state.exploration.trigger.function) == ("medium", "rooms_of")
    assert recording.sources.keys() == {"driver.py", "guests.py"}


def is_within(stored, read):
    """Whether all that was stored is there, beside the fields that are new."""
    if isinstance(stored, dict):
        return all(key in read and is_within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) <= len(read) and all(map(is_within, stored, read))
    return stored == read


@pytest.mark.parametrize("file", ["query.session", "guests.export"])
def test_no_stored_field_is_dropped(stored, file):
    """msgspec passes over a field that it does not know, so one that is renamed would be lost in silence."""
    state = None
    for entry in Recording.read(stored / file).timeline.entries:
        state = entry.applied_to(state)
        read = changes_between(None, state)
        for name, raw in entry.changes.items():
            assert is_within(msgpack.decode(raw), msgpack.decode(read[name])), name


def test_a_session_with_its_own_copy_of_the_tree_opens_whole(workbench_home):
    shutil.copytree(FIRST.with_name("2"), workbench_home, dirs_exist_ok=True)
    with closing(Session.open(workbench_home / "bill.session")) as session:
        state = session.state
        assert (state.job.form, state.job.expect, state.reproduction.rate) == ("script", "0", (10, 10))
        assert (state.accepted.tally.unseen, state.accepted.confidence.level) == (6, "medium")
        assert session.lab.sources.code().function(state.exploration.trigger).name == "share"


def test_skills_a_lesson_and_config_open_whole(stored):
    skills, broken = list_skills()
    assert ({skill.store for skill in skills}, broken) == ({"corrections", "experiences", "mutations"}, [])
    assert find_skill("chosen").header.effect.condition
    assert Lesson.read(stored / "lesson").job().run
    assert read_config(stored).keys() == {"build", "run", "test", "corpus", "cc", "sanitize", "timeout", "budget"}
    assert read_settings().model.cost(1_000_000, 0) == 2


@pytest.mark.parametrize("file", READERS)
def test_a_file_from_a_newer_release_is_refused_untouched(stored, file):
    path = stored / file
    path.write_text(path.read_text().replace("version = 1", "version = 2\nnew = 1").replace("format = 1", "format = 2"))
    before = contents(stored)
    with pytest.raises(BadInput, match="newer workbench"):
        READERS[file](stored)
    assert contents(stored) == before


def test_a_session_from_a_newer_release_is_refused_untouched(stored):
    with closing(sqlite3.connect(stored / "query.session")) as database:
        database.execute("PRAGMA user_version = 3")
    before = contents(stored)
    with pytest.raises(BadInput, match="newer workbench"):
        Session.open(stored / "query.session")
    assert contents(stored) == before


@given(
    st.sampled_from(list(READERS)), st.floats(0, 1), st.integers(0, 12), st.text("[]\"'=.\n#\\0-9 ab{}+", max_size=6)
)
def test_a_damaged_file_is_read_or_named(stored, file, share, length, noise):
    text = (FIRST / file).read_text()
    at = int(share * min(len(text), 1200))
    (stored / file).write_text(text[:at] + noise + text[at + length :])
    try:
        assert READERS[file](stored) is not None
    except BadInput as error:
        assert error.cause.endswith(".")


@given(st.booleans(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\n", "\n\n"]), st.sampled_from(["", " "]))
def test_a_skill_is_the_same_from_any_editor(mark, line_end, last, trailing):
    text = (FIRST / "skills/corrections/chosen.md").read_text()
    saved = "\ufeff" * mark + (text.rstrip() + last).replace("+++\n", f"+++{trailing}\n").replace("\n", line_end)
    clean, read = (parse("chosen", "corrections", text_of(one.encode())) for one in (text, saved))
    assert (read.header, read.body) == (clean.header, clean.body)
