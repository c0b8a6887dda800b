"""The commit's test lies in the project's own suite, and works in a fresh clone."""

import subprocess
import sys

import pytest
from msgspec.structs import replace

from tests.engine.driving import opened
from tests.support import commit_all, git
from workbench.diffs import make_diff
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.job import Job
from workbench.facts.repair import Patch
from workbench.handover.apply import commit_to_branch
from workbench.handover.commit import draft_commit

ROWS = 'def second(row):\n    return row.split(",")[1]\n'
ROWS_FIX = ("rows.py", 'row.split(",")', '(row + ",-").split(",")')
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider tests"
C = '#include "row.h"\nint second(const char *row) { return row[1]; }\n'
C_DRIVER = '#include <stdlib.h>\n#include "row.h"\nint main(void) { return second(calloc(1, 1)); }\n'
JS = "exports.second = (row) => row.split(',')[1].trim();\n"
JS_DRIVER = "console.log(require('./rows').second(require('fs').readFileSync(0, 'utf8')));\n"
GO = 'package main\n\nimport (\n\t"io"\n\t"os"\n)\n\n'
GO += "func main() {\n\trow, _ := io.ReadAll(os.Stdin)\n\tprintln(row[3])\n}\n"
JAVA = (
    "public class Rows {\n    public static void main(String[] words) throws Exception {\n"
    "        System.out.println(System.in.readAllBytes()[3]);\n    }\n}\n"
)


def committed(tmp_path, files, fix, uncommitted=None, added=None, **job):
    """The draft for a patch, and a clone at its commit."""
    tree = tmp_path / "tree"

    def write(texts):
        for name, text in texts.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)

    write(files)
    commit_all(tree)
    write(uncommitted or {})
    file, old, new = fix
    changes = {file: (files[file].encode(), files[file].replace(old, new).encode())}
    changes |= {name: (None, text.encode()) for name, text in (added or {}).items()}
    patch = Patch(
        diff=make_diff(changes), summary="Mend it", gates=tuple(Gate(one, "passed", "") for one in PATCH_GATES)
    )
    with opened(Job(src=str(tree), **{"input": b"a\xc3\xa9"} | job)) as session:
        state = session.step()
        assert state.reproduction, state.problem
        draft = draft_commit(replace(state, patches=(patch,)), session.lab)
    commit_to_branch(tree, draft.branch, draft.changes, draft.message)
    git(tmp_path, "clone", "-q", "-b", draft.branch, "tree", "clone")
    return draft, tmp_path / "clone"


def assert_it_guards(clone, file, line):
    def status():
        done = subprocess.run(line, shell=True, cwd=clone, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert (after := status())[0] == 0, after[1]
    git(clone, "checkout", "-q", "HEAD^", "--", file)
    assert status()[0] == 1


def test_a_reporters_driver_moves_in_with_the_pytest_test(tmp_path):
    driver = {"repro.py": "import sys, rows\nprint(rows.second(open(sys.argv[1]).read()))\n"}
    files = {"rows.py": ROWS, "tests/test_old.py": "def test_old():\n    assert True\n"}
    draft, clone = committed(tmp_path, files, ROWS_FIX, driver, run="python3 repro.py @@")
    assert list(draft.changes) == ["rows.py", "tests/test_second_index_error.py", "tests/second_index_error_repro.py"]
    assert f'\nFixes: {git(clone, "rev-parse", "HEAD^").decode()[:12]} ("Change")\n' in draft.message
    assert_it_guards(clone, "rows.py", PYTEST)


def test_a_snippet_becomes_the_body_of_a_test(tmp_path):
    snippet = b"import rows\nprint(rows.second('a'))\n"
    draft, clone = committed(tmp_path, {"rows.py": ROWS}, ROWS_FIX, input=snippet, input_name="s.py", run="python3 @@")
    assert b"        print(rows.second('a'))\n" in draft.changes["tests/test_second_index_error.py"][1]
    assert_it_guards(clone, "rows.py", PYTEST)


@pytest.mark.parametrize(("argument", "is_enough"), [("a", True), ("a,b", False)])
def test_the_engineers_own_test_is_enough_only_if_it_fails_without_the_fix(tmp_path, argument, is_enough):
    own = (
        f"import unittest, rows\nclass T(unittest.TestCase):\n    def test(self):\n        rows.second({argument!r})\n"
    )
    files = {"rows.py": ROWS, "main.py": "import rows\nrows.second(input())\n"}
    draft, _ = committed(tmp_path, files, ROWS_FIX, added={"tests/test_mine.py": own}, run="python3 main.py")
    assert (draft.has_test, draft.test.startswith("tests/test_mine.py fails before")) == (True, is_enough)
    assert len(draft.changes) == (2 if is_enough else 3)


def test_c_gets_a_script(tmp_path):
    files = {"row.c": C, "row.h": "int second(const char *);\n"}
    fix = "row.c", "row[1]", "row[0] ? row[1] : 0"
    build = "$CC $CFLAGS -o repro repro.c row.c $LDFLAGS"
    _, clone = committed(tmp_path, files, fix, {"repro.c": C_DRIVER}, build=build, run="./repro @@")
    assert_it_guards(clone, "row.c", "tests/second-heap-buffer-overflow.sh --build")


def test_javascript_gets_one_for_node(tmp_path):
    fix = "rows.js", "[1].trim()", "[1]?.trim()"
    _, clone = committed(tmp_path, {"rows.js": JS, "main.js": JS_DRIVER, "test/.keep": ""}, fix, run="node main.js")
    assert_it_guards(clone, "rows.js", "node --test")


def test_go_gets_one_in_the_failing_package(tmp_path):
    files = {"go.mod": "module rows\n\ngo 1.19\n", "main.go": GO}
    draft, _ = committed(tmp_path, files, ("main.go", "row[3]", "len(row)"), build="go build -o rows .", run="./rows")
    assert draft.test.startswith("main_index_out_of_bounds_test.go fails before")


@pytest.mark.parametrize(("folder", "suffix"), [("src/test/java", "Test.java"), ("docs", ".sh")])
def test_java_gets_junit_or_with_no_suite_a_script(tmp_path, folder, suffix):
    files = {"Rows.java": JAVA, f"{folder}/.keep": ""}
    draft, _ = committed(tmp_path, files, ("Rows.java", "[3]", ".length"), build="javac Rows.java", run="java Rows")
    assert f"{suffix} fails before" in draft.test
