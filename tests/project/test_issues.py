"""From an issue as it was filed to lines that really show its failure."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from workbench.project import propose_job
from workbench.reports import read_report
from workbench.runtime.runner import with_input

SANITIZED = {"CC": "gcc", "CFLAGS": "-g -fsanitize=address", "LDFLAGS": "-fsanitize=address"}
ROWS_C = (
    "#include <stdlib.h>\nint cell(int n) { int *volatile row = malloc(8); int v = row[n]; free(row); return v; }\n"
)
TOOL_C = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int cell(int);
const char *usage = "  --quiet   say less\\n"
                    "  --cells   list each cell\\n";
int main(int argc, char **argv) {
  if (argc == 3 && !strcmp(argv[1], "--width")) return cell(atoi(argv[2]));
  if (argc == 3 && !strcmp(argv[1], "--cells")) return cell(fgetc(fopen(argv[2], "r")) - '0');
  if (argc == 1 && getenv("MODE")) return cell(getchar() - '0');
  return 0;
}
"""
C = {
    "Makefile": "tool: tool.c rows.c\n\t$(CC) -o $@ $^\n",
    "tool.c": TOOL_C,
    "rows.c": ROWS_C,
    "rows.h": "int cell(int);",
}
ASAN = "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\n    #0 0x1 in cell /ci/rows.c:2\n"
PYTHON = {
    "pyproject.toml": '[project]\nname = "rows"\n[project.scripts]\nshow-rows = "rows.cli:main"\n',
    "src/rows/__init__.py": "def cell(n):\n    return [7, 8][n]\n",
    "src/rows/cli.py": "import sys, rows\ndef main():\n    rows.cell(int(open(sys.argv[1]).read()))\n",
    "tests/test_rows.py": "import rows\ndef test_fine():\n    pass\ndef test_far():\n    rows.cell(2)\n",
    "examples/tour.py": "import rows\nrows.cell(2)\n",
}
NODE = {
    "package.json": '{"name": "rows", "main": "lib/rows", "bin": {"show-rows": "./cli.js"}}',
    "lib/rows.js": "function cell(n) {\n  return ['a'][n].length;\n}\nexports.cell = cell;\n",
    "cli.js": "require('./').cell(process.argv[2]);\n",
}
GO = {
    "go.mod": "module example.test/rows\n\ngo 1.18\n",
    "rows.go": "package rows\nfunc Cell(n int) int { return []int{7}[n] }\n",
    "rows_test.go": 'package rows\nimport "testing"\nfunc TestFar(t *testing.T) { Cell(2) }\n',
    "cmd/show/main.go": 'package main\nimport ("os"; "example.test/rows")\nfunc main() { rows.Cell(len(os.Args)) }\n',
}
JAVA = {
    "src/main/java/shop/Rows.java": "package shop;\npublic class Rows { public static int cell(int n) { return 7/n; }}"
}
BESIDE = {"../far.txt": "2"}


def fenced(code):
    return f"It breaks:\n\n```\n{code}\n```\n"


