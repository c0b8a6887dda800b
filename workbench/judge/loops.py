"""Whether a new hang is the patch's doing, or a loop that the input itself asks for, as a script can."""

from collections.abc import Sequence

from workbench.code.source import Function, short_name
from workbench.experiment.baseline import baseline_of
from workbench.experiment.fuzz import Target, new_search
from workbench.experiment.lab import Lab
from workbench.facts.state import State
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

LOOPING = 10  # a feature's low byte for code that ran 256 times or more
NEIGHBOURS, SECONDS = 3000, 5.0
CONFIRMATIONS = 2  # each costs a whole time-out
SAME_LOOP_SHARE = 0.7


def loops_through(program: Program, run: Run, functions: Sequence[Function]) -> bool:
    """Whether a run that hangs was stopped in these functions, or kept coming back to them."""
    target = Target.of(program, functions)
    target.learn(run)
    on_stack = {short_name(one.function) for one in (run.failure.frames if run.failure else ())}
    return any(one.short_name in on_stack for one in functions) or any(
        feature & 0xFF >= LOOPING for feature in target.inside(run)
    )


def is_old_loop(state: State, lab: Lab, patched: Program, run: Run) -> bool:
    """Whether a neighbour of the input keeps the unpatched program in the same loop for ever."""
    baseline, ours = baseline_of(state, lab), _busy_functions(patched, run)
    search = new_search(state, lab, baseline.program, Target.of(baseline.program, []), baseline.quick(b""), "loop")
    search.seed([run.data], favoured=1)
    confirmations = CONFIRMATIONS
    for _, other, _ in search.run(NEIGHBOURS, SECONDS * lab.language(state).pace) if ours else ():
        if other.reply.timed_out and len(ours & _busy_functions(baseline.program, other)) >= SAME_LOOP_SHARE * len(
            ours
        ):
            if baseline.program.run(RunRequest(other.data)).reply.timed_out:
                return True
            if not (confirmations := confirmations - 1):
                break
    return False


def _busy_functions(program: Program, run: Run) -> set[str]:
    """By name, since two builds number their edges differently."""
    edges = run.reply.edges[run.reply.features & 0xFF >= LOOPING]
    return {place.function for place in program.places(edges.tolist()).values()}
