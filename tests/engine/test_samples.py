"""Each class of bug, from its input to a patch that an independent judge calls right. `make samples` has the rest."""

import pytest

from tests.samples.judge import load
from tests.samples.repairing import objection, repaired

# Memory is in tests/cli, and allocation and injection are in tests/languages.
CLASSES = {
    "leak": "host-table",
    "recursion": "calc-nesting",
    "hang": "box-walk",
    "assertion": "byte-ranges",
    "beyond the rules": "outline-pool",
}


@pytest.mark.parametrize("name", CLASSES.values(), ids=CLASSES)
def test_a_sample_ends_as_it_should(name):
    sample = load(name)
    state = repaired(sample)
    assert objection(sample, state) == "", state.patch
