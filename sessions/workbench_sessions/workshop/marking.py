"""Judge an answer by running the program, so that any right answer passes and a wrong one gets its counterexample."""

from typing import NamedTuple

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.diffs import changed_lines, normalise
from workbench.errors import BadInput
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.facts.corrections import AddProbe, EditSpec
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.mutate.escapes import escaped, unescaped
from workbench.runtime.wire import RunRequest
from workbench.stages.contrast import probed, with_variant
from workbench.stages.explore import reached
from workbench.stages.specify import checked_spec, require_code
from workbench_sessions.workshop.lesson import Question

SHOWN_BYTES = 60
LEAST_BROKEN = 0.9  # of the failing runs


class Mark(NamedTuple):
    right: bool
    words: str
    state: State | None = None  # what the answer adds to the session


def function(state: State, lab: Lab, question: Question, answer: str, solution: bytes) -> Mark:
    name, code = short_name(answer.strip().removesuffix("()")), lab.code(state)
    mended = {short_name(question.answer)}
    for file, new in lab.changes(solution).items():
        after = code.parsed(file, new or b"")
        changed = (after.function_at(line) for line in changed_lines(code.source(file).data, after.data)[1])
        mended |= {one.short_name for one in changed if one and code.definitions(one.name, file)}
    if name in mended:
        return Mark(True, f"The cause lies in {name}.")
    assert state.failure
    stack = [short_name(frame.function) for frame in state.failure.own_frames]
    if not any(name in names for names in (reached(state, lab) or {}).values()):
        return Mark(False, f"The failing run never enters {name}.")
    if stack[:1] == [name]:
        return Mark(False, f"The failure shows in {name}, but the harm was done before.")
    return Mark(False, f"The failing run goes through {name}, which does what it should.")


def value(state: State, lab: Lab, question: Question, answer: str) -> Mark:
    place, expression = question.place, answer.strip()
    require_code(state, lab, place, expression)
    after = probed(replace(state, corrections=(*state.corrections, AddProbe(place=place, expression=expression))), lab)
    here = (one for one in after.contrast.sites if str(one.place) == str(place) and one.crashing and one.passing)
    site = next((one for one in here if expression in one.expressions), None)
    if not site:
        raise BadInput(f"`{expression}` gives no value at {place}.", "Use the names that are in scope there.")
    at = site.expressions.index(expression)
    crashing, passing = (hits[-1].shown(at) for hits in (site.crashing, site.passing))
    if site.pointers[at : at + 1] == (True,) and "0" not in (crashing, passing):
        return Mark(False, f"{expression} is an address, which says nothing from one run to the next.")
    if crashing == passing:
        return Mark(False, f"{expression} is {crashing} in both runs.")
    return Mark(True, f"{expression} is {crashing} in the crashing run and {passing} in the twin.", after)


def condition(state: State, lab: Lab, question: Question, answer: str) -> Mark:
    """Some inputs pass only by luck, so a condition may refuse those that the author's does."""
    edits = [
        EditSpec(place=question.place, condition=one.strip(), scope="function") for one in (answer, question.answer)
    ]
    require_code(state, lab, question.place, edits[0].condition)
    after = replace(state, corrections=(*state.corrections, *dict.fromkeys(edits)))
    spec, model = (checked_spec(after, lab, edit) for edit in edits)
    # A run that is cut short under the probes shows no condition broken, not even the author's.
    wanted = max(model.counts.failing_broken, LEAST_BROKEN * spec.counts.failing)
    if spec.counts.failing_broken < wanted:
        through = spec.counts.failing - spec.counts.failing_broken
        return Mark(
            False, f"It lets {through} of {spec.counts.failing} failing runs through{_such(state, spec, 'fails')}."
        )
    valid = any(state.contrast.variants[at].origin == "corpus" for at in spec.counterexamples)
    if valid or spec.counts.passing_broken > model.counts.passing_broken:
        refused = f"{spec.counts.passing_broken} of {spec.counts.passing}"
        return Mark(False, f"It refuses {refused} passing runs{_such(state, spec, 'passes')}.")
    return Mark(True, f"It is {spec.counts}.", replace(state, specs=(spec,), stage=Stage.PATCH))


def review(state: State, lab: Lab, answer: str) -> Mark:
    """An input that still fails under the patch on show."""
    assert state.patch
    data = unescaped(answer)
    run = lab.patched(state, state.patch.diff).run(RunRequest(data, whole=True))
    if not (fault := baseline_of(state, lab).signature.sibling(run) or run.failure):
        return Mark(False, f"The patch copes with that: {run.described}.")
    return Mark(
        True, f"With the patch, that still ends in {fault.headline}.", with_variant(state, lab, data, "counterexample")
    )


def with_patch(state: State, lab: Lab, diff: bytes, summary: str) -> State:
    """Ready for the gates."""
    patch = Patch(diff=normalise(lab.workspace.src, diff), summary=summary, proposer="engineer")
    return replace(state, patches=(patch,), stage=Stage.VERIFY, seconds=0, rounds=0, problem=None)


def verdict(state: State) -> Mark:
    if state.accepted:
        return Mark(True, "Your patch passes every gate.")
    gate = next((gate for patch in state.patches for gate in patch.gates if gate.verdict == "rejected"), None)
    if not gate:
        raise BadInput("The gates did not finish.", state.note)
    shown = f" Try {_spelled(gate.witness.input)}." if gate.witness and gate.witness.input is not None else ""
    return Mark(False, f"{gate.name.capitalize()}: {gate.reason}{shown}")


def _such(state: State, spec: RepairSpec, outcome: str) -> str:
    wrong = (state.contrast.variants[at] for at in spec.counterexamples)
    own = sorted(
        (one for one in wrong if one.outcome == outcome), key=lambda one: (one.origin != "corpus", len(one.data))
    )
    return f", such as {_spelled(own[0].data)}" if own else ""


def _spelled(data: bytes) -> str:
    return f"`{escaped(data[:SHOWN_BYTES])}`" + "…" * (len(data) > SHOWN_BYTES)
