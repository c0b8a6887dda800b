import dataclasses
from contextlib import closing

import pytest

from workbench.errors import BadInput, WorkbenchError
from workbench.facts.debugging import Break
from workbench.facts.failure import Place
from workbench.runtime.debugger import run
from workbench.runtime.debugger.live import LiveLook

MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include "table.h"
static void advance(struct table *table, int by) {
    table->at += by;
}
int main(int argc, char **argv) {
    FILE *in = argc > 1 ? fopen(argv[1], "r") : stdin;
    struct table *table = calloc(1, sizeof *table);
    int c;
    while ((c = fgetc(in)) != EOF) {
        while (c == '!')
            table->cells[0]++;
        advance(table, c - '0');
        store(table, c);
    }
    puts("^error,msg=\\"the program's own output\\"");
    return 0;
}
"""
TABLE = """\
#include "table.h"
void store(struct table *table, int c) {
    table->cells[table->at] = c;
}
"""
SOURCES = {"main.c": MAIN, "table.c": TABLE, "table.h": "struct table { int at; char cells[4]; };\nvoid store();"}
STORE = Place("table.c", 3, "store")


@pytest.fixture(scope="module", params=["gcc", "clang"])
def target(request, build_target):
    cc = f"{request.param} $FLAGS"
    line = f"{cc} -shared -fPIC table.c -o libtable.so && {cc} main.c -L. -ltable -o program"
    return build_target(SOURCES, line, modules=["libtable.so"], stdin=request.param == "clang")


@pytest.fixture
def look(target):
    with closing(LiveLook(target, b"112", b"111")) as look:
        yield look


def values(look, expression):
    [row] = look.evaluate(expression)
    return row.crashing, row.passing


def test_both_runs_stop_at_the_last_hit_and_show_their_values(look):
    look.go_to(STORE)
    assert [(stop.place, stop.hit) for stop in look.stops] == [(STORE, 3)] * 2
    table, c = look.variables()
    assert (table.expandable, c.name, c.crashing, c.passing, c.differs) == (True, "c", "50", "49", True)
    at, cells = look.expand(table.expression)
    assert (at.expression, at.crashing, at.passing) == ("table->at", "4", "3")
    assert [row.crashing for row in look.expand(cells.expression)][1] == "49 '1'"
    assert values(look, 'table->at * 2 + sizeof "\\""')[0] == "10"
    assert "No symbol" in values(look, "absent")[1]
    look.select(1)
    assert (look.stops[0].place_at(look.depth).function, "argc" in [row.name for row in look.variables()]) == (
        "main",
        True,
    )


def test_stepping_parts_the_runs(look):
    look.go_to(STORE)
    look.step("over")
    crashing, passing = look.stops
    assert (crashing.state, crashing.place, passing.state, passing.place.line) == ("failed", STORE, "stopped", 4)
    look.step("out")
    assert look.stops[1].place.function == "main"
    for _ in range(8):
        look.step("into")
        assert look.stops[1].state == "ended" or look.stops[1].frames[0].in_tree
    assert (look.stops[1].note, values(look, "c")) == ("ended with status 0", ("50", None))


def test_a_given_hit_and_a_line_that_is_not_reached(look):
    look.go_to(STORE, 2)
    assert values(look, "table->at")[0] == "2"
    look.go_to(Place("main.c", 17))
    assert [stop.hit for stop in look.stops] == [0, 1]
    assert look.stops[0].note == "failed with SIGABRT without reaching main.c:17"


def test_breaks_the_prompt_and_going_back(look):
    look.go_to(Place("main.c", 9))
    with pytest.raises(BadInput, match="No symbol"):
        look.toggle(Break(STORE, "absent > 1"))
    look.toggle(Break(STORE, "table->at == 2"))
    look.step("continue")
    assert (look.stops[0].place, values(look, "table->at")) == (STORE, ("2", "2"))
    assert look.prompt("print c + 1")[0].endswith("= 50\n")
    assert "Undefined command" in look.prompt("nonsense")[0]
    look.prompt("finish")
    assert look.run_to(Place("main.c", 5))
    assert values(look, "by") == ("2", "1")
    look.back()
    assert look.stops[0].place.function == "main"
    assert not look.run_to(Place("main.c", 9)), "it lies behind, so the runs start again"
    assert look.stops[0].place.line == 9
    with pytest.raises(BadInput, match="cannot be used"):
        look.prompt("python")


def test_rewinding_follows_a_value_through_an_argument_to_the_input(look):
    look.go_to(STORE)
    look.step("over")
    for expression, line, found in (
        ("table->at", 5, "table->at was written at main.c:5, in advance."),
        ("by", 14, "by was passed to advance at main.c:14."),
        ("c", 11, "c was written at main.c:11, in main."),
    ):
        assert (look.rewind(expression), look.stops[0].place_at(look.depth).line) == (found, line)
    assert values(look, "c")[0] == "50"
    look.rewind("c")
    look.rewind("c")
    assert values(look, "table->at")[0] == "0", "a write of the same value, '1', is a write too"
    assert "as the allocation left it: calloc at main.c:9" in look.rewind("table->at")
    with pytest.raises(BadInput, match="computed"):
        look.rewind("1 + argc")
    look.back()
    assert (look.stops[0].place.line, len(look.trail)) == (11, 5)


READER = """\
#include <stdlib.h>
#include <unistd.h>
static char *raw, *copy;
static int length_of(char *text) {
    if (!text[9])
        return 0;
    return text[9] - '0';
}
static void scribble(void) { volatile int junk[64]; for (int i = 0; i < 64; i++) junk[i] = 7; }
static int use(void) {
    int unset, length = length_of(copy);
    return length + unset;
}
int main(int argc, char **argv) {
    read(0, raw = malloc(16), 16);
    copy = realloc(raw, 32);
    scribble();
    return use();
}
"""


def test_rewinding_sees_a_return_a_copy_the_kernel_and_a_variable_that_was_never_set(build_target):
    target = build_target({"main.c": READER}, "gcc $FLAGS main.c -o program", stdin=True)
    with closing(LiveLook(target, b"abcdefghi9")) as look:
        look.go_to(Place("main.c", 12))
        assert look.rewind("unset").startswith("unset was never set")
        assert look.rewind("length") == "length was written at main.c:11, in use."
        assert look.rewind("length_of") == "length_of last returned at main.c:7."
        assert look.rewind("text[9]") == "text[9] was written by realloc at main.c:16."
        [source] = look.copy_sources(["copy", "raw"])
        assert look.rewind(source) == "((char *) raw)[9] came in from outside the program, through read at main.c:15."


def test_a_hang_is_interrupted(target, monkeypatch):
    monkeypatch.setattr(run, "RUN_SECONDS", 2)
    with closing(LiveLook(target, b"!")) as look:
        look.go_to(STORE)
        assert [(stop.state, stop.place.function) for stop in look.stops] == [("late", "main")]


def test_the_preparing_line_sees_the_input(target):
    prepared = dataclasses.replace(target, prepare=f"printf 2 >>'{target.input_path}'")
    with closing(LiveLook(prepared, b"1")) as look:
        look.go_to(STORE)
        assert look.stops[0].hit == 2


def test_a_lost_gdb_is_an_error_and_the_next_look_works(look, target):
    look.go_to(STORE, 1)
    for process in list(target.sandbox._live):
        process.kill()
        process.wait()
    with pytest.raises(WorkbenchError, match="gdb has ended"):
        for _ in range(1000):  # the sandbox's end takes a moment to reach gdb
            look.variables()
    look.go_to(STORE, 1)
    assert look.stops[0].hit == 1
