"""What Valgrind, gdb and ThreadSanitizer really print."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.conftest import run
from tests.engine.driving import finished
from tests.reports.test_paste import PREFIXES
from workbench.facts.job import Job
from workbench.reports import read_report

GDB = "gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex run"
RACE = """#include <pthread.h>
int count;
static void *bump(void *unused) { count++; return 0; }
static void *reset(void *unused) { count = 0; return 0; }
int main(void)
{
    pthread_t one, other;
    pthread_create(&one, 0, bump, 0), pthread_create(&other, 0, reset, 0);
    return pthread_join(one, 0) + pthread_join(other, 0);
}
"""


def shell(folder, line):
    return subprocess.run(f"({line}) 2>&1", shell=True, cwd=folder, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    shutil.copy(Path(__file__).with_name("faults.c"), folder := tmp_path_factory.mktemp("plain"))
    shell(folder, "gcc -g -w faults.c -o faults")
    return folder


def names(frames):
    return [frame.function for frame in frames if frame.file.endswith("faults.c")]


def pasted_alike(text):
    failure = read_report(text)
    for prefix in PREFIXES:
        assert read_report("".join(f"{prefix}{line}\r\n" for line in text.splitlines())) == failure, prefix
    return failure


@pytest.mark.parametrize(
    ("fault", "kind", "first", "freed", "allocated"),
    [
        ("heap", "heap-buffer-overflow", "fault", [], ["make"]),
        ("freed", "heap-use-after-free", "fault", ["drop"], ["make"]),
        ("twice", "double-free", "drop", ["drop"], ["make"]),
        ("null", "null-dereference", "fault", [], []),
        ("uninitialised", "uninitialized-value", "fault", [], []),
        ("leak", "memory-leak", "make", [], ["make"]),
        ("assert", "assertion-failure", "fault", [], []),
    ],
)
def test_valgrind(built, fault, kind, first, freed, allocated):
    failure = pasted_alike(shell(built, f"valgrind --leak-check=full ./faults {fault}"))
    assert (failure.kind, names(failure.frames)[0], names(failure.frames)[-1]) == (kind, first, "main")
    assert (names(failure.freed_at)[:1], names(failure.allocated_at)[:1]) == (freed, allocated)


@pytest.mark.parametrize(
    ("fault", "kind", "first"),
    [
        ("null", "wild-access", "fault"),
        ("assert", "assertion-failure", "fault"),
        ("twice", "abort", "drop"),
        ("recurse", "stack-overflow", "recurse"),
    ],
)
def test_gdb(built, fault, kind, first):
    failure = pasted_alike(shell(built, f"{GDB} -ex 'bt full 40' --args ./faults {fault}"))
    assert (failure.kind, names(failure.frames)[0]) == (kind, first)


def test_a_core_file_needs_its_binary(built):
    shell(built, f"{GDB} -ex 'generate-core-file dump' --args ./faults null")
    assert "--binary" in run(built, "inspect", "dump").stderr
    frames = json.loads(run(built, "inspect", "dump", "--binary", "faults", "--json").stdout)["frames"]
    assert [(one["function"], one["line"]) for one in frames] == [("fault", 27), ("main", 44)]


def test_frames_without_lines_get_them_from_the_binary(built):
    shell(built, "gcc -g -w -fsanitize=address faults.c -o checked; ASAN_OPTIONS=symbolize=0 ./checked freed 2> bare")
    read = json.loads(run(built, "inspect", "bare", "--binary", "checked", "--json").stdout)
    assert (read["frames"][0]["line"], read["freed_at"][1]["function"]) == (24, "drop")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_race_is_explored_and_not_repaired(tmp_path, compiler):
    (tmp_path / "race.c").write_text(RACE)
    report = shell(tmp_path, f"{compiler} -g -fsanitize=thread race.c -o race && setarch -R ./race")
    failure = pasted_alike(report)
    assert {failure.frames[0].function, failure.raced_at[0].function} == {"bump", "reset"}
    state = finished(Job(src=str(tmp_path), report=report, input=b"", run="./race"))
    assert (state.exploration.variables, "not repaired" in state.problem.cause) == (("count",), True)
