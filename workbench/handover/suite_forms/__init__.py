"""A regression test as a project's own suite would hold it: in its folder, for its runner, named after the failure."""

import ast
import json
import re
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from string import Template
from typing import NamedTuple

from workbench.facts.job import Job
from workbench.facts.reproduction import Reproduction
from workbench.handover.names import TEST_INPUT
from workbench.handover.regression_forms import JUNIT, TestCase, run_line, seconds_for, written_test
from workbench.runtime.files import is_inside, read_inside

_FOLDERS = ("tests", "test", "__tests__", "spec", "testsuite", "testing")
# For each runner: the module that its `test` comes from, and what ends a test.
_JS_RUNNERS = {
    "mocha": ("", ""),
    "jest": ("", ""),
    "jasmine": ("", ""),
    "vitest": ("vitest", ""),
    "ava": ("ava", "t.pass();"),
    "tape": ("tape", "t.end();"),
    "tap": ("tap", "t.end();"),
}


class Placed(NamedTuple):
    files: dict[str, bytes]  # the test comes first
    command: str  # runs it in a built tree


@dataclass(frozen=True)
class Wanted:
    root: Path
    job: Job
    reproduction: Reproduction
    cases: Sequence[TestCase]

    @property
    def words(self) -> list[str]:
        """That it is named by."""
        failure = self.reproduction.failure
        function = failure.own_frames[0].function if failure.own_frames else ""
        kind = re.split(r"[.$]", failure.error)[-1] if failure.error and failure.language != "go" else failure.kind
        name = f"{re.split('[.:]', function)[-1]} {kind}"
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z][a-z0-9]*|[A-Z]+(?![a-z])", name)]

    @property
    def camel(self) -> str:
        return "".join(word.title() for word in self.words)

    @property
    def folder(self) -> str:
        """Where the project keeps its tests."""
        return next((name for name in _FOLDERS if (self.root / name).is_dir()), _FOLDERS[0])

    @property
    def failing_file(self) -> PurePosixPath:
        return PurePosixPath(next((place.file for place in self.reproduction.failure.stack), ""))

    def text(self, file: str) -> str:
        return read_inside(self.root, file).decode(errors="replace") if is_inside(self.root, file) else ""

    def filled(self, form: str, literal: Callable[[str], str] = json.dumps, **more: object) -> bytes:
        failure = self.reproduction.failure
        error = re.split(r"[.$]", failure.error)[-1]
        marks = [self.job.fails_when, rf"\b{re.escape(error)}\b" if error else "^panic: "]
        values = {
            "about": re.sub(r"[^\w .:()/<>-]", "", f"A regression test for {failure.headline.partition(' (')[0]}."),
            "command": literal(run_line(self.job)),
            "marks": literal("|".join(filter(None, marks))),
            "input": literal("input" + self.cases[0].name.removeprefix(TEST_INPUT)),
            "seconds": seconds_for(self.job, self.reproduction),
        }
        template = Template(Path(__file__).with_name(f"{form}.txt").read_text(encoding="utf-8"))
        return template.substitute(values | more).encode()

    def checks(self, line: str, literal: Callable[[bytes], str]) -> str:
        """A line for each case."""
        return "\n".join(
            line.format(f"{literal(data)}, {expected.status}, {json.dumps(expected.prints, ensure_ascii=False)}")
            for _, data, expected in self.cases
        )


def placed_tests(language: str, wanted: Wanted) -> Iterator[Placed]:
    """The one that a maintainer would like best comes first. Any of them may fail to work."""
    yield from _FORMS[language](wanted)
    if language != "c":
        yield from _script(wanted)


