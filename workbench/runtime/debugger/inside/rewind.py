"""Count the writes to some bytes, and stop at one of them. Runs after live.py, in the same namespace."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gdb  # type: ignore[import-untyped]

if TYPE_CHECKING:
    from workbench.runtime.debugger.inside.live import MOST_FRAMES, facts_of, frame_facts, live, walk
    from workbench.runtime.debugger.inside.scope import bare, locals_of

RED_ZONE = 128  # a function that calls none keeps its variables below the stack pointer
INTEGERS = {8: "long long", 4: "int", 2: "short", 1: "char"}  # what one hardware watchpoint can hold, if aligned
RESULTS = ("(char *) $rax", "(char *) $x0")  # what realloc or strdup has just returned, on x86-64 and on ARM
LONGEST_COPY = 1 << 24
in_tree_at: dict[int, bool] = {}


def storage(expression: str) -> dict[str, Any] | str:
    """Where a value is kept, or where a function returns; or why there is no such place."""
    try:
        value = gdb.parse_and_eval(expression)
    except gdb.error as error:
        return str(error)
    if value.address is None:
        return "It is computed, not stored."
    address = int(value.address)
    if bare(value.type).code == gdb.TYPE_CODE_FUNC:
        return return_lines(address)
    size = next(size for size in INTEGERS if size <= max(bare(value.type).sizeof, 1) and address % size == 0)
    return {"address": address, "size": size, "owner": owner_of(address)}


def source_lines(symtab: Any) -> list[bytes]:
    return Path(symtab.fullname()).read_bytes().split(b"\n")


def return_lines(address: int) -> dict[str, Any] | str:
    place = gdb.find_pc_line(address)
    facts = frame_facts(gdb.newest_frame(), place)
    if not facts["in_tree"]:
        return "It is not a function of your tree."
    block = gdb.block_for_pc(address)
    while not block.function:
        block = block.superblock
    text = source_lines(place.symtab)
    lines = {entry.line for entry in place.symtab.linetable() if block.start <= entry.pc < block.end}
    returning = (line for line in lines if 0 < line <= len(text) and re.search(rb"\breturn\b", text[line - 1]))
    return {"file": facts["file"], "returns": sorted(returning)}


def activation(frame: Any) -> list[Any]:
    """Tells a call from others that have used the same part of the stack."""
    caller = frame.older()
    return [frame.name(), int(caller.read_register("sp")), caller.pc()] if caller else [frame.name()]


def owner_of(address: int) -> list[Any]:
    """The call whose part of the stack holds an address."""
    frames = walk()
    for depth, frame in enumerate(frames[:-1]):
        if int(frame.read_register("sp")) - RED_ZONE <= address < int(frames[depth + 1].read_register("sp")):
            return activation(frame)
    return []


def is_own(frame: Any) -> bool:
    if frame.pc() not in in_tree_at:
        in_tree_at[frame.pc()] = frame_facts(frame, frame.find_sal())["in_tree"]
    return in_tree_at[frame.pc()]


def landing() -> int:
    """Where the tree's own code goes on from here."""
    frame = gdb.newest_frame()
    while frame and not is_own(frame):
        frame = frame.older()
    return int(frame.pc()) if frame else 0


def bytes_at(address: int, size: int) -> bytes:
    """Memory that is not mapped yet will begin as zeros."""
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size))
    except gdb.error:
        return bytes(size)


class Watch(gdb.Breakpoint):  # type: ignore[misc]
    """gdb passes over a write of the value that is already there. So the watched expression changes its type after
    each write, and gdb takes that for another value."""

    def __init__(self, address: int, size: int, wanted: int) -> None:
        gdb.set_convenience_variable("workbench_turn", 0)
        either = f"$workbench_turn ? *({INTEGERS[size]} *) {address} : *(char (*)[{size}]) {address}"
        super().__init__(either, gdb.BP_WATCHPOINT, gdb.WP_WRITE)
        self.turn()
        self.span = address, size
        self.wanted = wanted
        self.value = bytes_at(address, size)
        self.landings: list[int] = []
        self.by_kernel = False

    def turn(self) -> None:
        gdb.set_convenience_variable("workbench_turn", 1 - int(gdb.convenience_variable("workbench_turn")))

    def stop(self) -> bool:
        self.turn()
        return self.note(by_kernel=False)

    def note(self, by_kernel: bool) -> bool:
        self.value = bytes_at(*self.span)
        self.by_kernel = by_kernel
        self.landings.append(landing())
        return len(self.landings) == self.wanted


