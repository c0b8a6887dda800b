"""The project's own tests are compared one by one, by their JUnit XML."""

import re

import pytest
from msgspec.structs import replace

from tests.engine.driving import gate_on, opened, run_to
from workbench.diffs import make_diff
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.stages.values import subject_of

TOOL = b"def third(text):\n    return text[2]\n"
DRIVER = "import sys\nimport tool\nprint(tool.third(sys.stdin.read()))\n"
TESTS = """import tool

def test_long():
    assert tool.third("abcd") == "c"

def test_that_has_always_failed():
    assert tool.third("abc") == "z"
"""
SILENT_PYTEST = "/usr/bin/python3 -m pytest > /dev/null"  # so that only the XML can name a test


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    (tree / "tool.py").write_bytes(TOOL)
    (tree / "driver.py").write_text(DRIVER)
    (tree / "test_tool.py").write_text(TESTS)
    with opened(Job(src=str(tree), input=b"a", run="python3 driver.py", test=SILENT_PYTEST)) as session:
        run_to(session, Stage.EXPLORE)
        yield session


def gate_for(session, subscript):
    return gate_on(session, "tests", make_diff({"tool.py": (TOOL, TOOL.replace(b"[2]", subscript))}), ())


def test_a_test_that_failed_before_is_not_held_against_a_patch(session):
    gate = gate_for(session, b"[2:3]")
    assert gate.verdict == "passed" and "failed before" in gate.reason


def test_a_test_that_a_patch_breaks_is_named(session):
    gate = gate_for(session, b"[2:]")
    assert (gate.verdict, gate.witness.happened) == ("rejected", "test_tool.test_long")


@pytest.mark.parametrize(
    ("script", "happened"),
    [
        ("echo 1..2; echo not ok 1 - old; {same} && echo ok 2 - long || echo 'ok 2 - long # SKIP'", "long"),
        ("echo 'old FAILED'; {same} || exit 1; echo 'long PASSED'; exit 1", "long"),
        ("echo 'old FAILED'; {same} || kill -ABRT $$; exit 1", "old FAILED"),
    ],
    ids=["skipped in TAP", "never reached", "the suite dies"],
)
def test_a_test_that_no_longer_runs_is_broken_too(session, monkeypatch, script, happened):
    same = """python3 -c 'import tool, sys; sys.exit(tool.third("abcd") != "c")'"""
    subject = subject_of(session.state, session.lab)
    monkeypatch.setattr(subject.builds.bench, "job", replace(subject.job, test=script.format(same=same)))
    subject.forget("tests before")
    gate = gate_for(session, b"[2:]")
    subject.forget("tests before")
    assert gate.verdict == "rejected" and gate.witness.happened.startswith(happened)


def test_pytest_rewrites_the_asserts_of_the_tests_and_not_those_of_its_plugins(session):
    files = {
        "plug.py": b"",
        "plug-1.dist-info/METADATA": b"Name: plug\nVersion: 1\n",
        "plug-1.dist-info/RECORD": b"plug.py,,\n",
        "plug-1.dist-info/entry_points.txt": b"[pytest11]\nplug = plug\n",
        "test_loaders.py": b"import plug\ndef test_it(): print(type(plug.__loader__), type(__loader__))",
    }
    subject = subject_of(session.state, session.lab)
    finished = subject.builds.run_in_copy(subject.program, "/usr/bin/python3 -m pytest -s test_loaders.py", files)
    assert re.search("SourceFileLoader.*AssertionRewritingHook", finished.text), finished.text
