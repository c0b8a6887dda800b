"""The judge. It sees a diff and the evidence, and never who wrote the diff or from which shape."""

from collections.abc import Callable, Mapping

from workbench.experiment.subject import Subject
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.repair import Tally
from workbench.judge.build import build
from workbench.judge.failing_inputs import reported_input, unseen_failing_variants
from workbench.judge.fuzz_again import fuzz_again
from workbench.judge.head_start import begin_builds, begin_later_gates
from workbench.judge.honesty import honesty
from workbench.judge.passing_inputs import new_failures, safe_inputs
from workbench.judge.patch_check import Evidence, PatchCheck
from workbench.judge.sibling_sites import sibling_sites
from workbench.judge.tests import tests

__all__ = ["Evidence", "begin_builds", "run_gate"]

_GATES: Mapping[str, Callable[[PatchCheck], Gate]] = {
    "build": build,
    "reported input": reported_input,
    "honesty": honesty,
    "unseen failing variants": unseen_failing_variants,
    "new failures": new_failures,
    "safe inputs": safe_inputs,
    "tests": tests,
    "fuzz again": fuzz_again,
    "sibling sites": sibling_sites,
}


def run_gate(name: str, subject: Subject, diff: bytes, evidence: Evidence, tally: Tally) -> tuple[Gate, Tally]:
    """One gate's verdict, and the tally with what it has counted. The first gate starts a patch's runs afresh."""
    check = PatchCheck(subject, diff, evidence, tally, afresh=name == PATCH_GATES[0])
    gate = _GATES[name](check)
    if name == "reported input" and gate.verdict != "rejected":
        begin_later_gates(subject, check.change, diff)
    return gate, check.tally
