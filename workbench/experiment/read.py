"""The experiments `read` and `search`: the tree's code, by line and by name. Neither builds or runs anything."""

import re

from workbench.code.index import Code
from workbench.code.source import Function, short_name
from workbench.errors import BadInput
from workbench.facts.failure import Place

LINE_CHARACTERS = 300  # a minified file has one long line


def read(code: Code, file: str, first: int, last: int) -> str:
    """Those lines of a source, each after its number."""
    if file not in code.files:
        raise BadInput(f"{file[:80]} is not a source file of the tree.")
    lines = code.source(file).data.decode(errors="replace").split("\n")[first - 1 : last]
    return "\n".join(f"{number} {line.rstrip()[:LINE_CHARACTERS]}" for number, line in enumerate(lines, first))


def search(code: Code, name: str, near: Place) -> list[Function]:
    """The functions of a name, which may be qualified by its class. Those in the file of `near` hide the others."""
    if not re.fullmatch(r"[\w:.]+", name, re.ASCII) or not short_name(name):
        return []
    found = code.definitions(name, near.file)
    return [function for function in found if function.name == name] or found
