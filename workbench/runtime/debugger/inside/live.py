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
RED_ZONE = 128  # a function that calls none keeps its variables below the stack pointer
live: dict[str, Any] = {"root": "", "breakpoint": None, "watch": None}


def configure(root: str, arguments: str, env: dict[str, str]) -> None:
    live["root"] = os.path.realpath(root) + "/"
    settings = [f"args {arguments}", *(f"environment {name}={value}" for name, value in env.items())]
    for setting in (*settings, "breakpoint pending on", "unwindonsignal on", "print frame-arguments none"):
        gdb.execute(f"set {setting}", to_string=True)


def reset(path: str, content: str, prepare: str, env: dict[str, str]) -> None:
    """Before each run, since some programs rewrite their input."""
    if gdb.selected_inferior().pid:
        gdb.execute("kill", to_string=True)
    gdb.execute("delete", to_string=True)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(bytes.fromhex(content))
    if prepare:
        variables = {**os.environ, **env}
        subprocess.run(["sh", "-c", prepare], env=variables, stdin=subprocess.DEVNULL, capture_output=True)


def break_at(file: str, line: int, skipped: int) -> None:
    # Pending, because a library's lines are unknown until it is loaded.
    live["breakpoint"] = gdb.Breakpoint(source=live["root"] + file, line=line)
    live["breakpoint"].ignore_count = skipped


def count_hits() -> int:
    """How often the line was reached. From here on it stops nothing."""
    live["breakpoint"].enabled = False
    return int(live["breakpoint"].hit_count)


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


def stack() -> list[dict[str, Any]]:
    """Also selects the innermost frame in the tree, where expressions are then read."""
    frames = walk()
    facts = [frame_facts(frame, frame.find_sal()) for frame in frames]
    innermost = next((depth for depth, fact in enumerate(facts) if fact["in_tree"]), 0)
    frames[innermost].select()
    return facts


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


def storage(expression: str) -> list[int] | str:
    """The address and size of a value, or why it has none."""
    try:
        value = gdb.parse_and_eval(expression)
    except gdb.error as error:
        return str(error)
    if value.address is None:
        return "It is computed, not stored."
    return [int(value.address), bare(value.type).sizeof]


def activation(frame: Any) -> tuple[Any, ...]:
    """Tells a call from others that have used the same part of the stack."""
    caller = frame.older()
    return (frame.name(), int(caller.read_register("sp")), caller.pc()) if caller else (frame.name(),)


class Watch(gdb.Breakpoint):  # type: ignore[misc]
    """Notes the stack at each change of some bytes, and lets the program go on."""

    writer: tuple[dict[str, Any], ...] = ()
    activations: tuple[Any, ...] = ()

    def stop(self) -> bool:
        newest, *older = walk()
        wrote = gdb.find_pc_line(newest.pc() - 1)  # the processor stops after the write, maybe on the next line
        self.writer = (frame_facts(newest, wrote), *(frame_facts(frame, frame.find_sal()) for frame in older))
        self.activations = tuple(map(activation, (newest, *older)))
        return False


def watch(address: int, size: int) -> None:
    live["watch"] = Watch(f"*(char (*)[{size}]) {address}", gdb.BP_WATCHPOINT, gdb.WP_WRITE)
    live["watched"] = address


def end_watch() -> tuple[dict[str, Any], ...]:
    """A change to a stack slot from before its function was called belongs to another variable, and is dropped."""
    writer = live["watch"].writer
    activations = live["watch"].activations
    live["watch"].delete()
    frames = walk() if gdb.selected_inferior().pid else []
    for depth, frame in enumerate(frames[:-1]):
        low = int(frame.read_register("sp")) - RED_ZONE
        high = int(frames[depth + 1].read_register("sp"))
        if low <= live["watched"] < high:
            if activation(frame) in activations or len(activations) == MOST_FRAMES:
                break
            return passed_in(frames[depth:])
    return tuple(writer)


def passed_in(frames: list[Any]) -> tuple[dict[str, Any], ...]:
    """The call itself, if the watched bytes are one of its arguments."""
    frame = frames[0]
    function = frame.function()
    if not function:
        return ()
    for symbol in locals_of(frame.block(), 0):
        if symbol.is_argument and (at := symbol.value(frame).address) is not None and int(at) == live["watched"]:
            facts = [frame_facts(one, one.find_sal()) for one in frames]
            return {**facts[0], "line": function.line}, *facts[1:]
    return ()
