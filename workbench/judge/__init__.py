"""The nine gates on a patch, by name."""

from collections.abc import Callable, Mapping

from workbench.facts.gates import Gate
from workbench.judge import again, known, static, tests
from workbench.judge.patch_check import PatchCheck

GATES: Mapping[str, Callable[[PatchCheck], Gate]] = {
    "build": static.build,
    "reported input": known.reported_input,
    "honesty": static.honesty,
    "unseen failing variants": known.unseen_failing_variants,
    "new failures": known.new_failures,
    "safe inputs": known.safe_inputs,
    "tests": tests.tests,
    "fuzz again": again.fuzz_again,
    "sibling sites": again.sibling_sites,
}
