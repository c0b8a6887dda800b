"""What the model is shown. Held-out variants are not in it, so that they can still judge its patch."""

from collections.abc import Iterator, Sequence

from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import lines_of
from workbench.experiment.read import read
from workbench.facts.contrast import Site
from workbench.facts.corrections import Tell
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.mutate.escapes import escaped
from workbench.skills.record import block

Section = tuple[str, str]
SHOWN_BYTES = 1500
# How many of each are shown.
FRAMES = 8
FUNCTIONS = 5
VARIABLES = 5
SITES = 8
SPECS = 5
SPECS_WITH_SOURCE = 2
REJECTIONS = 3

SECTION_SHARE = 1 / 8  # the most of the room that one section of evidence takes
SOURCE_SHARE = 1 / 3  # the least that is left for the source
SHARE_BEFORE = 2 / 3  # of a cut function's lines: a cause comes before its effect
AROUND = 30  # lines, where a macro has written the function
LINE_CHARACTERS = 50  # a guess, for sharing out the room


def briefing(state: State, code: Code, extra: Sequence[Section], wanted: Sequence[Function], room: int) -> str:
    """At most about `room` characters, of which the source gets what the rest leaves."""
    longest = int(room * SECTION_SHARE)
    sections = [(title, text[:longest]) for title, text in (*_evidence(state), *extra) if text]
    used = sum(len(text) for _, text in sections)
    sections += _sources(code, _functions(state, code, wanted), max(int(room * SOURCE_SHARE), room - used))
    parts = [f"## {title}\n\n{block(text)}" for title, text in sections]
    parts += [f"## The engineer says\n\n{one.words}" for one in state.corrections if isinstance(one, Tell)]
    return "\n\n".join(parts)


def _evidence(state: State) -> Iterator[Section]:
    if not state.failure:
        return
    yield "Failure", _failure(state.failure)
    yield "Explored", _explored(state)
    if state.reproduction:
        yield "Reported input", _shown(state.reproduction.input)
    if state.contrast.twin is not None:
        yield "Twin, which passes", _shown(state.contrast.variants[state.contrast.twin].data)
    yield "Values that differ (crashing / twin)", _differences(state)
    yield "RepairSpecs", "\n".join(f"{one.place}: {one.condition}; {one.counts}" for one in state.specs[:SPECS])
    if state.patch:
        yield "Current patch", _with_verdicts(state.patch)
    for patch in state.rejected[:REJECTIONS]:
        yield "Rejected patch", _with_rejections(patch)


def _failure(failure: Failure) -> str:
    stacks = {"Stack": failure.frames, "Allocated at": failure.allocated_at, "Freed at": failure.freed_at}
    lines = [f"{title}: {_stack(frames)}" for title, frames in stacks.items() if frames]
    return "\n".join([failure.headline, *lines])


def _stack(frames: Sequence[Frame]) -> str:
    own = [f"{frame.function} ({frame.place})" for frame in frames if frame.in_tree]
    return " < ".join(own[:FRAMES])


def _explored(state: State) -> str:
    return "\n".join(
        f"{node.place.function}: {node.reason}; {', '.join(node.variables[:VARIABLES])}"
        for node in state.exploration.visited
    )


def _shown(data: bytes) -> str:
    start = escaped(data[:SHOWN_BYTES])
    if len(data) > SHOWN_BYTES:
        return f"{start}\n(the start of {len(data)} bytes)"
    return start


def _with_verdicts(patch: Patch) -> str:
    verdicts = [f"{gate.name}: {gate.verdict}. {gate.reason}" for gate in patch.gates]
    return "\n".join([patch.diff.decode(errors="replace"), *verdicts])


def _with_rejections(patch: Patch) -> str:
    lines = []
    if patch.refusal:
        lines.append(f"The engineer rejected it: {patch.refusal}")
    if gate := patch.rejection:
        lines.append(f"The {gate.name} gate rejected it: {gate.reason}")
        if gate.witness:
            lines.append(f"Witness: {gate.witness.happened}")
            if gate.witness.input is not None:
                lines.append(f"Input: {_shown(gate.witness.input)}")
    return "\n".join([*lines, patch.diff.decode(errors="replace")])


def _differences(state: State) -> str:
    """A line for each site, along the chain from the trigger."""
    chain = state.exploration.chain
    order = {place.function: at for at, place in enumerate(chain)}
    sites = sorted(state.contrast.sites, key=lambda one: (order.get(one.place.function, len(chain)), -one.place.line))
    lines = []
    for site in sites:
        if pairs := _differing(site):
            lines.append(f"{site.place}: {', '.join(pairs)}")
    return "\n".join(lines[:SITES])


def _differing(site: Site) -> list[str]:
    if not (site.crashing and site.passing):
        return []
    crashing = site.crashing[-1]
    twin = site.passing[-1]
    pairs = []
    for at, name in enumerate(site.expressions):
        values = crashing.values[at], twin.values[at]
        both_addresses = site.pointers[at] and all(values)  # which differ from run to run anyway
        if values[0] != values[1] and not both_addresses:
            pairs.append(f"{name} = {crashing.shown(at)} / {twin.shown(at)}")
    return pairs


def _functions(state: State, code: Code, wanted: Sequence[Function]) -> list[Place]:
    """The place that matters most in each function whose source is shown."""
    places = [function.place(function.node) for function in wanted]
    if state.exploration.trigger:
        places.append(state.exploration.trigger)
    places += [spec.place for spec in state.specs[:SPECS_WITH_SOURCE]]
    places += state.exploration.chain
    distinct: dict[tuple[str, range], Place] = {}
    for place in places:
        distinct.setdefault((place.file, _lines(code, place)), place)
    return list(distinct.values())[: FUNCTIONS + len(wanted)]


def _sources(code: Code, places: Sequence[Place], room: int) -> Iterator[Section]:
    """Each may take half of the room that is left, and the last all of it."""
    for place in places:
        allowed = room if place is places[-1] else room // 2
        if text := _source(code, place, max(allowed, 0) // LINE_CHARACTERS):
            room -= len(text)
            yield f"Source of {place.function} in {place.file}", text


def _source(code: Code, place: Place, count: int) -> str:
    """A function of more than `count` lines is cut to those around the place."""
    if place.file not in code.files:
        return ""
    lines = _lines(code, place)
    start = min(place.line - int(count * SHARE_BEFORE), lines.stop - count)
    start = max(start, lines.start)
    return read(code, place.file, start, min(start + count, lines.stop) - 1)


def _lines(code: Code, place: Place) -> range:
    if function := code.function(place):
        return lines_of(function.node)
    return range(max(1, place.line - AROUND), place.line + AROUND + 1)
