"""Each kind of fault, from its input to a patch that an independent judge calls right."""

import pytest

from tests.engine.driving import finished, job_of
from tests.samples.judge import judge, load
from tests.support import SAMPLES
from workbench.code.source import short_name

pytestmark = pytest.mark.usefixtures("short_search")  # the judge, not that search, says whether the patch is right
# Here a larger buffer or a refusal to grow would satisfy the judge too.
SHAPES = {"error passed up": "error", "refresh": "lifetime"}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_repaired(name, tmp_path):
    sample = load(name)
    state = finished(job_of(sample, corpus=str(sample.folder / "good"), use_skills=False, timeout=2))
    assert state.failure.kind == sample.kind
    assert short_name(state.exploration.trigger.function) == short_name(sample.trigger)
    assert state.accepted, state.note
    assert state.accepted.shape == SHAPES.get(sample.shape, state.accepted.shape)
    (tmp_path / "fix.patch").write_bytes(state.accepted.diff)
    assert judge(sample, tmp_path / "fix.patch") == "", state.accepted.diff.decode()
