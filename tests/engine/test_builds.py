"""The same bug under each build system and way of running, up to the values that the probes give."""

import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.engine.driving import finished, job_of
from tests.samples.judge import load
from workbench.demos import list_demos
from workbench.facts.stage import Stage
from workbench_sessions.session import Session

CMAKE = "project(q C)\nadd_library(q SHARED query.c)\nadd_executable(query main.c)\ntarget_link_libraries(query q)\n"
MESON = "project('q', 'c')\nexecutable('query', 'main.c', link_with: shared_library('q', 'query.c'))\n"
AUTOCONF = "AC_INIT([q], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"
AUTOMAKE = "bin_PROGRAMS = query\nquery_SOURCES = main.c query.c\n"
GENERATED = "query: entry.c query.c\n\tcc -Werror -Wall -o $@ $^\nentry.c: main.c\n\tcp $< $@\n"
NO_RPATH = "$CC $CFLAGS -fPIC -shared query.c -o libq.so && $CC $CFLAGS main.c -L. -lq -o query"
WAYS = {
    "cmake, shared library": ({"CMakeLists.txt": CMAKE}, {"build": "cmake -B b && make -C b", "run": "b/query @@"}),
    "meson, shared library": ({"meson.build": MESON}, {"build": "meson setup b && ninja -C b", "run": "b/query @@"}),
    "autotools": (
        {"configure.ac": AUTOCONF, "Makefile.am": AUTOMAKE},
        {"build": "autoreconf -i && ./configure && make"},
    ),
    "shared library with no rpath": ({}, {"build": NO_RPATH}),
    "generated source, own flags": ({"Makefile": GENERATED}, {}),
    "wrapper script": ({"go.sh": 'cp "$1" copy; ./query copy; echo done\n'}, {"run": "sh go.sh @@"}),
    "clang": ({}, {"cc": "clang"}),
    "no sandbox": ({}, {"sandbox": "none"}),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_condition_is_found(way):
    files, options = WAYS[way]
    job = replace(list_demos()[0].job(), test="", max_runs=3000, **options)  # the build is under test, not the search
    for name, text in files.items():
        Path(job.src, name).write_text(text)
    state = finished(job, Stage.PATCH)
    assert state.problem is None
    assert (state.exploration.trigger.function, state.specs[0].place.function) == ("hex_byte", "read_word")
    assert state.specs[0].counts.passing_broken == 0


def test_a_report_and_a_harness_are_enough_to_find_an_input(tmp_path):
    sample = load("base32-fuzz")
    tree = shutil.copytree(sample.folder / "src", tmp_path / "tree")
    build = f"CC=clang CXX=clang++ CFLAGS='-g -fsanitize=address' LIB_FUZZING_ENGINE=-fsanitize=fuzzer; {sample.build}"
    line = f"set -a; {build} && {sample.run.replace('@@', str(sample.crash))}"
    report = subprocess.run(line, shell=True, cwd=tree, capture_output=True, text=True).stderr
    state = finished(job_of(sample, input=None, report=report), Stage.CONTRAST)
    assert (state.failure.kind, state.exploration.trigger.function) == (sample.kind, sample.trigger)


def test_a_spent_budget_ends_the_session_without_a_patch():
    job = replace(list_demos()[0].job(), build="make && sleep 600", budget=2)
    with closing(Session.create(job)) as session:
        state = session.finish()
    assert state.problem.cause == "The budget of 2 s ran out in Reproduce."
