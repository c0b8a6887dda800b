"""What the model is shown. Held-out variants are not in it, so that they can still judge its patch."""

import difflib
import re
from collections.abc import Iterator, Sequence

from workbench.experiment.lab import Lab
from workbench.facts.contrast import Site
from workbench.facts.corrections import EditCall, Tell
from workbench.facts.failure import Place
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.facts.verdict import answers
from workbench.stages.agent.excerpts import sources
from workbench.stages.agent.wording import brief_input, failure_of, run_of, section, whole_input, without_machine_detail
from workbench.stages.recall import recalled
from workbench.stages.teaching.corrections import teaching_of
from workbench.stages.values import subject_of

# How many of each are shown.
SITES = 5
SPECS = 3
CANDIDATES = 2
REJECTIONS = 4
SKILLS = 2

SECTION_SHARE = 8  # the room is so many times the most that one section of evidence takes
SOURCE_SHARE = 3  # and so many times the least that is left for the source
INPUT_CHARACTERS = 160
WEAK_EVIDENCE = (
    "If the doubts are fair, submit a better patch. If evidence is what it lacks, `run` several valid inputs that go "
    "through the patched lines and work without the patch, and submit it again in the same turn."
)
_FORMS = {
    "bytes": "The input is the file @@, or else standard input.",
    "script": "The input is a script that calls the package.",
    "test": "The input is a test, which must pass.",
    "command": "The input is a command line.",
}


