"""Copies of the faulty code are found by their syntax, in any file."""

from workbench.diffs import make_diff
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place
from workbench.judge.change import Change
from workbench.judge.copies import copies_of
from workbench.judge.other_ways_in import sibling_names

READER = b"""int first(const unsigned char *data, int size)
{
    int count = data[0];
    if (count > size - 1)
        return -1;
    int last = data[count + 1];
    report(last, count);
    return last * 2;
}
"""
GUARD = b"    if (count + 1 >= size)\n        return -1;\n    int last"


def found(tree, **others):
    for name, source in {"a": READER, **others}.items():
        (tree / name).with_suffix(".c").parent.mkdir(exist_ok=True)
        (tree / name).with_suffix(".c").write_bytes(source)
    diff = make_diff({"a.c": (READER, READER.replace(b"    int last", GUARD))})
    return [str(one.place) for one in copies_of(Change(Sources(tree, "c"), diff), Place("a.c", 6, "first"))]


def test_other_names_layout_and_comments_hide_no_copy(tmp_path):
    other = READER.replace(b"first", b"second").replace(b"count", b"n").replace(b"[n + 1]", b"[ n /* tag */ +1 ]")
    assert found(tmp_path, b=other) == ["b.c:6"]


def test_a_copy_that_has_the_check_is_none(tmp_path):
    assert found(tmp_path, b=READER.replace(b"first", b"second").replace(b"    int last", GUARD)) == []


def test_a_comment_a_test_or_a_common_statement_is_none(tmp_path):
    common = b"int other(char *text, int at)\n{\n    int next = text[at + 1];\n    return next;\n}\n"
    assert found(tmp_path, b=b"/*\n%s*/\n" % READER, c=common, **{"tests/check": READER}) == []


def test_a_word_that_picks_a_function_is_swapped_for_those_of_its_siblings(tmp_path):
    (tmp_path / "a.c").write_bytes(b"void do_sum(void) {}\nvoid do_mean(void) {}\nvoid helper(void) {}\n")
    made = sibling_names(Sources(tmp_path, "c").code(), [Place("a.c", 1, "do_sum")], b"sum 1 summer")
    assert {data for _, data in made} == {b"sum 1 summer", b"mean 1 summer"}


def test_a_short_statement_is_a_copy_among_the_same_neighbours(tmp_path):
    fill = b"void %s(char *to, int n)\n{\n    check(to);\n    memset(to, 0, n);\n    n--;\n    copy(to, n);\n}\n"
    (tmp_path / "a.c").write_bytes(fill % b"one")
    (tmp_path / "b.c").write_bytes(fill % b"two" + b"int less(int n)\n{\n    n--;\n    return n;\n}\n")
    diff = make_diff({"a.c": (fill % b"one", (fill % b"one").replace(b"    n--", b"    if (!n) return;\n    n--"))})
    assert [str(one.place) for one in copies_of(Change(Sources(tmp_path, "c"), diff), None)] == ["b.c:5"]