def command_for(test: str) -> str:
    """What runs one file of tests in a built tree; nothing, if its kind does not say."""
    file = shlex.quote(test)
    if test.endswith(".py"):
        pytest = f"python3 -m pytest -q -p no:cacheprovider {file}"
        return f"if python3 -c 'import pytest'; then {pytest}; else python3 -m unittest {file}; fi"
    if test.endswith("_test.go"):
        return f"go test -count=1 {shlex.quote(f'./{PurePosixPath(test).parent}')}"
    if test.endswith((".js", ".mjs", ".cjs")):
        return f"node --test {file}"
    return f"sh {file}" if test.endswith(".sh") else ""


def _quoted(data: bytes, escape: str = "\\x{:02x}") -> str:
    """A string with a character for each byte."""
    named = {ord("\n"): "\\n", ord("\t"): "\\t", ord('"'): '\\"', ord("\\"): "\\\\"}
    return '"' + "".join(named.get(one) or (chr(one) if 32 <= one < 127 else escape.format(one)) for one in data) + '"'


def _beside(wanted: Wanted) -> tuple[str, list[TestCase]]:
    """A script's path, and the cases with names for files beside it."""
    stem = "-".join(wanted.words)
    cases = [case._replace(name=case.name.replace(TEST_INPUT, f"{stem}-input")) for case in wanted.cases]
    return f"{wanted.folder}/{stem}.sh", cases


def _native(wanted: Wanted) -> Iterator[Placed]:
    path, cases = _beside(wanted)
    text = written_test("c", wanted.job, wanted.reproduction, cases).text
    files = {path: text} | {f"{wanted.folder}/{case.name}": case.data for case in cases}
    yield Placed(files, f"sh {path} --build")


def _script(wanted: Wanted) -> Iterator[Placed]:
    path, cases = _beside(wanted)
    lines = (
        shlex.join(["check", name, str(expected.status), expected.prints.rstrip("\n")]) for name, _, expected in cases
    )
    files = {path: wanted.filled("script", shlex.quote, cases="\n".join(lines))}
    yield Placed(files | {f"{wanted.folder}/{case.name}": case.data for case in cases}, f"sh {path}")


def _python(wanted: Wanted) -> Iterator[Placed]:
    name = "_".join(wanted.words)
    path = f"{wanted.folder}/test_{name}.py"
    others = [wanted.text(str(one.relative_to(wanted.root))) for one in (wanted.root / wanted.folder).rglob("test*.py")]
    is_unittest = 2 * sum("TestCase" in text for text in others) >= len(others)

    def as_test(body: str) -> str:
        if not is_unittest:
            return f"def test_{name}():\n{textwrap.indent(body, '    ')}"
        heading = f"class Test{wanted.camel}(unittest.TestCase):\n    def test_{name}(self):\n"
        return heading + textwrap.indent(body, " " * 8)

    imports = "import unittest\n" if is_unittest else ""
    if wanted.job.form == "test":
        own = str(PurePosixPath(wanted.job.input_folder or wanted.folder, f"test_{name}.py"))
        yield Placed({own: wanted.reproduction.input}, command_for(own))
    if wanted.job.form == "script" and not wanted.cases[1:] and (parts := _script_parts(wanted.cases[0])):
        heading, body = parts
        yield Placed({path: f"{imports}{heading}\n\n{as_test(body)}\n".lstrip().encode()}, command_for(path))
    test = as_test(wanted.checks("check(b{})", _quoted))
    yield Placed({path: wanted.filled("python", imports=imports, depth=1, test=test)}, command_for(path))


def _script_parts(case: TestCase) -> tuple[str, str] | None:
    """A script's imports, and the rest as the body of a test that also checks what it prints."""
    try:
        statements = ast.parse(case.data).body
    except (SyntaxError, ValueError, RecursionError):
        return None
    imports = [ast.unparse(one) for one in statements if isinstance(one, ast.Import | ast.ImportFrom)]
    body = "\n".join(ast.unparse(one) for one in statements if not isinstance(one, ast.Import | ast.ImportFrom))
    if case.expected.prints:
        imports[:0] = "import contextlib", "import io"
        body = f"with contextlib.redirect_stdout(io.StringIO()) as output:\n{textwrap.indent(body, '    ')}"
        body += f"\nassert {case.expected.prints!r} in output.getvalue()"
    return "".join(f"{line}\n" for line in imports), body


