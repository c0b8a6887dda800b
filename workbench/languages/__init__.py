"""One package for each language, and the choice among them."""

import importlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.facts.job import Job
from workbench.reports import read_report

if TYPE_CHECKING:
    from workbench.code.source import Source
    from workbench.languages.base import Language

# A command's first word, or else the suffix of a file that it names.
_COMMANDS = {
    "java": r"\b(javac?|mvnw?|gradlew?)(\s|$)",
    "go": r"\bgo\s+(build|test|run|install)\b",
    "c": r"\$\{?(CC|CXX)\b|\b(gcc|g\+\+|clang|cmake|meson|configure)\b",
    "javascript": r"\b(node|npm|npx|jest|yarn)(\s|$)",
    "python": r"\b(python[\d.]*|pytest)(\s|$)|\.py(\s|$)",
}
_SUFFIXES = {"py": "python", "js": "javascript", "mjs": "javascript", "cjs": "javascript", "go": "go", "java": "java"}
_PROJECT_FILES = {"go.mod": "go", "pom.xml": "java", "build.gradle": "java"}


def language_of(job: Job) -> "Language":
    return _named(language_name(job))


def source_of(file: str, data: bytes) -> "Source":
    """A file on its own, parsed as its suffix says."""
    name = _SUFFIXES.get(file.rpartition(".")[2], "c")
    return _named(name).code(Path(), lambda _: data).parsed(file, data)


def _named(name: str) -> "Language":
    language: Language = importlib.import_module(f"workbench.languages.{name}.language").LANGUAGE
    return language


def language_name(job: Job) -> str:
    """The report knows best. The build comes before the run, which may be a wrapper in another language."""
    if job.fix:
        suffixes = (os.fsdecode(one) for one in re.findall(rb'(?m)^--- "?a/.*\.(\w+)"?\t?$', job.fix))
        return next((_SUFFIXES[one] for one in suffixes if one in _SUFFIXES), "c")
    reported = read_report(job.report)
    if reported and (reported.language or reported.sanitizer):
        return reported.language or "c"
    if job.cc or job.sanitize:
        return "c"
    built, ran = (
        next((name for name, pattern in _COMMANDS.items() if re.search(pattern, line)), "")
        for line in (job.build, job.run)
    )
    marked = next((name for file, name in _PROJECT_FILES.items() if os.path.lexists(f"{job.src}/{file}")), "")
    by_make = "c" if re.search(r"\b(make|ninja)\b", job.build) and ran != "java" else ""
    return built or (marked if not ran else "") or by_make or ran or "c"
