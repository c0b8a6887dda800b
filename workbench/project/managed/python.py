"""Guess how a Python failure is run: a quoted command, a script, a test, a snippet or an entry point."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from itertools import dropwhile

from workbench.code.modules import TEST_FILE
from workbench.project.clues import Case, Clues, Guess
from workbench.project.managed.python_snippets import snippet_in
from workbench.project.managed.scripts import Scripts
from workbench.project.quoted import Command

PYTEST = "python3 -m pytest -q -p no:cacheprovider"
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|py")
_ARGUMENTS = re.compile(r"\b(argv|argparse|optparse|click|typer|fileinput|docopt)\b")
_STANDARD_INPUT = re.compile(r"\bstdin\b|\binput\(")
_WHAT_TO_RUN = re.compile(r"-c|-m|.*\.py")  # what ends the interpreter's own options
_GUARD = re.compile(r"__name__ *== *.__main__")
_PYTEST_ID = re.compile(r"(?m)(?:FAILED|ERROR|pytest\b.*?) (\S+\.py)((?:::\w+)+)")
_UNITTEST_ID = re.compile(r"(?m)\b(?:FAIL|ERROR): (test\w*) \(")
_ENTRY_POINT = re.compile(r"""([\w.-]+)["']?\s*=\s*["']?([A-Za-z_][\w.]*):([A-Za-z_]\w*)""")


def guesses(clues: Clues) -> Iterator[Guess]:
    scripts = Scripts(clues, "python3", (".py",), _ARGUMENTS, _STANDARD_INPUT)
    for command in clues.commands:
        yield from _quoted(scripts, command)
    yield from _named_tests(clues)
    if clues.starts_in_tree and (started := clues.file_of("<module>")):
        yield _started(scripts, started)
    if scripts.is_attached:
        yield _as_script(clues, clues.attached)
    yield from _snippet(clues, snippet_in(clues.text, _modules(clues)))
    yield from scripts.drivers()
    if clues.attached.exists and not scripts.is_attached:
        yield from _programs(scripts)


def _programs(scripts: Scripts) -> Iterator[Guess]:
    """Whatever the project has that could read an input."""
    clues = scripts.clues
    yield from map(scripts.program, _entry_points(clues).values())
    for file in [*clues.named("__main__.py"), *clues.holding(_GUARD, clues.frame_files)]:
        yield _started(scripts, file)


def _snippet(clues: Clues, source: str) -> Iterator[Guess]:
    if _modules(clues).intersection(re.findall(r"\w+", source)):
        yield _as_script(clues, Case(source.encode(), "snippet.py"))


def _quoted(scripts: Scripts, command: Command) -> Iterator[Guess]:
    clues = scripts.clues
    if start := _entry_points(clues).get(command.name):
        yield clues.as_quoted(start, command, command.arguments)
    elif command.name.endswith(".py") and "/" in command.program:
        yield from scripts.quoted(command, command.program, command.arguments)
    elif _INTERPRETER.fullmatch(command.name):
        yield from _interpreted(scripts, command)


def _interpreted(scripts: Scripts, command: Command) -> Iterator[Guess]:
    clues = scripts.clues
    match tuple(dropwhile(lambda word: not _WHAT_TO_RUN.fullmatch(word), command.arguments)):
        case ("-c", source, *_):
            yield from _snippet(clues, f"{source}\n")
        case ("-m", module, *rest) if module.partition(".")[0] in _modules(clues):
            yield clues.as_quoted(f"python3 -m {shlex.quote(module)}", command, rest)
        case (script, *rest) if script.endswith(".py"):
            yield from scripts.quoted(command, script, tuple(rest))


def _started(scripts: Scripts, file: str) -> Guess:
    """A package's `__main__` imports its neighbours by the package's name."""
    folder, name = posixpath.split(file)
    if name == "__main__.py" and folder:
        return scripts.program(f"python3 -m {shlex.quote(folder.removeprefix('src/').replace('/', '.'))}")
    return scripts.started(file)


def _named_tests(clues: Clues) -> Iterator[Guess]:
    """The project's tests that the runner's summary names, or that the stack passes through."""
    for path, name in _PYTEST_ID.findall(clues.text):
        if file := clues.file_for(path):
            yield Guess([f"{PYTEST} @@{name}"], clues.script(file), is_foreign=True)
    for frame in reversed(clues.frames):
        name = frame.function.rpartition(".")[2]
        if re.fullmatch(r"test\w*", name) and TEST_FILE.search(frame.file):
            case = clues.script(frame.file)
            yield Guess(_test_runs(clues, clues.read(frame.file), name), case, is_foreign=True)


def _test_runs(clues: Clues, source: str, name: str) -> list[str]:
    with_pytest = f"{PYTEST} @@::{name}" if f"\ndef {name}(" in f"\n{source}" else f"{PYTEST} @@ -k {name}"
    with_unittest = f"python3 -m unittest -k {name} @@"
    if _UNITTEST_ID.search(clues.text):
        return [with_unittest, with_pytest]
    return [with_pytest, with_unittest]


def _as_script(clues: Clues, case: Case) -> Guess:
    """A file of tests does nothing when it is only run."""
    source = case.source(".py")
    tests = re.findall(r"\bdef (test\w*)\(", source)
    if not tests or re.search(rf"(?m)^{tests[0]}\(|__main__", source):
        return Guess(["python3 @@"], case, is_foreign=True)
    traced = {frame.function.rpartition(".")[2] for frame in clues.reported.frames}
    name = next((name for name in tests if name in traced), tests[0])
    return Guess([*_test_runs(clues, source, name), "python3 @@"], case, is_foreign=True)


def _modules(clues: Clues) -> set[str]:
    """The names by which the project is imported."""
    tops = {file.removeprefix("src/").partition("/")[0].removesuffix(".py") for file in clues.ending(".py")}
    return set(filter(str.isidentifier, tops))


def _entry_points(clues: Clues) -> dict[str, str]:
    """Each installed command's name, with a line that does what its script would."""
    declared = [*_pyproject_scripts(clues), clues.read("setup.py"), clues.read("setup.cfg")]
    return {
        name: f"python3 -c 'import sys; from {module} import {function}; sys.exit({function}())'"
        for name, module, function in _ENTRY_POINT.findall("\n".join(declared))
        if module.partition(".")[0] in _modules(clues)
    }


def _pyproject_scripts(clues: Clues) -> list[str]:
    try:
        table = tomllib.loads(clues.read("pyproject.toml"))
        scripts = table.get("project", {}).get("scripts") or table["tool"]["poetry"]["scripts"]
        return [f"{name} = {target}" for name, target in scripts.items()]
    except (tomllib.TOMLDecodeError, LookupError, TypeError, AttributeError):  # it declares none that can be read
        return []
