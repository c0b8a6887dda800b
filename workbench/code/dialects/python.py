"""How Python spells things."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import tree_sitter_python
from tree_sitter import Node

from workbench.code.dialect import Dialect, Watched
from workbench.code.edits import one_level_in
from workbench.code.modules import Module
from workbench.code.syntax import COMPARISONS, children, line_of, text
from workbench.code.values import Value

_WORDS = {"in": "not in", "not in": "in", "is": "is not", "is not": "is"}
_IS_INSIDE = """def _is_inside(folder, path):
\tfolder = os.path.abspath(folder)
\treturn os.path.commonpath([folder, os.path.abspath(path)]) == os.path.commonpath([folder])"""


class Python(Dialect):
    name = "python"
    suffixes = (".py",)
    programs = ("python3",)
    wrapper = "def f():\n return {}"
    and_ = "and"
    or_ = "or"
    not_ = "not "
    null = "None"
    end = ""
    opposites: ClassVar[Mapping[str, str]] = COMPARISONS | _WORDS
    imports: ClassVar[Mapping[str, str]] = {
        r"\bos\.path\.": "os",
        r"\bshlex\.": "shlex",
        r"\b_escape_html\(": "from html import escape as _escape_html",
    }
    helpers: ClassVar[Mapping[str, str]] = {"_is_inside": _IS_INSIDE}
    declaration_gap = "\n\n\n"
    at_least = "max({}, {})"
    at_most = "min({}, {})"
    has_key = "{} in {}"
    raising = "raise ValueError({})"
    constant = "{} = {}"
    depth_parameter = "_depth=0"
    inside = "_is_inside({}, {})"
    escaped_markup = "_escape_html(str({}))"
    escaped_quotes = """{}.replace('"', "&quot;").replace("'", "&#39;")"""
    shell_quoted = "shlex.quote(str({}))"

    def grammar(self) -> object:
        return tree_sitter_python.language()

    def probe(self, site: int, reads: Sequence[str]) -> str:
        return f"_wb_probe({site})"

    def probed(self, sites: Mapping[Module, Sequence[Watched]]) -> dict[str, bytes]:
        """The agent puts them in at import."""
        plan = [
            [site, module.file, line_of(statement), statement.start_point[1], list(reads)]
            for module, own in sites.items()
            for site, statement, reads in own
        ]
        return {".workbench-probes.json": json.dumps(plan).encode()}

    def length(self, source: str, value: Value) -> str:
        return f"len({source})"

    def lacks(self, source: str, piece: str) -> str:
        return f"{piece} not in {source}"

    def starts_with(self, source: str, prefix: str) -> str:
        return f"{source}.startswith({prefix})"

    def is_set(self, source: str) -> str:
        return f"{source} is not None"

    def is_no(self, source: str, value: Value) -> str:
        name = {"string": "str", "sized": value.text, "bytes": "bytes", "int": "int"}.get(value.kind)
        return f"not isinstance({source}, {name})" if name else ""

    def literal(self, value: str, like: Value | None = None) -> str:
        spelled = repr(value.encode("latin-1", "replace")) if like and like.kind == "bytes" else ascii(value)
        return spelled if re.search("['\"]", value) else spelled.replace("'", '"')

    def check(self, condition: str, *statements: str) -> str:
        return _suite(f"if {condition}", *statements)

    def caught(self, statement: Node, body: str, error: str, handler: str) -> str:
        head = f"except {error} as error" if "$cause" in handler else f"except {error}"
        return _suite("try", body) + "\n" + _suite(head, handler.replace("$cause", "error"))

    def chained(self, raising: str) -> str:
        return f"{raising} from $cause"

    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        """`name` is a module's, or a whole `from` line. A plain import goes with the other plain ones."""
        is_plain = " " not in name
        line = f"import {name}" if is_plain else name
        top = children(module.root)
        head = [one for one in top if one.type.endswith(("import_statement", "import_from_statement"))]
        if any(re.match(rf"{re.escape(line)}(\.\w+)?$", text(one)) for one in head):
            return None
        if head:
            last = max(head, key=lambda one: (is_plain and one.type == "import_statement", one.end_byte))
            return last.end_byte, f"\n{line}"
        if _is_docstring(top[0]):
            return top[0].end_byte, f"\n\n{line}"
        return top[0].start_byte, f"{line}\n\n\n"


def _is_docstring(statement: Node) -> bool:
    return statement.type == "expression_statement" and text(statement).endswith(('"""', "'''"))


def _suite(head: str, *statements: str) -> str:
    return "\n".join([f"{head}:", *one_level_in(statements)])
