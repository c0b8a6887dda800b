import pytest

from workbench.facts.failure import Failure, Frame
from workbench.reports.paths import TreeIndex

FILES = {
    "main.c": "int main(void) {}",
    "assert.c": "void check(void) {}",
    "net/util.c": "void dial(void) {}",
    "disk/util.c": "void flush(void) {}",
    "include/string.h": "void *memcpy();",
    "café/menu.c": "void order(void) {}",
}


@pytest.fixture
def match(tmp_path):
    root = tmp_path / "tree"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (tmp_path / "secret.c").write_text("void leak(void) {}")
    (root / "secret.c").symlink_to(tmp_path / "secret.c")
    (root / "up").symlink_to(tmp_path)

    def first_frame(function, file):
        callers = [Frame(function="main", file="/ci/job/main.c", line=1, column=column) for column in (1, 2)]
        failure = Failure(kind="abort", frames=(Frame(function=function, file=file, line=1), *callers))
        frame = TreeIndex(root).match(failure).frames[0]
        return frame.file if frame.in_tree else None

    return first_frame


@pytest.mark.parametrize(
    ("function", "reported", "expected"),
    [
        ("dial", "/ci/job/net/util.c", "net/util.c"),
        ("made_by_a_macro", "/ci/job/build/../disk/util.c", "disk/util.c"),
        ("dial", "../net/util.c", "net/util.c"),
        ("dial", r"D:\job\net\util.c", "net/util.c"),
        ("order", "/usr/src/app/cafe\u0301/menu.c", "café/menu.c"),
        ("dial", "util.c", "net/util.c"),
        ("flush", "util.c", "disk/util.c"),
        ("inflate", "/build/other-library/main.c", None),
        ("memcpy", "/usr/include/string.h", None),
        ("check", "assert/assert.c", None),
        ("__interceptor_free", "main.c", None),
        ("leak", "../secret.c", None),
        ("leak", "up/secret.c", None),
    ],
)
def test_matching(match, function, reported, expected):
    assert match(function, reported) == expected
