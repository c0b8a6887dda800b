"""Whole verdicts on patches to a Python package, with its own tests."""

import json

import pytest

from tests.engine.driving import edited, judged, opened, run_to
from workbench.cli.main import main
from workbench.facts.stage import Stage
from workbench.project import propose_job

MARKS = b"""def marked(text):
    found = []
    for at, letter in enumerate(text):
        if letter == "*" and text[at + 1] != " ":
            letter = "<em>"
        found.append(letter)
    return "".join(found)
"""
DRIVER = "import sys\nimport marks\nprint(marks.marked(sys.stdin.buffer.read().decode('latin-1')))\n"
TESTS = """import unittest
import marks

class Marks(unittest.TestCase):
    def test_star(self):
        self.assertEqual(marks.marked("*a"), "<em>a")

    def test_nothing(self):
        self.assertEqual(marks.marked(""), "")
"""
INPUT = b"a long line, with *one mark and an end*"
RIGHT = edited("marks.py", MARKS, b'text[at + 1] != " "', b'text[at + 1 : at + 2].strip(" ")')


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    (tree / "marks.py").write_bytes(MARKS)
    (tree / "driver.py").write_text(DRIVER)
    (tree / "test_marks.py").write_text(TESTS)
    return tree


@pytest.fixture(scope="module")
def session(tree):
    job = propose_job("", tree, src=str(tree), input=INPUT, run="python3 driver.py")
    with opened(job) as session, pytest.MonkeyPatch.context() as patch:
        patch.setattr("workbench.judge.aim.MOST_RUNS", 150)
        run_to(session, Stage.PATCH)
        yield session


def test_the_obvious_tests_are_run_and_those_that_reach_the_patch_are_counted(session):
    patch = judged(session, RIGHT)
    assert (patch.status, patch.tally.handling, patch.tally.tests_through) == ("accepted", "whole", 1)


@pytest.mark.parametrize("error", [b"IndexError", b"Exception"])
def test_a_swallowed_error_is_seen_by_the_work_that_it_drops(session, error):
    catching = b'\n\ndef marked(text):\n    try:\n        return _marked(text)\n    except %s:\n        return ""\n'
    patch = judged(session, edited("marks.py", MARKS, MARKS, b"def _" + MARKS[4:] + catching % error))
    assert (patch.rejection, patch.tally.handling, patch.confidence.level) == (None, "lost", "low")


def test_running_out_of_time_is_unfinished_and_resume_goes_on(tree, tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.judge.aim.MOST_RUNS", 150)
    (tmp_path / "input").write_bytes(INPUT)
    (tmp_path / "patch").write_bytes(RIGHT)
    out = tmp_path / "out"
    given = ["--src", tree, "--run", "python3 driver.py", "--input", tmp_path / "input", "--patch", tmp_path / "patch"]
    assert main(list(map(str, ["verify", *given, "--test", "", "--max-runs", 150, "--out", out]))) == 1
    assert json.loads((out / "result.json").read_text())["status"] == "unfinished"
    assert "budget" in (out / "report.md").read_text()
    assert main(["resume", "--budget", "3600", "--out", str(out)]) == 0
