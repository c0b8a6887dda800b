"""step(): the one way forward, for the app and for every command."""

import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.experiment.lab import Lab, OutOfTime
from workbench.facts.stage import Stage
from workbench.facts.state import Problem, State
from workbench.stages.agent import due
from workbench.stages.contrast import contrast
from workbench.stages.explore import explore
from workbench.stages.learn import learn
from workbench.stages.patch import patch
from workbench.stages.reproduce import reproduce
from workbench.stages.specify import specify
from workbench.stages.trace import trace
from workbench.stages.verify import verify

STAGES: Mapping[Stage, Callable[[State, Lab], State]] = {
    Stage.REPRODUCE: reproduce,
    Stage.EXPLORE: explore,
    Stage.CONTRAST: contrast,
    Stage.SPECIFY: specify,
    Stage.PATCH: patch,
    Stage.VERIFY: verify,
    Stage.LEARN: learn,
}
SHOWN_WARNINGS = 3
WORKING_SHARE = 0.96  # of the budget; the rest is for starting and for the hand-over


def step(state: State, lab: Lab) -> State:
    started = time.monotonic()
    lab.start_clock(state.job.allowance * WORKING_SHARE - state.spent)
    began = lab.now()
    try:
        after = (trace if state.job.fix else due(state) or STAGES[state.stage])(state, lab)
    except OutOfTime:
        after = _out_of_time(state)
    except RecursionError:
        cause = "The code is nested too many levels deep to be read."
        after = replace(state, problem=Problem(cause, exit_status=BadInput.exit_status), note=cause)
    except WorkbenchError as error:
        problem = Problem(error.cause, error.next_step, error.detail, error.exit_status)
        after = replace(state, problem=problem, note=error.cause)
    finally:
        runs, spent = lab.runs_in_step, lab.now() - began
        lab.start_clock()
    note = " ".join([after.note, *lab.take_warnings()[:SHOWN_WARNINGS]])
    seconds = state.seconds + time.monotonic() - started
    return replace(after, note=note, runs=state.runs + runs, seconds=seconds, spent=state.spent + spent)


def _out_of_time(state: State) -> State:
    budget = f"{state.job.max_runs:,} runs" if state.job.max_runs else f"{state.job.budget:g} s"
    cause = f"The budget of {budget} ran out in {state.stage.title()}."
    if state.reproduction is None:
        return replace(state, problem=Problem(cause, "Give a larger --budget."), note=cause)
    return replace(state, stage=Stage.LEARN, note=cause)
