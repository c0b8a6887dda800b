"""Which statement is called the trigger."""

from tests.engine.driving import opened, run_until
from workbench.facts.job import Job

SOURCE = """#include <stdlib.h>
static void give_up(void)
{
    abort();
}
int parse(int size)
{
    if (size > 9)
        give_up();
    return size;
}
"""
REPORT = """==1==ERROR: AddressSanitizer: ABRT on unknown address 0x1
    #0 0x1 in give_up /build/p.c:4
    #1 0x2 in parse /build/p.c:9
"""


def test_the_caller_is_tried_when_a_statement_fails_the_gates(tmp_path):
    (tmp_path / "p.c").write_text(SOURCE)
    with opened(Job(src=str(tmp_path), report=REPORT)) as session:
        state = run_until(session, lambda state: state.exploration.trigger)
        notes = [entry.note for entry in session.entries]
    assert (state.exploration.trigger.function, state.exploration.trigger.line) == ("parse", 9)
    assert any(note.startswith("p.c:4 is not the trigger.") and "Trying its caller." in note for note in notes), notes
