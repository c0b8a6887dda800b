"""How Java spells things."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import tree_sitter_java
from tree_sitter import Node

from workbench.code.dialect import Dialect
from workbench.code.edits import block
from workbench.code.modules import Module
from workbench.code.syntax import DECLARATIONS, children, part, text
from workbench.code.values import Value

_HELPERS = {
    "isInside": """private static boolean isInside(Object folder, Object path) {
\treturn Paths.get(path.toString()).toAbsolutePath().normalize()
\t\t\t.startsWith(Paths.get(folder.toString()).toAbsolutePath().normalize());
}""",
    "escapeMarkup": """private static String escapeMarkup(Object value) {
\treturn String.valueOf(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
\t\t\t.replace("\\"", "&quot;").replace("'", "&#39;");
}""",
    "shellQuote": """private static String shellQuote(Object value) {
\treturn "'" + String.valueOf(value).replace("'", "'\\\\''") + "'";
}""",
}


class Java(Dialect):
    name = "java"
    suffixes = (".java",)
    programs = ("java", "javac", "jar")
    compiled = True
    wrapper = "class C { Object f() { return {}\n; } }"
    imports: ClassVar[Mapping[str, str]] = {r"\bPaths\.": "java.nio.file.Paths"}
    helpers: ClassVar[Mapping[str, str]] = _HELPERS
    declaring_bodies = ("class_body", "enum_body_declarations")
    edge = "workbench.Notes.edge({});"
    raising = "throw new IllegalArgumentException({});"
    constant = "private static final int {} = {};"
    depth_parameter = "int depth"
    inside = "isInside({}, {})"
    escaped_markup = "escapeMarkup({})"
    shell_quoted = "shellQuote({})"
    escaped_quotes = """{}.replace("\\"", "&quot;").replace("'", "&#39;")"""

    def grammar(self) -> object:
        return tree_sitter_java.language()

    def probe(self, site: int, reads: Sequence[str]) -> str:
        each = "try{{workbench.Notes.value({});}}catch(RuntimeException _wb){{workbench.Notes.unreadable();}}"
        return f"if(workbench.Notes.probing){{workbench.Notes.site({site});{''.join(map(each.format, reads))}}}"

    def length(self, source: str, value: Value) -> str:
        if value.kind == "string":
            return f"{source}.length()"
        is_array = value.text.endswith("]")
        return f"{source}.length" if is_array else f"{source}.size()"

    def lacks(self, source: str, piece: str) -> str:
        return f"!{source}.contains({piece})"

    def starts_with(self, source: str, prefix: str) -> str:
        return f"{source}.startsWith({prefix})"

    def differs(self, source: str, literal: str) -> str:
        return f"!{literal}.equals({source})"

    def caught(self, statement: Node, body: str, error: str, handler: str) -> str:
        before = ""
        if statement.type in DECLARATIONS:
            declared = statement.children_by_field_name("declarator")
            kind = text(part(statement, "type"))
            if len(declared) > 1 or kind == "var":
                return ""
            before = f"{kind} {text(part(declared[0], 'name'))};\n"
            body = body[body.index(kind) + len(kind) :].lstrip()
        name = re.sub(r"^java\.lang\.", "", error).replace("$", ".")
        return before + block("try", body) + block(f" catch ({name} cause)", handler)

    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        head = [one for one in children(module.root) if one.type in ("package_declaration", "import_declaration")]
        package = name.rpartition(".")[0]
        if {f"import {name};", f"import {package}.*;", f"package {package};"}.intersection(map(text, head)):
            return None
        if not head:
            return 0, f"import {name};\n\n"
        gap = "\n\n" if head[-1].type == "package_declaration" else "\n"
        return head[-1].end_byte, f"{gap}import {name};"
