"""Whose step is next: the model's, the challenger's, a second author's, or the stage's own."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.corrections import ChoosePatch, EditCall, EditPatch
from workbench.facts.gates import PATCH_GATES
from workbench.facts.model import Task, next_call_of
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.model import tools
from workbench.stages import rounds
from workbench.stages.agent import challenger, repair, rival
from workbench.stages.agent.loop import Conversation, advance, asked, ended, with_exchange
from workbench.stages.consult import is_open
from workbench.stages.patch import patch as rules_patches
from workbench.stages.transitions import Event, Step

Work = Callable[[State, Lab], Step]
SUBMISSIONS = 5
GATES_BEFORE_CHALLENGE = PATCH_GATES.index("honesty") + 1  # a patch that fails these is not worth a request
# Shares of the budget. Once so much is spent, this is no longer begun.
RULES_UNTIL = 0.3
RIVAL_UNTIL = 0.7
ANYTHING_UNTIL = 0.9


def due(state: State) -> Work | None:
    if _spent(state) > ANYTHING_UNTIL or not is_open(state):
        return None
    if not state.reproduction:
        return _begin if _can_begin_before_the_build(state) else None
    if state.aside:
        return _back_to_the_model if _leads(rounds.left(state)) else None
    if talk := _review(state):
        return partial(advance, talk)
    return _repairing(state) if _leads(state) else None


def _can_begin_before_the_build(state: State) -> bool:
    """From the report and the code. Only where no command is a guess, so that the request is seldom wasted."""
    job = state.job
    is_stated = bool(job.build and job.run) and job.input is not None and not (job.foreign_lines or job.other_runs)
    has_frames = state.reported is not None and bool(state.reported.own_frames)
    return is_stated and has_frames and not (job.model_first or state.exchanges) and _is_ours_to_write(state)


def _spent(state: State) -> float:
    return state.spent / state.job.allowance


def _review(state: State) -> Conversation | None:
    """Of the patch in hand, whoever wrote it."""
    patch = state.patch
    if patch is None:
        return None
    if state.stage is Stage.VERIFY and len(patch.gates) == GATES_BEFORE_CHALLENGE:
        talk = challenger.conversation(patch.diff)
    elif state.stage is Stage.LEARN and _wants_rival(state):
        talk = rival.conversation(patch.diff)
    else:
        return None
    return None if talk.is_over(state) else talk


def _wants_rival(state: State) -> bool:
    patch = state.patch
    has_doubts = patch and patch.confidence and patch.confidence.level != "high"
    return bool(has_doubts) and _is_ours_to_write(state) and _spent(state) < RIVAL_UNTIL


def _is_ours_to_write(state: State) -> bool:
    """Whoever hands in a patch, or picks one, is waiting for its verdict and not for another."""
    is_picked = any(isinstance(one, EditPatch | ChoosePatch) for one in state.corrections[-1:])
    return state.job.patch is None and not is_picked


def _leads(state: State) -> bool:
    """The rules' candidates wait until the model has given up."""
    patch = state.patch
    is_with_the_gates = patch and (patch.gates or patch.proposer == "model")
    has_stopped = any(one.is_last for one in repair.conversation().recent(state))
    return _is_ours_to_write(state) and not is_with_the_gates and not has_stopped


def _repairing(state: State) -> Work | None:
    talk = repair.conversation()
    if state.stage.position < Stage.CONTRAST.position:
        return None
    if state.job.model_first and state.stage.position <= Stage.PATCH.position:
        if task := _stage_to_ask_about(state):
            return partial(advance, repair.conversation(task))
    elif state.stage is Stage.CONTRAST and not talk.exchanges(state):
        return _begin
    return _patching if state.stage.position >= Stage.PATCH.position else None


def _patching(state: State, lab: Lab) -> Step:
    """While the model is at work, the stage is Patch."""
    talk = repair.conversation()
    if talk.is_mid_turn(state):
        step = advance(talk, state, lab)
    elif _submissions(state) >= SUBMISSIONS:
        step = ended(talk, state, f"{SUBMISSIONS} of its patches did not pass.")
    elif _wants_candidates(state):
        step = _asked_with_candidates(state, lab)
    else:
        step = advance(talk, state, lab)
    return step._replace(event=Event.OUT_OF_PATCHES) if step.event is Event.MORE_TO_DO else step


def _asked_with_candidates(state: State, lab: Lab) -> Step:
    state, note, _ = rules_patches(state, lab)
    note = note.removeprefix("No patch: ")
    return Step(asked(repair.conversation(), state, lab), f"From the rules, as evidence for the model: {note}")


def _begin(state: State, lab: Lab) -> Step:
    state = asked(repair.conversation(), state, lab)
    meanwhile = "Contrast runs" if state.reproduction else "The tree builds"
    return Step(state, f"Asked {state.exchanges[-1].model} for a repair. {meanwhile} while it thinks.")


def _stage_to_ask_about(state: State) -> Task | None:
    """With --model-first: one request at each stage before the patch, and its calls."""
    talk = repair.conversation()
    exchanges = talk.exchanges(state)
    if talk.is_mid_turn(state) and exchanges[-1].task != "patch":
        return exchanges[-1].task
    is_ready: dict[Task, bool] = {
        "explore": True,
        "inputs": state.contrast.batches > 0,
        "spec": state.stage is Stage.PATCH,
    }
    done = {one.task for one in exchanges if one.status != "retried"}
    return next((task for task, ready in is_ready.items() if ready and task not in done), None)


def _submissions(state: State) -> int:
    calls = (call for one in repair.conversation().recent(state) for call in one.calls)
    return sum(call.tool == tools.Submit.called() and not call.is_wasted for call in calls)


def _wants_candidates(state: State) -> bool:
    """If the bug was not plain, the rules make theirs once, as evidence for the next request."""
    requests = [one for one in repair.conversation().exchanges(state) if one.task == "patch"]
    is_its_turn = len(requests) == (0 if state.job.model_first else 1)
    return is_its_turn and not state.patches and not state.corrections and _spent(state) < RULES_UNTIL


def _back_to_the_model(state: State, _: Lab) -> Step:
    return rounds.given_up(state, "")._replace(note="The model gets the witness, in place of a further round.")


def with_edited_call(state: State, edit: EditCall) -> State:
    call = next_call_of(state.exchanges)
    if call is None or call.tool != edit.tool:
        raise BadInput(f"No call of {edit.tool} is waiting to run.")
    exchange = next(one for one in state.exchanges if one.next_call is call)
    edited = replace(call, arguments=edit.arguments, is_edited=True)
    tools.parsed(edited, tools.Tool.__subclasses__())
    calls = tuple(edited if one is call else one for one in exchange.calls)
    return with_exchange(state, exchange, replace(exchange, calls=calls))
