"""Guess how a Go failure is built and run: a test, a quoted command, a snippet or one of the module's programs."""

import posixpath
import re
from collections.abc import Iterator

from workbench.project.clues import Case, Clues, Guess, local, writing
from workbench.project.issue import blocks
from workbench.text import text_of

PROGRAM = "./workbench-program"
SNIPPET_FOLDER = "workbench-snippet"
_FAILED_TEST = re.compile(r"(?:--- FAIL: |-run[ =]['\"]?\^?)((?:Test|Fuzz|Example)\w*)")
_TEST = re.compile(r"(?m)^func (Test\w*)\(")
_PACKAGE = re.compile(r"(?m)^package (\w+)")
_MAIN = re.compile(r"(?m)^func main\(\)")
_IGNORED = re.compile(r"(?m)^// *(go:|\+)build .*\bignore\b")
_READS = re.compile(r"\bos\.(Args|Stdin)\b|\bflag\.")


def guesses(clues: Clues) -> Iterator[Guess]:
    mains = [file for file in clues.ending(".go") if _is_main(clues.read(file))]
    yield from _named_tests(clues)
    yield from _quoted(clues, mains)
    started = [file for file in clues.frame_files if file in mains]
    if clues.starts_in_tree:
        yield from (_program(clues, file) for file in started)
    yield from _snippets(clues)
    yield from (_program(clues, file) for file in clues.drivers(mains))
    if clues.attached.data is not None:
        yield from (_program(clues, file) for file in mains)


def _is_main(source: str) -> bool:
    return bool(_MAIN.search(source)) and not _IGNORED.search(source)


def _build(folder: str) -> str:
    return f"go build -o workbench-program {local(folder)}"


def _test(name: str, folder: str) -> str:
    return f"go test -count=1 -run '^{name}$' {local(folder)}"


def _named_tests(clues: Clues) -> Iterator[Guess]:
    traced = [frame.function for frame in clues.frames if re.fullmatch(r"Test\w*", frame.function)]
    files = [*clues.frame_files, *clues.ending("_test.go")]
    for name in dict.fromkeys([*_FAILED_TEST.findall(clues.text), *traced]):
        if file := next((file for file in files if f"func {name}(" in clues.read(file)), ""):
            yield Guess([_test(name, posixpath.dirname(file))], Case(), is_foreign=True)


def _quoted(clues: Clues, mains: list[str]) -> Iterator[Guess]:
    """A program is named after its folder, or after the module."""
    module = re.search(r"(?m)^module .*?([\w.-]+?)(?:/v\d+)?\s*$", clues.read("go.mod"))
    folders = list(map(posixpath.dirname, mains))
    by_name = {posixpath.basename(folder): folder for folder in folders}
    if module and "" in by_name:
        by_name[module[1]] = ""
    for command in clues.commands:
        if command.name and command.name in by_name:
            yield clues.as_quoted(PROGRAM, command, command.arguments, _build(by_name[command.name]))
        elif command.name == "go" and command.arguments[:1] == ("run",) and command.arguments[1:]:
            target = posixpath.normpath(command.arguments[1])
            folder = posixpath.dirname(target) if target in mains else target.removeprefix(".")
            if folder in folders:
                yield clues.as_quoted(PROGRAM, command, command.arguments[2:], _build(folder))


def _program(clues: Clues, file: str) -> Guess:
    build = _build(posixpath.dirname(file))
    if clues.attached.data is not None:
        return Guess([f"{PROGRAM} @@", PROGRAM], clues.attached, build)
    return Guess([f"{PROGRAM} @@" if _READS.search(clues.read(file)) else PROGRAM], Case(), build)


def _snippets(clues: Clues) -> Iterator[Guess]:
    """Inside the module, so that its imports get the tree."""
    sources = [block.text for block in blocks(clues.text)]
    case = clues.attached
    if case.data is not None and case.name.endswith(".go"):
        sources.insert(0, text_of(case.data, errors="replace"))
        case = Case()
    for source in filter(_PACKAGE.search, sources):
        if _MAIN.search(source):
            build = f"{_writing(SNIPPET_FOLDER, 'main.go', source)} && {_build(SNIPPET_FOLDER)}"
            runs = [PROGRAM] if case.data is None else [f"{PROGRAM} @@", PROGRAM]
            yield Guess(runs, case, build, is_foreign=True, builds_a_snippet=True)
        elif test := _TEST.search(source):
            folder = _folder_of_package(clues, _PACKAGE.findall(source)[0].removesuffix("_test"))
            build = _writing(folder, "workbench_snippet_test.go", source)
            yield Guess([_test(test[1], folder)], Case(), build, is_foreign=True, builds_a_snippet=True)


def _writing(folder: str, name: str, source: str) -> str:
    return f"mkdir -p {local(folder)} && {writing(posixpath.join(folder, name), source)}"


def _folder_of_package(clues: Clues, name: str) -> str:
    for file in [*clues.frame_files, *clues.ending(".go")]:
        if name != "main" and _PACKAGE.findall(clues.read(file))[:1] == [name]:
            return posixpath.dirname(file)
    return SNIPPET_FOLDER
