"""A cause is named only once an experiment shows it, and the rules offer only edits that have a reason."""

from textwrap import dedent

import pytest

from tests.engine.driving import finished, job_for, opened, run_to
from workbench.experiment.values import table_of
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.handover.result import result
from workbench.mutate import distance
from workbench.mutate.between import closest
from workbench.stages.patch import _candidates
from workbench.stages.values import chain_table, subject_of

RUNS = 3000
SLOTS = b"""#include <stdio.h>
struct shelf { int slot; int cells[8]; };
struct ticket { int slot; };
static void stamp(struct ticket *ticket, int letter)
{
    ticket->slot = letter % 5;
}
static void choose(struct shelf *shelf, int letter, int again)
{
    shelf->slot = letter - 'a';
    if (again < -1)
        shelf->slot = again + 1;
}
static void mark(struct shelf *shelf)
{
    shelf->cells[shelf->slot] = 1;
}
int main(void)
{
    struct shelf shelf = {0};
    struct ticket ticket;
    int letter = getchar();
    if (letter < 'a')
        return 1;
    stamp(&ticket, letter);
    choose(&shelf, letter, getchar());
    mark(&shelf);
    printf("%d %d\\n", shelf.slot, ticket.slot);
}
"""
LABELS = b"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int labels(const char *p)
{
    int found = 0;
    for (; *p; p++) {
        if (*p == '%') {
            p++;
        } else if (*p == '<') {
            while (*p && *p != '>')
                p++;
            p++;
            found += *p == ':';
        }
    }
    return found;
}
int main(void)
{
    char line[40] = "";
    fread(line, 1, sizeof line - 1, stdin);
    char *text = strdup(line);
    printf("%d\\n", labels(text));
    free(text);
}
"""
ARMS = b"""#include <stdio.h>
#include <stdlib.h>
#define REQUIRE(test, code) do { if (!(test)) return code; } while (0)
static int rows = 1, columns = 1;
static int set(int key, int value)
{
    REQUIRE(value >= 0, -2);
    if (key == 'r') {
        if (value == 0)
            return -1;
        rows = value;
    } else {
        columns = value;
    }
    return 0;
}
int main(void)
{
    int key = getchar();
    if (set(key, getchar() - '0') < 0)
        return 1;
    printf("%d\\n", rows / columns);
}
"""


def proposals(job):
    with opened(job) as session:
        state = run_to(session, Stage.PATCH)
        return state, [(one, *one.sources().values()) for one in _candidates(state, session.lab)]


def script_job(folder, tool, script):
    (folder / "tool.py").write_text(dedent(tool))
    data = dedent(script).encode()
    return Job(src=str(folder), input=data, input_name="case.py", run="python3 @@", max_runs=RUNS, use_skills=False)


def test_the_cause_is_enforced_the_chain_follows_the_real_write_and_nothing_silent_is_offered(tmp_path):
    state, offered = proposals(job_for(tmp_path, SLOTS, b"z and more", max_runs=RUNS))
    cause = result(state).cause
    assert (cause.named, cause.shown_by, "takes the failure away" in cause.text) == (True, "experiment", True)
    assert all(
        spec.standing != "confirmed" or "slot" in spec.condition or "letter" in spec.condition for spec in state.specs
    )

    nodes = {node.place.function: node for node in state.exploration.nodes}
    assert ("stamp" in nodes, nodes["choose"].place.line) == (False, 10)
    assert nodes["mark"].critical[0] == ("shelf->slot", "is used by the statement that fails, at line 16")
    assert max(len(node.critical) for node in nodes.values()) <= 3

    pair = [state.contrast.variants[at].data for at in (state.contrast.crashing, state.contrast.twin)]
    assert (distance(*pair), state.contrast.differing_hit) == (1, 1)
    enforcing = [one for one, _ in offered if one.spec.checkable]
    assert {(one.shape, one.spec.place.function) for one in enforcing if one.shape != "condition"} == {
        ("guard", "main")
    }


def test_a_loop_is_left_before_each_step_over_its_terminator(tmp_path):
    _, offered = proposals(job_for(tmp_path, LABELS, b"a<b", max_runs=RUNS))
    stop = b"if (!*p) break;"
    first = b" ".join(offered[0][1].split()).replace(b"{ break; }", b"break;")
    assert (first.count(stop), stop + b" p++; found" in first, stop + b" } return" in first) == (2, True, True)


def test_a_check_is_taken_from_a_sibling_branch_or_written_with_the_functions_macro(tmp_path):
    _, offered = proposals(job_for(tmp_path, ARMS, b"c0", max_runs=RUNS))
    assert b"        if (value == 0)\n            return -1;\n        columns = value;" in offered[0][1]
    assert any(text.count(b"REQUIRE(") == 3 and text.count(b", -2);") == 2 for _, text in offered)


def test_a_script_says_what_the_failing_call_should_give(tmp_path):
    tool = """\
        def initials(words):
            first = words[0]
            return [first[:1]] + [word[:1] for word in words[1:]]
        """
    script = """\
        import tool
        assert tool.initials(["a", "b"])
        assert tool.initials([]) == []
        """
    _, offered = proposals(script_job(tmp_path, tool, script))
    assert b"        return []\n    first" in offered[0][1]
    assert not any(b"raise" in text for _, text in offered)


def test_a_function_further_in_keeps_its_own_kind_of_result(tmp_path):
    tool = """\
        def lengths(words):
            first = words[0]
            return [len(word) - len(first) for word in words]

        def ruler(words):
            return "".join("-" * count for count in lengths(words))
        """
    script = """\
        import tool
        assert tool.ruler(["a", "bc"]) == "-"
        assert tool.ruler([]) == ""
        """
    _, offered = proposals(script_job(tmp_path, tool, script))
    inside = [text for _, text in offered if b"lengths(words):\n    if" in text]
    assert b"    if len(words) == 0:\n        return []\n    first" in inside[0]
    assert not any(b'return ""\n    first' in text for text in inside)


def test_a_wrong_result_that_no_check_mends_has_an_unknown_cause_and_a_next_step(tmp_path):
    tool = """\
        def double(count):
            total = count + count + count // 7
            return total
        """
    state = finished(script_job(tmp_path, tool, "import tool\nassert tool.double(9) == 18\n"))
    cause = result(state).cause
    assert (cause.named, cause.place, state.accepted) == (False, None, None)
    assert cause.text.startswith("Cause unknown. ") and cause.text in state.note


@pytest.mark.parametrize(
    ("failing", "passing", "pair"),
    [
        (b"a!", b"a" + b"padding " * 130, (b"a!", b"ap")),
        (b"<<x>>", b"[(x)]", (b"[<x>>", b"[(x>>")),  # neither byte cures it alone, so the failing end moves too
    ],
)
def test_the_difference_shrinks_from_both_ends(failing, passing, pair):
    assert closest(failing, passing, lambda data: "fails" if b"!" in data or b"<" in data else "passes", 80) == pair


STATUS = b"""#include <stdio.h>
enum { OK, ERR_RANGE };
static int cells[4];
static int ready(int at) { return at == 2 ? ERR_RANGE : OK; }
static int mark(int at)
{
    int err;
    if ((err = ready(at)) != OK)
        return err;
    if ((err = ready(at + 8)) != OK)
        goto out;
    if (at < 0) {
        err = ERR_RANGE;
        goto out;
    }
    cells[at] = 1;
out:
    return err;
}
int main(void) { printf("%d\\n", mark(getchar() % 8)); }
"""


def test_a_new_check_never_hands_on_a_status_that_still_says_success(tmp_path):
    _, offered = proposals(job_for(tmp_path, STATUS, b"4", max_runs=RUNS))
    assert any(text.count(b"err = ERR_RANGE;") == 2 for _, text in offered)
    for _, text in offered:
        assert (text.count(b"return err;"), text.count(b"goto out;") - text.count(b"err = ERR_RANGE;")) == (2, 1)


def test_a_probed_run_that_timed_out_is_no_evidence(tmp_path):
    with opened(job_for(tmp_path, ARMS, b"c0", max_runs=RUNS)) as session:
        state = run_to(session, Stage.SPECIFY)
        table = chain_table(state, session.lab)
        slow = next(at for at in table.failing if at not in (0, state.contrast.crashing))
        table.probed.cut_short.add(state.contrast.variants[slow].data)
        again = table_of(subject_of(state, session.lab), table.probed, state.contrast)
    assert set(table.failing) - set(again.failing) == {slow}
