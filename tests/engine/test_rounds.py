"""A further round, for a second fault, is steps like any other."""

from contextlib import closing

import pytest

from tests.engine.driving import job_of, opened, run_to, run_until
from tests.samples.judge import load
from workbench.facts.corrections import AddProbe
from workbench.facts.stage import Stage
from workbench_sessions.session import Session


@pytest.fixture
def session():
    """Two kinds of run write past the last cell, each in a function of its own."""
    with opened(job_of(load("mask-runs"), use_skills=False)) as session:
        yield session


def test_a_further_round_is_seen_undone_corrected_and_resumed(session):
    first = run_to(session, Stage.CONTRAST).exploration.trigger
    begun = run_until(session, lambda state: state.aside)
    assert (begun.stage, begun.exploration.trigger) == (Stage.EXPLORE, None)
    assert "Another round begins" in session.entries[-1].note

    session.undo()
    assert (session.state.aside, session.state.stage, session.state.exploration.trigger) == (None, Stage.VERIFY, first)
    session.redo()
    assert session.state == begun

    second = run_to(session, Stage.PATCH).exploration.trigger
    assert second.function != first.function
    probed = session.correct(AddProbe(place=second, expression="40 + 2"))
    assert probed.aside and probed.note.startswith("40 + 2 is 42 in the crashing run")
    with closing(Session.open(session.path)) as resumed:
        assert resumed.state == probed

    state = run_until(session, lambda state: not state.aside)
    assert (state.stage, state.exploration.trigger, state.patch.faults) == (Stage.VERIFY, first, 2)
    assert state.corrections == ()  # the probe's line was one of the patched code
