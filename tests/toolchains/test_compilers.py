"""However a build names its compiler and whatever it does to the result, the program is sanitized and has lines."""

import shutil
from pathlib import Path

import pytest

from tests.toolchains.trees import PROGRAM, fires_in, first_run, lay, put_first_on_path, shell
from workbench.languages.c.compilers import chosen_by, cxx_of
from workbench.languages.c.redirection import Redirection

GCC = Path(shutil.which("gcc")).resolve()
VERSION = shell("/", "gcc -dumpversion").strip()
TARGET = shell("/", "gcc -dumpmachine").strip()
RULE = "m: main.c name.c\n\t$(CC) -O2 -o m main.c name.c $(LDFLAGS)\n"
IN_NAME = "name.c", "copy_name"


@pytest.mark.parametrize(
    "makefile",
    [
        f"CC = gcc-{VERSION}\n{RULE}",
        f"CC := /usr/bin/gcc -std=gnu11\n{RULE}",
        f"CROSS = {TARGET}-\nCC = $(CROSS)gcc\n{RULE}\t$(CROSS)strip m\n",
        f"BIN = /usr/bin\nCC = $(BIN)/gcc\n{RULE}",
        f"BIN = /opt/none/bin\nCC = $(BIN)/gcc\n{RULE}",
        f"CC = ccache gcc\n{RULE}",
        "m: main.c name.c\n\t@/usr/bin/cc -s -o m main.c name.c\n\t/usr/bin/strip m\n",
        f"LDFLAGS = -Wl,-O1,-s -Wl,--strip-debug -Xlinker -s -ffile-prefix-map=$(CURDIR)=.\n{RULE}",
        "m: main.c name.c\n\t$(CC) -o a main.c name.c\n\tstrip -o b a\n\tobjcopy -S b c\n\tinstall -s c m\n",
    ],
)
def test_a_makefile_with_its_own_ways(tmp_path, makefile):
    assert fires_in(lay(tmp_path, PROGRAM | {"Makefile": makefile})) == IN_NAME


def test_a_build_line_with_the_compilers_path(tmp_path):
    assert fires_in(lay(tmp_path, PROGRAM), build=f"{GCC} -o m main.c name.c") == IN_NAME


def test_the_makefiles_compiler_is_the_one_that_builds(tmp_path):
    state = first_run(lay(tmp_path, PROGRAM | {"Makefile": f"CC = clang\nLDFLAGS = -Weverything\n{RULE}"}))
    assert state.reproduction.toolchain.compiler == "clang"


def test_names():
    assert cxx_of("/opt/gcc/bin/x86_64-conda-linux-gnu-cc") == "/opt/gcc/bin/x86_64-conda-linux-gnu-c++"
    assert cxx_of("clang-14") == "clang++-14"
    assert chosen_by(Path("/none"), "make CXX=g++-12") == "gcc-12"
    assert chosen_by(Path("/none"), "make CC=m68k-linux-gnu-gcc") == ""
    untouched = "-L /usr/lib/gcc -I/usr/lib/gcc/include ./tools/gcc /srcs/main.cc $(top)/src lib/src"
    redirection = Redirection("/ours", Path("/src"), "/tree")
    assert redirection.of(untouched) == untouched
    assert redirection.of("/usr/bin/gcc-12 -I/src/include /src/a.c") == "/ours/gcc-12 -I/tree/include /tree/a.c"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """With a secret, and with a compiler that works only if the rest of its installation is there."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    prefix = tmp_path / "home/.tools/gcc"
    lay(prefix, {"include/own.h": "#define OWN 1\n", "etc/token": "secret", "../../notes": "secret"})
    (prefix / "bin").mkdir()
    driver = f"""#include <unistd.h>
        #include <stdio.h>
        int main(int count, char **words) {{
            char *all[4096] = {{"{GCC}", "-I{prefix}/include"}};
            if (count == 2 && words[1][1] == 'v') return !printf("COLLECT_GCC=%s\\n", words[0]);
            for (int i = 1; i < count; i++) all[i + 1] = words[i];
            execv(all[0], all);
        }}"""
    shell(lay(tmp_path, {"driver.c": driver}), f"gcc driver.c -o {prefix}/bin/gcc")
    shell(tmp_path, f"mkdir home/links && ln -s {prefix}/bin/gcc home/links")
    shim = '#!/bin/sh\nexec "$HOME/.tools/gcc/bin/gcc" "$@"\n'
    return lay(tmp_path / "home", {".tools/shims/gcc": shim, "bin/mycc": f'#!/bin/sh\nexec {prefix}/bin/gcc "$@"\n'})


@pytest.mark.parametrize(
    ("on_path", "cc"),
    [(".tools/gcc/bin", ""), (".tools/shims", ""), ("links", ""), ("", ".tools/gcc/bin/gcc"), ("", "bin/mycc")],
)
def test_a_compiler_in_the_home_folder_is_shown_and_the_rest_is_not(tmp_path, monkeypatch, home, on_path, cc):
    put_first_on_path(monkeypatch, home / on_path)
    hidden = f"test ! -e {home}/notes -a ! -e {home}/.tools/gcc/etc && ! touch {home}/.tools/gcc/include/new"
    tree = lay(tmp_path / "tree", PROGRAM)
    build = f"{hidden} && $CC -include own.h -o m main.c name.c"
    assert fires_in(tree, build=build, cc=cc and str(home / cc)) == IN_NAME


def test_what_is_no_compiler_is_not_shown_for_being_named_as_one(tmp_path, home):
    script = lay(home, {"work/bin/deploy": "#!/bin/sh\necho secret; exit 1\n"}) / "work/bin/deploy"
    problem = first_run(lay(tmp_path / "tree", PROGRAM), cc=str(script)).problem
    assert "does not work" in problem.cause
    assert "secret" not in problem.detail


def test_a_build_tool_outside_the_system(tmp_path, monkeypatch):
    (tmp_path / "env/bin").mkdir(parents=True)
    shutil.copy(shutil.which("make"), tmp_path / "env/bin/make")
    put_first_on_path(monkeypatch, tmp_path / "env/bin")
    check = f"\treadlink /proc/$$PPID/exe | grep {tmp_path}/env/bin/make\n"
    assert fires_in(lay(tmp_path / "tree", PROGRAM | {"Makefile": RULE + check})) == IN_NAME
