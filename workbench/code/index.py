"""The tree's code, read on demand: only the files that a search reaches are parsed."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from workbench.code.dialects.c import C
from workbench.code.grammar import Grammar
from workbench.code.relocate import relocated
from workbench.code.source import Function, Source, short_name
from workbench.code.syntax import arguments, bracketed, callee, expression, text, walk
from workbench.errors import BadInput
from workbench.facts.failure import Failure, Place

SOURCE_BYTES = 16 << 20  # above the largest amalgamations
HARNESS_PATH = re.compile(r"(?i)(?<![a-z])(tests?|testsuite|fuzz\w*|harness|repro\w*|poc|driver|examples?)(?![a-z])")
MACRO_EXPANSIONS = 4  # in one expression
_TEST_FOLDERS = {"test", "tests", "testsuite", "fuzz"}
_NAME = re.compile(r"(?<![\w)\]])\((\w+)\)|(?<![\w.])(?<!->)(\w+)")  # with its brackets, but not a field's


class Macro(NamedTuple):
    parameters: list[str] | None  # None if it takes none
    body: str


class Code:
    """The C and C++ of a tree. `Tree` is the same for the other languages."""

    dialect: Grammar = C()
    skipped: tuple[str, ...] = ()  # folders that hold other people's code
    _definition = r"{}\s*\)?\s*\([^;{{}}]*\)[\w\s]*[{{:]"  # a pattern that a function's definition matches

    def __init__(self, root: Path, read: Callable[[str], bytes]) -> None:
        self._root = root
        self._read = read
        self._sources: dict[str, Source] = {}
        self._harness: dict[str, bool] = {}
        self._macros: dict[tuple[str, str], Macro | None] = {}

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.dialect.suffixes

    def source(self, file: str) -> Source:
        if file not in self._sources:
            data = self._read(file)
            self._sources[file] = self.parsed(file, data if len(data) <= SOURCE_BYTES else b"")
        return self._sources[file]

    def parsed(self, file: str, data: bytes) -> Source:
        return Source(file, data)

    def function(self, place: Place) -> Function | None:
        """A source past the limit is passed over in a search, but refused where a place lies in it."""
        if not place.file.endswith(self.suffixes):
            return None
        source = self.source(place.file)
        if not source.data and len(self._read(place.file)) > SOURCE_BYTES:
            advice = "Split it, or use its own sources."
            raise BadInput(f"{place.file} is larger than {SOURCE_BYTES >> 20} MiB.", advice)
        return source.function_at(place.line)

    def statement(self, place: Place) -> tuple[Function, Node] | None:
        """With the function that holds it."""
        function = self.function(place)
        statement = function and function.statement_at(place.line)
        return (function, statement) if function and statement else None

    @cached_property
    def files(self) -> list[str]:
        """The regular files of this language, by their paths from the root."""
        found = []
        for folder, folders, names in os.walk(self._root):
            folders[:] = filter(self._is_searched, folders)
            found += [Path(folder, name) for name in names if name.endswith(self.suffixes)]
        return sorted(str(path.relative_to(self._root)) for path in filter(_is_regular, found))

    def _is_searched(self, folder: str) -> bool:
        return not folder.startswith(".") and folder not in self.skipped

    def matching(self, word: str, pattern: str, files: Iterable[str] | None = None) -> Iterator[tuple[Source, int]]:
        """Each line where a pattern matches. `word` is a literal part of it, by which most files are passed over."""
        literal = word.encode("latin-1", "replace")
        compiled = re.compile(pattern.encode("latin-1", "replace"))
        for source in map(self.source, self.files if files is None else files):
            if literal in source.data:
                yield from zip(repeat(source), _matching_lines(compiled, source.data))

    def calls_of(self, name: str, files: Iterable[str] | None = None) -> Iterator[tuple[Function, int]]:
        """Each line of a function where the name is followed by a bracket. A definition's own first line is one."""
        for source, line in self.matching(name, rf"\b{re.escape(name)}\s*\(", files):
            if function := source.function_at(line):
                yield function, line

    def definitions(self, name: str, near: str) -> list[Function]:
        """Those in the file `near`, if it has one: a static function hides the others."""
        name = short_name(name)
        if own := self.source(near).functions_named(name):
            return own
        return self.defined(name)

    def defined(self, name: str) -> list[Function]:
        """The functions of this short name in the whole tree."""
        sources = dict(self.matching(name, self._definition.format(re.escape(name))))
        return [one for source in sources for one in source.functions_named(name)]

    def macro(self, name: str, near: str) -> Macro | None:
        """Its first definition in the file `near`, or else in a header."""
        if (name, near) not in self._macros:
            self._macros[name, near] = self._find_macro(name, near)
        return self._macros[name, near]

    def _find_macro(self, name: str, near: str) -> Macro | None:
        literal = name.encode()
        pattern = re.compile(rb"#[ \t]*define[ \t]+%s(?:\(([^)]*)\)|\b)((?:\\\r?\n|.)*)" % re.escape(literal))
        headers = (file for file in self.files if not file.endswith(".c"))
        for source in map(self.source, chain([near], headers)):
            if literal in source.data and (found := pattern.search(source.data)):
                return _macro(found[1], found[2])
        return None

    def expanded(self, source: str, near: str) -> str:
        """An expression with its function-like macros written out, as far as they are expressions."""
        for _ in range(MACRO_EXPANSIONS):
            source = self._expanded_once(source, near)
        return source

    def _expanded_once(self, source: str, near: str) -> str:
        for call in walk(expression(source), "call_expression"):
            if text(call) in source and (body := self._expansion(call, near)):
                return source.replace(text(call), bracketed(body))
        return source

    def _expansion(self, call: Node, near: str) -> str:
        """What a call stands for, if it is that of a macro whose body is an expression."""
        macro = self.macro(callee(call), near) if callee(call).isidentifier() else None
        given = list(map(text, arguments(call)))
        if macro is None or macro.parameters is None or len(macro.parameters) != len(given):
            return ""
        body = substituted(macro.body, dict(zip(macro.parameters, given, strict=True)))
        return body if expression(body) else ""

    def named(self, failure: Failure) -> Failure:
        """With its functions placed where they are here, and called what they are called here."""
        return relocated(failure, self)

    def is_harness(self, file: str) -> bool:
        """Whether a file drives or tests the code, so that no fix belongs in it."""
        if file not in self._harness:
            self._harness[file] = self._looks_like_harness(file)
        return self._harness[file]

    def _looks_like_harness(self, file: str) -> bool:
        data = self.source(file).data
        folders = PurePosixPath(file.lower()).parts[:-1]
        if b"LLVMFuzzerTestOneInput" in data or _TEST_FOLDERS.intersection(folders):
            return True
        return bool(HARNESS_PATH.search(file) and re.search(rb"\bmain\s*\(", data))


def _is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _matching_lines(pattern: re.Pattern[bytes], data: bytes) -> Iterator[int]:
    line = 1
    counted = 0
    for found in pattern.finditer(data):
        line += data.count(b"\n", counted, found.start())
        counted = found.start()
        yield line


def _macro(parameters: bytes | None, body: bytes) -> Macro:
    bare = re.sub(r"\\\r?\n|/\*.*?\*/|//.*", " ", body.decode("latin-1")).strip()
    if parameters is None:
        return Macro(None, bare)
    return Macro(list(map(str.strip, parameters.decode("latin-1").split(","))), bare)


def substituted(source: str, values: dict[str, str]) -> str:
    """With names replaced by expressions."""

    def value(found: re.Match[str]) -> str:
        word = found[1] or found[2]
        if word not in values:
            return found[0]
        new = bracketed(values[word])
        return f"({new})" if new.startswith(("&", "*")) else new

    return re.sub(r"(?<![\w)\]])\(&([\w.>-]+)\)->", r"\1.", _NAME.sub(value, source))