class KernelWrote(gdb.Function):  # type: ignore[misc]
    """The processor does not report the kernel's writes, so the value is compared at each system call."""

    def invoke(self) -> bool:
        watched = live["watch"]
        return bool(bytes_at(*watched.span) != watched.value and watched.note(by_kernel=True))


KernelWrote("workbench_kernel_wrote")


def watch(address: int, size: int, wanted: int) -> bool:
    """Stop at the `wanted`th write, or at none. Says whether the processor does the watching."""
    live["watch"] = Watch(address, size, wanted)
    gdb.execute("catch syscall", to_string=True)
    live["catch"] = int(gdb.convenience_variable("bpnum"))
    gdb.execute(f"condition {live['catch']} $workbench_kernel_wrote()", to_string=True)
    return bool(live["watch"].type == gdb.BP_HARDWARE_WATCHPOINT)


def end_watch() -> list[int]:
    """Where the tree's code went on after each write."""
    landings = list(live["watch"].landings)
    live["watch"].delete()
    gdb.execute(f"delete {live['catch']}", to_string=True)
    return landings


def this_write(owner: list[Any]) -> dict[str, Any] | None:
    watched = live["watch"]
    span, by_kernel, wanted = watched.span, watched.by_kernel, watched.wanted
    if len(end_watch()) != wanted:
        return None
    frames = walk()
    live["copied"] = None if is_own(frames[0]) else span
    return {
        "frames": facts_of(frames, after_write=True),
        "by_kernel": by_kernel,
        "is_argument": is_own(frames[0]) and is_arriving(frames[0], span[0]),
        "is_stale": bool(owner) and len(frames) < MOST_FRAMES and owner not in map(activation, frames),
    }


def is_arriving(frame: Any, address: int) -> bool:
    """Whether a function has just put an argument there, before its body."""
    function = frame.function()
    if not function:
        return False
    text = source_lines(function.symtab)
    brace = next((line for line in range(function.line, len(text)) if b"{" in text[line - 1]), function.line)
    arguments = (symbol.value(frame).address for symbol in locals_of(frame.block(), 0) if symbol.is_argument)
    is_argument = any(at is not None and int(at) == address for at in arguments)
    return is_argument and gdb.find_pc_line(frame.pc() - 1).line <= brace


def pointer_value(expression: str) -> int | None:
    try:
        value = gdb.parse_and_eval(expression)
        code = bare(value.type).code
        if code == gdb.TYPE_CODE_ARRAY:
            return int(value.address)
        return int(value) if code == gdb.TYPE_CODE_PTR else None
    except (gdb.error, TypeError):
        return None


def copy_sources(expressions: list[str]) -> list[str]:
    """The same bytes at the same offset of another of the line's pointers."""
    if not live.get("copied"):
        return []
    address, size = live["copied"]
    pointers = {one: value for one in expressions if (value := pointer_value(one))}
    targets = [*pointers.values(), *filter(None, map(pointer_value, RESULTS))]
    offsets = [address - value for value in targets if 0 <= address - value < LONGEST_COPY]
    if not offsets:
        return []
    offset = min(offsets)
    return [
        f"((char *) {one})[{offset}]" if size == 1 else f"*({INTEGERS[size]} *) ((char *) {one} + {offset})"
        for one, value in pointers.items()
        if value + offset != address and bytes_at(value + offset, size) == bytes_at(address, size)
    ]


class Return(gdb.Breakpoint):  # type: ignore[misc]
    def stop(self) -> bool:
        live["returned"].append(self.line)
        return False


def count_returns(file: str, lines: list[int]) -> None:
    live["returned"] = []
    live["returns"] = []
    for line in lines:
        point = Return(source=live["root"] + file, line=line)
        point.line = line
        live["returns"].append(point)


def end_returns() -> list[int]:
    """The lines that were reached, in order."""
    for point in live["returns"]:
        point.delete()
    return list(live["returned"])
