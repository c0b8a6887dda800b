import random

import pytest

from workbench.mutate import Mutator, ways


def results(changes, data):
    return [change.applied_to(data) for change in changes]


def test_an_escape_is_spelled_in_other_ways_that_decode_alike():
    data = b"a%3C%3Cb"
    assert {b"a%3c%3cb", b"a%3c%3Cb", b"a<%3Cb", b"a%3C%3C%62"} <= {*results(ways.other_escapes(data), data)}


def test_a_word_outgrows_a_buffer_wherever_it_stands():
    data = b"let total = 1; put total"
    assert b"let totalllll = 1; put totalllll" in results(ways.longer_words(data, [8]), data)


@pytest.mark.parametrize("form", [b"%s,%s,7\n", b"GET /%s?%s", b"\x01\x00%s\x00%s\x00\xff"])
def test_words_that_fit_a_buffer_singly_do_not_together(form):
    data = form % (b"alpha", b"omicron")
    assert form % (b"alphaaaaa", b"omicronnn") in results(ways.longer_words(data, [10]), data)


def test_a_longer_series_is_still_referred_to_by_its_end():
    data = b"".join(b"step%d: step%d\n" % (at + 1, at) for at in range(4)) + b"run step4\n"
    assert results(ways.longer_series(data), data)[0].endswith(b"step12: step11\nrun step12\n")


def test_a_deep_nest_is_spelled_with_the_inputs_other_brackets():
    data = b'a = {"k": 1}; b = ' + b"[" * 300 + b"]" * 300
    spelled = {one[18:] for one in results(ways.other_nests(data), data)}
    assert {b"[ " * 300, b'{"k":' * 300, b'[{"k":' * 300} <= spelled


def test_a_path_climbs_another_way_in_every_place_and_at_its_old_length():
    data = b"\x12../out/readme.text\0\x12../out/readme.textPK"
    assert b"\x12a/../../out/e.text\0\x12a/../../out/e.textPK" in results(ways.other_paths(data), data)


def test_a_mark_is_dropped_or_repeated_wherever_its_text_stands():
    data = b"a;b c;d a;b"
    assert {b"ab c;d ab", b"a;;b c;d a;;b", b"a;;b c;;d a;;b"} <= set(results(ways.other_marks(data), data))


def test_an_input_goes_on_before_its_last_line_end():
    assert b"f(a \n" in results(ways.continuations(b"f(\n"), b"f(\n")


def test_the_mutator_takes_only_the_ways_that_it_is_given():
    data = b"../a%3C"
    made = list(Mutator(data, random.Random(0)).ways_round(data, ways.other_escapes, ways.other_paths))
    assert {name for name, _ in made} == {"respell escape", "respell path"}
    assert len({data, *(result for _, result in made)}) == len(made) + 1
