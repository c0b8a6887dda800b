"""Every language answers the same questions about its syntax."""

import pytest

from workbench.code.dialects import code_in, dialect_named, source_of

# A line that holds a check says so.
SOURCES = {
    "a.c": """int f(int a, int b) {
    int diff = a - b;
    int less = a < b; /* if (a) */
    if (a > 0 && // check
        b > 0) // check
        return a;
    for (;;) puts("while (a)");
    for (; a < b; a++) // check
        b--;
    do {
        PNG_ASSERT(a); // check
    } while (b); // check
    return a ? b : diff; // check
}""",
    "a.cpp": """int Box::f(std::vector<int> all) {
    for (int one : all) p->n += one;
    while (p) // check
        p = p->next;
}""",
    "a.py": """def f(a, b):
    diff = a - b
    if a:  # check
        return [one for one in a if one]  # check
    elif b:  # check
        assert a  # check
    for one in a:
        raise AssertionError(one)
    return (a
        if b  # check
        else diff)""",
    "a.js": """function f(a, b) {
    const g = (c) => a - c;
    for (;;) g();
    assert.ok(a); // check
    while (a) // check
        a--;
    return a ? b : 0; // check
}""",
    "a.go": """package p
func f(a []int) {
    for _, one := range a {
        if one > 0 { // check
            one = <-c
        }
    }
    for i := 0; i < 3; i++ { // check
    }
    for ok { // check
    }
    for {
    }
}""",
    "A.java": """class A { int f(List<Integer> a, int b) {
    for (int one : a) b -= one;
    assert b > 0; // check
    Assert.assertTrue(b); // check
    return b > 1 ? b : 0; // check
} }""",
}


@pytest.mark.parametrize("file", SOURCES)
def test_a_check_is_found_by_the_syntax_tree(file):
    source = source_of(file, SOURCES[file].encode())
    lines = SOURCES[file].splitlines()
    found = [line for number, line in enumerate(lines, 1) if source.has_check(number)]
    assert found == [line for line in lines if line.endswith(" check")]


@pytest.mark.parametrize("file", SOURCES)
def test_a_file_is_parsed_as_its_suffix_says(file):
    assert source_of(file, SOURCES[file].encode()).function_at(3).short_name == "f"


@pytest.mark.parametrize(
    ("language", "condition", "opposite"),
    [
        ("c", "p->n < 3 && !q", "p->n >= 3 || q"),
        ("c", "std::size(a) == 0", "std::size(a) != 0"),
        ("python", "a is None or not b", "a is not None and b"),
        ("javascript", "a === b", "a !== b"),
        ("go", "ok", "!ok"),
        ("java", "a && (b || c)", "!a || (!b && !c)"),
    ],
)
def test_the_code_of_any_language_reads_and_negates_a_condition(tmp_path, language, condition, opposite):
    dialect = code_in(language, tmp_path, lambda _: b"").dialect
    assert dialect.name == dialect_named(language).name == language
    assert dialect.expression(condition).text == condition.encode()
    assert dialect.expression(condition + " )") is None
    assert dialect.negated(condition) == opposite
