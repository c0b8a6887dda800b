"""How JavaScript spells things, and TypeScript with it."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import ClassVar

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from workbench.code.dialect import Dialect
from workbench.code.edits import block
from workbench.code.modules import Module
from workbench.code.syntax import COMPARISONS, DECLARATIONS, children, part, text
from workbench.code.values import Value
from workbench.reports.source_maps import TYPESCRIPT

SCRIPTS = (".js", ".mjs", ".cjs")
_PATH = re.compile(rb"""(\w+)\s*(?:=\s*require\(|from\s+)['"](?:node:)?path['"]""")
_TYPES = {"string": "string", "int": "number", "bool": "boolean"}
_HELPERS = {
    "isInside": """function isInside(folder, file) {
\tconst way = nodePath.relative(folder, file);
\treturn way.split(nodePath.sep)[0] !== '..' && !nodePath.isAbsolute(way);
}""",
    "escapeMarkup": """function escapeMarkup(value) {
\tconst entities = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
\treturn String(value).replace(/[&<>"']/g, letter => entities[letter]);
}""",
    "shellQuote": """function shellQuote(value) {
\tconst word = String(value);
\treturn /^[\\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\\\''")}'`;
}""",
}


class JavaScript(Dialect):
    name = "javascript"
    suffixes = (*SCRIPTS, *TYPESCRIPT)
    programs = ("node",)
    wrapper = "function f() { return {}\n}"
    unequal = "!=="
    opposites: ClassVar[Mapping[str, str]] = COMPARISONS | {"===": "!==", "!==": "==="}
    imports: ClassVar[Mapping[str, str]] = {r"\bnodePath\.": "path"}
    helpers: ClassVar[Mapping[str, str]] = _HELPERS
    edge = "__wb.edge({});"
    raising = "throw new Error({});"
    constant = "const {} = {};"
    depth_parameter = "depth = 0"
    inside = "isInside({}, {})"
    escaped_markup = "escapeMarkup({})"
    shell_quoted = "shellQuote({})"
    escaped_quotes = """{}.replace(/"/g, '&quot;').replace(/'/g, '&#39;')"""

    def grammar(self) -> object:
        return tree_sitter_javascript.language()

    def parse_file(self, file: str, data: bytes) -> Node:
        if not file.endswith(TYPESCRIPT):
            return self.parse(data)
        grammars = import_module("tree_sitter_typescript")  # two large parsers, which most trees never need
        grammar = grammars.language_tsx() if file.endswith(".tsx") else grammars.language_typescript()
        return Parser(Language(grammar)).parse(data).root_node

    def probe(self, site: int, reads: Sequence[str]) -> str:
        return f"__wb.probing&&__wb.probe({site}{''.join(f',()=>({read})' for read in reads)});"

    def length(self, source: str, value: Value) -> str:
        return f"{source}.length"

    def lacks(self, source: str, piece: str) -> str:
        return f"!{source}.includes({piece})"

    def starts_with(self, source: str, prefix: str) -> str:
        return f"{source}.startsWith({prefix})"

    def is_no(self, source: str, value: Value) -> str:
        if name := _TYPES.get(value.kind):
            return f"typeof {source} !== '{name}'"
        return f"!Array.isArray({source})" if value.text == "Array" else ""

    def literal(self, value: str, like: Value | None = None) -> str:
        spelled = super().literal(value)
        return spelled if re.search("['\"]", value) else spelled.replace('"', "'")

    def caught(self, statement: Node, body: str, error: str, handler: str) -> str:
        """Only a class that tells this error from the others will do."""
        if error in ("Error", "TypeError"):
            return ""
        before = ""
        if statement.type in DECLARATIONS:
            first, *others = children(statement)
            name = text(part(first, "name"))
            if others or not name.isidentifier():
                return ""
            before = f"let {name};\n"
            body = body.split(None, 1)[1]
        rethrow = f"if (!(error instanceof {error})) throw error;"
        return before + block("try", body) + block(" catch (error)", rethrow, handler)

    def localised(self, module: Module, code: str) -> str:
        alias = _PATH.search(module.data)
        return code.replace("nodePath", alias[1].decode()) if alias else code

    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        top = children(module.root)
        is_module = any(one.type in ("import_statement", "export_statement") for one in top)
        line = f"import nodePath from '{name}';" if is_module else f"const nodePath = require('{name}');"
        first = next(one for one in top if one.type != "hash_bang_line" and not text(one).startswith(("'", '"')))
        return first.start_byte, f"{line}\n"
