"""Start a program, and read its stack and values. Runs after scope.py, in the same namespace."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gdb  # type: ignore[import-untyped]

if TYPE_CHECKING:
    from workbench.runtime.debugger.inside.scope import KINDS, bare, fields_of, locals_of

MOST_FRAMES = 64
MOST_ELEMENTS = 64
MOST_CHARACTERS = 80
live: dict[str, Any] = {"root": "", "counter": None, "breaks": []}


def configure(root: str, arguments: str, env: dict[str, str]) -> None:
    live["root"] = os.path.realpath(root) + "/"
    settings = [f"args {arguments}", *(f"environment {name}={value}" for name, value in env.items())]
    for setting in (*settings, "breakpoint pending on", "unwindonsignal on"):
        gdb.execute(f"set {setting}", to_string=True)


def reset(path: str, content: str, prepare: str, env: dict[str, str]) -> None:
    """Before each run, since some programs rewrite their input."""
    if is_running():
        gdb.execute("kill", to_string=True)
    gdb.execute("delete", to_string=True)
    live["breaks"] = []
    gdb.execute("tbreak *_start", to_string=True)  # its libraries are loaded, and none of its own code has run
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(bytes.fromhex(content))
    if prepare:
        variables = {**os.environ, **env}
        subprocess.run(["sh", "-c", prepare], env=variables, stdin=subprocess.DEVNULL, capture_output=True)


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid)


def break_at(file: str, line: int) -> Any:
    return gdb.Breakpoint(source=live["root"] + file, line=line)


def count_hits(file: str, line: int, wanted: int) -> None:
    live["counter"] = break_at(file, line)
    live["counter"].ignore_count = wanted - 1


def count_arrivals(pc: int, wanted: int) -> None:
    live["counter"] = gdb.Breakpoint(f"*{pc}") if pc else None
    if pc:
        live["counter"].ignore_count = wanted - 1


def stop_at_next_arrival() -> None:
    live["counter"].ignore_count = 0


def end_count() -> int:
    hits = int(live["counter"].hit_count)
    live["counter"].delete()
    return hits


def set_breaks(wanted: list[Any]) -> None:
    """In place of the last ones. Those that were set at the prompt stay."""
    for point in live["breaks"]:
        if point.is_valid():
            point.delete()
    live["breaks"] = []
    for file, line, condition in wanted:
        live["breaks"].append(break_at(file, line))
        live["breaks"][-1].condition = condition or None


def objection_to(file: str, line: int, condition: str) -> str:
    try:
        set_breaks([(file, line, condition)])
        return f"There is no code at {file}:{line}." if live["breaks"][0].pending else ""
    except gdb.error as error:
        return str(error)
    finally:
        set_breaks([])


def frame_facts(frame: Any, place: Any) -> dict[str, Any]:
    path = os.path.realpath(place.symtab.fullname()) if place.symtab else ""
    is_inside = path.startswith(live["root"])
    return {
        "function": (frame.name() or "").split("(")[0],
        "file": os.path.relpath(path, live["root"]) if is_inside else path,
        "line": place.line,
        "in_tree": is_inside and Path(path).exists(),
    }


def walk() -> list[Any]:
    frames = [gdb.newest_frame()]
    while len(frames) < MOST_FRAMES and (older := frames[-1].older()):
        frames.append(older)
    return frames


def facts_of(frames: list[Any], after_write: bool) -> list[dict[str, Any]]:
    """The processor stops after a write, and that may be on the next line."""
    places = [frame.find_sal() for frame in frames]
    if after_write and (wrote := gdb.find_pc_line(frames[0].pc() - 1)).line:
        places[0] = wrote
    return [frame_facts(frame, places[depth]) for depth, frame in enumerate(frames)]


def own_frames() -> list[Any]:
    return [frame for frame in walk() if frame_facts(frame, frame.find_sal())["in_tree"]]


def stack(after_write: bool) -> list[dict[str, Any]]:
    """Also selects the innermost frame in the tree, where expressions are then read."""
    select(0)
    return facts_of(walk(), after_write)


def select(depth: int) -> None:
    (own_frames()[: depth + 1] or walk()[:1])[-1].select()


def selected() -> int:
    own = own_frames()
    return own.index(gdb.selected_frame()) if gdb.selected_frame() in own else 0


def shown(name: str, expression: str) -> dict[str, Any]:
    row = {"name": name, "expression": expression, "type": "", "expandable": False}
    try:
        value = gdb.parse_and_eval(expression)
        row["type"] = str(value.type)
        value = value.cast(bare(value.type)) if value.type.code == gdb.TYPE_CODE_REF else value
        return {**row, "text": as_text(value), "expandable": has_parts(value)}
    except gdb.error as error:
        return {**row, "text": f"<{error}>"}


def as_text(value: Any) -> str:
    type_ = bare(value.type)
    if KINDS.get(type_.code) == "struct":
        return "{…}"
    if KINDS.get(type_.code) == "function":
        return "(its result)"
    return str(value.format_string(max_elements=MOST_CHARACTERS, max_depth=1, deref_refs=True, symbols=False))


def has_parts(value: Any) -> bool:
    type_ = bare(value.type)
    if type_.code == gdb.TYPE_CODE_PTR:
        return int(value.cast(type_)) != 0 and KINDS.get(bare(type_.target()).code) not in ("void", "function")
    return KINDS.get(type_.code) in ("struct", "array")


def visible() -> list[dict[str, Any]]:
    frame = gdb.selected_frame()
    if not frame.function():
        return []
    symbols = sorted(locals_of(frame.block(), frame.find_sal().line), key=lambda s: (not s.is_argument, s.line))
    return [shown(symbol.name, symbol.name) for symbol in symbols]


def parts(expression: str) -> list[dict[str, Any]]:
    try:
        type_ = bare(gdb.parse_and_eval(expression).type)
    except gdb.error:
        return []
    plain = all(letter.isalnum() or letter in "_.[]" for letter in expression.replace("->", ""))
    base = expression if plain else f"({expression})"
    arrow = "."
    if type_.code == gdb.TYPE_CODE_PTR:
        type_ = bare(type_.target())
        arrow = "->"
        if KINDS.get(type_.code) != "struct":
            return [shown("[0]", f"{base}[0]")]
    if type_.code == gdb.TYPE_CODE_ARRAY:
        count = min(max(type_.range()[1] + 1, 1), MOST_ELEMENTS)
        return [shown(f"[{index}]", f"{base}[{index}]") for index in range(count)]
    if KINDS.get(type_.code) == "struct":
        return [shown(field.name, base + arrow + field.name) for field in fields_of(type_)]
    return []
