"""Guess how a Java failure is built and run: a test under Maven or Gradle, or a class with a `main`."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from workbench.code.source import short_name
from workbench.project.clues import Case, Clues, Guess, local, writing
from workbench.project.managed.jars import jars_of
from workbench.project.managed.java_snippets import PACKAGE, program_in
from workbench.project.quoted import Command

CLASSES = "workbench-classes"
_MAIN = re.compile(r"\bvoid\s+main\s*\(")
_CLASS = re.compile(r"(?m)^(?:public\s+|final\s+)*class\s+(\w+)")
_READS = re.compile(r"\bargs?v?\[|\bSystem\.in\b")
_TEST_OPTION = re.compile(r"(?:-Dtest=|--tests )['\"]?(?:\w+\.)*([A-Z]\w*)(?:[#.](\w+))?")
_TEMPLATE = re.compile(r"(.*?)src/main/(?:java-templates/|.*\.(?:java\.in|g4|jj|proto)$)")
_SOURCES = "src/main/java/"


def guesses(clues: Clues) -> Iterator[Guess]:
    yield from _named_tests(clues)
    for command in clues.commands_named("java"):
        yield from _quoted(clues, command)
    if started := clues.file_of("main"):
        yield _program(clues, started, clues.read(started))
    yield from _snippets(clues)
    for file in clues.holding(_MAIN, clues.drivers(".java")):
        yield _program(clues, file, clues.read(file))


def _quoted(clues: Clues, command: Command) -> Iterator[Guess]:
    """With the arguments that follow one of the project's classes."""
    for position, word in enumerate(command.arguments, 1):
        name = short_name(posixpath.basename(word).removesuffix(".java"))
        file = clues.first_named(f"{name}.java")
        if _MAIN.search(clues.read(file)):
            build, start = _lines(clues, file, clues.read(file))
            yield clues.as_quoted(start, command, command.arguments[position:], build)


def _named_tests(clues: Clues) -> Iterator[Guess]:
    traced = [frame.function.partition(".")[::2] for frame in reversed(clues.frames) if "src/test/" in frame.file]
    for owner, method in [*_TEST_OPTION.findall(clues.text), *traced]:
        if file := clues.first_named(f"{owner}.java"):
            yield from _test(clues, file.partition("src/test/")[0], owner, method)


def _test(clues: Clues, module: str, owner: str, method: str) -> Iterator[Guess]:
    """Offline, since the sandbox has no network."""
    if clues.has("pom.xml"):
        maven = "mvn -o -q"
        if module:
            maven += f" -pl {shlex.quote(module.rstrip('/'))} -am -Dsurefire.failIfNoSpecifiedTests=false"
        name = shlex.quote(f"-Dtest={owner}#{method}".rstrip("#"))
        run = f"{maven} test -DtrimStackTrace=false {name}"
        yield Guess([run], Case(), f"{maven} test-compile", is_foreign=True)
    elif clues.first_named("build.gradle", "build.gradle.kts"):
        gradle = f"gradle --offline --no-daemon -p {local(module)}"
        name = shlex.quote(f"*{owner}.{method}".rstrip("."))
        yield Guess([f"{gradle} test -i --tests {name}"], Case(), f"{gradle} testClasses", is_foreign=True)


def _program(clues: Clues, file: str, source: str) -> Guess:
    build, start = _lines(clues, file, source)
    case = Case() if clues.attached.source(".java") else clues.attached
    return Guess(case.runs(start, reads=bool(_READS.search(source))), case, build)


def _snippets(clues: Clues) -> Iterator[Guess]:
    for source in filter(_MAIN.search, [clues.attached.source(".java"), *clues.snippets, program_in(clues)]):
        if names := _CLASS.findall(_MAIN.split(source)[0]):
            file = f"{names[-1]}.java"
            guess = _program(clues, file, source)
            build = f"{writing(file, source)} && {guess.build}"
            yield replace(guess, build=build, is_foreign=True, builds_a_snippet=True)


def _lines(clues: Clues, file: str, source: str) -> tuple[str, str]:
    """The build, and the start of the run. javac finds and compiles just the sources that the class needs."""
    roots = _source_roots(clues, file, source)
    generating = _generating_modules(clues)
    jars = [*(f"{module}target/classes" for module in generating), *jars_of(clues)]
    build = ["javac", "-g", "-nowarn", "-proc:none", "-Xprefer:source", "-encoding", "UTF-8", "-d", CLASSES]
    if jars:
        build += ["-cp", ":".join(jars)]
    build += ["-sourcepath", ":".join(roots), f"./{file}"]
    build += map(local, clues.holding(PACKAGE, _in_the_root(clues)))  # javac looks for these in their package's folder
    # A library may keep its resources among its sources.
    resources = [root.removesuffix("java") + "resources" for root in roots if root.endswith("/java")]
    path = [CLASSES, *filter(lambda folder: (clues.root / folder).is_dir(), resources), *roots, *jars]
    name = ".".join([*PACKAGE.findall(source)[:1], posixpath.basename(file).removesuffix(".java")])
    start = shlex.join(["java", "-ea", "-cp", ":".join(path), name])
    if generating:
        return f"mvn -o -q compile && {shlex.join(build)}", start
    return shlex.join(build), start


def _in_the_root(clues: Clues) -> list[str]:
    return [file for file in clues.ending(".java") if "/" not in file]


def _generating_modules(clues: Clues) -> list[str]:
    """Maven's modules that make some of their sources from templates or grammars, which javac alone cannot."""
    modules = dict.fromkeys(found[1] for found in filter(None, map(_TEMPLATE.match, clues.files)))
    return [module for module in modules if clues.has(f"{module}pom.xml")]


def _source_roots(clues: Clues, file: str, source: str) -> list[str]:
    """The folders that packages start from: those of the stack's files, and the usual ones."""
    roots = [_root_of(file, source)]
    roots += [_root_of(one, clues.read(one)) for one in clues.frame_files]
    roots += [one.partition(_SOURCES)[0] + _SOURCES for one in clues.ending(".java") if _SOURCES in one]
    if clues.has("build.xml") or len(roots) == 1:
        roots += [_root_of(one, clues.read(one)) for one in clues.ending(".java")]
    return list(dict.fromkeys(map(posixpath.normpath, roots)))


def _root_of(file: str, source: str) -> str:
    package = "".join(PACKAGE.findall(source)[:1])
    return posixpath.dirname(file).removesuffix(package.replace(".", "/"))
