import base64
import json

from tests.handover.conftest import NEW, OLD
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
