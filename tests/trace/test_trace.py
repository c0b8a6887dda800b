"""From a fix to its trigger, with nothing built."""

import json
from contextlib import closing

import pytest

from tests.cli.conftest import QUERY, run
from tests.cli.test_repair import guard
from tests.samples.judge import load
from workbench import api
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts.corrections import AddInput, NameTrigger, SteerNode
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench_sessions.session import Session

FIX = guard(b"in->size - in->pos < 3")
ROUTES = {
    "in the function itself": "mask-runs",
    "an argument": "packet-options",
    "a field that another function reads": "page-grid",
    "a null pointer": "unit-convert",
    "a pointer that is freed again": "url-parts",
    "a leak, back to its allocation": "host-table",
    "a wider type": "clip-times",
    "a missing initial value": "cue-sheet",
    "an element's value, not its index": "sensor-log",
    "a size, past a check for null": "csv-quote",
    "a level that is no depth": "fader-levels",
}


@pytest.mark.parametrize("name", ROUTES.values(), ids=ROUTES)
def test_the_trigger_is_found(name):
    sample = load(name)
    found = api.trace(sample.folder / "src", (sample.folder / "fix.patch").read_bytes())
    assert sample.trigger.endswith(found["trigger"]["function"])
    assert {"name": "context", "verdict": "passed"}.items() <= found["gates"][2].items()


def test_another_language_is_traced(tmp_path):
    old = b"def pick(rows, at):\n    return rows[at]\n\n\n"
    old += b"def read(rows, text):\n    at = int(text)\n    return pick(rows, at)\n"
    (tmp_path / "rows.py").write_bytes(old)
    new = old.replace(b"    return pick", b"    if at >= len(rows):\n        return None\n    return pick")
    assert api.trace(tmp_path, make_diff({"rows.py": (old, new)}))["trigger"]["line"] == 2


def test_the_command_gives_the_chain_and_the_pairs(tmp_path):
    done = run(tmp_path, "trace", "--src", QUERY, "--patch", "-", "--json", "--pairs", "pairs", stdin=FIX.decode())
    chain = [place["function"] for place in json.loads(done.stdout)["chain"]]
    fires, fixed = map(json.loads, (tmp_path / "pairs").read_text().splitlines())
    assert (done.returncode, chain) == (0, ["hex_byte", fixed["function"]])
    assert fires["trigger_line"] and fires["vulnerable"] == fires["safe"]
    assert "in->pos < 3" in fixed["safe"] and "in->pos < 3" not in fixed["vulnerable"]


def test_a_fix_of_comments_has_nothing_to_trace():
    old = (QUERY / "query.c").read_bytes()
    with pytest.raises(BadInput, match="nothing to trace"):
        api.trace(QUERY, make_diff({"query.c": (old, b"/* A parser. */\n" + old)}))


def test_an_engineer_can_steer_it():
    with closing(Session.create(Job(src=str(QUERY), fix=FIX))) as session:
        session.step(), session.step()
        session.correct(SteerNode(function="hex_byte", action="prune"))
        assert session.finish().exploration.trigger.function != "hex_byte"
        assert session.correct(NameTrigger(place=Place("query.c", 47))).exploration.trigger.line == 47
        with pytest.raises(BadInput, match="only Explore"):
            session.correct(AddInput(data=b"%"))