ISSUES = {
    "arguments": (C, "$ ./tool --width 2\nSegmentation fault"),
    "a wrapped command": (C, "me@box:~/rows$ ASAN_OPTIONS=log_path=x valgrind -q ./tool \\\n --width 2 2>&1 | tee log"),
    "a command in a sentence": (C | BESIDE, "Run `tool --cells far.txt` to see it."),
    "a pipe and a variable": (C, "$ printf '\\x32' | MODE='a b' ./tool"),
    "a here-document": (C, "$ MODE=1 ./tool <<'END'\n2\nEND\n"),
    "an option like the stack": (C | {"../poc": "2"}, ASAN + "    #1 0x2 in main /ci/tool.c:9\n"),
    "a C snippet": (C, fenced('#include "rows.h"\nint main(void) { return cell(2); }') + ASAN),
    "a Python snippet": (PYTHON, "Like so:\n\n    n = 2\n    rows.cell(n)\n"),
    "a Python session": (PYTHON, ">>> from rows import cell\n>>> cell(0)\n7\n>>> cell(2)\nTraceback (most recent call"),
    "an entry point": (PYTHON | BESIDE, "$ show-rows /home/me/far.txt"),
    "python -c": (PYTHON, "$ python3.12 -c 'import rows; rows.cell(2)'"),
    "a failing test": (PYTHON, "FAILED tests/test_rows.py::test_far - IndexError"),
    "an example": (PYTHON, "$ python examples/tour.py"),
    "an attached script": (PYTHON | {"../far.py": "import rows\nrows.cell(2)"}, "See [far.py](https://example.test/1)"),
    "a Node snippet": (NODE, fenced("const rows = require('rows');\nrows.cell(2);")),
    "an ES module": (NODE, fenced("import rows from 'rows';\nrows.cell(2);")),
    "a Node session": (
        NODE,
        fenced("> const { cell } = require('rows')\nundefined\n> cell(0)\n1\n> cell(2)\nUncaught"),
    ),
    "a package's command": (NODE, "$ npx show-rows 2"),
    "a Go test": (GO, "--- FAIL: TestFar (0.00s)"),
    "a Go command": (GO, "$ show a b"),
    "a Go snippet": (GO, fenced('package main\nimport "example.test/rows"\nfunc main() { rows.Cell(2) }')),
    "a Go program named after its file": (GO | {"cmd/b/far.go": GO["cmd/show/main.go"]}, fenced("> ./far a b")),
    "a quoted input": (PYTHON, "With this input file:\n\n```\n2\n```\nit dies with IndexError."),
    "a source compiled by hand": (
        C | {"samples/far.c": '#include "../rows.h"\nint main(int n, char **words) { return cell(n); }\n'},
        "Compile:\ngcc -g far.c -o far -lrows\nRun:\n ./far 2\nSegmentation fault",
    ),
    "a Java test method": (JAVA, fenced("@Test\npublic void far() {\n    int n = 0;\n    Rows.cell(n);\n}")),
    "a Java call in a sentence": (JAVA, "Just try Rows.cell(0) and you get an ArithmeticException."),
    "a Java snippet": (JAVA, fenced("public class Bug { public static void main(String[] a) { shop.Rows.cell(0); } }")),
}


def job_for(tmp_path, files, text, **given):
    root = tmp_path / "tree"
    root.mkdir()
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return propose_job(text, tmp_path, src=str(root), **given)


