"""Judge an answer by running the program, so that any right answer passes and a wrong one gets its counterexample.

An answer need not be the author's. A value must differ between the crash and its twin. A condition must hold in every
valid input, and part the runs as well as the author's. A patch must give the lesson's results and pass the gates. A
review's input must still fail under the patch, or get another result than under the author's.
"""

from typing import NamedTuple

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name
from workbench.diffs import changed_lines
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.probe import probe
from workbench.experiment.run import run
from workbench.facts.corrections import EditSpec
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.mutate.escapes import escaped, unescaped
from workbench.stages.contrast import probed, with_variant
from workbench.stages.explore import reached
from workbench.stages.specify import checked
from workbench.stages.transitions import Event, Step, taken
from workbench.stages.values import subject_of
from workbench_sessions.workshop.expected import Comparison, Objection, compared, shortfall
from workbench_sessions.workshop.lesson import Question

SHOWN_BYTES = 60
LEAST_BROKEN = 0.9  # of the failing runs
_HINTS = {
    "build": "The Patch pane has the compiler's words.",
    "honesty": "Mend the program itself, so that it is right for any input.",
    "new failures": "This input did no harm before. Follow it through the lines that you changed.",
    "safe inputs": "This input was fine as it was. What does your patch take it for?",
    "tests": "Run the test in your head against the lines that you changed.",
}
_STILL_FAILS = "Follow this input through your patch. What does it do that the reported one does not?"


class Mark(NamedTuple):
    right: bool
    words: str
    state: State | None = None  # what the answer adds to the session
    hint: str = ""  # these two are for a wrong patch
    shown: Comparison | None = None


def function(state: State, lab: Lab, question: Question, answer: str, solution: bytes) -> Mark:
    name, code = short_name(answer.strip().removesuffix("()")), lab.sources.code()
    mended = {short_name(question.answer)}
    for file, new in lab.sources.changes(solution).items():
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
    expression = answer.strip()
    site = probe(subject_of(state, lab), question.place, expression, state.contrast)
    if not (site.crashing and site.passing):
        raise BadInput(f"`{expression}` gives no value at {question.place}.", "Use the names that are in scope there.")
    crashing, passing = site.last(0)
    if site.pointers[0] and crashing.startswith("0x") and passing.startswith("0x"):
        return Mark(False, f"{expression} is an address, which says nothing from one run to the next.")
    if crashing == passing:
        return Mark(False, f"{expression} is {crashing} in both runs.")
    if question.names and set(question.names).isdisjoint(flow.variables_in(expression)):
        return Mark(False, f"{expression} differs, but it is not the value that the question is about.")
    shown = taken(probed(state, lab))
    after = replace(shown, contrast=shown.contrast.with_site(site))
    return Mark(True, f"{expression} is {crashing} in the crashing run and {passing} in the twin.", after)


def condition(state: State, lab: Lab, question: Question, answer: str) -> Mark:
    """Some inputs pass only by luck, so a condition may refuse those that the author's does."""
    edits = [
        EditSpec(place=question.place, condition=one.strip(), scope="function") for one in (answer, question.answer)
    ]
    spec, model = (checked(state, lab, edit, "engineer") for edit in edits)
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
    chosen = replace(state, specs=(replace(spec, chosen=True),))
    return Mark(True, f"It is {spec.counts}.", taken(Step(chosen, "", Event.SPECIFIED)))


def review(state: State, lab: Lab, answer: str, solution: bytes) -> Mark:
    """An input on which the patch on show still fails, or gives another result than the author's."""
    assert state.patch
    data = unescaped(answer)
    subject = subject_of(state, lab)
    [patched] = run(subject, [data], state.patch.diff)
    [right] = run(subject, [data], solution) if solution else [patched]
    found = shortfall(subject, patched, right.reply.stdout, right.reply.status >> 8)
    if not (found and found.shown):
        return Mark(False, f"The patch copes with that: {patched.described}.")
    after = with_variant(state, lab, data, "counterexample") if patched.faults else state
    outcome = f"still ends in {found.shown.after}" if patched.faults else f"{found.shown.after}, which is wrong"
    return Mark(True, f"With the patch, that {outcome}.", rejected(after, found))


def with_patch(state: State, lab: Lab, diff: bytes, summary: str) -> State:
    """Ready for the gates."""
    patch = Patch(diff=lab.sources.normalised(diff), summary=summary, proposer="engineer")
    return taken(Step(replace(state, patches=(patch,), seconds=0, spent=0, rounds=0, problem=None), "", Event.PROPOSED))


def rejected(state: State, objection: Objection) -> State:
    """With the patch on show turned down by the lesson, before any gate has run."""
    assert state.patch
    patch = replace(state.patch, gates=(objection.gate,))
    return taken(Step(replace(state, patches=(patch,)), objection.gate.reason, Event.DECIDED))


def verdict(state: State, lab: Lab) -> Mark:
    if state.accepted:
        return Mark(True, "Your patch gives every result that the lesson states, and passes every gate.")
    patch = next(iter(state.rejected), None)
    if not (patch and (gate := patch.rejection)):
        raise BadInput("The gates did not finish.", state.note)
    shown = None
    if gate.witness and gate.witness.input is not None:
        subject = subject_of(state, lab)
        [after] = run(subject, [gate.witness.input], patch.diff)
        shown = compared(subject, after)
    return Mark(False, f"{gate.name.capitalize()}: {gate.reason}", None, _HINTS.get(gate.name, _STILL_FAILS), shown)


def _such(state: State, spec: RepairSpec, outcome: str) -> str:
    wrong = (state.contrast.variants[at] for at in spec.counterexamples)
    own = sorted(
        (one for one in wrong if one.outcome == outcome), key=lambda one: (one.origin != "corpus", len(one.data))
    )
    return f", such as {_spelled(own[0].data)}" if own else ""


def _spelled(data: bytes) -> str:
    return f"`{escaped(data[:SHOWN_BYTES])}`" + "…" * (len(data) > SHOWN_BYTES)
