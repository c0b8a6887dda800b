"""What to fetch when a build or a run stops for want of a dependency. The sandbox has no network."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path

_VENV = "python3 -m venv .venv && .venv/bin/pip install"
_MAVEN = "mvn test-compile dependency:go-offline"
# The first of these files that the tree has decides the command.
_PYTHON_INSTALLS = {
    "uv.lock": "uv sync",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    "requirements.txt": f"{_VENV} -r requirements.txt",
    "pyproject.toml": f"{_VENV} -e .",
    "setup.py": f"{_VENV} -e .",
}
_NODE_INSTALLS = {"pnpm-lock.yaml": "pnpm install", "yarn.lock": "yarn install", "package-lock.json": "npm ci"}
_NODE_TOOLS = ("tsc", "jest", "mocha", "vitest", "tap", "tape", "ava", "rollup", "webpack", "babel", "esbuild")
# Programs whose Debian package has another name.
_PACKAGES = {
    "autoreconf": "autoconf",
    "aclocal": "automake",
    "libtoolize": "libtool",
    "ninja": "ninja-build",
    "makeinfo": "texinfo",
    "msgfmt": "gettext",
    "yacc": "bison",
    "lex": "flex",
    "mvn": "maven",
}
_BUILD_TOOLS = (*_PACKAGES, "automake", "autopoint", "bison", "cmake", "flex", "gperf", "gradle", "meson", "pkg-config")


def advice(root: Path, output: str) -> str:
    """A sentence that names the missing dependency and the command that fetches it; empty if none is missing."""
    for pattern, command_for in _SIGNS.items():
        found = re.search(pattern, output)
        if found and (command := command_for(root, found[1])):
            return f"{found[1]} is not installed. Run `{command}` in the tree, and try again."
    return ""


def _by_file(root: Path, commands: dict[str, str], default: str) -> str:
    return next((command for file, command in commands.items() if (root / file).exists()), default)


def _has(root: Path, name: str) -> bool:
    """What the tree itself holds is not missing: the command only looks for it in the wrong place."""
    return any(root.rglob(name))


def _python(root: Path, module: str) -> str:
    if module == "pytest":  # seldom among a project's own requirements
        return f"{_VENV} pytest"
    for folder in (root, root / "src"):
        if (folder / module).is_dir() or (folder / f"{module}.py").exists():
            return ""
    return _by_file(root, _PYTHON_INSTALLS, f"{_VENV} {module}")


def _node(root: Path, package: str) -> str:
    if not (root / "package.json").exists():
        return f"npm install {shlex.quote(package)}"
    return _by_file(root, _NODE_INSTALLS, "npm install")


def _gradle(root: Path, _: str) -> str:
    return _by_file(root, {"gradlew": "./gradlew testClasses"}, "gradle testClasses")


def _tool(_: Path, program: str) -> str:
    return f"sudo apt install {_PACKAGES.get(program, program)}"


def _header(root: Path, header: str) -> str:
    name = Path(header).name
    if name == "config.h" or _has(root, f"{name}*"):  # the build writes it
        return ""
    return _package_with(f"/usr/include/{header}")


def _package_with(path: str) -> str:
    return f"sudo apt install $(apt-file search -l {shlex.quote(path)} | head -1)"


def _submodule(root: Path, _: str) -> str:
    return _by_file(root, {".gitmodules": "git submodule update --init --recursive"}, "")


_SIGNS: dict[str, Callable[[Path, str], str]] = {
    r"No module named '?(\w+)": _python,
    r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)[/']": _node,
    rf"\b({'|'.join(_NODE_TOOLS)}): (?:command )?not found": _node,
    r"([\w./@-]{1,200}): module lookup disabled by GOPROXY": lambda *_: "go mod download",
    r"(?:missing go\.sum entry for module providing|no required module provides) package ([\w./-]+)": (
        lambda *_: "go mod tidy"
    ),
    r"artifact ([\w.:-]+) has not been downloaded": lambda *_: _MAVEN,
    r"error: package ([\w.]+) does not exist": lambda root, _: _by_file(root, {"pom.xml": _MAVEN}, ""),
    r"No cached version of ([\w.:-]+) available for offline": _gradle,
    rf"\b({'|'.join(_BUILD_TOOLS)})(?:\"?: (?:command )?not found|\"?: No such file)": _tool,
    r"(Libtool) library used but": lambda root, _: _tool(root, "libtoolize"),
    r"source directory\s+\S*/([\w.-]+)\s+does not contain a CMakeLists": _submodule,
    r"fatal error: '?(\w[\w/+-]*\.h(?:pp)?)(?:: No such file|' file not found)": _header,
    r"(?:No package|Package|Dependency) ['\"]([\w.+-]+)['\"](?:, required by \S+)? (?:not )?found": (
        lambda _, name: _package_with(f"/{name}.pc")
    ),
    r"cannot find -l([\w+-]+)": lambda _, name: _package_with(f"/lib{name}.so"),
    r"Could NOT find (\w+) \(missing: [^)]*\)\s+Call Stack": lambda _, name: _package_with(f"/lib{name.lower()}.so"),
}
