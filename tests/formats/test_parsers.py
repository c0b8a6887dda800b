"""Properties of the readers of foreign text: what was written is read back, and anything else breaks nothing."""

import contextlib
import html
import json
import shlex
import string
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.toolchains.trees import lay
from workbench.code.blanking import parsable, without_literals
from workbench.errors import BadInput
from workbench.experiment.cases.command import CommandLine
from workbench.facts.case import Expectation
from workbench.facts.model import Call
from workbench.judge.suite import _tap_results
from workbench.languages.managed import notes
from workbench.model import tools
from workbench.model.dialogue import calls_in
from workbench.project import issue
from workbench.project.quoted import commands_in
from workbench.project.suites import guessed_test
from workbench.reports import read_report, source_maps
from workbench.reports.escapes import unfolded
from workbench.reports.installed import is_copy
from workbench.reports.missing import advice
from workbench.reports.source_maps import Origin, map_of
from workbench.reports.versions import other_version
from workbench.settings import SETTINGS_BYTES, read_settings

DIGITS = string.ascii_uppercase + string.ascii_lowercase + "0123456789+/"
WORDS = st.text(string.ascii_letters + string.digits + " '\"$*é=-_.", min_size=1, max_size=8)
NAMES = st.text(string.ascii_lowercase, min_size=1, max_size=8)
PRINTABLE = st.characters(exclude_categories=["Cc", "Cs"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["file", "scripts", "test"]), inner),
    max_leaves=6,
)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=30).map("".join)


def vlq(number):
    value = abs(number) << 1 | (number < 0)
    digits = ""
    while value > 31:
        digits += DIGITS[value & 31 | 32]
        value >>= 5
    return digits + DIGITS[value]


def source_map(folder, mappings, sources=("a.ts",), encoding="utf-8"):
    (folder / "a.js.map").write_text(json.dumps({"sources": sources, "mappings": mappings}), encoding)
    return map_of(folder, "a.js")


@given(st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 500)), min_size=1, max_size=8))
def test_a_source_map_gives_back_each_place(tmp_path, places):
    steps = zip([(1, 1), *places], places, strict=False)
    mappings = ";".join("AA" + vlq(line - old[0]) + vlq(column - old[1]) for old, (line, column) in steps)
    found = source_map(tmp_path, mappings, ["a.ts", None], "utf-8-sig")
    assert [found.origin(at + 1, 5) for at in range(len(places))] == [Origin("a.ts", *place) for place in places]


@given(made_of("AAAA", "ADAA", "AADA", "AAAD", "ACAA", "g" * 9, ",", ";"), st.integers(1, 3))
def test_a_damaged_source_map_gives_a_real_place_or_none(tmp_path, mappings, line):
    origin = source_map(tmp_path, mappings, ["a.ts", None]).origin(line, 99)
    assert origin is None or (origin.file == "a.ts" and min(origin.line, origin.column) >= 1)


def test_files_past_their_limits(tmp_path, monkeypatch, workbench_home):
    monkeypatch.setattr(source_maps, "MAP_BYTES", 100)
    assert source_map(tmp_path, "AAAA;" * 20) is None
    (workbench_home / "config.toml").write_text("#" * (SETTINGS_BYTES + 1))
    with pytest.raises(BadInput, match="larger than 1 MiB"):
        read_settings()


@given(
    st.lists(WORDS, max_size=5),
    st.sampled_from(["$ {}", "me@box:~/a$ {}", "```sh\n{}\n```", "Run `{}` twice.", "$ \\ \n{}"]),
)
def test_a_quoted_command_keeps_its_words(words, form):
    command = commands_in(form.format(shlex.join(["./tool", *words])))[0]
    assert (command.program, list(command.arguments)) == ("./tool", words)


@given(st.binary(min_size=1, max_size=12))
def test_a_printed_input_keeps_its_bytes(data):
    spelled = "".join(f"\\x{byte:02x}" for byte in data)
    assert commands_in(f"$ printf '{spelled}' | ./tool")[-1].piped == data


@given(
    made_of("```", "~~~", "\n", "    ", "$ ", "`", "'", "\\", "|", "<<", "<<<", "<", "echo ", "printf ", "env ", "A=")
)
def test_any_issue_gives_only_usable_commands(text):
    for command in commands_in(text):
        assert "\0" not in command.settings + command.program + "".join(command.arguments)
    assert all(span in text for span in issue.spans(text))
    assert issue.expected_output(text) in text and issue.quoted_input(text) in text


@given(st.lists(NAMES, min_size=1, max_size=4), st.sampled_from(["```", "~~~~"]), NAMES)
def test_an_issues_block_and_attachment_are_found(lines, fence, name):
    body = "".join(f"{line}\n" for line in lines)
    text = f"I have attached {name}.bin.\n{fence}c\n{body}{fence}\nThanks"
    assert (issue.blocks(text), issue.attachments(text)) == ([body], [f"{name}.bin"])


