"""Guess how a JavaScript failure is run: a quoted command, a script, a test, a snippet or the package's command."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from workbench.code.modules import TEST_FILE
from workbench.project.clues import Case, Clues, Guess, is_driver, local
from workbench.project.managed.javascript_snippets import snippet_in
from workbench.project.managed.package import Package, package_of
from workbench.project.managed.scripts import Scripts
from workbench.project.quoted import Command

SUFFIXES = (".js", ".cjs", ".mjs")
_ARGUMENTS = re.compile(r"\b(argv|parseArgs|commander|yargs)\b")
_STANDARD_INPUT = re.compile(r"\bstdin\b|readFileSync\(0")
_NEEDS_A_RUNNER = re.compile(r"(?m)^\s*(describe|it|test|suite)(\.\w+)?\(")
_HAS_ITS_RUNNER = re.compile(r"""['"](node:test|tape?|uvu)['"]""")
_RUNNERS = {"jest": "jest --runInBand", "vitest": "vitest run", "mocha": "mocha", "jasmine": "jasmine", "ava": "ava"}
_STARTED_BY_NODE = re.compile(r"node:internal/modules/|^internal/modules/")


def guesses(clues: Clues) -> Iterator[Guess]:
    package = package_of(clues)
    build = package.build(clues)
    return (replace(guess, build=build) for guess in _unbuilt(clues, package))


def _unbuilt(clues: Clues, package: Package) -> Iterator[Guess]:
    scripts = Scripts(clues, "node", SUFFIXES, _ARGUMENTS, _STANDARD_INPUT)
    for command in clues.commands:
        yield from _quoted(scripts, package, command)
    if not scripts.is_attached:
        yield from _tests_in_stack(clues, package)
    if clues.starts_in_tree and _is_whole(clues):
        yield scripts.started(clues.frames[-1].file)
    if scripts.is_attached:
        yield _as_script(clues, package, clues.attached)
    yield from _snippet(clues, package, snippet_in(clues.text))
    yield from scripts.drivers()
    if clues.attached.exists:
        yield from (scripts.program(f"node {local(file)}") for file in package.commands.values())
    yield from map(scripts.started, clues.holding(_ARGUMENTS, clues.frame_files[-1:]))


def _is_whole(clues: Clues) -> bool:
    """Node keeps only ten frames, so the outermost may be in the middle of a library."""
    last = clues.matched.frames[-1]
    return _STARTED_BY_NODE.search(last.file) is not None or is_driver(last.file)


def _quoted(scripts: Scripts, package: Package, command: Command) -> Iterator[Guess]:
    words = (command.program, *command.arguments)
    if command.name == "npx":
        words = command.arguments
    if not words:
        return
    if file := package.commands.get(posixpath.basename(words[0])):
        yield scripts.clues.as_quoted(f"node {local(file)}", command, words[1:])
    elif command.name == "node" and len(words) > 2 and words[1] in ("-e", "--eval", "-p", "--print"):
        yield from _snippet(scripts.clues, package, words[2] + "\n")
    elif command.name == "node" or "/" in command.program:
        yield from _script_among(scripts, command, words)


def _script_among(scripts: Scripts, command: Command, words: tuple[str, ...]) -> Iterator[Guess]:
    for position, word in enumerate(words):
        if word.endswith(SUFFIXES):
            yield from scripts.quoted(command, word, words[position + 1 :])
            return


def _tests_in_stack(clues: Clues, package: Package) -> Iterator[Guess]:
    for file in filter(TEST_FILE.search, reversed(clues.frame_files)):
        if not _ARGUMENTS.search(clues.read(file)):
            yield Guess(_runs(package, clues.read(file)), clues.script(file))


def _snippet(clues: Clues, package: Package, source: str) -> Iterator[Guess]:
    """Only one that loads something of the project's."""
    own = "|".join(map(re.escape, filter(None, [".", "..", package.name])))
    if re.search(rf"""['"]({own})[/'"]""", source):
        suffix = ".mjs" if re.search(r"(?m)^\s*import\s", source) else package.commonjs_suffix
        yield _as_script(clues, package, Case(source.encode(), f"snippet{suffix}"))


def _as_script(clues: Clues, package: Package, case: Case) -> Guess:
    source = (case.data or b"").decode(errors="surrogateescape")
    data = package.in_tree(clues, source).encode(errors="surrogateescape")
    return Guess(_runs(package, source), replace(case, data=data), is_foreign=True)


def _runs(package: Package, source: str) -> list[str]:
    """Tests that load no runner get the package's own."""
    if "node:test" in source:
        return ["node @@", "node --test @@"]
    if _HAS_ITS_RUNNER.search(source) or not _NEEDS_A_RUNNER.search(source):
        return ["node @@"]
    known = {*re.findall(r"\w+", package.scripts.get("test", "")), *package.dev_dependencies}
    runners = [f"npx --no-install {line} @@" for name, line in _RUNNERS.items() if name in known]
    return [*runners, "node @@"]
