import pytest

from workbench.judge.native.padding import only_adds_room


@pytest.mark.parametrize(
    ("old", "new", "is_room"),
    [
        (b"char name[16];", b"char name[0x40]; /* roomy */", True),
        (b"#define SLACK 4", b"#define SLACK 400U", True),
        (b"p = malloc(n);", b"p = malloc(n + 64);", True),
        (b"p = malloc(n);", b"p = malloc(n + extra);", False),
        (b"char name[16];", b"char name[8];", False),
        (b"if (n < 4) return 0;", b"if (n < 8) return 0;", False),
        (b"c = name[1];", b"c = name[2];", False),
        (b"char name[16];\nn = 0;", b"char name[32];\nn = m;", False),
        (b"char name[16];", b"char name[16]; // as before", False),
    ],
)
def test_room_is_told_from_other_changes(old, new, is_room):
    assert only_adds_room([(old, new)]) is is_room
