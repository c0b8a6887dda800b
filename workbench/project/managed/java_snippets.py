"""The Java in an issue that is less than a program: a test method, some statements, or a call in a sentence."""

import re
from pathlib import PurePosixPath

from workbench.code.dialects import dialect_named
from workbench.project.clues import Clues
from workbench.project.issue import spans

PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.]+)\s*;")
_IMPORT = re.compile(r"(?m)^\s*import\s.*;")
_METHOD_BODY = re.compile(r"(?s)\bvoid\s+\w+\s*\(\s*\)[^{;]*\{(.*)\}")
_CALL = re.compile(r"\b(?:new [A-Z]\w*|[A-Z]\w*\.\w+)\(.{0,1000}\)")
_CLASS_NAME = re.compile(r"\b[A-Z]\w*")
_PROGRAM = """\
import java.io.*;
import java.util.*;
{imports}
public class WorkbenchSnippet {{
    public static void main(String[] words) throws Throwable {{
{statements};
    }}
}}
"""


def program_in(clues: Clues) -> str:
    """Around the first piece that parses and uses one of the project's classes; empty if there is none."""
    classes = _classes(clues)
    for piece in (*clues.snippets, *spans(clues.text), *_CALL.findall(clues.text)):
        used = classes.keys() & _CLASS_NAME.findall(piece)
        if not used or "(" not in piece:
            continue
        imports = _imports(clues, [classes[name] for name in sorted(used)])
        source = _PROGRAM.format(imports=imports, statements=_statements(piece))
        if not dialect_named("java").parse(source.encode()).has_error:
            return source
    return ""


def _classes(clues: Clues) -> dict[str, str]:
    """The file of each, by its name."""
    return {PurePosixPath(file).stem: file for file in reversed(clues.ending(".java"))}


def _imports(clues: Clues, files: list[str]) -> str:
    lines = []
    for file in files:
        if package := PACKAGE.search(clues.read(file)):
            lines.append(f"import {package[1]}.{PurePosixPath(file).stem};")
    return "\n".join(lines)


def _statements(piece: str) -> str:
    method = _METHOD_BODY.search(piece)
    statements = method[1] if method else _IMPORT.sub("", piece)
    return statements.strip("\n").rstrip("; \t\n")
