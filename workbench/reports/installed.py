"""Frames in an installed copy of a package: under site-packages or node_modules, or in Go's module cache."""

import re
from pathlib import Path

from workbench.reports.manifests import manifest_text

_PYTHON = re.compile(r".*/(?:site-packages|dist-packages)/(?:[^/]+\.egg/)?(?P<inner>.+)")
_NODE = re.compile(r"(?:.*/)?node_modules/(?P<name>(?:@[^/]+/)?[^/]+)/(?P<inner>.+)")
_GO = re.compile(r"(?:.*/pkg/mod/)?(?P<name>[^@]+)@v\d[^/]*/(?P<inner>.+\.go)")
# Each kind of path, the file that names a package, and how it does.
_NAMED = ((_NODE, "package.json", r'"name"\s*:\s*"{}"'), (_GO, "go.mod", r'(?mi)^module\s+"?{}"?\s*$'))


def is_copy(root: Path, reported: str, file: str) -> bool | None:
    """Whether a reported path is that of an installed copy of the tree's file. None if the paths do not tell."""
    if (python := _PYTHON.fullmatch(reported)) and f"/{file}".endswith(f"/{python['inner']}"):
        return True
    for pattern, manifest, naming in _NAMED:
        found = pattern.fullmatch(reported)
        if not (found and f"/{file}".endswith(f"/{found['inner']}")):
            continue
        path = root / file.removesuffix(found["inner"]) / manifest
        if path.is_file():
            name = found["name"].replace("!", "")  # Go's cache writes a capital as !a
            return bool(re.search(naming.format(re.escape(name)), manifest_text(path)))
    return None
