"""The experiments as tools: read, search, run, probe and check. An outside agent gets the same ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.experiment import read as reading
from workbench.experiment.lab import Lab
from workbench.experiment.probe import probe as probed
from workbench.experiment.run import labelled
from workbench.facts.corrections import EditSpec
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.model import tools
from workbench.model.edits import diff_from
from workbench.model.generator import generated
from workbench.runtime.run import Run
from workbench.stages.agent.loop import Done, Handlers
from workbench.stages.agent.wording import brief_input, run_of, values_of, variant_of
from workbench.stages.specify import checked, without
from workbench.stages.values import subject_of
from workbench.wording import counted

READ_LINES = 250
DEFINITIONS = 4
FOUND_LINES = 60
WRITTEN_INPUTS = 60
SHOWN_RUNS = 30
RUNS_ROOM = 4000  # characters of output, shared out among the runs on show
INPUT_CHARACTERS = 100
COUNTEREXAMPLES = 4


def read(state: State, lab: Lab, call: tools.Read) -> Done:
    spans = _spans(lab, call)
    place = Place(spans[0].file, spans[0].lines.start)
    parts = [_shown_span(lab, span) for span in spans[:DEFINITIONS]]
    parts += [f"Another is at {span.file}:{span.lines.start}." for span in spans[DEFINITIONS:FOUND_LINES]]
    return Done(state, "\n\n".join(parts), f"Read {call.name or call.file}, at {place}.", place)


def _spans(lab: Lab, call: tools.Read) -> list[reading.Span]:
    if call.name:
        found = reading.definitions(lab.sources.code(), call.name)
        if not found:
            raise BadInput(f"No definition of {call.name[:80]} was found.", "Search for it as text.")
        return [span for span in found if span.file == call.file] or found
    length = reading.contents(lab.sources, call.file).removesuffix(b"\n").count(b"\n") + 1
    lines = range(max(call.first, 1), min(call.last or length, length) + 1)
    if not lines:
        raise BadInput(f"{call.file} has the lines 1 to {length}.")
    return [reading.Span(call.file, lines)]


def _shown_span(lab: Lab, span: reading.Span) -> str:
    text = f"{span.file}\n{reading.numbered(lab.sources.file(span.file), span.lines[:READ_LINES])}"
    rest = span.lines[READ_LINES:]
    return f"{text}\n(It goes on to line {rest[-1]}. Read from {rest[0]} for more.)" if rest else text


def search(state: State, lab: Lab, call: tools.Search) -> Done:
    if call.text:
        found = (f"{place}: {line}" for place, line in reading.search(lab.sources, call.text, call.path))
    else:
        found = (file for file in reading.files_under(lab.sources, call.path))
    start = max(call.skip, 0)
    lines = list(islice(found, start, start + FOUND_LINES))
    outcome = f"Searched for `{call.text or call.path}`: {counted(len(lines), 'line')}."
    if next(found, None):
        lines.append(f"(There are more. Give skip={start + FOUND_LINES}, or a path.)")
    return Done(state, "\n".join(lines) or "Nothing was found. The text is literal, and not a pattern.", outcome)


def run(state: State, lab: Lab, call: tools.Run) -> Done:
    subject = subject_of(state, lab)
    inputs = inputs_from(state, lab, call) or [subject.input]
    before = subject.baseline.runs(inputs)
    room = RUNS_ROOM // min(len(inputs), SHOWN_RUNS)
    state = with_runs(state, lab, before, "model")
    lines = [f"{heading(state, one.data)}\n  {run_of(one, room)}" for one in before[:SHOWN_RUNS]]
    if call.edits:
        after = runs_under(state, lab, diff_from(lab.sources, call.edits), inputs[:SHOWN_RUNS])
        lines = [f"{line}\n  with the edits: {run_of(one, room)}" for line, one in zip(lines, after, strict=True)]
    counts = Counter(map(subject.bug.outcome, before))
    outcome = f"Ran {counted(len(inputs), 'input')}: {counts['fails']} fail and {counts['passes']} pass."
    if counts["other"]:
        outcome += f" Another failure ends {counts['other']}."
    return Done(state, "\n".join([outcome, *lines]), outcome)


def inputs_from(state: State, lab: Lab, call: tools.Run | tools.Attack) -> list[bytes]:
    if state.job.sandbox == "none" and state.job.form != "bytes":
        raise BadInput("A model's script or command is not run, because there is no sandbox.")
    made = generated(lab, call.generator, subject_of(state, lab).reported)
    if call.generator.strip() and not made:
        raise BadInput("The generator made no input.", "Call emit(data) for each.")
    return list(dict.fromkeys([*(text.encode() for text in call.inputs[:WRITTEN_INPUTS]), *made]))


def runs_under(state: State, lab: Lab, diff: bytes, inputs: Sequence[bytes]) -> list[Run]:
    subject = subject_of(state, lab)
    return subject.patched(diff).run_all(map(subject.baseline.thorough, inputs))


def with_runs(state: State, lab: Lab, runs: Sequence[Run], origin: str) -> State:
    """The new ones among these runs of the unpatched program join the variants."""
    subject = subject_of(state, lab)
    known = {*state.contrast.inputs, subject.input}
    new = [one for one in runs if one.data not in known and not subject.baseline.was_cut_short(one)]
    added = (labelled(subject, one, origin, state.exploration.trigger) for one in new)
    return replace(state, contrast=replace(state.contrast, variants=(*state.contrast.variants, *added)))


def heading(state: State, data: bytes, room: int = INPUT_CHARACTERS) -> str:
    """A run by its number, which an answer can cite."""
    inputs = state.contrast.inputs
    if data not in inputs:
        return brief_input(data, room)
    at = inputs.index(data)
    reach = "" if state.contrast.variants[at].near else ", which does not reach the trigger"
    return variant_of(state.contrast.variants, at, room) + reach


def probe(state: State, lab: Lab, call: tools.Probe) -> Done:
    site = probed(subject_of(state, lab), _probed_place(state, lab, call), call.expression, state.contrast)
    crashing, passing = site.last(0)
    outcome = f"At {site.place}, {call.expression} is {crashing} in the failing run and {passing} in the twin."
    if state.contrast.sites:
        state = replace(state, contrast=state.contrast.with_site(site))
    return Done(state, f"Before {site.place}:\n{values_of(site)}", outcome, site.place)


def check(state: State, lab: Lab, call: tools.Check) -> Done:
    spec = spec_of(state, lab, call)
    outcome = f"{spec.condition} at {spec.place} is {spec.counts}."
    lines = [f"{one.expression}: {one.crashing} in the failing run, {one.passing} in the twin" for one in spec.boundary]
    against = spec.counterexamples[:COUNTEREXAMPLES]
    lines += [f"On the wrong side: {variant_of(state.contrast.variants, at, 2 * INPUT_CHARACTERS)}" for at in against]
    if spec not in state.specs:
        specs = without(state.specs, [spec])
        at = next((at for at, one in enumerate(specs) if one.score < spec.score and not one.chosen), len(specs))
        state = replace(state, specs=(*specs[:at], spec, *specs[at:]))
    return Done(state, "\n".join([outcome, *lines]), outcome, spec.place)


def spec_of(state: State, lab: Lab, call: tools.Check | tools.Condition) -> RepairSpec:
    edit = EditSpec(place=_probed_place(state, lab, call), condition=call.condition, scope=call.scope)
    chosen = state.chosen_spec
    if chosen and (chosen.place.line, chosen.condition) == (call.line, call.condition):
        return chosen
    return checked(state, lab, edit, "model")


def _probed_place(state: State, lab: Lab, call: tools.Probe | tools.Check | tools.Condition) -> Place:
    if not state.contrast.batches:
        raise BadInput("There are no variants to probe yet.", "They come with Contrast.")
    if call.file not in lab.sources.code().files:
        raise BadInput(f"{call.file[:80]} is not a source file of the tree.")
    return Place(call.file, call.line)


def stop(state: State, _: Lab, __: tools.Stop) -> Done:
    return Done(state, "Stopped.", "The model gives up.", ends=True)


READING: Handlers = {tools.Read: read, tools.Search: search}
EXPERIMENTS: Handlers = {**READING, tools.Run: run, tools.Probe: probe, tools.Check: check}
