"""The errors in a failed build's log, each at its line of the tree."""

import re
from collections.abc import Sequence

from workbench.facts.failure import Place

# gcc, clang, javac, Go and Maven; then tsc; then Python and Node, which put the words some lines further down.
_ERRORS = (
    r"(?m)^(?:\[ERROR\] )?(?P<file>[^\s:]+):\[?(?P<line>\d+)(?:[:,]\d+)?[:\]] "
    r"(?!warning|note| )(?:\w* ?error: )?(?P<words>.+)",
    r"(?m)^(?P<file>[^\s(]+)\((?P<line>\d+),\d+\): error (?P<words>.+)",
    r'(?m)^ *File "(?P<file>[^"<]+)", line (?P<line>\d+)\n(?: .*\n){0,3}(?P<words>\w+Error: .+)',
    r"(?m)^(?P<file>[^\s:]+):(?P<line>\d+)\n(?:.*\n){1,3}(?P<words>\w+Error: .+)",
)


def build_errors(log: str, files: Sequence[str]) -> list[tuple[Place, str]]:
    """A build names a file from its own folder, so the first of `files` with the same end of path is taken."""
    errors: dict[tuple[Place, str], None] = {}
    for found in (found for pattern in _ERRORS for found in re.finditer(pattern, log)):
        named = "/" + re.sub(r"^(?:\.{0,2}/)+", "", found["file"])
        alike = [file for file in files if named.endswith(f"/{file}") or f"/{file}".endswith(named)]
        if alike:
            file = max(alike, key=lambda one: min(len(one) + 1, len(named)))
            errors[Place(file, int(found["line"])), found["words"]] = None
    return list(errors)
