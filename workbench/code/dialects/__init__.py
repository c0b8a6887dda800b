"""How each language spells things, and the way from a language's name or a file's suffix to its code."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.code.grammar import Grammar

if TYPE_CHECKING:
    from workbench.code.index import Code
    from workbench.code.source import Source

# Each is imported when it is first needed, since it loads its parser.
_CLASSES = {"c": "C", "python": "Python", "javascript": "JavaScript", "go": "Go", "java": "Java"}


@cache
def dialect_named(name: str) -> Grammar:
    """The dialect of `c` (which includes C++), `python`, `javascript`, `go` or `java`."""
    dialect: Grammar = getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])()
    return dialect


def dialect_of(file: str) -> Grammar:
    """The dialect that a file's suffix stands for. C and C++ are included under any suffix, so they get the rest."""
    for dialect in map(dialect_named, _CLASSES):
        if file.endswith(dialect.suffixes):
            return dialect
    return dialect_named("c")


def code_in(language: str, root: Path, read: Callable[[str], bytes]) -> "Code":
    """The code of one language in a tree. `read` gives a file's bytes by its path from the root."""
    # These two are built on the dialects.
    from workbench.code.dialect import Dialect
    from workbench.code.index import Code
    from workbench.code.modules import Tree

    dialect = dialect_named(language)
    if isinstance(dialect, Dialect):
        return Tree(root, read, dialect)
    return Code(root, read)


def source_of(file: str, data: bytes) -> "Source":
    """A file on its own, parsed as its suffix says."""
    return code_in(dialect_of(file).name, Path(), lambda _: data).parsed(file, data)
