"""How Go spells things."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import tree_sitter_go

from workbench.code.dialect import Dialect
from workbench.code.edits import block
from workbench.code.modules import Module
from workbench.code.syntax import children, kind, text, walk
from workbench.code.values import Value

_HELPERS = {
    "isInside": """func isInside(folder, path string) bool {
\tway, err := filepath.Rel(folder, path)
\treturn err == nil && way != ".." && !strings.HasPrefix(way, ".."+string(filepath.Separator))
}""",
    "shellQuote": """func shellQuote(word string) string {
\treturn "'" + strings.ReplaceAll(word, "'", `'\\''`) + "'"
}""",
}


class Go(Dialect):
    name = "go"
    suffixes = (".go",)
    programs = ("go",)
    compiled = True
    wrapper = "package p\nfunc f() { return {}\n}"
    null = "nil"
    end = ""
    imports: ClassVar[Mapping[str, str]] = {
        r"\berrors\.New": "errors",
        r"\bstrings\.": "strings",
        r"\bfilepath\.": "path/filepath",
        r"\bhtml\.": "html",
    }
    helpers: ClassVar[Mapping[str, str]] = _HELPERS
    edge = "_wbEdge({});"
    at_least = at_most = raising = ""
    constant = "const {} = {}"
    depth_parameter = "depth int"
    inside = "isInside({}, {})"
    escaped_markup = "html.EscapeString({})"
    shell_quoted = "shellQuote({})"
    escaped_quotes = """strings.NewReplacer(`"`, "&#34;", "'", "&#39;").Replace({})"""

    def grammar(self) -> object:
        return tree_sitter_go.language()

    def probe(self, site: int, reads: Sequence[str]) -> str:
        readers = "".join(f", func() interface{{}} {{return {read}}}" for read in reads)
        return f"if _wbProbing {{_wbProbe({site}{readers})}};"

    def length(self, source: str, value: Value) -> str:
        return f"len({source})"

    def lacks(self, source: str, piece: str) -> str:
        return f"!strings.Contains({source}, {piece})"

    def starts_with(self, source: str, prefix: str) -> str:
        return f"strings.HasPrefix({source}, {prefix})"

    def constant_name(self, words: str) -> str:
        first, *rest = super().constant_name(words).lower().split("_")
        return first + "".join(map(str.title, rest))

    def check(self, condition: str, *statements: str) -> str:
        return block(f"if {condition}", *statements)

    def importing(self, module: Module, name: str) -> tuple[int, str] | None:
        """In order, as gofmt would have it."""
        wanted = f'"{name}"'
        specs = list(walk(module.root, "import_spec"))
        if wanted in map(text, specs):
            return None
        if not specs:
            package = children(module.root)[0]
            return package.end_byte, f"\n\nimport {wanted}"
        listed = [one for one in specs if kind(one.parent) == "import_spec_list"]
        if not listed:
            return specs[-1].end_byte, f"\nimport {wanted}"
        earlier = [one for one in listed if text(one) < wanted and "." not in text(one)]
        if earlier:
            return earlier[-1].end_byte, f"\n\t{wanted}"
        return listed[0].start_byte, f"{wanted}\n\t"
