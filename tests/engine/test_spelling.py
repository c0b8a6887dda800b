"""C values as people read them."""

import pytest

from workbench.code.index import Code
from workbench.languages.c.spelling import located, speller
from workbench.runtime.debugger.scope import Type

SOURCE = b"""
#define IS_OPEN 0x1
#define IS_DIRTY (1 << 2)
#define IDLE 0
#define BUSY 7
#define MAX_COUNT 9
#define MIN_COUNT 2
int f(struct file *file, int c, int state, int count) {
    return file->mode & IS_OPEN || file->mode & IS_DIRTY || c == '%' || state == IDLE || state != BUSY
        || count == MAX_COUNT || count == MIN_COUNT;
}
"""
INT, BYTE = Type("int", "int", 4, signed=True), Type("uint8_t", "int", 1)
COLOUR = Type("enum colour", "enum", 4, enumerators=(("NONE", 0), ("RED", 1), ("GREEN", 2)))
RIGHTS = Type("enum rights", "enum", 4, enumerators=(("READ", 1), ("WRITE", 2), ("RUN", 4)))


@pytest.mark.parametrize(
    ("expression", "type_", "value", "shown"),
    [
        ("text[i]", BYTE, 92, r"'\\'"),
        ("*text", BYTE, 200, "0xc8"),
        ("depth", BYTE, 50, ""),
        ("c", INT, 50, "'2'"),
        ("c", INT, -1, ""),
        ("colour", COLOUR, 2, "GREEN"),
        ("colour", COLOUR, 3, ""),
        ("rights", RIGHTS, 5, "READ|RUN"),
        ("file->mode", INT, 13, "IS_DIRTY|IS_OPEN|0x8"),
        ("state", INT, 7, "BUSY"),
        ("count", INT, 9, ""),
    ],
)
def test_a_value_has_a_name_only_where_the_code_gives_it_one(tmp_path, expression, type_, value, shown):
    code = Code(tmp_path, lambda _: SOURCE)
    spell = speller(code, code.source("a.c"), expression, type_)
    assert (spell(value) if spell else "") == shown


def test_an_address_may_lie_before_its_object_or_in_one_that_is_gone():
    assert located(16 << 32 | 0xFFFFFFFE) == "-2 of 16 bytes"
    assert located(1 << 62 | 16 << 32 | 4) == "+4 of 16 freed"
