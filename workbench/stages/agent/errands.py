"""Short conversations that take one step: answer a question, mend the commands, mark an experience."""

import shlex
from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from workbench.errors import NotReproduced
from workbench.experiment.lab import Lab
from workbench.experiment.read import files_under
from workbench.facts.learned import Learned
from workbench.facts.model import Task
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.model import tools
from workbench.runtime.clock import OutOfTime
from workbench.skills.record import parse
from workbench.stages import rounds
from workbench.stages.agent import briefing
from workbench.stages.agent.experiments import EXPERIMENTS, READING, stop
from workbench.stages.agent.loop import Conversation, Done, to_the_end
from workbench.stages.agent.wording import section
from workbench.stages.consult import is_open

T = TypeVar("T", bound=tools.Tool)
QUESTION_REQUESTS = 6
LISTED_FILES = 80


def last_call(state: State, task: Task, tool: type[T]) -> T | None:
    """The latest one of its kind that ran, about this failure."""
    exchanges = [one for one in state.exchanges if one.task == task and one.corrections >= 0]
    calls = [call for one in exchanges for call in one.calls if call.tool == tool.called()]
    made = [tools.parsed(call, [tool]) for call in calls if call.result is not None and not call.is_wasted]
    return next((one for one in reversed(made) if isinstance(one, tool)), None)


def answered(state: State, lab: Lab, question: str) -> State:
    """It adds to the evidence, and changes nothing else."""

    def opening(state: State, lab: Lab, room: int) -> Iterator[str]:
        yield from briefing.opening(state, lab, room)
        yield from briefing.evidence(state, lab, room)
        yield f"## The engineer's question\n\n{question}"

    def answer(state: State, _: Lab, call: tools.Answer) -> Done:
        return Done(state, "Answered.", f"The model says: {call.text}", ends=True)

    talk = Conversation(
        name=f"question {len(state.exchanges)}",
        task="question",
        speaker="The model",
        tools={**EXPERIMENTS, tools.Answer: answer},
        opening=opening,
        requests=QUESTION_REQUESTS,
        time_share=1,
    )
    if not is_open(state):
        return replace(state, note=f"The model is asked no more. {state.exchanges[-1].outcome}")
    after = to_the_end(talk, rounds.left(state), lab)
    if state.aside:  # the tools know only the reported failure
        return replace(state, exchanges=after.exchanges, note=after.note)
    return after


def with_mended_commands(state: State, lab: Lab) -> State:
    """If the failure did not reproduce, the model may say how it would. Nothing that it proposes is run."""
    problem = state.problem
    is_unreproduced = problem and problem.exit_status == NotReproduced.exit_status and state.stage is Stage.REPRODUCE
    if not (problem and is_unreproduced and is_open(state)) or state.is_out_of_time:
        return state
    try:
        after = to_the_end(_MENDING, state, lab)
    except OutOfTime:
        return state
    if mended := last_call(after, "commands", tools.Commands):
        flags = shlex.join(["--build", mended.build, "--run", mended.run])
        problem = replace(problem, next_step=f"{problem.next_step} The model suggests, untried: {flags}".strip())
    return replace(after, problem=problem, note=state.note)


def _trouble(state: State, lab: Lab, room: int) -> Iterator[str]:
    assert state.problem
    shallowest = sorted(files_under(lab.sources, ""), key=lambda file: file.count("/"))[:LISTED_FILES]
    yield from section("The report", state.job.report, room // 8)
    yield from section("The commands", briefing.commands_of(state), room // 8)
    yield from section("What went wrong", f"{state.problem.cause}\n{state.problem.detail}", room // 8)
    yield from section("Files", "\n".join(shallowest), room // 8)


def _propose_commands(state: State, _: Lab, call: tools.Commands) -> Done:
    return Done(state, "Proposed.", f"The model would build with `{call.build}` and run `{call.run}`.", ends=True)


_MENDING = Conversation(
    name="commands",
    task="commands",
    speaker="The model",
    tools={**READING, tools.Commands: _propose_commands, tools.Stop: stop},
    opening=_trouble,
)


def marked(state: State, lab: Lab, experience: Learned) -> tuple[State, float | None]:
    """The experience's quality. A mark that came with the accepted patch saves a request."""
    submitted = last_call(state, "patch", tools.Submit)
    is_its_own = state.accepted and state.accepted.proposer == "model" and not state.job.model_first
    if is_its_own and submitted and submitted.generality is not None:
        by_outcome = parse(experience.name, experience.store, experience.text).header.quality
        return state, round((by_outcome + submitted.generality) / 2, 2)
    talk = Conversation(
        name=f"marks {len(state.exchanges)}",
        task="judge",
        speaker="The model",
        tools={tools.Mark: lambda state, *_: Done(state, "Marked.", "The model marked the experience.", ends=True)},
        opening=lambda _, __, room: section("Record", experience.text, room // 4),
        requests=1,
    )
    after = to_the_end(talk, state, lab)
    marks = last_call(replace(after, exchanges=tuple(talk.exchanges(after))), "judge", tools.Mark)
    return after, round((marks.actionability + marks.generalisability) / 2, 2) if marks else None
