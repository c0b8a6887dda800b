"""Choose between a snippet, a driver, the project's own programs, and a folder of sources with no build."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from workbench.project.clues import Case, Clues, Guess, local, writing
from workbench.project.issue import blocks
from workbench.project.native.driver import MAIN, SOURCES, Driver
from workbench.project.native.programs import places, ranked, reported_program, was_built_in_place
from workbench.project.native.systems import Project, project_in
from workbench.project.native.usage import argument_lists
from workbench.text import text_of

OTHER_PROGRAMS = 4  # that are tried when the report names none
_ENTRIES = ("main", "LLVMFuzzerTestOneInput")
_READS = re.compile(r"\bmain\s*\(\s*int\b|\bstdin\b|\bcin\b|\b(getchar|scanf)\b|\bread\s*\(\s*(0|STDIN)|LLVMFuzzer")
_IS_CPP = re.compile(r"\bstd::|#include <\w+>|\b(namespace|template|class)\b")
_COMPILER = re.compile(r"(gcc|g\+\+|clang(\+\+)?|cc|c\+\+)(-\d+)?")


def guesses(clues: Clues) -> Iterator[Guess]:
    program = reported_program(clues)
    project = project_in(clues, built_in_place=was_built_in_place(clues, program))
    main = _main_file(clues)
    if not main:
        yield from _snippets(clues, project)
    if driver := _driver(clues, project, main):
        yield from _driven(clues, project, driver)
    if project:
        yield from _of_project(clues, project, program, main)
    else:
        yield from _of_loose_files(clues, posixpath.basename(program), main)


def _main_file(clues: Clues) -> str:
    return next((frame.file for frame in clues.frames if frame.function in _ENTRIES), "")


def _snippets(clues: Clues, project: Project | None) -> Iterator[Guess]:
    """An attached source is a program only if the report compiles it, or its stack starts there."""
    sources = [block.text for block in blocks(clues.text)]
    named = [frame.file for frame in clues.reported.frames if frame.function in _ENTRIES]
    named += [word for command in clues.commands if _COMPILER.fullmatch(command.name) for word in command.arguments]
    case = clues.attached
    if case.data is not None and case.name.endswith(SOURCES) and case.name in map(posixpath.basename, named):
        sources.insert(0, text_of(case.data, errors="replace"))
        case = Case()
    for source in sources:
        if MAIN.search(source) and "#include" in source:
            file = "workbench-repro.cc" if _IS_CPP.search(source) else "workbench-repro.c"
            driver = Driver(clues, file, source)
            start = local(driver.program)
            runs = [start] if case.data is None else [f"{start} @@", start]
            build = f"{writing(file, source)} && {driver.build(project)}"
            yield Guess(runs, case, build, is_foreign=True, builds_a_snippet=True)


def _driver(clues: Clues, project: Project | None, main: str) -> str:
    """The file with the program's `main`, if the project's build knows nothing of it."""
    mains = (
        [main] if main else [file for file in clues.drivers(clues.ending(*SOURCES)) if MAIN.search(clues.read(file))]
    )
    if not mains:
        return ""
    if not project:
        return mains[0] if any("/" in file for file in (mains[0], *clues.frame_files)) else ""
    lists = "\n".join(map(clues.read, project.lists(clues)))
    stem = posixpath.splitext(posixpath.basename(mains[0]))[0]
    is_known = re.search(rf"(?<![\w-]){re.escape(stem)}\b", lists) or (
        re.search(r"\*\.c|(?i:aux_source_directory)", lists) and not clues.drivers(mains)
    )
    return "" if is_known else mains[0]


def _driven(clues: Clues, project: Project | None, file: str) -> Iterator[Guess]:
    driver = Driver(clues, file, clues.read(file))
    build = driver.build(project)
    for command in clues.commands:
        if command.name in (driver.program, posixpath.basename(reported_program(clues)), "a.out"):
            yield clues.as_quoted(local(driver.program), command, command.arguments, build)
    yield Guess(_runs(clues, [driver.program], file), clues.attached, build)


def _of_project(clues: Clues, project: Project, reported: str, main: str) -> Iterator[Guess]:
    declared = ranked(clues, project, main)
    names = list(map(posixpath.basename, declared))
    quoted = [one for one in clues.commands if one.name in (*names, posixpath.basename(reported)) and one.name]
    quoted = quoted or [one for one in clues.commands if _may_be_built(clues, one.program)]
    program = reported or next((posixpath.normpath(one.program).lstrip("./") for one in quoted), "")
    name = posixpath.basename(program)
    build = project.build(name if name in names else "")
    if program:
        paths = places(project, declared, program, main)
    else:
        paths = [project.built(one) for one in declared[:OTHER_PROGRAMS]]
    for command in quoted:
        if command.name == name:
            yield from (clues.as_quoted(local(path), command, command.arguments, build) for path in paths)
    runs = _runs(clues, paths, main or _source_of(clues, paths))
    yield Guess(runs, clues.attached, build, is_foreign=bool(quoted) and not reported)


def _may_be_built(clues: Clues, program: str) -> bool:
    """Whether a quoted program is a file in the reporter's tree that the project does not come with."""
    is_script = posixpath.basename(program) == "configure" or "." in posixpath.basename(program).replace("a.out", "")
    return program.startswith("./") and ".." not in program and not (is_script or clues.file_for(program))


def _source_of(clues: Clues, programs: list[str]) -> str:
    """The file with a program's `main`, when the stack does not reach down to it."""
    for program in programs[:1]:
        for stem in (posixpath.basename(program), "main"):
            files = [file for suffix in SOURCES for file in clues.named(stem + suffix)]
            if files:
                return files[0]
    return ""


def _of_loose_files(clues: Clues, reported: str, main: str) -> Iterator[Guess]:
    commands = [one for one in clues.commands if one.name == reported or _may_be_built(clues, one.program)]
    program = reported or "program"
    for suffix in reversed(SOURCES):
        if any("/" not in file for file in clues.ending(suffix)):
            compiler = "$CC $CFLAGS" if suffix == ".c" else "$CXX $CXXFLAGS"
            build = f"{compiler} -o {shlex.quote(program)} *{suffix} $LDFLAGS -lm"
            for command in commands:
                yield replace(clues.as_quoted(local(program), command, command.arguments), build=build)
            yield Guess(_runs(clues, [program], main), clues.attached, build)
            return


def _runs(clues: Clues, programs: list[str], main: str) -> list[str]:
    """The first program with each guess at its arguments, and the others with the plainest."""
    if not programs:
        return []
    first, *others = map(local, programs)
    if clues.attached.data is None:
        reads_nothing = main and not _READS.search(clues.read(main))
        return [first] if reads_nothing else [f"{program} @@" for program in (first, *others)]
    plainest, *rest = argument_lists(clues, posixpath.basename(programs[0]), main)
    runs = [f"{first} {arguments}".rstrip() for arguments in rest]
    return [f"{first} {plainest}", *runs[:2], *(f"{program} {plainest}" for program in others), *runs[2:]]