def opening(state: State, lab: Lab, room: int, first: Sequence[Place] = ()) -> list[str]:
    """The failure, and as much source as the rest leaves room for. That of `first` follows the trigger's."""
    told = list(_case(state, lab, room // SECTION_SHARE))
    left = max(room // SOURCE_SHARE, room - sum(map(len, told)))
    return [*told, *sources(state, lab, first, left)]


def evidence(state: State, lab: Lab, room: int) -> Iterator[str]:
    """What the stages have found so far, and what the engineer has said."""
    room //= SECTION_SHARE
    contrast = state.contrast
    if contrast.twin is not None:
        twin = whole_input(contrast.variants[contrast.twin].data, room // 4)
        yield from section(f"The twin: run {contrast.twin + 1}, the nearest input that passes", twin, room)
    yield from section("Values that differ (failing run / twin)", _differences(state), room // 2)
    specs = (f"{one.place}: {one.condition}; {one.counts}" for one in state.specs[:SPECS] if one.proposer != "model")
    yield from section("Conditions that part the runs, perhaps by accident", "\n".join(specs), room)
    for patch in [one for one in state.patches if one.status == "proposed" and not one.gates][:CANDIDATES]:
        title = "A candidate from the built-in rules, which often only hide a crash"
        yield from section(title, patch.diff.decode(errors="replace"), room // 2)
    for patch in reversed(state.rejected[:REJECTIONS]):
        yield from section("A rejected patch", _rejection(patch, room), 2 * room)
    for patch in state.candidates:
        yield from section("A patch that passed, but with too little evidence to deliver", _verdict(patch), 2 * room)
        yield WEAK_EVIDENCE
    if state.patch and state.patch.gates:
        yield from section("The patch on show", _verdict(state.patch), 2 * room)
    yield from engineers_words(state, lab, room)


def engineers_words(state: State, _: Lab, room: int) -> Iterator[str]:
    for number, correction in enumerate(state.corrections, 1):
        if isinstance(correction, Tell):
            yield f"## The engineer says ({number})\n\n{correction.words}"
        elif correction.reason:
            yield f"## The engineer says ({number})\n\n{correction.reason}"
    for correction in state.corrections:
        # A choice by number is in the lists as they now are.
        if not isinstance(correction, Tell | EditCall) and not {"index", "twin"} & set(correction.__struct_fields__):
            teaching = teaching_of(state, correction)
            given = "".join(f"\n{name}: {value}" for name, value in teaching.accepted.items() if value)
            yield from section("A correction by the engineer", teaching.title + given, room)
    if spec := state.chosen_spec:
        wanted = f"{spec.condition} before {spec.place}; otherwise give up the {spec.scope}"
        yield from section("The engineer wants the patch to ensure this", wanted, room)


def skills(state: State, lab: Lab, room: int) -> Iterator[str]:
    """The starter skills teach the rules, and hold nothing that a model does not know."""
    for store in ("corrections", "experiences", "mutations"):
        for hit in [one for one in recalled(state, lab, store) if one.skill.shelf != "starter"][:SKILLS]:
            text = f"{hit.skill.header.title}\n{hit.skill.body}"
            yield from section("A skill from an earlier session", text, room // SECTION_SHARE // 2)


def verdict_lines(patch: Patch) -> Iterator[str]:
    """The four answers, and what lies behind them."""
    yield from (f"{one.question} {one.says}" for one in answers(patch))
    yield from (f"Finding: {one.says}" for one in patch.findings)
    for one in patch.changes:
        yield f"{brief_input(one.input, INPUT_CHARACTERS)} {one.how}. Before: {one.before}. After: {one.after}."
    if patch.confidence:
        yield f"Confidence is {patch.confidence.level}. {' '.join(patch.confidence.reasons)}"


def _verdict(patch: Patch) -> str:
    return "\n".join([*verdict_lines(patch), *_changed_lines(patch)])


def _changed_lines(patch: Patch) -> list[str]:
    return re.findall(r"(?m)^[-+@].*", patch.diff.decode(errors="replace"))


def changed_places(lab: Lab, diff: bytes) -> list[Place]:
    """In the unpatched sources."""
    places = []
    for file, new in lab.sources.changes(diff).items():
        if file in lab.sources.code().files:
            matcher = difflib.SequenceMatcher(None, lab.sources.file(file).split(b"\n"), (new or b"").split(b"\n"))
            places += [Place(file, start + 1) for kind, start, *_ in matcher.get_opcodes() if kind != "equal"]
    return places


def commands_of(state: State) -> str:
    job = state.job
    lines = {"build": job.build, "run": job.run, "tests": job.test, "expected": job.expect, "fails if": job.fails_when}
    return "\n".join([*(f"{name}: {line}" for name, line in lines.items() if line), _FORMS[job.form]])


def _case(state: State, lab: Lab, room: int) -> Iterator[str]:
    if state.failure:
        yield from section("The failure", failure_of(state.failure), room)
    yield from section("The report", without_machine_detail(state.job.report), room)
    yield from section("The commands", commands_of(state), room // 2)
    reported = state.reproduction.input if state.reproduction else state.job.input
    if reported is not None:
        yield from section(f"The reported input, {state.job.input_name}", whole_input(reported, room), 2 * room)
    if found := state.reproduction:
        if len(found.smallest) < len(found.input) / 2:
            yield from section("The same, minimised", whole_input(found.smallest, room // 2), room)
        yield from section("Its run", run_of(subject_of(state, lab).baseline.crash, room // 4), room)


def _rejection(patch: Patch, room: int) -> str:
    lines = [patch.summary]
    if patch.refusal:
        lines.append(f"The engineer set it aside: {patch.refusal}")
    if gate := patch.rejection:
        lines.append(f"The gate '{gate.name}' rejected it: {gate.reason}")
        if gate.witness:
            lines.append(f"Witness: {gate.witness.happened}")
        if gate.witness and gate.witness.input is not None:
            lines.append(f"Input: {brief_input(gate.witness.input, room // 3)}")
    return "\n".join([*lines, *_changed_lines(patch)])


def _differences(state: State) -> str:
    """A line for each site, along the chain from the trigger."""
    chain = state.exploration.chain
    order = {place.function: at for at, place in enumerate(chain)}
    sites = sorted(state.contrast.sites, key=lambda one: (order.get(one.place.function, len(chain)), -one.place.line))
    lines = [f"{site.place}: {', '.join(pairs)}" for site in sites if (pairs := _differing(site))]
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
