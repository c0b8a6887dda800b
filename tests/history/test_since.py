"""`since` on small histories. The program is a Python script, so that a commit costs little to build."""

import json
import os

import pytest

from tests.support import commit_all, contents, git
from workbench.cli.main import main
from workbench.diffs.bisect import Bisection
from workbench.diffs.history import History

GOOD = 'def second(row):\n    cells = row.split(",") + [""]\n    return cells[1]\n'
BAD = GOOD.replace(' + [""]', "")
OTHER_CRASH = GOOD.replace('+ [""]', "+ None")
DRIVER = "import sys\nfrom {} import second\nprint(second(sys.stdin.read()))\n"
REPORT = (
    'Traceback (most recent call last):\n  File "/x/rows.py", line 3, in second\nIndexError: list index out of range\n'
)


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.first = self.commit(**{"rows.py": GOOD, "main.py": DRIVER.format("rows"), "build.sh": ""})

    def commit(self, **files):
        for name, text in (files or {"notes": os.urandom(8).hex()}).items():
            (self.root / name).write_text(text)
        return commit_all(self.root)

    def pass_time(self, commits):
        return [self.commit() for _ in range(commits)]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def since(tmp_path, capsys):
    (tmp_path / "crash").write_text("a")
    (tmp_path / "report").write_text(REPORT)

    def run(root):
        before = contents(root)
        given = ["--src", root, "--input", tmp_path / "crash", "--build", "sh build.sh", "--run", "python3 main.py"]
        status = main(["since", str(tmp_path / "report"), *map(str, given), "--max-runs", "600", "--json"])
        assert contents(root) == before, "the repository is left as it was, .git included"
        printed = capsys.readouterr()
        return status, json.loads(printed.out or "{}"), printed.err

    return run


def test_the_last_change_to_the_failing_line_is_confirmed_in_two_builds_across_a_rename(project, since):
    project.commit(**{"rows.py": GOOD.replace("[1]", "[-1]").replace(' + [""]', "")})
    git(project.root, "tag", "v1")
    project.pass_time(2)
    bad = project.commit(**{"rows.py": BAD})
    git(project.root, "tag", "v2")
    git(project.root, "mv", "rows.py", "table.py")
    project.commit(**{"main.py": DRIVER.format("table")})
    project.pass_time(2)
    status, found, _ = since(project.root)
    assert (status, found["first_bad"]["commit"]["id"], found["builds"]) == (0, bad, 2)
    assert (found["first_bad"]["tags"], found["cure"]) == (["v2"], None)


def test_another_crash_and_a_broken_build_are_not_taken_for_the_failure_and_a_later_cure_is_named(project, since):
    project.commit(**{"rows.py": OTHER_CRASH})
    project.commit(**{"rows.py": GOOD, "build.sh": "exit 1"})
    project.commit(**{"build.sh": ""})
    bad = project.commit(**{"rows.py": BAD})
    old = project.commit()
    project.commit(**{"rows.py": OTHER_CRASH})
    project.commit(**{"rows.py": BAD})
    cure = project.commit(**{"rows.py": GOOD})
    git(project.root, "tag", "v3")
    git(project.root, "checkout", "-q", old)
    status, found, printed = since(project.root)
    assert (status, found["first_bad"]["commit"]["id"], found["cure"]["commit"]["id"]) == (0, bad, cure)
    assert "First tag with the cure: v3" in printed


def test_a_report_that_the_tree_has_already_cured(project, since):
    bad = project.commit(**{"rows.py": BAD})
    cure = project.commit(**{"rows.py": GOOD})
    project.pass_time(2)
    status, found, _ = since(project.root)
    assert (status, found["first_bad"]["commit"]["id"], found["cure"]["commit"]["id"]) == (0, bad, cure)


@pytest.mark.parametrize(
    ("parent", "why"), [({"rows.py": OTHER_CRASH}, "fails otherwise"), ({"build.sh": "exit 1"}, "does not build")]
)
def test_a_parent_that_cannot_tell_leaves_a_doubt(project, since, parent, why):
    project.commit(**parent)
    bad = project.commit(**{"rows.py": BAD, "build.sh": ""})
    status, found, _ = since(project.root)
    assert (status, found["first_bad"]["commit"]["id"], why in found["first_bad"]["doubt"]) == (1, bad, True)


def test_a_shallow_clone_and_no_git_at_all(project, since, tmp_path):
    project.commit(**{"rows.py": BAD})
    project.pass_time(2)
    git(tmp_path, "clone", "-q", "--depth=2", f"file://{project.root}", "shallow")
    status, found, _ = since(tmp_path / "shallow")
    assert (status, "git fetch --unshallow" in found["first_bad"]["doubt"]) == (1, True)
    (project.root / ".git").rename(tmp_path / "gone")
    status, _, printed = since(project.root)
    assert (status, "is not in a git repository" in printed) == (2, True)


def bisected(project, tmp_path, bad, broken=()):
    """With no suspect, and with no build: a commit is bad if it has `bad`."""
    history, tested = History(project.root, tmp_path / "history"), set()

    def test(commit):
        tested.add(commit)
        return "does not build" if commit in broken else "bad" if history.has(commit, bad) else "good"

    turn = Bisection(history, test, history.head).run([])
    return turn.commit.id, turn.doubt, len(tested)


def test_a_commit_on_a_merged_branch_is_found(project, tmp_path):
    fork = project.pass_time(3)[-1]
    git(project.root, "checkout", "-q", "-b", "side")
    side = [project.commit(side=str(number)) for number in range(4)]
    git(project.root, "checkout", "-q", "-b", "trunk", fork)
    project.pass_time(4)
    git(project.root, "merge", "-q", "--no-edit", "side")
    project.pass_time(2)
    assert bisected(project, tmp_path, side[2])[:2] == (side[2], "")


@pytest.mark.parametrize(("bad", "broken", "named"), [(3, (8, 36), 3), (37, (0, 34), 37), (20, (4, 34), 34)])
def test_a_long_stretch_that_does_not_build_is_passed_over(project, tmp_path, bad, broken, named):
    commits = [project.first, *project.pass_time(39)]
    found, doubt, builds = bisected(project, tmp_path, commits[bad], commits[slice(*broken)])
    assert (found, bool(doubt)) == (commits[named], bad != named)
    assert builds < len(range(*broken)), "git alone would try each of them"


def test_no_session_is_on_the_shelf_for_a_kill_to_leave(project, since, workbench_home):
    project.commit(**{"rows.py": BAD})
    assert since(project.root)[0] == 0
    assert not (workbench_home / "sessions").exists()
