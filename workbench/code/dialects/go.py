"""How Go spells things."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import tree_sitter_go

from workbench.code.dialect import Dialect
from workbench.code.edits import block
from workbench.code.modules import Module
from workbench.code.syntax import children, text, walk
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
    name, suffixes, programs, compiled = "go", (".go",), ("go",), True
    wrapper = "package p\nfunc f() { return {}\n}"
    null, end = "nil", ""
    imports: ClassVar[Mapping[str, str]] = {
        r"\berrors\.New": "errors",
        r"\bstrings\.": "strings",
        r"\bfilepath\.": "path/filepath",
        r"\bhtml\.": "html",
    }
    helpers: ClassVar[Mapping[str, str]] = _HELPERS
    edge = "_wbEdge({});"
    at_least = at_most = raising = ""
    constant, depth_parameter = "const {} = {}", "depth int"
    inside, escaped_markup, shell_quoted = "isInside({}, {})", "html.EscapeString({})", "shellQuote({})"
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
        wanted, specs = f'"{name}"', list(walk(module.root, "import_spec"))
        if any(text(one) == wanted for one in specs):
            return None
        listed = [one for one in specs if one.parent and one.parent.type == "import_spec_list"]
        if not listed:
            last = specs[-1] if specs else children(module.root)[0]
            return last.end_byte, "\n" * (1 + (not specs)) + f"import {wanted}"
        earlier = [one for one in listed if text(one) < wanted and "." not in text(one)]
        return (earlier[-1].end_byte, f"\n\t{wanted}") if earlier else (listed[0].start_byte, f"{wanted}\n\t")
