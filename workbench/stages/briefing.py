"""What the model is shown. Held-out variants are not in it, so that they can still judge its patch."""

from collections.abc import Iterator, Sequence

from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import line_of
from workbench.experiment.read import read
from workbench.facts.corrections import Tell
from workbench.facts.failure import Frame, Place
from workbench.facts.state import State
from workbench.mutate.escapes import escaped
from workbench.skills.record import block

Section = tuple[str, str]
SHOWN_BYTES = 1500
FRAMES, FUNCTIONS, SITES, SPECS, REJECTIONS = 8, 5, 8, 5, 3
AROUND = 30  # lines, where a macro has written the function
LINE_CHARACTERS = 50  # a guess, for sharing out the room


def briefing(state: State, code: Code, extra: Sequence[Section], wanted: Sequence[Function], room: int) -> str:
    """At most about `room` characters, of which the source gets what the rest leaves."""
    sections = [(title, text[: room // 8]) for title, text in (*_evidence(state), *extra) if text]
    left = max(room // 3, room - sum(len(text) for _, text in sections))
    parts = [f"## {title}\n\n{block(text)}" for title, text in (*sections, *_slices(state, code, wanted, left))]
    told = [one.words for one in state.corrections if isinstance(one, Tell)]
    return "\n\n".join([*parts, *(f"## The engineer says\n\n{words}" for words in told)])


def _evidence(state: State) -> Iterator[Section]:
    if not (failure := state.failure):
        return
    stacks = {"Stack": failure.frames, "Allocated at": failure.allocated_at, "Freed at": failure.freed_at}
    yield "Failure", "\n".join([failure.headline, *(_stack(*pair) for pair in stacks.items() if pair[1])])
    explored = (one for one in state.exploration.nodes if one.status == "visited")
    yield (
        "Explored",
        "\n".join(f"{one.place.function}: {one.reason}; {', '.join(one.variables[:5])}" for one in explored),
    )
    if state.reproduction:
        yield "Reported input", _shown(state.reproduction.input)
    if state.contrast.twin is not None:
        yield "Twin, which passes", _shown(state.contrast.variants[state.contrast.twin].data)
    yield "Values that differ (crashing / twin)", "\n".join(list(_differences(state))[:SITES])
    yield "RepairSpecs", "\n".join(f"{one.place}: {one.condition}; {one.counts}" for one in state.specs[:SPECS])
    if state.patch:
        verdicts = (f"{gate.name}: {gate.verdict}. {gate.reason}" for gate in state.patch.gates)
        yield "Current patch", "\n".join([state.patch.diff.decode(errors="replace"), *verdicts])
    for patch in [one for one in state.patches if one.status == "rejected"][:REJECTIONS]:
        reasons = [f"The engineer rejected it: {patch.refusal}"] * bool(patch.refusal)
        for gate in (one for one in patch.gates if one.verdict == "rejected"):
            reasons.append(f"The {gate.name} gate rejected it: {gate.reason}")
            if witness := gate.witness:
                reasons.append(f"Witness: {witness.happened}")
                reasons += [f"Input: {_shown(witness.input)}"] if witness.input is not None else []
        yield "Rejected patch", "\n".join([*reasons, patch.diff.decode(errors="replace")])


def _stack(title: str, frames: Sequence[Frame]) -> str:
    own = [frame for frame in frames if frame.in_tree][:FRAMES]
    return f"{title}: " + " < ".join(f"{frame.function} ({frame.place})" for frame in own)


def _shown(data: bytes) -> str:
    return escaped(data[:SHOWN_BYTES]) + f"\n(the start of {len(data)} bytes)" * (len(data) > SHOWN_BYTES)


def _differences(state: State) -> Iterator[str]:
    order = {place.function: at for at, place in enumerate(state.exploration.chain)}
    for site in sorted(state.contrast.sites, key=lambda one: (order.get(one.place.function, 99), -one.place.line)):
        if site.crashing and site.passing:
            ours, theirs = site.crashing[-1], site.passing[-1]
            rows = enumerate(zip(site.expressions, site.pointers, ours.values, theirs.values, strict=True))
            differing = ((at, name) for at, (name, pointer, a, b) in rows if a != b and not (pointer and a and b))
            pairs = [f"{name} = {ours.shown(at)} / {theirs.shown(at)}" for at, name in differing]
            if pairs:
                yield f"{site.place}: {', '.join(pairs)}"


def _slices(state: State, code: Code, wanted: Sequence[Function], room: int) -> Iterator[Section]:
    """A function that is too long is cut to the lines around the place that matters in it."""
    places = [*(one.place(one.node) for one in wanted), *filter(None, [state.exploration.trigger])]
    places += [*(one.place for one in state.specs[:2]), *state.exploration.chain]
    spans: dict[tuple[str, int, int], Place] = {}
    for place in places:
        if len(spans) < FUNCTIONS + len(wanted):
            spans.setdefault((place.file, *_span(code, place)), place)
    for done, ((file, first, last), place) in enumerate(spans.items()):
        count = max(room // min(2, len(spans) - done), 0) // LINE_CHARACTERS
        start = max(first, min(place.line - 2 * count // 3, last + 1 - count))
        text = read(code, file, start, min(start + count - 1, last)) if file in code.files else ""
        room -= len(text)
        if text:
            yield f"Source of {place.function} in {file}", text


def _span(code: Code, place: Place) -> tuple[int, int]:
    if function := code.function(place):
        return line_of(function.node), function.node.end_point[0] + 1
    return max(1, place.line - AROUND), place.line + AROUND