def _javascript(wanted: Wanted) -> Iterator[Placed]:
    package = wanted.text("package.json")
    is_module = bool(re.search(r'"type"\s*:\s*"module"', package))
    scripts = " ".join(re.findall(r'"(?:test|unit)[\w:-]*"\s*:\s*"([^"]*)', package))
    runner = next((name for name in _JS_RUNNERS if re.search(rf"\b{name}\b", scripts)), "")
    module, last = _JS_RUNNERS.get(runner, ("node:test", ""))
    is_module = is_module or runner == "vitest"
    needed = {"assert": "assert", "childProcess": "child_process", "fs": "fs", "os": "os"}
    if module:
        needed["{ test }" if runner in ("vitest", "tap") else "test"] = module
    form = "import {} from '{}';" if is_module else "const {} = require('{}');"
    path = f"{wanted.folder}/{'-'.join(wanted.words)}.test.js"
    text = wanted.filled(
        "javascript",
        imports="\n".join(form.format(*one) for one in needed.items()),
        opening=f"{'test' if module else 'it'}('{' '.join(wanted.words)}', ({'t' if last else ''}) => {{",
        cases=wanted.checks("  check({});", _quoted),
        closing=f"  {last}\n}});" if last else "});",
    )
    start = f"node_modules/.bin/{runner}{' run' if runner == 'vitest' else ''}" if runner else "node --test"
    yield Placed({path: text}, f"{start} {path}")


def _go(wanted: Wanted) -> Iterator[Placed]:
    folder = wanted.failing_file.parent
    if package := re.search(r"(?m)^package (\w+)", wanted.text(str(wanted.failing_file))):
        path = str(folder / f"{'_'.join(wanted.words)}_test.go")
        text = wanted.filled(
            "go",
            package=package[1],
            name=wanted.camel,
            root=json.dumps("/".join([".."] * len(folder.parts)) or "."),
            build=json.dumps(wanted.job.build),
            cases=wanted.checks("\tcheck({})", _quoted),
        )
        yield Placed({path: text}, f"{command_for(path)} -run '^Test{wanted.camel}$'")


def _java(wanted: Wanted) -> Iterator[Placed]:
    if not (wanted.root / "src/test/java").is_dir():
        return
    package = "".join(re.findall(r"(?m)^package ([\w.]+);", wanted.text(str(wanted.failing_file)))[:1])
    is_jupiter = "jupiter" in "".join(map(wanted.text, ("pom.xml", "build.gradle", "build.gradle.kts")))
    name = f"{package}.{wanted.camel}Test".lstrip(".")
    path = f"src/test/java/{name.replace('.', '/')}.java"
    text = wanted.filled(
        "java",
        package=f"package {package};\n\n" if package else "",
        assertions="org.junit.jupiter.api.Assertions" if is_jupiter else "org.junit.Assert",
        annotation="org.junit.jupiter.api.Test" if is_jupiter else "org.junit.Test",
        name=wanted.camel,
        cases=wanted.checks("        check({});", lambda data: _quoted(data, "\\{:03o}")),
    )
    if tool := re.search(r"(?:\./)?\b(mvnw?|gradlew?)\b", wanted.job.build):
        only = f"-Dtest={name}" if tool[1].startswith("mvn") else f"--tests {name}"
        yield Placed({path: text}, f"{tool[0]} --offline test {only}")
    by_hand = f"javac -cp {JUNIT} -d .tests {path} && java -cp .tests:{JUNIT} org.junit.runner.JUnitCore {name}"
    yield Placed({path: text}, by_hand)


_FORMS = {"c": _native, "python": _python, "javascript": _javascript, "go": _go, "java": _java}
