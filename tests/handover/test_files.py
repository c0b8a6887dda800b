import json
import os
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from workbench.facts.cause import Cause, Mended
from workbench.facts.verdict import CHANGES, COMPLETE, CURED, UNBROKEN
from workbench.handover.files import write_handover
from workbench.handover.portable import handed_patch
from workbench.handover.report import report
from workbench.handover.result import schema
from workbench.handover.text import as_markdown

HOSTILE = "</pre><script>document.title='ran'</script><img src=x> [a](b) **b** @team ``` | &amp; \x1b[2J\n# h\n```"
PIECES = ["`", "```", "|", "\\", "*a*", "_a_", "<b>", "[a](b)", "![a](b)", "~~a~~", "\n", "\n\n", "# ", "- ", "1. "]
PIECES += ["http://a.invalid", "www.a.invalid", "a@b.invalid", "    ", "---", "> ", " ", "a", "&lt;"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_an_accepted_patch(finished, tmp_path):
    state = finished(tmp_path)
    written = write_handover(state, None, tmp_path / "out")
    assert sorted(written) == sorted((tmp_path / "out").glob("[!.]*"))
    assert (tmp_path / "out/fix.patch").read_bytes() == handed_patch(state)
    result = json.loads((tmp_path / "out/result.json").read_text())
    jsonschema.validate(result, schema("result"))
    jsonschema.validate(result["spec"], schema("spec"))
    assert (result["status"], result["cwe"], result["runs_to_patch"]) == ("accepted", "CWE-125", 40)
    assert [(one["line"], one["condition"]) for one in result["candidates"]] == [(4, "plain"), (2, "other"), (9, "")]


def test_without_a_patch_the_report_has_the_cause_and_the_witnesses(finished, tmp_path):
    state = finished(tmp_path)
    (tmp_path / "notes.md").write_text("mine")
    write_handover(state, None, tmp_path)
    write_handover(replace(state, patches=state.patches[:1], specs=state.specs[1:]), None, tmp_path)
    assert not (tmp_path / "fix.patch").exists()
    assert (tmp_path / "notes.md").read_text() == "mine"
    result = json.loads((tmp_path / "result.json").read_text())
    witness = result["rejected"][0]["gates"][1]["witness"]
    assert (result["status"], (tmp_path / witness["input"]).read_bytes()) == ("no-patch", b"\0")
    text = (tmp_path / "report.md").read_text()
    for expected in (
        "No patch passed",
        "**Cause:** Unknown",
        "Rejected (reported input): plain",
        "Rejected patches",
        witness["input"],
    ):
        assert expected in text


def test_the_report_opens_with_the_story_and_folds_away_the_rest(finished, tmp_path):
    for line in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b.invalid", "commit", "-m", "a"]):
        (tmp_path / "plain.c").write_text("int a;")
        subprocess.run(["git", "-C", tmp_path, *line], check=True, capture_output=True)
    commit = subprocess.check_output(["git", "-C", tmp_path, "rev-parse", "--short=12", "HEAD"], text=True).strip()
    shown, _, folded = as_markdown(report(finished(tmp_path), None)).partition("<details>")
    labels = re.findall(r"\*\*(.+?)\*\*", shown)
    assert labels == ["Input:", "Value:", "Cause:", "Failure:", CURED, UNBROKEN, COMPLETE, CHANGES, "Next:"]
    assert "`plain` is `4` (twin: `3`) at src/a.c:4" in shown
    for expected in (f"`{tmp_path.name}`", commit, "`./a @@`", "#0  plain  plain.c:9"):
        assert expected in folded and expected not in shown


def test_the_markdown_fits_a_pull_request_however_much_there_is(finished):
    state = finished("/tree", "x" * 30_000)
    text = as_markdown(report(replace(state, patches=(*state.patches[:1] * 20, state.accepted)), None))
    assert len(text) < 65_536
    assert "**Next:**" in text and "`report.html`" in text
    assert text.count("<details>") == text.count("</details>")


@pytest.mark.parametrize(("score", "conditions"), [(0.5, ["other", "plain", ""]), (0.1, ["other", "", "", "plain"])])
def test_without_a_patch_the_chain_comes_before_a_far_fetched_condition(finished, tmp_path, score, conditions):
    state = finished(tmp_path)
    specs = (state.specs[0], replace(state.specs[1], score=score))
    write_handover(replace(state, patches=state.patches[:1], specs=specs), None, tmp_path)
    result = json.loads((tmp_path / "result.json").read_text())
    assert [one["condition"] for one in result["candidates"]] == conditions


@pytest.mark.parametrize("handed_in", [False, True])
def test_the_cause_is_the_one_that_the_accepted_patch_mends(finished, tmp_path, handed_in):
    state = finished(tmp_path)
    if handed_in:
        state = replace(state, patches=(replace(state.accepted, spec=None),), specs=state.specs[1:])
        cause = Cause(state.exploration.trigger, "The patch mends another", "patch")
        state = replace(state, mended=Mended(state.accepted.diff, cause))
    write_handover(state, None, tmp_path / "out")
    for name in ("report.md", "report.html", "result.sarif"):
        assert ("The patch mends another" in (tmp_path / "out" / name).read_text()) == handed_in


@pytest.mark.parametrize("name", ["result", "spec"])
def test_the_published_schemas_are_current(name):
    published = (Path(__file__).parents[2] / f"docs/schemas/{name}.json").read_text()
    assert published == json.dumps(schema(name), indent=2) + "\n", f"run `workbench schema {name}` into that file"


@given(text=st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "".join(pieces) + "z"))
@example(text=HOSTILE)
def test_foreign_text_adds_no_markup_to_the_markdown(finished, text):
    def tags(text):
        html = MarkdownIt("gfm-like").render(as_markdown(report(finished("/tree", text), None)))
        return [tag for tag in Page(html).tags if tag != "code"]

    assert tags(text) == tags("plain")


def test_a_real_browser_shows_foreign_text_as_text(finished, tmp_path):
    write_handover(finished(tmp_path, HOSTILE), None, tmp_path)
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    browser = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    browser += [f"--user-data-dir={tmp_path}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    line = [*offline, *browser, "--dump-dom", (tmp_path / "report.html").as_uri()]
    dom = subprocess.run(line, capture_output=True, text=True, check=True, timeout=120).stdout
    page = Page(dom)
    assert not {"script", "img", "a", "link", "iframe"} & set(page.tags)
    assert page.tags.count("svg") == 2
    assert HOSTILE.replace("\x1b", r"\x1b") in page.text
    assert "The runs change sides between 3 and 4." in page.text
    assert not re.search(r"url\(|@import", dom)
