import base64
import json
import re

import pytest
from msgspec.structs import replace

from tests.handover.conftest import NEW, OLD
from tests.support import commit_all
from tests.toolchains.trees import lay
from workbench.facts.exploration import Exploration
from workbench.handover.sarif import as_sarif


def test_the_flow_ends_at_the_trigger_and_the_fix_gives_the_patched_bytes(finished, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.c").write_bytes(OLD)
    [result] = json.loads(as_sarif(finished(tmp_path, "[a b](1){0}"), tmp_path))["runs"][0]["results"]
    steps = [one["location"]["physicalLocation"] for one in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [one["artifactLocation"]["uri"] for one in steps] == ["src/a.c", "%5Ba%20b%5D%281%29%7B0%7D.c"]
    assert r"\[a b\](1){{0}}" in result["message"]["text"]
    [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    start, length = replacement["deletedRegion"].values()
    assert OLD[:start] + base64.b64decode(replacement["insertedContent"]["binary"]) + OLD[start + length :] == NEW


def only_run(state):
    return json.loads(as_sarif(state, None))["runs"][0]


def test_a_rule_has_what_code_scanning_requires(finished, tmp_path):
    [rule] = only_run(finished(tmp_path))["tool"]["driver"]["rules"]
    assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert (rule["id"], rule["properties"]["security-severity"]) == ("heap-buffer-overflow", "8.0")


@pytest.mark.parametrize(("weakness", "name"), [("query", "sql-injection"), ("path", "path-traversal")])
def test_each_injection_has_a_rule_of_its_own(finished, tmp_path, weakness, name):
    state = finished(tmp_path)
    nodes = (replace(state.exploration.nodes[0], weakness=weakness),)
    run = only_run(replace(state, exploration=replace(state.exploration, nodes=nodes)))
    assert run["results"][0]["ruleId"] == run["tool"]["driver"]["rules"][0]["id"] == name


def test_paths_are_from_the_root_of_the_repository(finished, tmp_path):
    commit_all(lay(tmp_path, {"lib/src/a.c": ""}))
    (tmp_path / "lib/src/a.c").write_bytes(OLD)
    paths = re.findall(rb'"uri": "(.*?)"', as_sarif(finished(tmp_path / "lib"), tmp_path / "lib"))
    assert paths == [b"lib/plain.c", b"lib/src/a.c", b"lib/plain.c", b"lib/src/a.c"]


def test_a_failure_with_no_trigger_is_an_alert_at_its_own_frame(finished, tmp_path):
    [result] = only_run(replace(finished(tmp_path), exploration=Exploration()))["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 9}
    assert "codeFlows" not in result  # the schema refuses an empty one
