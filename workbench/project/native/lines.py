"""Choose between a snippet, a driver, the project's own programs, and a folder of sources with no build."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import product
from pathlib import PurePosixPath

from workbench.project.clues import Case, Clues, Guess, is_driver, local, writing
from workbench.project.native.driver import MAIN, SOURCES, Driver
from workbench.project.native.programs import places, ranked, reported_program, was_built_in_place, wherever_built
from workbench.project.native.systems import Project, project_in
from workbench.project.native.usage import argument_lists

OTHER_PROGRAMS = 4  # that are tried when the report names none
PLAIN_RUNS = 3  # of the likeliest program, before any other is tried
SMALL_STACK = "ulimit -s 1024"  # as on Windows and in many threads, so the reporter's input may not fill ours
_ENTRIES = ("main", "LLVMFuzzerTestOneInput")
_READS = re.compile(r"\bmain\s*\(\s*int\b|\bstdin\b|\bcin\b|\b(getchar|scanf)\b|\bread\s*\(\s*(0|STDIN)|LLVMFuzzer")
_IS_CPP = re.compile(r"\bstd::|#include <\w+>|\b(namespace|template|class)\b")
_WHOLE_PROGRAM = re.compile(rf"(?ms)#include.*?(?:{MAIN.pattern.removeprefix('(?m)')})")
_COMPILED = r"(?:\b(?:gcc|g\+\+|clang|cc)\b|\bin main )[^\n]*\b{}"  # or has the stack's main
_COMPILED_SOURCE = re.compile(r"(?m)^[$ \t]*(?:gcc|g\+\+|clang|clang\+\+|cc|c\+\+) (?:\S+ )*?(\S+\.c(?:c|pp|xx)?)\b")
_ALL_SOURCES = re.compile(r"\*\.c|(?i:aux_source_directory)")
_BUILT_PROGRAM = re.compile(r"\./(?!configure$)([\w-]+/)*([\w-]+|a\.out)")  # scripts have a suffix


def guesses(clues: Clues) -> Iterator[Guess]:
    program = reported_program(clues)
    project = project_in(clues, built_in_place=was_built_in_place(clues, program))
    main = clues.file_of(*_ENTRIES)
    if main:
        drivers = [main]
    else:
        yield from _snippets(clues, project)
        for file in clues.holding(MAIN, _compiled_by_hand(clues))[:1]:
            yield from _driven(clues, project, file)
        drivers = clues.holding(MAIN, clues.drivers(*SOURCES))
    if drivers and (not _is_built(clues, project, drivers[0]) or _must_do_without(clues, project, drivers[0])):
        yield from _driven(clues, project, drivers[0])
    if project:
        yield from _of_project(clues, project, program, main)
    else:
        yield from _of_loose_files(clues, posixpath.basename(program), main)


def _snippets(clues: Clues, project: Project | None) -> Iterator[Guess]:
    """An attached source is a program only if the report says so. A formatter's input is C as well."""
    case = clues.attached
    sources = clues.snippets
    if re.search(_COMPILED.format(re.escape(case.name)), clues.text) and case.source(*SOURCES):
        sources = [case.source(*SOURCES)]
        case = Case()
    for source in filter(_WHOLE_PROGRAM.search, sources):
        file = "workbench-repro.cc" if _IS_CPP.search(source) else "workbench-repro.c"
        driver = Driver(clues, file, source)
        runs = case.runs(local(driver.program), reads=False)
        build = f"{writing(file, source)} && {driver.build(project)}"
        yield Guess(runs, case, build, is_foreign=True, builds_a_snippet=True)


def _compiled_by_hand(clues: Clues) -> list[str]:
    """The project's sources that the report hands to a compiler."""
    names = [posixpath.basename(one) for one in _COMPILED_SOURCE.findall(clues.text)]
    return list(filter(None, map(clues.first_named, names)))


