"""Which corrections make sense now, those about the row under the cursor first."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from workbench.errors import BadInput
from workbench.facts import corrections as said
from workbench.facts.exploration import Node
from workbench.facts.gates import ChangedResult
from workbench.facts.learned import Learned
from workbench.facts.model import suggested_commands
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.settings import read_settings
from workbench_widgets.base import BaseApp
from workbench_widgets.correction_dialogs import CorrectionDialogs
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.panes.diff import first_change
from workbench_widgets.panes.verdict import Behind, InPatch
from workbench_widgets.tools import Tools
from workbench_widgets.view_state import ViewState, spec_in_force


@dataclass(frozen=True)
class Offer:
    stage: Stage
    title: str
    make: Callable[[], Awaitable[object]]
    key: str = ""  # the action that makes it at once, in `pane`
    pane: str = ""  # or several, with spaces between


def offers(view_state: ViewState, pane: str, subject: object, ask: CorrectionDialogs) -> list[Offer]:
    reached = view_state.state.stage.position
    found = [
        *_on_specs(view_state, subject, ask),
        *_on_changes(subject, ask),
        *_on_patches(view_state, subject, ask),
        *_on_skills(subject, ask),
        *_on_exploring(view_state, subject, ask),
        *_on_variants(view_state, ask),
        Offer(Stage.REPRODUCE, "Change the build, run or test command", ask.commands, "edit", "log"),
        Offer(Stage.REPRODUCE, "Change the input", ask.reported_input),
    ]
    # An engineer may write a RepairSpec or a patch before the workbench has, once there is evidence to check it with.
    possible = max(reached, Stage.PATCH.position) if reached > Stage.CONTRAST.position else reached
    found = [offer for offer in found if offer.stage.position <= possible or offer.stage is Stage.LEARN]
    found += _in_words(view_state, ask)
    if view_state.state.job.patch is not None:
        found = [offer for offer in found if offer.stage is not Stage.SPECIFY]
    if view_state.state.job.fix:
        found = [offer for offer in found if offer.stage is Stage.EXPLORE]
    return sorted(found, key=lambda offer: (pane not in offer.pane.split(), -offer.stage.position))


def _on_exploring(view_state: ViewState, subject: object, ask: CorrectionDialogs) -> Iterator[Offer]:
    place = view_state.place
    if function := subject.place.function if isinstance(subject, Node) else place.function if place else "":
        pick, boost, prune = (
            partial(ask.tell, said.SteerNode(function=function, action=action)) for action in ("pick", "boost", "prune")
        )
        yield Offer(Stage.EXPLORE, f"Visit {function} next", pick, "pick", "chain")
        yield Offer(Stage.EXPLORE, f"Boost {function}", boost, "", "chain")
        yield Offer(Stage.EXPLORE, f"Prune {function}", prune, "drop", "chain")
    if place and function:
        yield Offer(
            Stage.EXPLORE, f"Name a critical variable in {function}", partial(ask.variable, place), "edit", "chain"
        )
    if place:
        yield Offer(
            Stage.EXPLORE,
            f"Make {place} the trigger",
            partial(ask.tell, said.NameTrigger(place=place)),
            "pick",
            "source",
        )


def _on_variants(view_state: ViewState, ask: CorrectionDialogs) -> Iterator[Offer]:
    if place := view_state.place:
        yield Offer(Stage.CONTRAST, f"Add a probe at {place}", partial(ask.probe, place), "edit", "source values")
    yield Offer(Stage.CONTRAST, "Add an input, or edit the twin", ask.variant, "", "values")
    if view_state.state.contrast.twin is not None:
        yield Offer(Stage.CONTRAST, "Choose the pair on show", ask.pair, "pick", "values")


def _on_specs(view_state: ViewState, subject: object, ask: CorrectionDialogs) -> Iterator[Offer]:
    state = view_state.state
    if spec := subject if isinstance(subject, RepairSpec) else spec_in_force(state):
        yield Offer(
            Stage.SPECIFY,
            f"Edit the condition, place or scope of: {spec.condition}",
            partial(ask.spec, spec),
            "edit",
            "spec",
        )
    if isinstance(subject, RepairSpec) and subject in state.specs:
        choice = said.ChooseSpec(index=state.specs.index(subject))
        yield Offer(
            Stage.SPECIFY, f"Use this RepairSpec: {subject.condition}", partial(ask.tell, choice), "pick", "spec"
        )
    elif len(state.specs) > 1:
        yield Offer(Stage.SPECIFY, "Choose another RepairSpec", ask.other_spec, "", "spec")
    if place := view_state.place:
        blank = RepairSpec(place=place, condition="", scope="function")
        yield Offer(Stage.SPECIFY, f"Require a condition before {place}", partial(ask.spec, blank), "", "source")


def _on_changes(subject: object, ask: CorrectionDialogs) -> Iterator[Offer]:
    if isinstance(subject, ChangedResult):
        keep = partial(ask.tell, said.Expect(data=subject.input))
        yield Offer(Stage.VERIFY, "No, that input was valid: expect its old result", keep, "drop", "patch story")


def _on_patches(view_state: ViewState, subject: object, ask: CorrectionDialogs) -> Iterator[Offer]:
    state = view_state.state
    subject = subject.patch if isinstance(subject, Behind | InPatch) else subject
    patch = subject if isinstance(subject, Patch) else state.patch or next(iter(state.set_aside), None)
    tools = None if ask.controller.not_here else Tools(ask.app, ask.controller)  # a guest has no work tree
    if patch and patch in state.patches:
        index = state.patches.index(patch)
        edit = partial(tools.edit, first_change(patch.diff), patch) if tools else partial(ask.diff, patch)
        yield Offer(Stage.PATCH, "Edit the patched source in $EDITOR", edit, "edit", "patch story")
        yield Offer(Stage.PATCH, "Edit the diff in $EDITOR", partial(ask.diff, patch), "", "patch story")
        if patch is not state.patch:
            use = partial(ask.tell, said.ChoosePatch(index=index))
            verb = "Accept this candidate" if patch.status == "candidate" else "Use this patch"
            yield Offer(Stage.PATCH, f"{verb}: {patch.summary}", use, "pick", "patch story")
        yield Offer(Stage.PATCH, "Reject the patch, with a reason", partial(ask.refusal, index), "drop", "patch story")
        yield Offer(Stage.VERIFY, "Add a counterexample", ask.counterexample, "", "patch story")
        yield Offer(Stage.VERIFY, "Say what the right result for an input is", ask.expectation, "", "patch story")
    if len(state.patches) > 1 and patch is state.patch:
        yield Offer(Stage.PATCH, "Choose another patch", ask.other_patch, "pick", "patch story")
    if (place := view_state.place) and not state.patch:
        write = partial(tools.edit, place) if tools else partial(ask.own_patch, place)
        yield Offer(Stage.PATCH, f"Write a patch of {place.file} in $EDITOR", write, "edit", "patch story")


def _on_skills(subject: object, ask: CorrectionDialogs) -> Iterator[Offer]:
    if skill := subject if isinstance(subject, Learned) else None:
        keep, drop = (
            partial(ask.tell, said.ReviewSkill(name=skill.name, action=action)) for action in ("keep", "drop")
        )
        yield Offer(Stage.LEARN, f"Keep the skill {skill.name}", keep, "pick", "skills")
        yield Offer(Stage.LEARN, "Edit the skill in $EDITOR", partial(ask.skill, skill), "edit", "skills")
        yield Offer(Stage.LEARN, "Drop the skill", drop, "drop", "skills")


def _in_words(view_state: ViewState, ask: CorrectionDialogs) -> Iterator[Offer]:
    state = view_state.state
    with contextlib.suppress(BadInput):  # the next step will name what is wrong with the config
        if state.job.use_model and read_settings().model.name and state.reproduction:
            stage = min(state.stage, Stage.PATCH, key=lambda one: one.position)
            if (call := view_state.moment.next_call) and call.question:
                yield Offer(stage, "Answer the model's question", partial(ask.answer, call), "steer")
            elif call:
                yield Offer(stage, f"Edit the model's next call, {call.tool}", partial(ask.call, call), "steer")
            if state.job.patch is None and stage is not Stage.REPRODUCE:
                yield Offer(stage, "Tell the model, in plain words", ask.words, "steer")
            yield Offer(Stage.LEARN, "Ask the model why", ask.question)
    if state.problem and (mended := suggested_commands(state.exchanges)):
        yield Offer(Stage.REPRODUCE, "Try the model's commands", partial(ask.commands, mended), "steer")


def steering(found: list[Offer]) -> Offer | None:
    """The most direct way to step in."""
    return next((offer for offer in found if offer.key == "steer"), None)


def for_key(found: list[Offer], pane: str, key: str) -> Offer | None:
    return next((offer for offer in found if offer.key == key and pane in offer.pane.split()), None)


async def choose(app: BaseApp, found: list[Offer], pane: str, key: str, title: str) -> Offer | None:
    """The offer with this title, or that `key` stands for in this pane, or else the one that the engineer picks."""
    if named := next((offer for offer in found if offer.title == title), None):
        return named
    if key:
        return for_key(found, pane, key)
    here = [offer for offer in found if pane in offer.pane.split()]
    choices = [
        Choice(
            offer, offer.title, f"{app.keys[offer.key] if offer.key and offer in here else ''}  {offer.stage.title():9}"
        )
        for offer in found
    ]
    return await app.push_screen_wait(Menu("Correct", choices))
