import pytest

from workbench.code.source import Source


@pytest.mark.parametrize(
    ("statement", "is_check"),
    [
        ("diff = a - b;", False),
        ("modify(a + b);", False),
        ("format = a * b; /* if it fits */", False),
        ("if (a + b > 9) return;", True),
        ("while (a - b) a--;", True),
        ("diff = a + b < 0 ? 0 : 1;", True),
        ("assert(a + b > a);", True),
    ],
)
def test_a_check_is_told_by_its_syntax_and_not_by_its_letters(statement, is_check):
    source = Source("p.c", f"void f(int a, int b)\n{{\n    {statement}\n}}\n".encode())
    assert source.has_check(3) == is_check
