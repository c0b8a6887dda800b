"""Builds that are kept between sessions, and rebuilds that must leave no old code behind."""

import shutil

import pytest

from tests.engine.driving import edited, run_until
from tests.toolchains.trees import COPY, CRASH, PROGRAM, lay, opened
from workbench.cache import cache_folder
from workbench.runtime.wire import RunRequest
from workbench.stages.values import subject_of

# Each prints something new whenever it really runs.
MAKEFILE = """m: main.o name.o
\t$(CC) -o m main.o name.o && cat /proc/sys/kernel/random/uuid > made
"""
NO_DEPENDENCY_ON_THE_LIBRARY = """all: libname.a
\t$(MAKE) m
m: main.o
\t$(CC) -o m main.o -L. -lname
libname.a: name.o
\tar rcs $@ name.o
"""
NO_DEPENDENCY_ON_THE_OBJECT = """m: name.o libname.a
\t$(CC) -o m main.c libname.a
libname.a:
\tar rcs $@ name.o
"""
COPIED_ONCE = """all: first
\ttest -f stamp || { cp first m && touch stamp; }
first: main.o name.o
\t$(CC) -o first main.o name.o
"""


def room(size):
    return edited("name.c", COPY.encode(), b"malloc(8)", b"malloc(%d)" % size)


def reproduced(session):
    return subject_of(run_until(session, lambda state: state.reproduction), session.lab)


def fails(program):
    return program.run(RunRequest(CRASH, whole=True)).failure is not None


def mark_of_build(root):
    with opened(root) as session:
        return (reproduced(session).program.pristine.tree / "made").read_text()


@pytest.mark.parametrize("makefile", [NO_DEPENDENCY_ON_THE_LIBRARY, NO_DEPENDENCY_ON_THE_OBJECT, COPIED_ONCE])
def test_each_patch_runs_as_itself_though_the_build_lacks_a_dependency(tmp_path, makefile):
    with opened(lay(tmp_path, PROGRAM | {"Makefile": makefile})) as session:
        subject = reproduced(session)
        assert [fails(subject.patched(room(size))) for size in (64, 9, 32)] == [False, True, False]


def test_a_build_is_kept_by_the_contents_of_the_tree(tmp_path, own_cache):
    first = lay(tmp_path / "first", PROGRAM | {"Makefile": MAKEFILE})
    mark = mark_of_build(first)
    clone = lay(tmp_path / "clone", PROGRAM | {"Makefile": MAKEFILE})
    with opened(clone) as session:
        subject = reproduced(session)
        assert (subject.program.pristine.tree / "made").read_text() == mark
        assert (fails(subject.program), fails(subject.patched(room(64)))) == (True, False)
    assert mark_of_build(first) == mark
    assert mark_of_build(lay(first, {"name.c": COPY.replace("at = 0", "at = 1")})) != mark


def test_a_kept_build_that_has_lost_a_file_is_made_anew(tmp_path, own_cache):
    mark = mark_of_build(lay(tmp_path, PROGRAM | {"Makefile": MAKEFILE}))
    for entry in cache_folder().glob("build-*"):
        lost = entry / "0"
        shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    assert mark_of_build(tmp_path) != mark


def test_values_are_on_show_before_the_search_begins(tmp_path):
    with opened(lay(tmp_path, PROGRAM | {"Makefile": MAKEFILE})) as session:
        state = run_until(session, lambda state: state.first_values)
        assert not state.contrast.batches
        assert any(site.crashing and site.passing and site.crashing != site.passing for site in state.first_values)
        assert not run_until(session, lambda state: state.contrast.sites).first_values
