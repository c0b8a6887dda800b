import dataclasses
from contextlib import closing

import pytest

from workbench.errors import BadInput, WorkbenchError
from workbench.facts.failure import Place
from workbench.runtime.debugger import run
from workbench.runtime.debugger.live import LiveLook, last_writer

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


def test_both_runs_stop_at_the_last_hit_and_show_their_values(look):
    assert [(stop.place, stop.hit) for stop in look.run_to(STORE)] == [(STORE, 3)] * 2
    table, c = look.variables()
    assert (table.expandable, c.name, c.crashing, c.passing, c.differs) == (True, "c", "50", "49", True)
    at, cells = look.expand(table.expression)
    assert (at.expression, at.crashing, at.passing) == ("table->at", "4", "3")
    assert [row.crashing for row in look.expand(cells.expression)][1] == "49 '1'"
    assert look.evaluate('table->at * 2 + sizeof "\\""').crashing == "10"
    assert "No symbol" in look.evaluate("absent").passing


def test_stepping_parts_the_runs(look):
    look.run_to(STORE)
    crashing, passing = look.step()
    assert (crashing.state, crashing.place, passing.state, passing.place.line) == ("failed", STORE, "stopped", 4)
    assert look.step("out").passing.place.function == "main"
    for _ in range(8):
        stops = look.step("into")
        assert stops.passing.state == "ended" or stops.passing.frames[0].in_tree
    assert (stops.passing.note, look.evaluate("c").crashing, look.evaluate("c").passing) == (
        "ended with status 0",
        "50",
        None,
    )


def test_a_given_hit_and_a_line_that_is_not_reached(look):
    look.run_to(STORE, 2)
    assert look.evaluate("table->at").crashing == "2"
    crashing, passing = look.run_to(Place("main.c", 17))
    assert (crashing.hit, passing.hit) == (0, 1)
    assert crashing.note == "failed with SIGABRT without reaching main.c:17"


def test_the_last_writer_is_found_off_the_stack(target):
    frames = last_writer(target, b"112", STORE, "table->at")
    assert [frame.place for frame in frames[:2]] == [Place("main.c", 5, "advance"), Place("main.c", 14, "main")]


def test_an_argument_is_written_by_its_own_call_even_if_its_slot_held_that_value(build_target):
    source = "void a(int x) {\n}\nvoid b(int y) {\n    return;\n}\nint main() {\n    a(7);\n    b(7);\n}\n"
    target = build_target({"main.c": source}, "gcc $FLAGS main.c -o program")
    frames = last_writer(target, b"", Place("main.c", 4), "y")
    assert [frame.place for frame in frames] == [Place("main.c", 3, "b"), Place("main.c", 8, "main")]


def test_asking_for_a_writer_leaves_the_runs_where_they_were(look):
    look.run_to(Place("main.c", 14), 2)
    stops = look.step()
    assert [frames[0].line for frames in look.last_writer("c")] == [11, 11]
    assert (look.evaluate("table->at").crashing, stops.crashing.place.line) == ("2", 15)
    with pytest.raises(BadInput, match="computed"):
        look.last_writer("c + 1")


def test_a_hang_is_interrupted(target, monkeypatch):
    monkeypatch.setattr(run, "RUN_SECONDS", 2)
    with closing(LiveLook(target, b"!")) as look:
        crashing, passing = look.run_to(STORE)
        assert (crashing.state, crashing.place.function, passing) == ("late", "main", None)


def test_the_preparing_line_sees_the_input(target):
    prepared = dataclasses.replace(target, prepare=f"printf 2 >>'{target.input_path}'")
    with closing(LiveLook(prepared, b"1")) as look:
        assert look.run_to(STORE).crashing.hit == 2


def test_a_lost_gdb_is_an_error_and_the_next_look_works(look, target):
    look.run_to(STORE, 1)
    for process in list(target.sandbox._live):
        process.kill()
        process.wait()
    with pytest.raises(WorkbenchError, match="gdb has ended"):
        for _ in range(1000):  # the sandbox's end takes a moment to reach gdb
            look.variables()
    assert look.run_to(STORE, 1).crashing.hit == 1
