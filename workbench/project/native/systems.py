"""The build systems of C and C++: how each is run, and which programs its files declare."""

import posixpath
import re
import shlex
import shutil
from itertools import filterfalse
from typing import NamedTuple

from workbench.project.clues import Clues, local

FOLDER = "build-workbench"  # the tree's own build folder may remember another compiler and another path
LIBRARY = "(library)"  # in place of a program, for a driver that is linked with it
# A checkout's times are not the release's, so make would run the autotools again, and want their old versions.
_NO_AUTOTOOLS = "ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:"
# A static library does not bring the libraries that it calls, as a shared one does.
_CONFIGURE = f"sh ./configure --disable-shared {_NO_AUTOTOOLS} LIBS={{libraries}} && {{make}}"
# A Makefile often sets CFLAGS for itself, so the flags ride on the compiler.
_MAKE = 'make -j$(nproc) CC="$CC $CFLAGS $LDFLAGS" CXX="$CXX $CXXFLAGS $LDFLAGS"'
_CMAKE_OPTIONS = "-DBUILD_SHARED_LIBS=OFF -DCMAKE_BUILD_TYPE=Debug"  # a release build has no assertions
_MAKE_LISTS = r"(^|/)((GNUm|m|M)akefile(\.in)?|[^/]*\.mk)$"
_MAKE_PROGRAMS = r"(?m)(?:\s-o\s+|^(?:TARGET|PROG|PROGRAM|BIN)\w*\s*[:?]?=[ \t]*|^(?=[\w-]+:.*\.[oc]\b))([\w./-]+)"
_AUTOMAKE_LISTS = r"(^|/)(Makefile\.am|Makemodule\.am|local\.mk)$"
_AUTOMAKE_PROGRAMS = r"(?:bin|noinst)_PROGRAMS\s*\+?=((?:\\\n|.)*)"
# What shows, in a build's line and its files, that it calls a tool. A configure script brings its own libtool.
_TOOLS = {
    "cmake": r"\Acmake",
    "meson": r"\Ameson",
    "autoreconf": r"\Aautoreconf",
    "libtoolize": r"(?s)\A(?:autoreconf|make).*(?:\$\(LIBTOOL\)|_LTLIBRARIES)",
}
SIDE_FOLDER = re.compile(r"(?i)test|fuzz|example|bench|doc|contrib|^(po|man)$")
_LIBRARIES = re.compile(r"(?m)^lib_(?:LT)?LIBRARIES *= *([\w. -]+)$")
_SUBFOLDERS = re.compile(r"(?m)^SUBDIRS *= *([\w/ \t-]+)$")
_NOT_A_PROGRAM = re.compile(r".*\.(o|a|so|lo|la|c|h|\d)$|/dev/.*|-.*|.*[$@\\].*")


class System(NamedTuple):
    file: str
    build: str  # with the fields that `Project.build` fills in
    lists: str  # a pattern for the paths of the files that declare programs
    programs: str  # a pattern for one or more programs' names in such a file

    @property
    def builds_apart(self) -> bool:
        return FOLDER in self.build


SYSTEMS = (
    System(
        "CMakeLists.txt",
        f"cmake -S {{source}} -B {FOLDER} {_CMAKE_OPTIONS} && cmake --build {FOLDER} -j$(nproc)",
        r"(^|/)CMakeLists\.txt$",
        r"(?i)add_executable\s*\(\s*([\w.-]+)",
    ),
    System(
        "meson.build",
        f"meson setup {FOLDER} {{source}} --default-library=static -Db_lundef=false && meson compile -C {FOLDER}",
        r"(^|/)meson\.build$",
        r"executable\s*\(\s*'([\w.-]+)'",
    ),
    System("configure", _CONFIGURE, _AUTOMAKE_LISTS, _AUTOMAKE_PROGRAMS),
    System("configure.ac", f"autoreconf -fi && {_CONFIGURE}", _AUTOMAKE_LISTS, _AUTOMAKE_PROGRAMS),
    *(System(name, _MAKE, _MAKE_LISTS, _MAKE_PROGRAMS) for name in ("GNUmakefile", "makefile", "Makefile")),
)
_BY_HAND = SYSTEMS[-1]  # how programs are declared under a configure script that has no automake


class Project(NamedTuple):
    system: System
    folder: str  # where its top file is

    def build(self, clues: Clues, program: str = "") -> str:
        """For one declared program it leaves out what it can: tests and documents often need more tools."""
        libraries = "'-lstdc++ -lm'" if clues.ending(".cc", ".cpp", ".cxx") else "-lm"
        line = self.system.build.format(
            source=local(self.folder), libraries=libraries, make=self._make_line(clues, program)
        )
        if program not in ("", LIBRARY) and self.system.file == "CMakeLists.txt":
            return f"{line} --target {shlex.quote(posixpath.basename(program))}"
        if self.folder and not self.system.builds_apart:
            return f"cd {local(self.folder)} && {line}"
        return line

    def _make_line(self, clues: Clues, program: str) -> str:
        """Automake builds its folders in the order of their list, so those after the program's are not needed."""
        top = clues.read(posixpath.join(self.folder, "Makefile.am"))
        libraries = _LIBRARIES.findall(top)
        if program == LIBRARY and libraries and "BUILT_SOURCES" not in top:
            return f"make -j$(nproc) {libraries[0]}"
        folders = "".join(_SUBFOLDERS.findall(top)[:1]).split()
        own = program.removeprefix(f"{self.folder}/").partition("/")[0]
        if own not in folders:
            return "make clean && make -j$(nproc)"
        needed = [*filterfalse(SIDE_FOLDER.search, folders[: folders.index(own)]), own]
        return " && ".join(f"make -j$(nproc) -C {folder}" for folder in needed)

    def built(self, path: str) -> str:
        """Where a program lands that is declared at this path in the tree."""
        if self.system.builds_apart:
            return posixpath.join(FOLDER, path.removeprefix(f"{self.folder}/"))
        return path

    def lacks_a_tool(self, clues: Clues) -> bool:
        text = "\n".join([self.system.build, *map(clues.read, self.lists(clues))])
        return any(re.search(sign, text) and not shutil.which(tool) for tool, sign in _TOOLS.items())

    def lists(self, clues: Clues) -> list[str]:
        return list(filter(re.compile(self._declaring(clues).lists).search, clues.files))

    def programs(self, clues: Clues) -> list[str]:
        """Each by its name in the folder of the file that declares it."""
        pattern = re.compile(self._declaring(clues).programs)
        found = []
        for file in self.lists(clues):
            names = " ".join(pattern.findall(clues.read(file))).replace("$(EXEEXT)", "").split()
            found += [posixpath.join(posixpath.dirname(file), name) for name in names if not _NOT_A_PROGRAM.match(name)]
        return list(dict.fromkeys(map(posixpath.normpath, found)))

    def _declaring(self, clues: Clues) -> System:
        if self.system.lists == _AUTOMAKE_LISTS and not clues.named("Makefile.am"):
            return _BY_HAND
        return self.system


def project_in(clues: Clues, *, built_in_place: bool) -> Project | None:
    """At the root, or else in a folder around the stack's files. Of several systems, one like the reporter's."""
    folders = ["", *(file.partition("/")[0] for file in clues.frame_files), "src"]
    for folder in dict.fromkeys(folders):
        found = [system for system in SYSTEMS if clues.has(posixpath.join(folder, system.file))]
        if built_in_place:
            found.sort(key=lambda system: system.builds_apart)
        if found:
            return Project(found[0], folder)
    return None
