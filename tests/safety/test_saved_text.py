"""Files as people save them, and a user who has no home."""

import codecs
import os
import pwd

import pytest

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.home import home, user_home, user_name
from workbench.model.prompts import prompt
from workbench.project.config import read_config, save_config
from workbench.settings import read_settings
from workbench.skills.store import find_skill
from workbench_sessions.batch.manifest import read_manifest
from workbench_sessions.workshop.lesson import Lesson, find_lesson
from workbench_sessions.workshop.progress import load_progress
from workbench_widgets.keys import Keymap, load_keymap

MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}


@pytest.fixture(params=MARKS)
def saved(request):
    return lambda text: MARKS[request.param] + text.replace("\n", "\r\n").encode(request.param)


def test_every_file_is_read_by_its_mark(saved, workbench_home):
    lesson = find_lesson("1")
    files = {
        "config.toml": '[model]\nname = "é"\n',
        "keys.toml": 'help = "f12"\n',
        "progress.json": '{"version": 1, "current": "é"}',
        "prompts/own.md": "é\né\n",
        "skills/corrections/own.md": '+++\ntitle = "é"\n+++\n',
        "crashes.toml": '[[crash]]\nname = "é"\n',
        "lesson.toml": (lesson.folder / "lesson.toml").read_text(),
        "lesson.md": (lesson.folder / "lesson.md").read_text(),
    }
    for name, text in files.items():
        (workbench_home / name).parent.mkdir(parents=True, exist_ok=True)
        (workbench_home / name).write_bytes(saved(text))
    [task], _ = read_manifest(workbench_home / "crashes.toml", workbench_home, {})
    assert {read_settings().model.name, load_progress().current, find_skill("own").header.title, task.name} == {"é"}
    assert (prompt("own"), Lesson.read(workbench_home).rule) == ("é\né", lesson.rule)
    assert vars(load_keymap()) == vars(Keymap({"help": "f12"}))


def test_the_config_is_saved_as_it_was_found(saved, tmp_path):
    path = tmp_path / "workbench.toml"
    path.write_bytes(saved('# café\nversion = 1\nrun = "old"\n'))
    (tmp_path / "link").hardlink_to(path)
    save_config(Job(src=str(tmp_path), run="new", test="check"))
    assert (tmp_path / "link").read_bytes() == saved('# café\nversion = 1\nrun = "new"\ntest = "check"\n')
    assert read_config(tmp_path) == {"run": "new", "test": "check"}


def test_a_user_with_no_home_and_no_name(monkeypatch, workbench_home, tmp_path):
    nobody = max(entry.pw_uid for entry in pwd.getpwall()) + 1
    monkeypatch.setattr(os, "getuid", lambda: nobody)
    for name in ("HOME", "XDG_DATA_HOME", "LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    assert (user_home(), user_name(), home()) == (None, f"user {nobody}", workbench_home)
    monkeypatch.delenv("WORKBENCH_HOME")
    with pytest.raises(BadInput, match="Set WORKBENCH_HOME"):
        home()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert home() == tmp_path / "workbench"
