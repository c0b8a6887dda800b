"""How Python spells things."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import tree_sitter_python
from tree_sitter import Node

from workbench.code.dialect import Dialect, Watched
from workbench.code.modules import Module
from workbench.code.syntax import COMPARISONS, children, line_of, text
from workbench.code.values import Value

_WORDS = {"in": "not in", "not in": "in", "is": "is not", "is not": "is"}
_IS_INSIDE = """def _is_inside(folder, path):
\tfolder = os.path.abspath(folder)
\treturn os.path.commonpath([folder, os.path.abspath(path)]) == os.path.commonpath([folder])"""


class Python(Dialect):
    name, suffixes, programs = "python", (".py",), ("python3",)
    wrapper = "def f():\n return {}"
    and_, or_, not_, null, end = "and", "or", "not ", "None", ""
    opposites: ClassVar[Mapping[str, str]] = COMPARISONS | _WORDS
    imports: ClassVar[Mapping[str, str]] = {
        r"\bos\.path\.": "os",
        r"\bshlex\.": "shlex",
        r"\b_escape_html\(": "from html import escape as _escape_html",
    }
    helpers: ClassVar[Mapping[str, str]] = {"_is_inside": _IS_INSIDE}
    at_least, at_most, has_key = "max({}, {})", "min({}, {})", "{} in {}"
    raising = "raise ValueError({})"
    constant, depth_parameter = "{} = {}", "_depth=0"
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
        name = " as error" * ("$cause" in handler)
        return f"{_suite('try', body)}\n{_suite(f'except {error}{name}', handler.replace('$cause', 'error'))}"

    def chained(self, raising: str) -> str:
        return f"{raising} from $cause"

    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        line, top = name if " " in name else f"import {name}", children(module.root)
        head = [one for one in top if one.type.endswith(("import_statement", "import_from_statement"))]
        if any(re.match(rf"{re.escape(line)}(\.\w+)?$", text(one)) for one in head):
            return None
        plain = [one for one in head if one.type == "import_statement"]
        documented = (
            top[:1] if top and text(top[0]).endswith(('"""', "'''")) and top[0].type == "expression_statement" else []
        )
        after = (plain if " " not in name else []) or head or documented
        return (after[-1].end_byte, "\n" * (1 + (not head)) + line) if after else (top[0].start_byte, f"{line}\n\n\n")


def _suite(head: str, *statements: str) -> str:
    return "\n".join([f"{head}:", *(f"\t{line}" for one in statements for line in one.split("\n"))])
