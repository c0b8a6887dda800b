"""Stack traces, as the real runtimes and test runners print them."""

import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reports.test_paste import PREFIXES
from workbench.reports import read_report

JUNIT = "/usr/share/java/junit4.jar"
PYTHON = "def first(row):\n    return row[0]\n\ndef outer():\n    first([])\n"
NODE = "function first(row) {\n  return row.name;\n}\nfunction outer() { first(null); }\n"
GO = "package main\nfunc first(row []int) int { return row[0] }\nfunc outer() { first(nil) }\n"
JAVA = (
    "class Rows {\n  static int first(int[] row) { return row[0]; }\n  static void outer() { first(new int[0]); }\n}\n"
)
# Each fails on line 2, in `first`, called from `outer`.
PROGRAMS = {
    "python": ("index-out-of-bounds", "$PYTHON a.py", {"a.py": PYTHON + "outer()"}),
    "python chain": (
        "index-out-of-bounds",
        "$PYTHON a.py",
        {"a.py": PYTHON + "try:\n    int('x')\nexcept ValueError:\n    outer()"},
    ),
    "python group": (
        "index-out-of-bounds",
        "$PYTHON a.py",
        {
            "a.py": PYTHON
            + "try:\n    outer()\nexcept Exception as e:\n    kept = e\nraise ExceptionGroup('all', [kept])"
        },
    ),
    "pytest": (
        "index-out-of-bounds",
        "$PYTHON -m pytest -p no:cacheprovider test_a.py",
        {"test_a.py": PYTHON + "def test_it():\n    outer()"},
    ),
    "faulthandler": (
        "hang",
        "$PYTHON a.py",
        {
            "a.py": PYTHON.replace("return row[0]", "dump_traceback_later(0.2, exit=True); sleep(30)")
            + "from faulthandler import *\nfrom time import sleep\nouter()"
        },
    ),
    "node": ("null-dereference", "node a.js", {"a.js": NODE + "outer();"}),
    "node module with a cause": (
        "null-dereference",
        "node a.mjs",
        {"a.mjs": NODE + "await null;\ntry { outer(); } catch (cause) { throw new Error('wrapped', { cause }); }"},
    ),
    "node --test": (
        "null-dereference",
        "node --test a.js",
        {"a.js": NODE + "require('node:test')('it', () => outer());"},
    ),
    "go": ("index-out-of-bounds", "go run a.go", {"a.go": GO + "func main() { outer() }"}),
    "go test": (
        "index-out-of-bounds",
        "go test -vet=off a.go a_test.go",
        {"a.go": GO, "a_test.go": 'package main\nimport "testing"\nfunc TestIt(t *testing.T) { outer() }'},
    ),
    "java with a cause": (
        "index-out-of-bounds",
        "javac A.java && java A",
        {
            "A.java": JAVA + "public class A { public static void main(String[] a) {"
            "try { Rows.outer(); } catch (Exception e) { throw new IllegalStateException(e); } } }"
        },
    ),
    "junit": (
        "index-out-of-bounds",
        f"javac -cp {JUNIT} A.java && java -cp .:{JUNIT} org.junit.runner.JUnitCore A",
        {"A.java": JAVA + "public class A { @org.junit.Test public void it() { Rows.outer(); } }"},
    ),
}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    @cache
    def run(name):
        _, line, files = PROGRAMS[name]
        folder = tmp_path_factory.mktemp("trace")
        for file, text in files.items():
            (folder / file).write_text(text + "\n")
        line = line.replace("$PYTHON", sys.executable)
        return subprocess.run(f"({line}) 2>&1", shell=True, cwd=folder, capture_output=True, text=True).stdout

    return run


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_trace_gives_the_kind_and_the_innermost_frames_however_it_is_pasted(printed, name):
    failure = read_report(printed(name))
    assert failure.kind == PROGRAMS[name][0], printed(name)
    assert [frame.function.rpartition(".")[2] for frame in failure.frames[:2]] == ["first", "outer"]
    assert failure.frames[0].line == 2
    for prefix in PREFIXES:
        pasted = "".join(f"{prefix}{line}\r\n" for line in printed(name).splitlines())
        assert read_report(f"It failed again:\n```\n{pasted}```\n") == failure, prefix


@given(name=st.sampled_from(["python group", "node module with a cause"]), data=st.data())
def test_a_damaged_trace_never_breaks_the_reader(printed, name, data):
    lines = [*printed(name).splitlines(), "goroutine 1 [running]:", "\t... 3 more", "\tat a.B.c(B.java:1)", "E   x"]
    text = "\n".join(data.draw(st.lists(st.sampled_from(lines) | st.text(max_size=20), max_size=25)))
    failure = read_report(text)
    assert failure is None or failure.kind


def test_a_panic_with_no_stack_is_not_a_sanitizers_finding():
    assert read_report("panic: runtime error: index out of range\n") is None


def test_a_field_of_the_compared_values_is_not_the_errors_name(tmp_path):
    compared = "require('node:assert').deepStrictEqual({ name: 'Ada', age: 1 }, { name: 'Ada' })"
    (tmp_path / "a.js").write_text(f"require('node:test')('it', () => {compared});")
    printed = subprocess.run(["node", "--test", "a.js"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert read_report(printed).error == "AssertionError"
