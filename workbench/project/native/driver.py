"""Build a program that the project's own build does not know: a driver in the tree, or a report's snippet."""

import posixpath
import re
import shlex
from collections import defaultdict
from pathlib import Path

from workbench.project.clues import Clues
from workbench.project.native.systems import FOLDER, LIBRARY, Project

SOURCES = (".c", ".cc", ".cpp", ".cxx")
MAIN = re.compile(r"(?m)^[\w \t]*\bmain\s*\(|\bLLVMFuzzerTestOneInput\s*\(")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')
# A library that the project's own may call, by its header.
_LIBRARIES = {
    "zlib.h": "-lz",
    "lzma.h": "-llzma",
    "bzlib.h": "-lbz2",
    "zstd.h": "-lzstd",
    "png.h": "-lpng",
    "jpeglib.h": "-ljpeg",
    "expat.h": "-lexpat",
    "openssl/ssl.h": "-lssl",
    "openssl/evp.h": "-lcrypto",
}
_OTHER_PLATFORM = re.compile(r"(?i)(^|/)(win(\d\d|ce|dows)?|msvc|compat|vms|os\d+|mac(os)?|dos|gnulib)/")
# A library that is all in one header is compiled by the one source that defines this.
_IMPLEMENTATION = re.compile(r"(?m)^#\s*define\s+(\w+_IMPLEMENTATION)\b")
_ARCHIVES = "-Wl,--start-group $(find . -name 'lib*.a') -Wl,--end-group"
_MADE_HEADERS = f"-I{FOLDER} $(find {FOLDER} -type d -name include -printf '-I%p ')"


class Driver:
    """`file` need not be in the tree yet."""

    def __init__(self, clues: Clues, file: str, source: str) -> None:
        self._clues = clues
        self._file = file
        self._source = source
        self._by_name = defaultdict(list)
        for one in clues.files:
            self._by_name[posixpath.basename(one)].append(one)
        self._folders = {posixpath.dirname(file): None}  # that are searched for headers, in order
        self._included: set[str] = set()
        self._unresolved: set[str] = set()
        self._sources = self._needed()

    @property
    def program(self) -> str:
        return posixpath.splitext(self._file)[0].replace("/", "-")

    @property
    def stands_alone(self) -> bool:
        """Whether every header of the project's that its sources include is in the tree."""
        text = "\n".join([self._source, *map(self._clues.read, {*self._sources, *self._included})])
        lacking = self._unresolved.intersection(re.findall(r'#\s*include\s*"([^"]+)', text))
        return not (lacking or any(map(self._is_made, self._unresolved)))

    def build(self, project: Project | None) -> str:
        """With the sources that it needs; or the project's libraries, if the reporter did so or a header is made."""
        if not (project and self._needs_libraries):
            return self._compile(shlex.join(f"./{file}" for file in (self._file, *self._sources)))
        headers = f" {_MADE_HEADERS}" if project.system.builds_apart else ""
        build = project.build(self._clues, LIBRARY)
        if project.folder:  # its `cd` must not outlast it
            build = f"({build})"
        return f"{build} && {self._compile(shlex.quote(f'./{self._file}') + f'{headers} {_ARCHIVES}')}"

    @property
    def _needs_libraries(self) -> bool:
        was_linked = re.search(rf"{re.escape(posixpath.basename(self._file))} .* -L", self._clues.text)
        return was_linked is not None or any(map(self._is_made, self._unresolved))

    def _compile(self, inputs: str) -> str:
        is_c = all(file.endswith(".c") for file in (self._file, *self._sources))
        words = ["$CC $CFLAGS" if is_c else "$CXX $CXXFLAGS"]
        words += [shlex.quote(f"-I{folder or '.'}") for folder in self._folders]
        words += ["-o", shlex.quote(self.program), inputs, "$LDFLAGS"]
        if "LLVMFuzzerTestOneInput" in self._source and not re.search(r"\bmain\s*\(", self._source):
            words.append("$LIB_FUZZING_ENGINE")
        for header, option in _LIBRARIES.items():
            if header in self._unresolved and Path("/usr/include", header).exists():
                words.append(option)
        return " ".join([*words, "-lm"])

    def _needed(self) -> list[str]:
        """The sources beside the stack's, and the one that belongs to each header that any of them includes."""
        waiting = [*self._includes(self._file, self._source), *self._beside_the_stack()]
        seen = {self._file}
        while waiting:
            file = waiting.pop(0)
            if file not in seen:
                seen.add(file)
                waiting += self._includes(file, self._clues.read(file))
                waiting += self._implementing(file)
        return sorted(file for file in seen - self._included - {self._file} if file.endswith(SOURCES))

    def _beside_the_stack(self) -> list[str]:
        named = [file for file in self._clues.frame_files if file.endswith(SOURCES) and file != self._file]
        kinds = set(map(_folder_and_suffix, named))
        return [file for file in self._clues.files if _folder_and_suffix(file) in kinds and self._is_library(file)]

    def _implementing(self, header: str) -> list[str]:
        stem = posixpath.splitext(posixpath.basename(header))[0]
        files = [file for suffix in SOURCES for file in self._by_name[stem + suffix]]
        files.sort(key=lambda file: posixpath.dirname(file) != posixpath.dirname(header))
        return list(filter(self._is_library, files))[:1]

    def _is_library(self, file: str) -> bool:
        source = self._clues.read(file)
        is_repeated = set(_IMPLEMENTATION.findall(source)) & set(_IMPLEMENTATION.findall(self._source))
        return not (MAIN.search(source) or is_repeated)

    def _includes(self, file: str, source: str) -> list[str]:
        found = list(filter(None, (self._resolved(name, file) for name in _INCLUDE.findall(source))))
        self._included.update(found)
        return found

    def _resolved(self, name: str, includer: str) -> str:
        """The tree's file that an #include means. Notes the folder that the compiler must be told of."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
        if self._clues.has(beside):
            self._folders.setdefault(posixpath.dirname(includer))  # angle brackets do not look there
            return beside
        files = [file for file in self._by_name[posixpath.basename(name)] if _may_be(file, name)]
        if not files:
            self._unresolved.add(name)
            return ""
        self._folders.setdefault(files[0].removesuffix(name).rstrip("/"))
        return files[0]

    def _is_made(self, header: str) -> bool:
        """Whether the build writes it from a template, or copies it to where it is included from."""
        name = posixpath.basename(header)
        if any(self._by_name[name + end] for end in (".in", ".cmake", ".cmake.in")):
            return True
        is_own = any(_may_be(file, name) for file in self._by_name[name])
        return is_own and not header.startswith(("sys/", "linux/"))


def _folder_and_suffix(file: str) -> tuple[str, str]:
    return posixpath.dirname(file), posixpath.splitext(file)[1]


def _may_be(file: str, included: str) -> bool:
    """A header in a folder for another platform stands in there for one that this system has."""
    return f"/{file}".endswith(f"/{included}") and not _OTHER_PLATFORM.search(file.removesuffix(included))
