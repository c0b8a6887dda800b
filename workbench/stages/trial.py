"""Run what the engineer wants to see: one input, or the runs behind a verdict. Neither changes the state."""

import os
from collections.abc import Sequence

from workbench.experiment.focus import focus_of
from workbench.experiment.lab import Lab
from workbench.experiment.run import run
from workbench.facts.repair import Patch, Tally
from workbench.facts.state import State
from workbench.facts.trial import Compared, Result, Try
from workbench.judge.patch_check import Evidence, PatchCheck
from workbench.judge.runs import runs_behind
from workbench.runtime.builds import BuildFailed
from workbench.runtime.run import WRONG_RESULT
from workbench.runtime.wire import KEPT_STDOUT
from workbench.stages.values import chain_probed, subject_of


def tried(state: State, lab: Lab, wanted: Try) -> Result:
    try:
        [one] = run(subject_of(state, lab), [wanted.data], wanted.diff)
    except BuildFailed as error:
        return Result(ending="does not build", has_failed=True, stderr=error.detail.encode(errors="replace"))
    fault = one.failure or next(iter(one.faults), None)
    ending = f"exit {os.WEXITSTATUS(one.reply.status)}"
    if fault and fault.kind == WRONG_RESULT:
        ending += f". {fault.message}"
    elif fault:
        ending = fault.kind if fault is one.failure else f"{ending}, with {fault.kind}"
    return Result(
        ending=ending,
        has_failed=fault is not None,
        stdout=one.reply.stdout,
        stderr=_own_errors(one.complaint, fault.message if fault and fault.error else ""),
        digest=one.reply.digest,
        is_cut=len(one.reply.stdout) >= KEPT_STDOUT,
        frames=fault.own_frames if fault else (),
    )


def _own_errors(complaint: bytes, exception: str) -> bytes:
    """Python's traceback has the workbench's frames in it, and the tree's are shown anyway."""
    own, found, _ = complaint.rpartition(b"\nTraceback (most recent call last):")
    return own + exception.encode(errors="replace") if found and exception else complaint


def runs_of(state: State, lab: Lab, patch: Patch, gates: Sequence[str], how: str = "") -> list[Compared]:
    subject = subject_of(state, lab)
    variants = state.contrast.variants
    evidence = Evidence(variants, state.exploration, focus_of(subject, chain_probed(state, lab), variants))
    check = PatchCheck(subject, patch.diff, evidence, patch.tally or Tally(), afresh=False)
    return runs_behind(check, gates, how)
