"""The same orders under pdb."""

from contextlib import closing

import pytest

from tests.engine.driving import opened
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts import debugging as order
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.runtime.debugger import run
from workbench.stages.debugging import Debugger

ROWS = b"""\
def second(row):
    cells = row.split(",")
    while row == "!":
        cells = []
    return cells[1]


def seconds(text):
    found = []
    for row in text.split():
        found.append(second(row))
    return found
"""
DRIVER = b"import sys, rows\nprint(rows.seconds(sys.stdin.read()))\n"
RETURN = Place("rows.py", 5, "second")


def session_for(tree, **job):
    (tree / "rows.py").write_bytes(ROWS)
    (tree / "driver.py").write_bytes(DRIVER)
    return opened(Job(src=str(tree), **job))


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with session_for(tmp_path_factory.mktemp("rows"), input=b"a,b c,d e", run="python3 driver.py") as session:
        session.step()
        yield session


def debugging(session, **opening):
    debugger = Debugger(session.state, session.lab, opening := order.Open(**{"place": RETURN} | opening))
    return closing(debugger), debugger.carry_out(opening)


def shown(sight):
    return {row.name: row.crashing for _, rows in sight.groups for row in rows}


def test_it_stops_at_the_last_hit_and_then_at_the_failure(session):
    opened_debugger, sight = debugging(session)
    with opened_debugger as debugger:
        assert (sight.stops[0].hit, shown(sight)["cells"]) == (3, "['e']")
        assert "IndexError" not in str(shown(sight)), "what cannot be read is left out"
        assert shown(debugger.carry_out(order.Select(1)))["found"] == "['b', 'd']"
        assert shown(debugger.carry_out(order.OnValue("fold", "found")))["[1]"] == "'d'"
        sight = debugger.carry_out(order.Go("continue"))
        assert (sight.stops[0].state, sight.stops[0].place, shown(sight)["row"]) == ("failed", RETURN, "'e'")
        with pytest.raises(BadInput, match="for C and C"):
            debugger.carry_out(order.OnValue("rewind", "row"))


def test_steps_breaks_and_the_prompt(session):
    opened_debugger, _ = debugging(session, place=Place("rows.py", 9))
    with opened_debugger as debugger:
        orders = order.Go("over"), order.Go("over"), order.Go("into"), order.RunTo(RETURN), order.Go("out")
        stops = [debugger.carry_out(one).stops[0] for one in orders]
        assert ([stop.place.line for stop in stops], stops[-1].note) == ([10, 11, 2, 5, 10], "returned 'b'")
        with pytest.raises(BadInput, match="no code"):
            debugger.carry_out(order.Break(Place("rows.py", 6)))
        debugger.carry_out(order.Break(Place("rows.py", 2), "',' not in row"))
        assert shown(debugger.carry_out(order.Go("continue")))["row"] == "'e'"
        assert debugger.carry_out(order.Prompt("p row * 2")).said == "'ee'\n"
        assert debugger.carry_out(order.Prompt("next")).stops[0].place.line == 3
        assert debugger.carry_out(order.Back()).stops[0].place.line == 2


def test_a_patched_program_is_stopped_at_the_line_where_it_now_is(session):
    patched = ROWS.replace(b'row.split(",")\n', b'row.split(",")\n    cells.append("")\n')
    opened_debugger, sight = debugging(session, diff=make_diff({"rows.py": (ROWS, patched)}))
    with opened_debugger as debugger:
        assert (sight.stops[0].place.line, sight.stops[0].hit, shown(sight)["cells"]) == (6, 3, "['e', '']")
        assert debugger.carry_out(order.Go("continue")).stops[0].note == "ended with status 0"


def test_a_hang_is_interrupted(session, monkeypatch):
    monkeypatch.setattr(run, "RUN_SECONDS", 1)
    opened_debugger, sight = debugging(session, data=b"!")
    with opened_debugger:
        assert (sight.stops[0].state, sight.stops[0].place.function) == ("late", "second")


def test_a_failure_that_a_test_runner_catches_is_stopped_at(tmp_path):
    test = b"import unittest, rows\nclass T(unittest.TestCase):\n    def test(self):\n        rows.seconds('x')\n"
    with session_for(tmp_path, input=test, input_name="test_it.py", run="python3 -m unittest @@") as session:
        session.step()
        opened_debugger, _ = debugging(session)
        with opened_debugger as debugger:
            stop = debugger.carry_out(order.Go("continue")).stops[0]
            assert (stop.state, stop.place) == ("failed", RETURN)
