"""The command for a project's own tests, where there is an obvious one."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from workbench.reports.manifests import manifest_text
from workbench.runtime.files import is_inside

_BUILD_FOLDER = {
    "cmake": re.compile(r"\bcmake --build ([\w./-]+)"),
    "meson": re.compile(r"\b(?:meson compile|ninja) -C ?([\w./-]+)"),
}


def guessed_test(language: str, root: Path, build: str) -> str:
    return _GUESSES[language](root, build)


def _native(root: Path, build: str) -> str:
    """Only with the build system that the build command itself uses."""
    if (folder := _BUILD_FOLDER["cmake"].search(build)) and re.search(
        "enable_testing|CTest", _text(root, "CMakeLists.txt")
    ):
        return f"cd {folder[1]} && ctest"
    if (folder := _BUILD_FOLDER["meson"].search(build)) and "test" in _text(root, "meson.build"):
        return f"meson test -C {folder[1]}"
    if not re.search(r"\bmake\b(?! +-C)", build) or "cd " in build:
        return ""
    if re.search(r"(?m)^(?:TESTS|SUBDIRS)\b.*(?i:test)|^TESTS\b", _text(root, "Makefile.am")):
        return "make check"
    target = re.search(r"(?m)^(check|test) *:", _text(root, "Makefile") + _text(root, "GNUmakefile"))
    return f"make {target[1]}" if target else ""


def _python(root: Path, _: str) -> str:
    patterns = ("test_*.py", "test*/test*.py", "test*/*/test*.py", "*/test*/test*.py")
    if not any(any(root.glob(pattern)) for pattern in patterns):
        return ""
    has_pytest = shutil.which("pytest") or shutil.which("pytest-3") or any(root.glob("*venv/bin/pytest"))
    return "python3 -m pytest -q" if has_pytest else "python3 -m unittest discover -v"


def _javascript(root: Path, _: str) -> str:
    """Not if its test runner still has to be installed."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        script = json.loads(_text(root, "package.json"))["scripts"]["test"]
        if script.startswith("node ") and "npm " not in script:
            return str(script)
        if "no test specified" not in script and (root / "node_modules").is_dir():
            return "npm test"
    return ""


def _go(root: Path, _: str) -> str:
    return "go test -v ./..." if is_inside(root, "go.mod") and any(root.rglob("*_test.go")) else ""


def _java(root: Path, build: str) -> str:
    if not any(root.glob("src/test/*")):
        return ""
    tool = re.search(r"(?:\./)?\b(?:mvnw?|gradlew?)\b", build)
    return f"{tool[0]} --offline test" if tool else ""


def _text(root: Path, name: str) -> str:
    return manifest_text(root / name) if is_inside(root, name) else ""


_GUESSES: dict[str, Callable[[Path, str], str]] = {
    "c": _native,
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "java": _java,
}