def _is_built(clues: Clues, project: Project | None, file: str) -> bool:
    """Whether the project's build knows of a file with a `main`. With no build, the root's sources are compiled."""
    if project is None:
        return "/" not in "".join([file, *clues.frame_files])
    lists = "\n".join(map(clues.read, project.lists(clues)))
    if re.search(rf"(?<![\w-]){re.escape(PurePosixPath(file).stem)}\b", lists):
        return True
    return bool(_ALL_SOURCES.search(lists)) and not is_driver(file)


def _must_do_without(clues: Clues, project: Project | None, file: str) -> bool:
    """Whether the project's build calls a tool that this machine lacks, and the sources need nothing from it."""
    return bool(project and project.lacks_a_tool(clues)) and Driver(clues, file, clues.read(file)).stands_alone


def _driven(clues: Clues, project: Project | None, file: str) -> Iterator[Guess]:
    driver = Driver(clues, file, clues.read(file))
    build = driver.build(project)
    names = driver.program, PurePosixPath(file).stem, posixpath.basename(reported_program(clues)), "a.out"
    for command in clues.commands_named(*names):
        yield clues.as_quoted(local(driver.program), command, command.arguments, build)
    yield Guess(_runs(clues, [driver.program], file), clues.attached, build)


def _of_project(clues: Clues, project: Project, reported: str, main: str) -> Iterator[Guess]:
    declared = ranked(clues, project, main)
    names = list(map(posixpath.basename, declared))
    program = reported or _quoted_program(clues, names)
    if not program:
        paths = list(map(project.built, declared[:OTHER_PROGRAMS]))
        yield Guess(_runs(clues, paths, main), clues.attached, project.build(clues))
        return
    name = posixpath.basename(program)
    build = project.build(clues, declared[names.index(name)] if name in names else "")
    paths = places(project, declared, program, main)
    for command, path in product(clues.commands_named(name), paths):
        yield clues.as_quoted(local(path), command, command.arguments, build)
    yield Guess(_runs(clues, paths, main), clues.attached, build, is_foreign=not reported)


def _quoted_program(clues: Clues, declared: list[str]) -> str:
    """A declared program that a command runs, or else a file in the reporter's tree that only a build can make."""
    if commands := clues.commands_named(*declared):
        return commands[0].name
    for command in clues.commands:
        if _BUILT_PROGRAM.fullmatch(command.program) and not clues.file_for(command.program):
            return command.program.removeprefix("./")
    return ""


def _of_loose_files(clues: Clues, reported: str, main: str) -> Iterator[Guess]:
    program = reported or posixpath.basename(_quoted_program(clues, [])) or "program"
    suffixes = {PurePosixPath(file).suffix for file in clues.ending(*SOURCES) if "/" not in file}
    if not suffixes:
        return
    compiler = "$CC $CFLAGS" if suffixes == {".c"} else "$CXX $CXXFLAGS"
    build = f"{compiler} -o {shlex.quote(program)} *{max(suffixes)} $LDFLAGS -lm"
    for command in clues.commands_named(program):
        yield clues.as_quoted(local(program), command, command.arguments, build)
    yield Guess(_runs(clues, [program], main), clues.attached, build)


def _runs(clues: Clues, programs: list[str], main: str) -> list[str]:
    """The first program with each guess at its arguments, and the others with the plainest."""
    plainest = [f"{local(program)} @@" for program in programs]
    if not programs:
        return plainest
    first = local(programs[0])
    name = posixpath.basename(programs[0])
    main = main or _source_of(clues, name)
    if not clues.attached.exists:
        reads_nothing = main and not _READS.search(clues.read(main))
        return [first] if reads_nothing else plainest
    runs = [f"{first} {arguments}".rstrip() for arguments in argument_lists(clues, name, main)]
    elsewhere = [*plainest[1:], f"{wherever_built(name)} @@"]
    if clues.reported.kind == "stack-overflow":
        elsewhere += [f"{SMALL_STACK} && {run}" for run in (runs[0], elsewhere[-1])]
    return [*runs[:PLAIN_RUNS], *elsewhere, *runs[PLAIN_RUNS:]]


def _source_of(clues: Clues, program: str) -> str:
    """The file with a program's `main`, when the stack does not reach down to it."""
    return clues.first_named(*map("".join, product((program, "main"), SOURCES)))
