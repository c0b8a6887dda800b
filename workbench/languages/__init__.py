"""One package for each language, and the choice among them.

Another language with exceptions needs these, and Go has a small example of each:

    code/dialects/                 a Dialect: its grammar, and how it spells things
    languages/NAME/                a builder, and an agent that records coverage and values
    reports/traces/                a reader of its stack traces
    project/managed/               guesses for its commands
    handover/regression_forms/     the text of its regression test
    cli/tool_checks.py             a check of its toolchain
"""

import importlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.code.dialects import dialect_of
from workbench.facts.job import Job
from workbench.reports import read_report

if TYPE_CHECKING:
    from workbench.languages.base import Language

# A command's first word, or else the suffix of a file that it names.
_COMMANDS = {
    "java": r"\b(javac?|mvnw?|gradlew?)(\s|$)",
    "go": r"\bgo\s+(build|test|run|install)\b",
    "c": r"\$\{?(CC|CXX)\b|\b(gcc|g\+\+|clang|cmake|meson|configure)\b",
    "javascript": r"\b(node|npm|npx|jest|yarn)(\s|$)",
    "python": r"\b(python[\d.]*|pytest)(\s|$)|\.py(\s|$)",
}
_PROJECT_FILES = {"go.mod": "go", "pom.xml": "java", "build.gradle": "java"}


def language_named(name: str) -> "Language":
    language: Language = importlib.import_module(f"workbench.languages.{name}.language").LANGUAGE
    return language


def language_name(job: Job, root: Path) -> str:
    """The report knows best. The build comes before the run, which may be a wrapper in another language."""
    if job.fix:
        return _of_patch(job.fix)
    reported = read_report(job.report)
    if reported and (reported.language or reported.sanitizer):
        return reported.language or "c"
    if job.cc or job.sanitize:
        return "c"
    return _of_command(job.build) or _of_run(job, root)


def _of_patch(diff: bytes) -> str:
    files = map(os.fsdecode, re.findall(rb'(?m)^--- "?a/(.*\.\w+)"?\t?$', diff))
    names = (dialect_of(file).name for file in files)
    return next((name for name in names if name != "c"), "c")


def _of_command(line: str) -> str:
    return next((name for name, pattern in _COMMANDS.items() if re.search(pattern, line)), "")


def _of_run(job: Job, root: Path) -> str:
    name = _of_command(job.command)
    if not name:
        return next((name for file, name in _PROJECT_FILES.items() if os.path.lexists(root / file)), "c")
    if name != "java" and re.search(r"\b(make|ninja)\b", job.build):
        return "c"
    return name
