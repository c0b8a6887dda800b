"""step(): the one way forward, for the app and for every command."""

import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.experiment.lab import Lab
from workbench.facts.stage import Stage
from workbench.facts.state import Problem, State
from workbench.runtime.clock import OutOfTime
from workbench.stages import agent, rounds, taught
from workbench.stages.contrast import contrast
from workbench.stages.explore import explore
from workbench.stages.learn import learn
from workbench.stages.patch import patch
from workbench.stages.reproduce import reproduce
from workbench.stages.specify import specify
from workbench.stages.trace import trace
from workbench.stages.transitions import Event, Step, taken
from workbench.stages.verify import verify

Work = Callable[[State, Lab], Step]

STAGES: Mapping[Stage, Work] = {
    Stage.REPRODUCE: reproduce,
    Stage.EXPLORE: explore,
    Stage.CONTRAST: contrast,
    Stage.SPECIFY: specify,
    Stage.PATCH: patch,
    Stage.VERIFY: verify,
    Stage.LEARN: learn,
}
SHOWN_WARNINGS = 3
MORE_TIME = "The work is unfinished. Go on with `workbench resume --budget SECONDS`."
WORKING_SHARE = 0.96  # of the budget; the rest is for starting and for the hand-over


def step(state: State, lab: Lab) -> State:
    clock = lab.clock
    started = time.monotonic()
    clock.start(state.job.allowance * WORKING_SHARE - state.spent)
    began = clock.now()
    try:
        after = agent.with_mended_commands(taken(_attempted(state, lab)), lab)
        return replace(
            after,
            note=" ".join([after.note, *lab.log.take_warnings()[:SHOWN_WARNINGS]]),
            runs=state.runs + clock.runs,
            seconds=state.seconds + time.monotonic() - started,
            spent=state.spent + clock.now() - began,
        )
    finally:
        clock.start()


def _attempted(state: State, lab: Lab) -> Step:
    try:
        return _work_for(state, lab)(state, lab)
    except OutOfTime:
        return _out_of_time(state)
    except RecursionError:
        return _stopped(state, BadInput("The code is nested too many levels deep to be read."))
    except WorkbenchError as error:
        return _stopped(state, error)


def _work_for(state: State, lab: Lab) -> Work:
    if state.job.fix:
        return trace
    due = agent.due(state)
    return due if due and not taught.is_waiting(state, lab) else STAGES[state.stage]


def _stopped(state: State, error: WorkbenchError) -> Step:
    if state.aside:
        return rounds.given_up(state, error.cause)
    return Step(replace(state, problem=Problem.of(error)), error.cause)


def _out_of_time(state: State) -> Step:
    budget = f"{state.job.max_runs:,} runs" if state.job.max_runs else f"{state.job.budget:g} s"
    cause = f"The budget of {budget} ran out in {state.stage.title()}."
    if state.reproduction is None:
        return Step(replace(state, problem=Problem(cause, MORE_TIME, is_out_of_time=True)), cause)
    if state.stage is Stage.LEARN:  # the verdict stands
        return Step(state, cause, Event.LEARNED)
    return Step(replace(state, problem=Problem(cause, MORE_TIME, exit_status=1, is_out_of_time=True)), cause)


def with_more_time(state: State, budget: float | None) -> State:
    """To go on where the work stopped. With no new budget, the job gets its own again."""
    job = replace(state.job, budget=budget, max_runs=None) if budget else state.job
    problem = None if state.is_out_of_time else state.problem
    return replace(state, job=job, problem=problem, spent=0, note="Going on, with a new budget.")
