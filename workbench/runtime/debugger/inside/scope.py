"""Names and types from debug information, with no run."""

from __future__ import annotations

import re
from typing import Any

import gdb  # type: ignore[import-untyped]

KINDS = {
    gdb.TYPE_CODE_INT: "int",
    gdb.TYPE_CODE_CHAR: "int",
    gdb.TYPE_CODE_BOOL: "bool",
    gdb.TYPE_CODE_ENUM: "enum",
    gdb.TYPE_CODE_FLT: "float",
    gdb.TYPE_CODE_PTR: "pointer",
    gdb.TYPE_CODE_ARRAY: "array",
    gdb.TYPE_CODE_STRUCT: "struct",
    gdb.TYPE_CODE_UNION: "struct",
    gdb.TYPE_CODE_FUNC: "function",
    gdb.TYPE_CODE_METHOD: "function",
    gdb.TYPE_CODE_VOID: "void",
}
MODULE_SPACING = 1 << 36  # libraries are all linked at address 0, and blocks are found by address
MADE_BY_COMPILER = re.compile(
    r"$|[.<]|__(func|FUNCTION|PRETTY_FUNC|for_|range|begin|end|closure|in_chrg|vtt|vla)|std::"
)


class Unit:
    """One compilation unit. The same name can mean another type in the next."""

    def __init__(self, symtab: Any) -> None:
        symbols = [*symtab.static_block(), *symtab.global_block()]
        self.variables = [symbol for symbol in symbols if is_variable(symbol)]
        self.is_c = not any(symbol.is_function and "(" in symbol.name for symbol in symbols)  # C++ adds parameters
        self.defined: set[str] = set()
        self.note_types(symbols)
        self.keys: dict[str, list[str]] = {}

    def note_types(self, symbols: Any) -> None:
        self.defined.update(
            symbol.name
            for symbol in symbols
            if symbol.addr_class == gdb.SYMBOL_LOC_TYPEDEF and symbol.type.code != gdb.TYPE_CODE_TYPEDEF
        )

    def key(self, type_: Any) -> str:
        name = str(type_)
        known = self.keys.setdefault(name, [])
        if not (key := next((key for key in known if types[key][0] == type_), "")):
            key = f"{name}#{len(types)}"
            types[key] = type_, self
            known.append(key)
        return key

    def hides(self, struct: Any) -> bool:
        """gdb completes an opaque struct from other units, but code in this one cannot name its fields."""
        return self.is_c and struct.tag is not None and struct.tag not in self.defined

    def entry(self, symbol: Any, role: str) -> list[Any]:
        return [symbol.name.split("(")[0], self.key(symbol.type), role, symbol.line]


types: dict[str, tuple[Any, Unit]] = {}
units: dict[tuple[str, int], Unit] = {}


def unit_of(symtab: Any) -> Unit:
    identity = symtab.objfile.filename, symtab.static_block().start
    if identity not in units:
        units[identity] = Unit(symtab)
    return units[identity]


def add_modules(paths: list[str]) -> None:
    for number, path in enumerate(paths, 1):
        escaped = path.replace("\\", "\\\\").replace('"', '\\"')
        gdb.execute(f'add-symbol-file "{escaped}" -o {number * MODULE_SPACING}', to_string=True)


def is_label(symbol: Any) -> bool:
    """gdb files a label that has no address with the variables that have none."""
    return bool(symbol.addr_class == gdb.SYMBOL_LOC_LABEL or symbol.type.name == "__CORE_ADDR")


def is_variable(symbol: Any) -> bool:
    is_extern = symbol.addr_class == gdb.SYMBOL_LOC_UNRESOLVED
    is_data = (symbol.is_variable or symbol.is_argument or is_extern) and not is_label(symbol)
    return bool(is_data) and not MADE_BY_COMPILER.match(symbol.name)


def locate(root: str, file: str, line: int) -> Any:
    """The line's first instruction, or the next line's that has any."""
    for path in (f"{root}/{file}", file):
        try:
            found = [place for place in gdb.decode_line(f"'{path}':{line}")[1] or () if place.pc]
        except gdb.error:
            continue
        if found:
            return min(found, key=lambda place: place.pc)
    return None


def locals_of(block: Any, line: int) -> list[Any]:
    """Arguments and locals declared by this line, innermost first, without those that are shadowed."""
    found: dict[str, Any] = {}
    while block and not block.is_static:
        for symbol in filter(is_variable, block):
            if symbol.is_argument or symbol.line <= line:
                found.setdefault(symbol.name, symbol)
        block = None if block.function else block.superblock
    return list(found.values())


def variables(root: str, file: str, line: int) -> list[list[Any]]:
    if not (place := locate(root, file, line)):
        return []
    unit = unit_of(place.symtab)
    block = gdb.block_for_pc(place.pc)
    found = [unit.entry(symbol, "argument" if symbol.is_argument else "local") for symbol in locals_of(block, line)]
    for symbol in locals_of(block, line):
        if symbol.name == "this":
            found += [[field.name, unit.key(field.type), "member", 0] for field in fields_of(symbol.type.target())]
    while block and not block.is_static:
        unit.note_types(block)
        block = block.superblock
    for symbol in unit.variables:
        if symbol.line <= line or symbol.symtab.filename != place.symtab.filename:
            found.append(unit.entry(symbol, "global"))
    return found


def lookup(name: str, root: str, file: str, function: bool) -> list[Any] | None:
    place = locate(root, file, 1) if file else None
    symbol = gdb.lookup_symbol(name, place.symtab.static_block())[0] if place else None
    symbol = symbol or gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    if not symbol or not (symbol.is_function if function else is_variable(symbol)):
        return None
    return unit_of(symbol.symtab).entry(symbol, "global")


def bare(type_: Any) -> Any:
    type_ = type_.strip_typedefs()
    if type_.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        type_ = type_.target().strip_typedefs()
    return type_.unqualified()


def fields_of(struct: Any) -> list[Any]:
    """A struct's own fields first, so that they hide those of its bases."""
    own = []
    inherited = []
    for field in bare(struct).fields():
        if field.is_base_class:
            inherited += fields_of(field.type)
        elif not field.name and KINDS.get(bare(field.type).code) == "struct":
            own += fields_of(field.type)
        elif field.name and not field.artificial:
            own.append(field)
    names = {field.name for field in own}
    return own + [field for field in inherited if field.name not in names]


def describe(key: str) -> dict[str, Any]:
    spelled, unit = types[key]
    type_ = bare(spelled)
    kind = KINDS.get(type_.code, "other")
    facts: dict[str, Any] = {"name": str(spelled), "kind": kind, "size": type_.sizeof or 0}
    if kind in ("pointer", "array", "function"):
        facts["target"] = unit.key(type_.target())
    if kind in ("int", "enum", "float"):
        facts["signed"] = kind == "float" or bool(gdb.Value(-1).cast(type_) < 0)
    if kind == "enum":
        facts["enumerators"] = [[field.name, field.enumval] for field in type_.fields()]
    elif kind == "array" and not type_.dynamic and type_.sizeof:
        facts["length"] = type_.range()[1] + 1
    elif kind == "function":
        facts["fields"] = [["", unit.key(field.type)] for field in type_.fields() if not field.artificial]
    elif kind == "struct" and unit.hides(type_):
        facts["size"] = 0
    elif kind == "struct":
        facts["fields"] = [[field.name, unit.key(field.type)] for field in fields_of(type_)]
    return facts
