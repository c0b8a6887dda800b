"""The pure parts: text, folding, drawings, diffs and colours of source."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.screen.staged import frame
from workbench.diffs import make_diff
from workbench.facts.contrast import Spread
from workbench.facts.failure import Access, Frame, Place
from workbench_widgets.correction_dialogs import escaped, unescaped
from workbench_widgets.listing import Listing
from workbench_widgets.panes.diff import first_change, hunks
from workbench_widgets.panes.drawings import draw_access, strip_plot
from workbench_widgets.panes.inputs import InputPair
from workbench_widgets.panes.stacks import stretches
from workbench_widgets.text import Span, decoded, plain, visible, width_of, wrap


@given(st.binary(max_size=200), st.integers(10, 60))
def test_wrapping_keeps_every_character_inside_the_width(data, width):
    lines = wrap([Span(decoded(data))], width)
    assert all(width_of(line) <= width and plain(line).isprintable() for line in lines)
    assert "".join(map(plain, lines)).replace(" ", "") == visible(decoded(data)).replace(" ", "")


@given(st.binary())
def test_a_typed_input_stands_for_exactly_its_bytes(data):
    assert escaped(data).isprintable()
    assert unescaped(escaped(data)) == data


def test_a_backslash_that_starts_no_escape_is_itself():
    assert unescaped(r'"é\u12\x4"') == '"é\\u12\\x4"'.encode()


@given(st.binary(max_size=80), st.binary(max_size=80), st.integers(8, 30))
def test_a_glance_at_an_input_fills_its_column_exactly(crashing, passing, width):
    pair = InputPair(crashing, passing)
    assert [width_of(pair.glance(side, width)) for side in (0, 1)] == [width, width]


def test_a_glance_shows_a_difference_that_is_deep_in_a_large_input():
    pair = InputPair(b"a" * 100_000 + b"X" + b"a" * 100_000, b"a" * 200_000)
    assert [span.text for span in pair.glance(0, 15) if "crashing" in span.style] == ["X"]


@given(st.lists(st.sampled_from([frame("a", 1), frame("b", 2), Frame(function="c")]), max_size=60))
def test_folding_loses_no_frame(frames):
    assert [index for start, end, _ in stretches(frames) for index in range(start, end)] == list(range(len(frames)))


@pytest.mark.parametrize(
    ("failing", "passing", "drawn"),
    [((8, 9), (1, 2, 3), "1 ●●●│✖✖ 9"), ((1, 3), (2, 3), ""), ((2**40,), (-1,), "-1 ●│✖ 1e12")],
)
def test_a_strip_is_drawn_only_where_there_is_a_boundary(failing, passing, drawn):
    spread = Spread(*(tuple((value, 1) for value in side) for side in (failing, passing)))
    assert plain(strip_plot(spread, 40)).strip() == drawn


@pytest.mark.parametrize(
    ("offset", "size", "drawn"),
    [(4, 1, "[░░░░]✖"), (-2, 1, "✖·[░░░░]"), (2, 4, "[░░✖✖]✖✖"), (1, 1, "[░✖░░]"), (9000, 4, "[░░░░]·····✖")],
)
def test_an_access_is_drawn_against_its_bounds(offset, size, drawn):
    assert plain(draw_access(Access(size=size, offset=offset, object_size=4), 60)[0]).split()[0] == drawn


def test_a_removed_line_that_looks_like_a_header_is_a_line():
    diff = make_diff({"a.c": (b"x\n-- a/b\ny\n", b"x\ny\n")})
    assert [(line.sign, line.text) for line in hunks(diff)[0]] == [(" ", "x"), ("-", "-- a/b"), (" ", "y")]
    assert first_change(diff) == Place("a.c", 2)


def test_a_line_has_the_same_colours_however_it_is_reached():
    data = b"/* a\n * return b;\n */\nint f(void)\n{\n\treturn 1;\r\n}\n" * 400
    in_order, jumping = Listing("a.c", data), Listing("a.c", data)
    expected = [in_order.spans(index) for index in range(len(in_order.lines))]
    assert [plain(spans) for spans in expected] == in_order.lines
    assert {span.style for span in expected[2101] if span.text} == {"italic comment"}
    for index in (2101, 5, 2799, 1000, 1001, 700):
        assert [span for span in jumping.spans(index) if span.text] == [span for span in expected[index] if span.text]
