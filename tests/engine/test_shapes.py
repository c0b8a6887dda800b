"""What the patch shapes propose, and in which order, before any run has tried it."""

from dataclasses import replace

import pytest

from tests.engine.driving import opened, run_to
from workbench.code.dialects import dialect_named
from workbench.code.edits import Piece
from workbench.code.modules import Tree
from workbench.code.source import Source
from workbench.experiment.candidate import Rank, in_order
from workbench.facts.failure import Failure, Place
from workbench.facts.job import Job
from workbench.facts.repair import RepairSpec
from workbench.facts.stage import Stage
from workbench.languages.managed.probes import ManagedSite
from workbench.propose import terms
from workbench.propose.managed import guard
from workbench.propose.managed.context import EditContext
from workbench.propose.reasons import suggested
from workbench.stages.patch import _candidates

FUNCTION = Source("f.c", b"int f(int n)\n{\n    return n + 1;\n}\n").functions[0]
RETURN = FUNCTION.statements[0]


def proposal(name, rank, *pieces):
    pieces = pieces or [Piece(FUNCTION, RETURN, "before", f"{name}();")]
    return suggested(FUNCTION.place(RETURN), name, "Call it", "it is called", rank, pieces)


def proposed_for_c(folder, program, data):
    (folder / "p.c").write_text(program)
    job = Job(src=str(folder), input=data, build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p", use_skills=False)
    with opened(job) as session:
        return list(_candidates(run_to(session, Stage.PATCH), session.lab))


def enforced(shape, folder, file, program, line, condition, **more):
    """Each candidate that a shape makes from one RepairSpec, with the file's new text."""
    (folder / file).write_text(program)
    dialect = dialect_named({"py": "python", "js": "javascript"}[file[-2:]])
    tree = Tree(folder, lambda name: (folder / name).read_bytes(), dialect)
    routine = tree.module(file).routines[-1]
    site = ManagedSite(0, routine, routine.statement_from(line), (), 1, ())
    site = replace(site, statement=routine.statements[-1]) if more.pop("last", False) else site
    spec = RepairSpec(place=site.place, condition=condition, score=1, **more)
    failure = Failure(kind="index-out-of-bounds")
    context = EditContext(tree, failure, Place(file, line, "f"), [spec], [site], {}, {}, False, [])
    return [(one, one.sources()[file].decode()) for one in in_order(shape(context))]


def test_candidates_are_ordered_by_rank_then_by_spec_then_as_yielded():
    proposed = [
        proposal("plausible", Rank.PLAUSIBLE),
        replace(proposal("second_spec", Rank.FOUNDED), spec_place=2),
        replace(proposal("first_form", Rank.FOUNDED), spec_place=1),
        replace(proposal("another_form", Rank.FOUNDED), spec_place=1),
        proposal("unfounded", Rank.UNFOUNDED),
        proposal("evident", Rank.EVIDENT),
        proposal("evident", Rank.LIKELY),
    ]
    shapes = [one.shape for one in in_order(proposed)]
    assert shapes == ["evident", "first_form", "another_form", "second_spec", "plausible"]


def test_a_skill_moves_a_candidate_one_rank_and_adds_no_trust():
    plain = proposal("plain", Rank.LIKELY)
    favoured = replace(proposal("favoured", Rank.LIKELY), moved=1)
    unfounded = replace(proposal("unfounded", Rank.UNFOUNDED), moved=1)
    first, second = in_order([plain, unfounded, favoured])
    assert (first.shape, first.rank, first.own_rank) == ("favoured", Rank.FOUNDED, Rank.LIKELY)
    assert first.spec.score == second.spec.score


def test_a_candidate_whose_pieces_overlap_is_not_proposed():
    inner = Piece(FUNCTION, RETURN.named_children[0], "expression", "n")
    overlapping = proposal("overlapping", Rank.FOUNDED, Piece(FUNCTION, RETURN, "statement", "return 0;"), inner)
    apart = proposal("apart", Rank.FOUNDED, Piece(FUNCTION, RETURN, "before", "n++;"), inner)
    (kept,) = in_order([overlapping, apart])
    assert kept.sources() == {"f.c": b"int f(int n)\n{\n    n++;\n    return n;\n}\n"}


def test_a_check_goes_on_a_shared_line_only_where_braces_make_room(tmp_path):
    python = "def f(row, at):\n    if row: return row[at]\n"
    assert enforced(guard.guards, tmp_path, "f.py", python, 2, "at < len(row)", last=True) == []
    javascript = "function f(row, at) {\n  if (row) return row[at].x;\n}\n"
    _, text = enforced(guard.guards, tmp_path, "f.js", javascript, 2, "at < row.length", last=True)[0]
    assert "if (row) { if (at >= row.length) { throw " in text


def test_a_further_term_brackets_a_test_of_several_lines(tmp_path):
    program = "def f(row, at):\n    while (row[at] == 1 or\n           row[at] == 2):\n        at += 1\n"
    _, text = enforced(terms.narrower_tests, tmp_path, "f.py", program, 2, "at < len(row)")[0]
    assert "while (at < len(row) and (row[at] == 1 or row[at] == 2)):" in text


@pytest.mark.parametrize(("scope", "way_out"), [("function", "return None"), ("loop", "break")])
def test_the_scope_that_an_engineer_asks_for_comes_first(tmp_path, scope, way_out):
    program = "def f(row, ats):\n    for at in ats:\n        print(row[at])\n    return None\n"
    found = enforced(guard.guards, tmp_path, "f.py", program, 3, "at < len(row)", scope=scope, proposer="engineer")
    assert f"if at >= len(row):\n            {way_out}\n" in found[0][1]
    assert {one.spec.scope for one, _ in found} == {"function", "loop", "statement"}


def test_an_assignment_is_not_moved_under_the_test_of_its_result(tmp_path):
    program = """#include <stdio.h>
static int weights[4];
static int weight(int letter)
{
    int slot = 0;
    slot = letter - 'a';
    if (slot < 0)
        return 0;
    return weights[slot];
}
int main(void)
{
    printf("%d\\n", weight(getchar()));
}
"""
    orders = {one.spec.condition for one in proposed_for_c(tmp_path, program, b"e") if one.shape == "order"}
    assert "slot = letter - 'a' comes after line 7" in orders
    assert "slot = letter - 'a' comes before line 8" not in orders


def test_a_size_is_corrected_only_by_what_it_can_have_forgotten(tmp_path):
    program = """#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    int count = getchar() & 15;
    int *cells;
    cells = malloc(count);
    for (int at = 0; at < count / 2; at++)
        cells[at] = at;
    free(cells);
}
"""
    sizes = [one.pieces[0].text for one in proposed_for_c(tmp_path, program, b"8") if one.shape == "size"]
    assert sizes == ["count + 1", "count * sizeof(*cells)"]


def test_a_new_check_borrows_no_error_code_that_names_another_failure(tmp_path):
    program = """#include <stdio.h>
enum { BAD_SEEK = 3 };
static void complain(int code, const char *text) { fprintf(stderr, "%d %s", code, text); }
int main(void)
{
    int parts = getchar() - 'a';
    if (parts < 0) {
        complain(BAD_SEEK, "cannot seek");
        return -1;
    }
    printf("%d", 60 / parts);
}
"""
    guards = [one.sources()["p.c"] for one in proposed_for_c(tmp_path, program, b"a") if one.shape == "guard"]
    assert guards and all(text.count(b"complain(BAD_SEEK") == 1 for text in guards)
