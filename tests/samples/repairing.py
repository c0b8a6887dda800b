"""Repair a sample with the real settings, and hold the result to its sample.toml and to the samples' judge."""

import tempfile
from pathlib import Path

from tests.engine.driving import finished, job_of
from tests.samples.judge import judge
from workbench.code.source import short_name

# The judge would also let a larger buffer pass here, so the shape is checked too.
SHAPES = {"error passed up": "error"}


def repaired(sample):
    return finished(job_of(sample, corpus=str(sample.folder / "good"), use_skills=False, use_model=False, timeout=2))


def objection(sample, state):
    """What is wrong with the session's result, or nothing."""
    if state.problem:
        return state.problem.cause
    trigger = short_name(state.exploration.trigger.function)
    if (state.failure.kind, trigger) != (sample.kind, short_name(sample.trigger)):
        return f"it finds {state.failure.kind} in {trigger}"
    patch = state.accepted
    if not patch:
        return "" if sample.unrepaired else "no patch is accepted"
    if sample.unrepaired:
        return f"a patch is accepted, though none should be: {patch.summary}"
    if sample.shape in SHAPES and patch.shape != SHAPES[sample.shape]:
        return f"the patch has the shape {patch.shape}: {patch.summary}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fix.patch")
        path.write_bytes(patch.diff)
        return judge(sample, path)
