"""A further round, for a second fault, is steps like any other."""

from contextlib import closing

import pytest

from tests.engine.driving import job_for, opened, run_to, run_until
from workbench.facts.corrections import AddProbe
from workbench.facts.failure import Place
from workbench.facts.stage import Stage
from workbench_sessions.session import Session

TWO_DIVISIONS = b"""#include <stdio.h>
static int per_head(int total, int heads)
{
    if (total < 0)
        return -1;
    return total / heads;
}
static int per_day(int total, int days)
{
    if (total < 0)
        return -1;
    return total / days;
}
int main(void)
{
    int count;
    char unit;
    if (scanf("%c %2d", &unit, &count) != 2)
        return 1;
    printf("%d\\n", unit == 'h' ? per_head(600, count) : per_day(600, count % 7));
}
"""


@pytest.fixture
def session(tmp_path):
    with opened(job_for(tmp_path, TWO_DIVISIONS, b"h 0", use_skills=False)) as session:
        yield session


def test_a_further_round_is_seen_undone_corrected_and_resumed(session):
    begun = run_until(session, lambda state: state.aside)
    assert (begun.stage, begun.failure.own_frames[0].function) == (Stage.EXPLORE, "per_day")
    assert "Another round begins" in session.entries[-1].note

    session.undo()
    assert (session.state.aside, session.state.stage) == (None, Stage.VERIFY)
    assert session.state.exploration.trigger.function == "per_head"
    session.redo()
    assert session.state == begun

    trigger = run_to(session, Stage.PATCH).exploration.trigger
    probed = session.correct(AddProbe(place=Place("p.c", trigger.line), expression="days + 40"))
    assert probed.aside and probed.note.startswith("days + 40 is 40 in the crashing run")
    with closing(Session.open(session.path)) as resumed:
        assert resumed.state == probed

    state = run_to(session, Stage.LEARN)
    assert (state.aside, state.exploration.trigger.function, state.accepted.faults) == (None, "per_head", 2)
    assert state.corrections == ()  # the probe's line was one of the patched code
