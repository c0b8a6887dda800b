"""A tree that the engineer has already built, and one with links."""

import pytest

from tests.support import commit_all, contents
from tests.toolchains.trees import COPY, CRASH, MAIN, PROGRAM, fires_in, first_run, lay, opened, probed_files, shell
from workbench.facts.reproduction import Toolchain
from workbench.runtime.wire import RunRequest

IN_NAME = "name.c", "copy_name"
STATIC = """m: main.c libname.a
\t$(CC) -o m main.c libname.a && strip m
libname.a:
\t$(CC) -MMD -c $(CURDIR)/name.c && ar rcs $@ name.o
-include name.d
"""
SHARED = """m: main.c libname.so
\t$(CC) -o m main.c -L. -lname
libname.so: name.c
\t$(CC) -shared -fPIC -o libname.so.1 name.c && ln -s libname.so.1 $@
"""
VENDORED = """m: main.c libname.a
\t$(CC) -o m main.c libname.a -Wl,-u,closed $(wildcard vendor/*.a) -Lvendor -lclosed
libname.a: name.c
\t$(CC) -c name.c && ar rcs $@ name.o
"""
CMAKE = """cmake_minimum_required(VERSION 3.10)
project(m C)
option(WITH_PROGRAM "" OFF)
add_library(name name.c)
if(WITH_PROGRAM)
  add_executable(m main.c)
  target_link_libraries(m name)
endif()
"""


@pytest.mark.parametrize("makefile", [STATIC, SHARED], ids=["static", "shared"])
@pytest.mark.parametrize("ignored", ["", "m\n*.[aod]\n*.so*\n"], ids=["loose", "ignored"])
def test_what_make_has_left_is_made_anew(tmp_path, makefile, ignored):
    commit_all(lay(tmp_path, PROGRAM | {"Makefile": makefile, ".gitignore": ignored}))
    shell(tmp_path, "make")
    before = contents(tmp_path)
    assert fires_in(tmp_path) == IN_NAME
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ignored", ["", "m\n*.[ao]\n"], ids=["loose", "ignored"])
def test_a_library_without_sources_is_kept(tmp_path, ignored):
    commit_all(lay(tmp_path, PROGRAM | {"Makefile": VENDORED, ".gitignore": ignored, "vendor/README": ""}))
    shell(tmp_path, "echo 'int closed;' | cc -xc -c - -o c.o && ar rcs vendor/libclosed.a c.o && rm c.o && make")
    state = first_run(tmp_path)
    assert state.reproduction.failure.own_frames[0].function == "copy_name"
    assert "The build does not make vendor/libclosed.a," in state.note


def test_an_older_copy_of_a_library_does_not_run_instead(tmp_path):
    lay(tmp_path, PROGRAM | {"Makefile": SHARED.replace("libname.so", "lib/libname.so").replace("-L.", "-Llib")})
    lay(tmp_path, {"lib/README": "", "backup/README": ""})
    shell(tmp_path, "sed -i 's|-s lib/|-s |' Makefile && make && cp -a lib/libname.so* backup")
    assert fires_in(tmp_path) == IN_NAME


@pytest.mark.parametrize(
    ("configure", "build"),
    [
        ("cmake -B build -DWITH_PROGRAM=ON -DCMAKE_BUILD_TYPE=Release", "cmake --build build"),
        ("cmake -B build -DWITH_PROGRAM=ON", "cd build && cmake .. && make"),
    ],
)
def test_a_configured_cmake_folder_keeps_its_options(tmp_path, configure, build):
    commit_all(lay(tmp_path, PROGRAM | {"CMakeLists.txt": CMAKE, ".gitignore": "build\n"}))
    shell(tmp_path, f"{configure} && {build}")
    assert fires_in(tmp_path, build=build, run="build/m") == IN_NAME


def test_a_build_that_knows_the_trees_own_path(tmp_path):
    lay(tmp_path, PROGRAM | {"Makefile": f"TOP = {tmp_path}\nm:\n\tcc -o m $(TOP)/main.c $(TOP)/name.c\n"})
    assert fires_in(tmp_path, build=f"make -C {tmp_path}") == IN_NAME


@pytest.mark.parametrize("way", ["lib/real.c", "{tree}/lib/real.c", "../tree/lib/real.c"])
def test_a_source_that_is_a_link(tmp_path, way):
    tree = lay(tmp_path / "tree", {"lib/real.c": COPY, "main.c": MAIN})
    (tree / "name.c").symlink_to(way.format(tree=tree))
    assert fires_in(tree, build="$CC -o m main.c name.c") == ("lib/real.c", "copy_name")


def test_a_linked_source_is_probed(tmp_path):
    lay(tmp_path, {"lib/real.c": COPY, "main.c": MAIN})
    (tmp_path / "name.c").symlink_to("lib/real.c")
    assert "lib/real.c" in probed_files(tmp_path, build="$CC -o m main.c name.c", max_runs=3000)


def test_a_target_that_does_not_depend_on_its_sources_is_rebuilt(tmp_path):
    lay(tmp_path, PROGRAM | {"Makefile": "m: main.c\n\t$(CC) -o m main.c name.c\n"})
    with opened(tmp_path) as session:
        builds = session.lab.builds(Toolchain("gcc", "address"))
        mended = builds.program({"name.c": COPY.replace("malloc(8)", "malloc(64)").encode()})
        assert builds.unchanged.run(RunRequest(CRASH)).failure
        assert not mended.run(RunRequest(CRASH)).failure


def test_a_library_in_one_header_is_probed(tmp_path):
    header = f"int copy_name(const char *name);\n#ifdef NAME_CODE\n{COPY}#endif\n"
    main = MAIN.replace("int copy_name(const char *name);", '#include "name.h"')
    lay(tmp_path, {"name.h": header, "a.cc": main, "z.cc": '#define NAME_CODE\n#include "name.h"\n'})
    assert "name.h" in probed_files(tmp_path, build="$CXX -o m a.cc z.cc", max_runs=3000)


@pytest.mark.parametrize("way", ["../common", "{top}/common"])
def test_a_link_out_of_the_tree_is_named_and_not_followed(tmp_path, way):
    lay(tmp_path, {"common/name.c": COPY, "tree/main.c": MAIN})
    (tmp_path / "tree/common").symlink_to(way.format(top=tmp_path))
    problem = first_run(tmp_path / "tree", build="$CC -o m main.c common/name.c").problem
    assert f"The link common leads out of the tree, to {tmp_path}/common," in problem.cause
    assert fires_in(tmp_path, build="cd tree && $CC -o ../m main.c common/name.c") == ("common/name.c", "copy_name")


def test_a_link_that_only_the_run_misses_is_named(tmp_path):
    lay(tmp_path, {"table": "", "tree/name.c": COPY, "tree/main.c": MAIN})
    (tmp_path / "tree/table").symlink_to("../table")
    state = first_run(tmp_path / "tree", build="$CC -o m main.c name.c", run="cat table && ./m")
    assert state.problem
    assert "The link table leads out of the tree" in state.note
