"""Put generated code into a source without moving a line, and drop the parts that do not compile.

Each part gets a line number of its own, far above the file's, so that a compiler's message names it.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from workbench.code.edits import Edit, applied, in_block
from workbench.code.source import Source
from workbench.code.syntax import line_of, one_line
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.builder import CORES
from workbench.runtime.program import LineMap
from workbench.runtime.workspace import Workspace

FIRST_MARK = 1_000_000
CHECKS = 8  # gcc names an unknown identifier once in each function, so it can take a few
CHECKS_BEFORE_GUESSING = 2  # after these, every part near a failed one that uses an unknown name is dropped
_UNITS = (".c", ".cc", ".cpp", ".cxx")
PRELUDE = b"""#ifdef __cplusplus
extern "C" {
#endif
extern char __wb_switch[]; extern unsigned __wb_forced_probe; extern long long __wb_forced_value;
int __wb_site(unsigned, unsigned); int __wb_readable(const volatile void *, unsigned long);
void __wb_value(long long); void __wb_unreadable(void); void __wb_length(const volatile void *);
void __wb_load(const volatile void *, unsigned long, int); void __wb_in_range(int);
#ifdef __cplusplus
}
#endif
#define __wb_is_set(variable) 1
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
#undef __wb_is_set
#define __wb_is_set(variable) __wb_readable(&(variable), sizeof(variable))
#endif
#endif
#line 1
"""


@dataclass(frozen=True)
class Spliced:
    sources: dict[str, bytes]
    dropped: frozenset[int]  # the marks of the parts that did not compile


class _Checked(NamedTuple):
    """What the compiler made of a source with its parts in."""

    compiles: bool
    blamed: set[int]  # the lines that its messages name
    unknown: set[str]  # the identifiers that it does not know


# Gives a file's edits, leaving out the parts whose marks are in the collection.
Render = Callable[[Source, Collection[int]], Sequence[Edit]]


def marked(mark: int, code: str) -> str:
    return f"\n#line {FIRST_MARK + mark}\n{one_line(code.encode('latin-1', 'replace'))}"


def insertion(at: int, line: int, code: str) -> Edit:
    return at, at, f"{code}\n#line {line}\n".encode("latin-1", "replace")


def before(statement: Node, code: str) -> Edit:
    """Needs no closing brace, so it is safe even where the statement's end is hidden by a macro or an #if."""
    code = f"{{{code}\n}}" if in_block(statement) else f"if (__extension__ ({{{code}\n0;}})) {{}} else"
    return insertion(statement.start_byte, line_of(statement), code)


def line_map(lines: Mapping[int, int]) -> LineMap:
    """From the line of each mark."""
    return lambda _, line: lines.get(line - FIRST_MARK, line)


def splice(
    builder: NativeBuilder,
    workspace: Workspace,
    marks: Mapping[Source, Mapping[int, int]],
    render: Render,
    *,
    strict: bool,
) -> Spliced:
    """`marks` has each part's line. With `strict`, a part that draws a warning is dropped too.

    A file that cannot take its parts is left out, and does not stop the rest.
    """

    def fitted(source: Source) -> Spliced:
        check = partial(_check, builder, workspace, source.file, strict=strict)
        return _fitted(source, marks[source], render, check)

    # A header is checked alone, or its errors would show in the sources that include it.
    units = [source for source in marks if source.file.endswith(_UNITS)]
    with builder.turn, ThreadPoolExecutor(CORES) as pool:
        found = list(pool.map(fitted, units))
        found += [fitted(source) for source in marks if source not in units]
    sources: dict[str, bytes] = {}
    dropped: frozenset[int] = frozenset()
    for one in found:
        sources |= one.sources
        dropped |= one.dropped
    return Spliced(sources, dropped)


def _fitted(source: Source, lines: Mapping[int, int], render: Render, check: Callable[[bytes], _Checked]) -> Spliced:
    """One source, with as many of its parts as compile."""
    dropped: set[int] = set()
    for attempt in range(CHECKS):
        data = _rendered(source, render(source, dropped))
        checked = check(data)
        guilty = {line - FIRST_MARK for line in checked.blamed}.intersection(lines) - dropped
        if checked.compiles and not guilty:
            return Spliced({source.file: data}, frozenset(dropped))
        if attempt >= CHECKS_BEFORE_GUESSING:
            guilty |= _naming(data, checked.unknown) & _near(source, [lines[mark] for mark in guilty], lines)
        if not guilty:
            guilty = _near(source, checked.blamed, lines) - dropped
        dropped |= guilty
        if not guilty or dropped.issuperset(lines):
            break
    return Spliced({}, frozenset(lines))


def _rendered(source: Source, edits: Sequence[Edit]) -> bytes:
    return PRELUDE + applied(source.data, edits).removeprefix(b"\xef\xbb\xbf")


def _near(source: Source, blamed: Collection[int], lines: Mapping[int, int]) -> set[int]:
    """An error on one of the file's own lines is put down to the parts in that function."""
    functions = {source.function_at(line) for line in blamed if line < FIRST_MARK} - {None}
    return {mark for mark, line in lines.items() if source.function_at(line) in functions}


def _naming(data: bytes, names: set[str]) -> set[int]:
    """The marks of the parts that use any of these names."""
    parts = re.findall(r"#line (\d{7,})\n(.*)", data.decode("latin-1"))
    return {int(line) - FIRST_MARK for line, code in parts if names.intersection(re.findall(r"(?<![\w.>])\w+", code))}


def _check(builder: NativeBuilder, workspace: Workspace, file: str, data: bytes, *, strict: bool) -> _Checked:
    compilations = builder.compilations(file)
    if not compilations:
        return _Checked(False, set(), set())
    flags = ["-fsyntax-only"]
    if "clang" in compilations[0].argv[0]:
        flags += ["-ferror-limit=0", "-fno-caret-diagnostics"]
    else:
        flags += ["-fmax-errors=0", "-fno-diagnostics-show-caret"]
    if not strict:
        flags.append("-w")
    with workspace.trying(file, data):
        finished = builder.shell(compilations[0].line(*flags, root=builder.root))
    name = re.escape(file.rpartition("/")[2])
    blamed = re.findall(rf"{name}:(\d+):\d+: ", finished.text)
    blamed += re.findall(r":(\d{7,}):\d+: ", finished.text)  # a mark, also where the file goes by a link's name
    unknown = re.findall(r"'(\w+)' (?:undeclared|was not declared)", finished.text)
    return _Checked(finished.status == 0, set(map(int, blamed)), set(unknown))
