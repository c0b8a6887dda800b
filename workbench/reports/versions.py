"""Whether a report names another version of the project than the tree's."""

import re
from pathlib import Path

from workbench.reports.manifests import manifest_text

_VERSION = r"(?P<version>\d+\.\d+(?:\.\d+)?)"
# Where each kind of project states its name, and then its version.
_MANIFESTS = {
    "pyproject.toml": rf"""(?ms)^name *= *["'](?P<name>[\w.-]+).{{0,2000}}?^version *= *["']{_VERSION}""",
    "package.json": rf'(?s)\A(?=.*?"name": *"(?P<name>[^"]+)").*?"version": *"{_VERSION}',
    "pom.xml": rf"(?s)\A(?:.*?</parent>)?+.*?<artifactId>(?P<name>[\w.-]+)</artifactId>\s*<version>{_VERSION}",
    "CMakeLists.txt": rf"(?i)\bproject *\(\s*(?P<name>[\w.-]+)\s+VERSION\s+{_VERSION}",
    "meson.build": rf"\bproject *\(\s*'(?P<name>[\w.-]+)'[^)]*?\bversion *: *'{_VERSION}",
    "configure.ac": rf"AC_INIT\(\[?(?P<name>[\w.-]+)\]?, *\[?{_VERSION}",
}


def other_version(root: Path, report: str) -> str:
    """A sentence that says so; empty if either names none, or if the report also names the tree's."""
    own = _stated(root)
    if not own:
        return ""
    named = re.findall(rf"(?i)(?<![\w-]){re.escape(own['name'])}[ @=:`-]+(?:version[ :]*)?v?{_VERSION}", report)
    if not named or any(f"{own['version']}.0.".startswith(f"{version}.") for version in named):
        return ""
    return f"The report is about {own['name']} {named[0]}, and this tree is {own['version']}."


def _stated(root: Path) -> re.Match[str] | None:
    for file, pattern in _MANIFESTS.items():
        if found := re.search(pattern, manifest_text(root / file)):
            return found
    return None
