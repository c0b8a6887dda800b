"""Guess how a Go failure is built and run: a test, a quoted command, a snippet or one of the module's programs."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from workbench.project.clues import Case, Clues, Guess, is_driver, local, writing

PROGRAM = "./workbench-program"
SNIPPET_FOLDER = "workbench-snippet"
_FAILED_TEST = re.compile(r"(?:--- FAIL: |-run[ =]['\"]?\^?|\w\.(?=\w+\(0x))((?:Test|Fuzz|Example)\w*)")
_TEST = re.compile(r"(?m)^func (Test\w*)\(")
_PACKAGE = re.compile(r"(?m)^package (\w+)")
_MAIN = re.compile(r"(?m)^func main\(\)")
_IGNORED = re.compile(r"(?m)^// *(go:|\+)build .*\bignore\b")
_READS = re.compile(r"\bos\.(Args|Stdin)\b|\bflag\.")
_MODULE_NAME = re.compile(r"(?m)^module .*?([\w.-]+?)(?:/v\d+)?\s*$")


def guesses(clues: Clues) -> Iterator[Guess]:
    mains = _mains(clues)
    program = partial(_program, clues)
    yield from _named_tests(clues)
    yield from _quoted(clues, mains)
    if started := clues.file_of("main"):
        yield program(started)
    yield from _snippets(clues)
    yield from map(program, filter(is_driver, mains))
    if clues.attached.exists:
        yield from map(program, mains)


def _mains(clues: Clues) -> list[str]:
    """The files that start a program of the module."""
    found = clues.holding(_MAIN, clues.ending(".go"))
    ignored = clues.holding(_IGNORED, found)
    return [file for file in found if file not in ignored]


def _build(folder: str) -> str:
    return f"go build -o workbench-program {local(folder)}"


def _test(name: str, folder: str) -> str:
    return f"go test -count=1 -run '^{name}$' {local(folder)}"


def _named_tests(clues: Clues) -> Iterator[Guess]:
    for name in dict.fromkeys(_FAILED_TEST.findall(clues.text)):
        defining = clues.holding(re.compile(rf"func {name}\("), [*clues.frame_files, *clues.ending("_test.go")])
        if defining:
            yield Guess([_test(name, posixpath.dirname(defining[0]))], Case(), is_foreign=True)


def _quoted(clues: Clues, mains: list[str]) -> Iterator[Guess]:
    folders = _folders_by_name(clues, mains)
    for command in clues.commands:
        name = command.name
        arguments = command.arguments
        if name == "go" and arguments[:1] == ("run",):
            name = posixpath.normpath("".join(arguments[1:2]))
            arguments = arguments[2:]
        if name in folders:
            yield clues.as_quoted(PROGRAM, command, arguments, _build(folders[name]))


def _folders_by_name(clues: Clues, mains: list[str]) -> dict[str, str]:
    """Each program's folder, by its file, by the folder's path, and by the names that `go build` gives it."""
    module = "".join(_MODULE_NAME.findall(clues.read("go.mod"))[:1])
    folders: dict[str, str] = {}
    for file in mains:
        folder = posixpath.dirname(file)
        installed = posixpath.basename(folder) or module
        folders |= dict.fromkeys((file, posixpath.normpath(folder), installed, PurePosixPath(file).stem), folder)
    return folders


def _program(clues: Clues, file: str) -> Guess:
    runs = clues.attached.runs(PROGRAM, reads=bool(_READS.search(clues.read(file))))
    return Guess(runs, clues.attached, _build(posixpath.dirname(file)))


def _snippets(clues: Clues) -> Iterator[Guess]:
    """Inside the module, so that its imports get the tree."""
    attached = clues.attached.source(".go")
    case = Case() if attached else clues.attached
    for source in filter(_PACKAGE.search, [attached, *clues.snippets]):
        if _MAIN.search(source):
            build = f"{_writing(SNIPPET_FOLDER, 'main.go', source)} && {_build(SNIPPET_FOLDER)}"
            yield Guess(case.runs(PROGRAM, reads=False), case, build, is_foreign=True, builds_a_snippet=True)
        elif test := _TEST.search(source):
            folder = _folder_of_package(clues, _PACKAGE.findall(source)[0].removesuffix("_test"))
            build = _writing(folder, "workbench_snippet_test.go", source)
            yield Guess([_test(test[1], folder)], Case(), build, is_foreign=True, builds_a_snippet=True)


def _writing(folder: str, name: str, source: str) -> str:
    return f"mkdir -p {local(folder)} && {writing(posixpath.join(folder, name), source)}"


def _folder_of_package(clues: Clues, name: str) -> str:
    files = clues.holding(re.compile(rf"(?m)^package {name}\b"), [*clues.frame_files, *clues.ending(".go")])
    return posixpath.dirname(files[0]) if files else SNIPPET_FOLDER
