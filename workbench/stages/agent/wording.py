"""Inputs, runs and values, as text for a model."""

import re
from collections.abc import Iterator, Sequence

from workbench.facts.contrast import Hit, Site, Variant
from workbench.facts.failure import Failure, Frame
from workbench.runtime.run import Run
from workbench.skills.record import block
from workbench.visible import visible

FRAMES = 10
HEX_ROW = 32  # bytes
HEX_SHARE = 3  # characters for each byte
# Shadow memory and addresses are most of a sanitizer's report, and say nothing that the rest does not.
_MACHINE_DETAIL = re.compile(r"(?s)Shadow bytes around.*?(ABORTING|\Z)| 0x[0-9a-f]+(?= in )| at pc \w+ bp \w+ sp \w+")


def without_machine_detail(text: str) -> str:
    return _MACHINE_DETAIL.sub("", text)


def section(title: str, text: str, room: int) -> Iterator[str]:
    """Foreign text under a heading, or nothing if there is none."""
    if text.strip():
        yield f"## {title}\n\n{block(ends_of(visible(text), room))}"


def ends_of(text: str, room: int) -> str:
    """The middle goes, since a report or a trace says most at its two ends."""
    if len(text) <= room:
        return text
    tail = room // 3
    return f"{text[: room - tail]}\n[… {len(text) - room:,} characters …]\n{text[len(text) - tail :]}"


def whole_input(data: bytes, room: int) -> str:
    """As it is if it is text, and otherwise in hexadecimal with offsets."""
    text = data.decode(errors="replace")
    if text.strip() and "\ufffd" not in text and visible(text) == text:
        return ends_of(text, room)
    if len(data) <= HEX_ROW * 2:
        return repr(data)
    shown = data[: room // HEX_SHARE]
    rows = (f"{at:04x}: {shown[at : at + HEX_ROW].hex(' ', -4)}" for at in range(0, len(shown), HEX_ROW))
    return "\n".join([f"({len(shown)} of {len(data)} bytes, in hexadecimal; it starts {data[:16]!r})", *rows])


def brief_input(data: bytes, room: int) -> str:
    """On one line, as Python writes bytes."""
    if len(data) <= room:
        return repr(data)
    return f"{data[: room // 2]!r} … {data[-(room // 2) :]!r} ({len(data):,} bytes)"


def stack(frames: Sequence[Frame]) -> str:
    """A recursion's cycle is given once."""
    own = [f"{frame.function} ({frame.place})" for frame in frames if frame.in_tree]
    distinct = list(dict.fromkeys(own))
    repeats = f"; these repeat, in {len(own)} frames" if len(distinct) < len(own) else ""
    return " < ".join(distinct[:FRAMES]) + repeats


def failure_of(failure: Failure) -> str:
    stacks = {"Stack": failure.frames, "Allocated at": failure.allocated_at, "Freed at": failure.freed_at}
    lines = [f"{title}: {stack(frames)}" for title, frames in stacks.items() if stack(frames)]
    return "\n".join(filter(None, [failure.headline, without_machine_detail(failure.message), *lines]))


def run_of(run: Run, room: int) -> str:
    """How it ended, and what it printed."""
    faults = [*run.faults[:2], *filter(None, [run.own_error])]
    parts = [f"{fault.headline}: {without_machine_detail(fault.message)[:room]}" for fault in faults]
    if not run.failure:
        parts.insert(0, f"exit {run.reply.status >> 8}")
    streams = {"stdout": run.reply.stdout, "stderr": b"" if faults else run.complaint}
    parts += [f"{name} {ends_of(visible(data).strip(), room)!r}" for name, data in streams.items() if data.strip()]
    return "; ".join(parts)


def variant_of(variants: Sequence[Variant], at: int, room: int) -> str:
    return f"run {at + 1} ({variants[at].outcome}): {brief_input(variants[at].data, room)}"


def values_of(site: Site) -> str:
    """Those of the site's first expression."""
    spread = site.spreads[0]
    lines = {
        "In the failing run": _hits(site.crashing),
        "In its passing twin": _hits(site.passing),
        "Last value in all failing runs": _tally(spread.failing),
        "Last value in all passing runs": _tally(spread.passing),
    }
    return "\n".join(f"{title}: {text}" for title, text in lines.items() if text)


def _hits(hits: Sequence[Hit]) -> str:
    return ", ".join(f"hit {hit.number}: {hit.shown(0)}" for hit in hits) or "not reached"


def _tally(values: Sequence[tuple[int, int]]) -> str:
    return ", ".join(f"{value} ({runs} runs)" for value, runs in values)
