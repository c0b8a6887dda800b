"""Which lines of the source a model is shown before it asks for any."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from workbench.code.index import Code
from workbench.code.modules import TOP_LEVEL
from workbench.code.syntax import lines_of
from workbench.experiment.lab import Lab
from workbench.experiment.read import numbered
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench.stages.agent.wording import section
from workbench.stages.values import code_of, subject_of

FRAMES = 4
LIFETIME_FRAMES = 2
PLACES = 16
ENTERED = 40  # functions, that are named
SHARE_BEFORE = 2 / 3  # of a cut function's lines: a cause comes before its effect
AROUND = 20  # lines that are shown on each side of the first place, however short its function is
SHORT_FILE = 160  # lines; such a file is shown whole, with its imports and constants
LINE_CHARACTERS = 40  # a guess, for sharing out the room
LEAST_LINES = 12


def sources(state: State, lab: Lab, first: Sequence[Place], room: int) -> Iterator[str]:
    """Each place may take half of the room that is left. Lines that are left out show as dots."""
    code = code_of(state, lab)
    entered = _entered(state, lab)
    # A patch often changes a bundle too, or other code that did not run.
    files = {place.file for place in entered}
    asked = sorted(first, key=lambda place: place.file not in files)[: PLACES // 2]
    usual = _places(state, code)
    places = [place for place in (*usual[:1], *asked, *usual, *entered) if place.file in code.files]
    shown: dict[str, set[int]] = defaultdict(set)
    left = room
    for at, place in enumerate(list(dict.fromkeys(places))[:PLACES]):
        count = left // 2 // LINE_CHARACTERS
        if count >= LEAST_LINES and place.line not in shown[place.file]:
            new = set(_lines(code, place, count, is_first=at == 0)) - shown[place.file]
            shown[place.file] |= new
            left -= len(_text(code, place.file, new))
    for file, lines in shown.items():
        yield from section(f"Source: {file}", _text(code, file, lines), room)
    names = ", ".join(place.function for place in entered[:ENTERED])
    yield from section("Functions that the failing run entered, the latest first", names, room // 8)


def _entered(state: State, lab: Lab) -> list[Place]:
    """A place in each function."""
    if not state.reproduction:
        return []
    code = code_of(state, lab)
    firsts: dict[tuple[str, str], Place] = {}
    for place in subject_of(state, lab).reach:
        firsts.setdefault((place.file, place.function), place)
    latest = [place for place in reversed(firsts.values()) if place.function != TOP_LEVEL][: 2 * ENTERED]
    return [place for place in latest if place.file in code.files and code.function(place)]


def _places(state: State, code: Code) -> list[Place]:
    """The trigger, the harness, the stacks and then the chain."""
    if not (failure := state.failure):
        return []
    stack = list(dict.fromkeys(failure.stack))
    commands = f"{state.job.run} {state.job.build}"
    harness = [place for place in stack if code.is_harness(place.file)]
    harness += [Place(file, 1) for file in code.files if file in commands and code.is_harness(file)]
    lifetime = []
    for frames in (failure.freed_at, failure.allocated_at):
        lifetime += [frame.place for frame in frames if frame.in_tree][:LIFETIME_FRAMES]
    trigger = filter(None, [state.exploration.trigger])
    return [*trigger, *stack[:2], *harness[:1], *lifetime, *stack[:FRAMES], *state.exploration.chain]


def _lines(code: Code, place: Place, count: int, *, is_first: bool) -> range:
    """A function of more than `count` lines is cut to those around the place."""
    length = code.source(place.file).data.removesuffix(b"\n").count(b"\n") + 1
    if length <= min(count, SHORT_FILE):
        return range(1, length + 1)
    lines = range(max(1, place.line - AROUND), min(length, place.line + AROUND) + 1)
    if function := code.function(place):
        own = lines_of(function.node)
        lines = range(min(own.start, lines.start), max(own.stop, lines.stop)) if is_first else own
    start = max(lines.start, min(place.line - int(count * SHARE_BEFORE), lines.stop - count))
    return range(start, min(start + count, lines.stop))


def _text(code: Code, file: str, lines: set[int]) -> str:
    runs = (list(run) for _, run in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]))
    return "\n…\n".join(numbered(code.source(file).data, range(run[0][1], run[-1][1] + 1)) for run in runs)