@given(st.text(PRINTABLE), st.text(PRINTABLE))
def test_an_escaped_text_is_unfolded(first, second):
    text = f"{first}\n{second}<"
    assert f"\n{text}\n" in unfolded(json.dumps(text))
    assert text in unfolded(html.escape(text).replace("\n", "<br>"))


@given(
    made_of(
        *("\n", "==1== ", "Invalid read of size 4", "   at 0x1: f (a.c:2)", "   by 0x1: g (a.c:9)", "#0  0x1 in f ("),
        *(") at a.c:2", "#1 ", "Program received signal SIGSEGV", "WARNING: ThreadSanitizer: data race (pid=1)"),
        *("  Write of size 4 at 0x1 by thread T1:", "Previous ", "Segmentation fault", "9" * 5000, "\\n", "&lt;"),
    )
)
def test_any_text_like_valgrinds_or_gdbs_is_a_failure_or_none(text):
    failure = read_report(text)
    assert failure is None or (failure.kind and all(frame.line >= 0 for frame in failure.frames))


@given(st.sampled_from(["No module named '{}'", "Cannot find module '{}'", "fatal error: {}.h: No such file"]), WORDS)
def test_advice_holds_none_of_the_outputs_shell_syntax(tmp_path, form, name):
    assert "reboot" not in advice(tmp_path, form.format(f"{name}$(reboot);reboot"))
    assert "rows" in advice(tmp_path, form.format("rows"))


@given(JSON)
def test_any_package_json_gives_a_command_or_none(tmp_path, scripts):
    lay(tmp_path, {"package.json": json.dumps({"scripts": {"test": scripts}})})
    assert guessed_test("javascript", tmp_path, "") == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_projects_manifest_is_read_as_it_was_saved(tmp_path, encoding):
    (tmp_path / "go.mod").write_bytes("module a.b/rows\r\n".encode(encoding))
    (tmp_path / "pyproject.toml").write_bytes('name = "rows"\r\nversion = "2.0"\r\n'.encode(encoding))
    assert is_copy(tmp_path, "/go/pkg/mod/a.b/rows@v1.0.0/cell.go", "cell.go")
    assert other_version(tmp_path, "With rows 1.4") == "The report is about rows 1.4, and this tree is 2.0."
    (tmp_path / "pyproject.toml").unlink()
    (tmp_path / "package.json").write_bytes('{"version": "3.0.0", "name": "rows"}'.encode(encoding))
    assert other_version(tmp_path, "With rows 1.4").endswith("this tree is 3.0.0.")


@given(st.lists(st.tuples(NAMES, st.booleans()), max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_tap_gives_each_test_with_its_result(results, end):
    lines = [f"{'' if passed else 'not '}ok {at} - {name}" for at, (name, passed) in enumerate(results, 1)]
    assert list(_tap_results(end.join(["1..9", *lines, "not ok 9 - later # TODO", ""]))) == results


@given(NAMES, JSON, st.text(st.characters(exclude_characters="{}", exclude_categories=["Cs"])))
def test_a_models_calls_are_read_through_its_chatter(tool, arguments, chatter):
    [call] = calls_in(chatter + json.dumps({"calls": [{"tool": tool, "arguments": arguments}]}) + chatter)
    assert (call.tool, json.loads(call.arguments)) == (tool, arguments)


@given(JSON.map(json.dumps) | st.text())
def test_any_arguments_are_a_call_or_are_refused(arguments):
    with contextlib.suppress(BadInput):
        assert isinstance(tools.parsed(Call(tool="read", arguments=arguments), [tools.Read]).file, str)


@given(st.lists(JSON, max_size=4), made_of("E 1 2", "\n", " 9999999999 1", "V [1,", "]"))
def test_whatever_a_program_leaves_as_notes_is_read(values, noise):
    data = f'V [7, 1, ["number", 3, ""]]\nV {json.dumps([8, *values])}\n{noise}'.encode()
    assert notes.samples(data)[7].rows[0][0].number == 3
    assert notes.features(data).ndim == 1


@given(st.lists(NAMES, min_size=1, max_size=3), WORDS)
def test_a_respelled_word_reaches_the_program_as_it_is(words, new):
    line = shlex.join(["show", *words]).encode()
    _, start, end = CommandLine().of(line)[-1]
    changed = line[:start] + CommandLine().respelled(line[start:end], new.encode()) + line[end:]
    printed = subprocess.run(["sh", "-c", b'show() { printf "%s\\n" "$@"; }; ' + changed], capture_output=True)
    assert printed.stdout.decode().splitlines() == [*words[:-1], new]
    assert CommandLine().is_sound(changed)


@given(made_of("#if 0\n", "#ifdef A\n", "#else\n", "#endif\n", "{", "}", '"', "'", "/*", "*/", "//", "\\", "\n"))
def test_blanking_moves_no_byte_and_no_line(text):
    data = text.encode()
    for blanked in (parsable(data), without_literals(data)):
        assert list(map(len, blanked.split(b"\n"))) == list(map(len, data.split(b"\n")))


@given(st.integers(0, 255))
def test_an_expected_exit_status_is_read(status):
    assert Expectation.stated(f"exit {status}", "file").status == status