def outputs(job):
    """What each of the job's runs prints, in the order in which they are tried."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | SANITIZED | {"PATH": path, "PYTHONPATH": f"{job.src}/src"}
    subprocess.run(job.build, shell=True, cwd=job.src, env=env, check=True)
    file = Path(job.src, job.input_folder, job.input_name)
    file.write_bytes(job.input or b"")
    for line in (job.run, *job.other_runs):
        done = subprocess.run(with_input(line, str(file)), shell=True, cwd=job.src, env=env, capture_output=True)
        yield (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("name", ISSUES)
def test_the_guess_shows_the_failure(tmp_path, name):
    job = job_for(tmp_path, *ISSUES[name])
    failure = next(filter(None, map(read_report, outputs(job))))
    assert failure.frames[0].function.lower().endswith("cell")


@pytest.mark.parametrize("name", sorted(ISSUES.keys() - {"an option like the stack"}))
def test_what_came_from_the_report_is_foreign(tmp_path, name):
    job = job_for(tmp_path, *ISSUES[name])
    assert job.run in job.foreign_lines
    assert (job.build in job.foreign_lines) == ("printf" in job.build)


def test_a_session_asserts_the_results_that_it_shows(tmp_path):
    job = job_for(tmp_path, PYTHON, ">>> import rows\n>>> rows.cell(0)\n8\n>>> rows.cell(1)\n8\n")
    assert read_report(next(outputs(job))).kind == "assertion-failure"


def test_a_test_of_the_tree_keeps_its_place(tmp_path):
    job = job_for(tmp_path, *ISSUES["a failing test"])
    assert (job.input_folder, job.input_name) == ("tests", "test_rows.py")


def test_a_script_that_has_the_bug_is_not_made_the_input(tmp_path):
    trace = 'Traceback (most recent call last):\n  File "/app/main.py", line 1, in <module>\nIndexError: x\n'
    job = job_for(tmp_path, {"main.py": "[][0]\n"}, f"$ python main.py\n{trace}")
    assert (job.run, job.input) == ("python3 ./main.py", None)


@pytest.mark.parametrize(
    ("said", "expected"),
    [("### Expected output\n```\n8\n```\n", "8"), ("It should print `8`.", "8"), ("Expected: no crash", "")],
)
def test_only_a_plain_expectation_is_taken(tmp_path, said, expected):
    assert job_for(tmp_path, C, f"$ ./tool --width 1\n{said}").expect == expected


def test_a_report_gets_no_command_of_its_own_choice(tmp_path):
    job = job_for(tmp_path, C, "$ touch made\n$ ./tool --width '2; touch made' \"$(touch made)\" && touch made\n")
    list(outputs(job))
    assert not Path(job.src, "made").exists()


def test_nothing_is_guessed_from_a_file_that_git_ignores(tmp_path):
    files = C | {".gitignore": "local/\nCMakeLists.txt\n", "local/key.txt": "secret", "CMakeLists.txt": "project(a)"}
    job = job_for(tmp_path, files, "$ ./tool --cells local/key.txt")
    assert job.input is None
    assert job.build.startswith("make")


def test_a_driver_is_linked_with_a_library_whose_header_the_build_makes(tmp_path):
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(rows C)\n"
        "configure_file(rows.h.in include/rows.h)\nadd_library(rows rows.c)\n",
        "rows.h.in": "int cell(int);",
        "rows.c": ROWS_C,
        "repro.c": "#include <rows.h>\nint main(void) { return cell(2); }\n",
    }
    job = job_for(tmp_path, files, ASAN + "    #1 0x2 in main /ci/repro.c:2\n")
    assert read_report(next(outputs(job))).frames[0].function == "cell"


def test_a_program_is_found_under_the_name_that_its_build_computes(tmp_path):
    files = C | {"Makefile": "V = 1.2\nall:\n\tmkdir out && $(CC) -o out/tool$(V) tool.c rows.c\n", "../poc": "2"}
    files["tool.c"] = "int cell(int);\nint main(int n, char **words) { return cell(n); }\n"
    job = job_for(tmp_path, files, ASAN + "    #1 0x2 in main /ci/tool.c:2\n    #2 0x3 in _start (/ci/tool+0x1)\n")
    assert any(map(read_report, outputs(job)))


def test_sources_are_compiled_directly_when_the_build_tool_is_missing(tmp_path, monkeypatch):
    files = {"meson.build": "executable('tool', 'tool.c', 'rows.c')", "tool.c": TOOL_C, "rows.c": ROWS_C}
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        job = job_for(tmp_path, files, f"$ ./tool --width 2\n{ASAN}    #1 0x2 in main /ci/tool.c:8\n")
    assert "meson" not in job.build
    assert read_report(next(outputs(job))).frames[0].function == "cell"


def test_automake_builds_only_the_folders_that_the_program_needs(tmp_path):
    files = {
        "configure.ac": "AC_INIT([t], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
        "AC_CONFIG_FILES([Makefile doc/Makefile src/Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "SUBDIRS = doc src\n",
        "doc/Makefile.am": "all-local:\n\tfalse\n",
        "src/Makefile.am": "bin_PROGRAMS = tool\ntool_SOURCES = tool.c rows.c\n",
        "src/tool.c": TOOL_C,
        "src/rows.c": ROWS_C,
    }
    assert read_report(next(outputs(job_for(tmp_path, files, "$ tool --width 2")))).frames[0].function == "cell"
