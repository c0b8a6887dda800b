"""However a report is pasted, it gives the same failure as the clean one."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.errors import BadInput
from workbench.reports import read_report
from workbench.reports.paste import FRAMES, LINE_CHARACTERS, REPORT_BYTES, decode_report

REPORTS = [
    ("freed", "gcc", "address"),
    ("stack", "clang", "address"),
    ("leak", "gcc", "address"),
    ("shift", "gcc", "undefined"),
    ("assert", "gcc", "address"),
    ("assert", "gcc", "address", ""),
]
PREFIXES = [
    "  ",
    "\t",
    "> ",
    "2031-04-05T06:07:08.1234567Z ",
    "[06:07:08] ",
    "12: ",
    "web-1  | ",
    "#9 1.52 ",
    "[INFO] ",
]
CHATTER = ["", "read 12 records", "#3 of 9 done", "warning: a.c:3: unused", "[bold]buf[i]", "connection timed out"]


@given(
    report=st.sampled_from(REPORTS),
    prefixes=st.lists(st.sampled_from(PREFIXES), max_size=3),
    chatter=st.lists(st.tuples(st.integers(0, 60), st.sampled_from(CHATTER)), max_size=6),
    colour=st.booleans(),
    fenced=st.booleans(),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "  \n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_pasting_changes_nothing(crash, report, prefixes, chatter, colour, fenced, line_end, encoding):
    lines = crash(*report).splitlines()
    for position, line in chatter:
        lines.insert(position, line)
    if colour:
        lines = [re.sub(r"^|runtime error:|$", "\x1b[1m\x1b[31m\\g<0>\x1b[0m", line) for line in lines]
    if fenced:
        lines = ["Hi, this crashes:", "```console", *lines, "```", "Thanks!"]
    pasted = line_end.join("".join(prefixes) + line for line in lines).encode(encoding)
    assert read_report(decode_report(pasted)) == read_report(crash(*report))


def test_the_sanitizers_own_colours(crash):
    coloured = crash("freed", options="color=always")
    assert "\x1b[" in coloured
    assert read_report(coloured).freed_at == read_report(crash("freed")).freed_at


def test_of_several_reports_the_first_crash_is_taken(crash):
    assert read_report(crash("leak") + crash("freed") + crash("stack")) == read_report(crash("freed"))


@given(data=st.data())
def test_a_cut_off_report_gives_the_frames_that_are_left(crash, data):
    text = crash("freed")
    cut = read_report(text[: data.draw(st.integers(text.index("READ"), len(text)))])
    whole, kept = read_report(text), max(len(cut.frames) - 1, 0)  # the last may have lost a digit
    assert (cut.kind, cut.frames[:kept]) == (whole.kind, whole.frames[:kept])


@given(report=st.sampled_from(REPORTS), edits=st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 40), st.text())))
def test_a_damaged_report_is_read_or_is_none(crash, report, edits):
    text = crash(*report)
    for start, length, replacement in edits:
        text = text[:start] + replacement + text[start + length :]
    failure = read_report(text)
    assert failure is None or failure.kind


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n" * (REPORT_BYTES + 1), "larger than 16 MiB"),
        (b"a\n" + b"x" * (LINE_CHARACTERS + 1), "line longer than 64 KiB"),
        (b"#1 0x1 in f a.c:1\n" * (FRAMES + 1), "more than 50,000 frames"),
    ],
    ids=["size", "line", "frames"],
)
def test_a_report_past_a_limit_is_refused(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode_report(data)
