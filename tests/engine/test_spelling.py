"""Values as people read them."""

from types import SimpleNamespace

import numpy as np
import pytest

from workbench.code.index import Code
from workbench.experiment.explanation import relation_at
from workbench.languages.c.spelling import located, speller
from workbench.languages.sites import Probe
from workbench.runtime.debugger.scope import Type
from workbench.runtime.wire import Hits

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


@pytest.mark.parametrize(("strays", "relation"), [(0, "at >= size"), (1, "at >= size"), (9, "None")])
def test_a_pair_is_plotted_only_if_it_parts_nearly_all_the_runs(strays, relation):
    site = SimpleNamespace(probes=[Probe(name, "number", INT, 1) for name in ("size", "noise", "at")])
    rows = [(size, size % 3, size) for size in range(2, 40)] + [(9, 0, 1)] * strays
    failing = [Hits(1, 1, np.array([row])) for row in rows]
    passing = [Hits(1, 1, np.array([(size, size % 3, size - 1)])) for size in range(2, 40)]
    assert str(relation_at(site, range(3), failing, passing)) == relation
