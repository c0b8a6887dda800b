"""A session works on the tree as it was when it began."""

import fcntl
import os
import shutil
from contextlib import closing

import pytest

from tests.cli.conftest import run
from tests.support import commit_all, contents, git
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.handover.apply import apply_to_tree
from workbench.handover.files import write_handover
from workbench.runtime.scratch import LOCK, Scratch, swept_scratch
from workbench.runtime.survey import survey
from workbench_sessions.export import Recording
from workbench_sessions.session import Session
from workbench_sessions.shelf import recent_sessions

BUGGY = """\
def value(line):
    parts = line.split("=")
    if not line:
        return ""
    return parts[1]
"""
DRIVER = "import sys\n\nfrom kv import value\n\nfor line in open(sys.argv[1]).read().split():\n    print(value(line))\n"
UNFINISHED = "# my unfinished work\n"


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def job(tmp_path):
    plant(tmp_path / "src", {"kv.py": BUGGY, "driver.py": DRIVER})
    return Job(src=str(tmp_path / "src"), input=b"a=1\nb\n", run="python3 driver.py @@", budget=3600, use_skills=False)


def step_to(session, stage):
    while session.state.stage is not stage:
        assert not session.step().problem


def test_an_edit_during_a_repair_is_kept_and_nothing_later_sees_it(job, tmp_path):
    source = tmp_path / "src/kv.py"
    with closing(Session.create(job)) as session:
        step_to(session, Stage.CONTRAST)
        source.write_text(UNFINISHED + BUGGY)
        state = session.finish()
        assert "You have changed kv.py" in state.note and state.exploration.trigger.line == 5
        assert b"unfinished" not in state.accepted.diff
        with pytest.raises(BadInput, match="has changed since"):
            apply_to_tree(state)
        assert source.read_text() == UNFINISHED + BUGGY

    source.write_text(BUGGY)
    apply_to_tree(state)
    with closing(Session.open(session.path)) as resumed:
        assert "test_workbench_regression.py" in {
            path.name for path in write_handover(resumed.state, resumed.lab, tmp_path / "out")
        }
    assert run(tmp_path, "sessions", "export", "all.session", "--yes").returncode == 0
    assert run(tmp_path, "learn", "new", "lesson").returncode == 0
    assert Recording.read(tmp_path / "all.session").sources["kv.py"].decode() == BUGGY
    assert (tmp_path / "lesson/src/kv.py").read_text() == BUGGY != source.read_text()


def test_sessions_share_the_files_that_have_not_changed(job, tmp_path):
    with closing(Session.create(job)) as first:
        source = tmp_path / "src/kv.py"
        times = source.stat()
        source.write_text(BUGGY.replace("[1]", "[0]"))
        os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
        with closing(Session.create(job)) as second:
            old, new = first.snapshot.root, second.snapshot.root
            assert (old / "driver.py").samefile(new / "driver.py")
            assert ("[1]" in (old / "kv.py").read_text(), "[0]" in (new / "kv.py").read_text()) == (True, True)
    assert run(tmp_path, "sessions", "remove", first.name).returncode == 0
    assert (old.exists(), (new / "driver.py").read_text()) == (False, DRIVER)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_session_that_kept_no_tree_goes_on_only_if_the_tree_still_fits(job, tmp_path, is_edited):
    with closing(Session.create(job)) as session:
        step_to(session, Stage.CONTRAST)
        shutil.rmtree(session.snapshot.folder)
    if is_edited:
        (tmp_path / "src/kv.py").write_text(UNFINISHED + BUGGY)
    with closing(Session.open(session.path)) as old:
        assert old.state.exploration.trigger.line == 5
        if is_edited:
            with pytest.raises(BadInput, match="has changed since this session began"):
                old.step()
        else:
            assert old.step().first_values


def test_a_tree_that_cannot_be_copied_leaves_no_session(job, workbench_home, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copy2", full)
    with pytest.raises(BadInput, match="cannot be copied: No space left on device"):
        Session.create(job)
    assert (recent_sessions(), list((workbench_home / "sessions").iterdir())) == ([], [])


def test_every_kind_of_ignore_rule_counts(tmp_path):
    top = tmp_path / "top"
    plant(top, {".gitignore": "*.key\nbuild/\n", "lib/a.c": "", "lib/forced.key": "", "lib/sub/b.c": ""})
    plant(top / "lib/sub", {".gitignore": "own.txt\n"})
    commit_all(top / "lib/sub")
    git(top, "init", "-q")
    git(top, "add", "-f", "lib/forced.key")
    plant(top, {".git/info/exclude": "notes\n", "lib/notes": "", "lib/x.key": "", "lib/build/y.h": ""})
    plant(top / "lib", {"only/one.key": "", "only/two.key": "", "sub/own.txt": "", "env/pyvenv.cfg": "", "new.c": ""})
    found = survey(top / "lib")
    assert sorted(found.ignored) == ["build", "notes", "only/one.key", "only/two.key", "sub/own.txt", "x.key"]
    assert sorted(found.files) == ["a.c", "forced.key", "new.c", "sub/.gitignore", "sub/b.c"]
    assert found.packages == ["env"]


def test_a_tree_inside_an_ignored_folder_goes_by_its_own_rules(tmp_path):
    plant(tmp_path, {".gitignore": "vendor/\n", "vendor/lib/a.txt": "", "vendor/lib/.env": "", "vendor/lib/made.c": ""})
    plant(tmp_path, {"vendor/lib/.gitignore": ".env\nmade.c\n"})
    git(tmp_path, "init", "-q")
    found = survey(tmp_path / "vendor/lib")
    assert (sorted(found.files), found.ignored) == ([".gitignore", "a.txt", "made.c"], [".env"])


def test_a_sweep_removes_only_the_work_folders_of_dead_workbenches(workbench_home):
    plant(workbench_home / "scratch", {"tmp-mine/notes": "mine", f"tmpdead/{LOCK}": "", f"tmpbusy/{LOCK}": ""})
    with (workbench_home / "scratch/tmpbusy" / LOCK).open("r+") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # on a file, which NFS locks for every host
        with closing(Scratch()) as live, swept_scratch() as scratch:
            left = {path.name for path in scratch.iterdir() if path.is_dir()}
    assert left == {"tmp-mine", "tmpbusy", live.folder.name}
    assert contents(workbench_home / "scratch/tmp-mine") == {"notes": b"mine"}
