"""From a report alone to commands that really build and crash."""

import os
import shlex
import subprocess

import pytest

from workbench.errors import BadInput
from workbench.project import configured_job, propose_job
from workbench.reports import read_report

SOURCE = "#include <stdlib.h>\nint main(int n, char **v) { char *volatile p = malloc(1); return p[1]; }\n"
REPORT = """\
==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1 at pc 0x1 bp 0x1 sp 0x1
    #0 0x1 in main /ci/job/src/tool.c:2
"""
PROJECTS = {
    "make": {"Makefile": "CFLAGS = -Wall\nLDFLAGS =\ntool: src/tool.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n"},
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(t C)\nadd_subdirectory(src)\n",
        "src/CMakeLists.txt": "add_executable(tool tool.c)\n",
    },
    "meson": {"meson.build": "project('t', 'c')\nexecutable('tool', 'src/tool.c')\n"},
    "autotools": {
        "configure.ac": "AC_INIT([t], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
        "AC_CONFIG_FILES([Makefile src/Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "SUBDIRS = src\n",
        "src/Makefile.am": "bin_PROGRAMS = tool\n",
    },
    "none": {"tool.c": SOURCE},
}


def lay_out(root, files):
    for name, text in {"src/tool.c": SOURCE, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")


@pytest.mark.parametrize("system", PROJECTS)
def test_the_proposed_commands_reproduce_the_crash(tmp_path, system):
    root = lay_out(tmp_path / "checkout", PROJECTS[system])
    job = propose_job(REPORT, tmp_path)
    assert job.src == str(root)
    env = {"PATH": os.environ["PATH"], "CC": "gcc", "CFLAGS": "-g -fsanitize=address", "LDFLAGS": "-fsanitize=address"}
    subprocess.run(job.build, shell=True, cwd=root, env=env, check=True)
    run = subprocess.run(job.run, shell=True, cwd=root, capture_output=True, text=True)
    assert read_report(run.stderr).kind == "heap-buffer-overflow"


def test_the_tree_is_the_outer_project_even_from_inside_it(tmp_path, monkeypatch):
    root = lay_out(tmp_path / "checkout", PROJECTS["cmake"])
    monkeypatch.chdir(root / "src")
    assert configured_job(REPORT, root / "src").src == str(root)


def test_no_tree_is_an_error_that_names_the_file(tmp_path):
    with pytest.raises(BadInput, match=r"tool\.c.*--src"):
        propose_job(REPORT, tmp_path)


def test_the_home_folder_is_never_the_tree(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(lay_out(tmp_path / "me", PROJECTS["make"])))
    with pytest.raises(BadInput, match="home folder"):
        propose_job(REPORT, tmp_path, src=str(tmp_path / "me"))


@pytest.mark.parametrize(
    ("system", "run"), [("make", "./bin/viewer @@"), ("cmake", "./build-workbench/viewer @@")], ids=["make", "cmake"]
)
def test_the_program_comes_from_the_frames(tmp_path, system, run):
    lay_out(tmp_path / "checkout", PROJECTS[system])
    assert propose_job(REPORT + "    #1 0x2 in _start (/ci/job/bin/viewer+0x10)\n", tmp_path).run == run


@pytest.mark.parametrize(
    ("quoted", "words"),
    [
        ("$ ./tool -d in/sample.bin -o out 2>&1 | tee log", ["./tool", "-d", "@@", "-o", "out"]),
        ("me@box:~$ ./tool -d < sample.bin", ["./tool", "-d"]),
        ("$ ./tool '$(touch x); y' sample.bin", ["./tool", "$(touch x); y", "@@"]),
        ("Test unit written to ./sample.bin", ["./tool", "@@"]),
    ],
)
def test_the_input_and_the_arguments_come_from_the_report(tmp_path, quoted, words):
    lay_out(tmp_path / "checkout", PROJECTS["make"])
    (tmp_path / "sample.bin").write_bytes(b"\0\1")
    job = propose_job(f"{quoted}\n{REPORT}", tmp_path)
    assert (job.input, job.input_name, job.run) == (b"\0\1", "sample.bin", shlex.join(words))


def test_libfuzzer_prints_a_short_input_in_the_report(tmp_path):
    lay_out(tmp_path / "checkout", PROJECTS["make"])
    assert propose_job(REPORT + "Test unit written to ./crash-1\nBase64: AAE=\n", tmp_path).input == b"\0\1"


def test_a_report_cannot_name_a_file_elsewhere_as_its_input(tmp_path):
    lay_out(tmp_path / "checkout", PROJECTS["make"])
    secret = lay_out(tmp_path / "private", {"key": "canary"}) / "key"
    (tmp_path / "crash-link").symlink_to(secret)
    assert propose_job(f"$ ./tool {secret} private/key crash-link\n{REPORT}", tmp_path).input is None


def test_a_driver_that_the_build_does_not_know_is_compiled_with_the_library(tmp_path):
    files = {
        "Makefile": "tool: tool.o rows.o\n",
        "tool.c": "int main(void) { return 0; }\n",
        "rows.c": "int third(int *row) { return row[2]; }\n",
        "poc.c": "int third(int *);\nint main(void) { int row[2]; return third(row); }\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    line = "gcc -g -fsanitize=address poc.c rows.c -o crashing && ./crashing"
    job = propose_job(subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True).stderr, tmp_path)
    assert (job.build, job.run) == ("$CC $CFLAGS -I. -o poc ./poc.c ./rows.c $LDFLAGS -lm", "./poc")
