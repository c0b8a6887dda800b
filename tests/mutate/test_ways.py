from workbench.mutate import compound


def results(changes, data):
    return [change.applied_to(data) for change in changes]


def test_a_self_reference_becomes_a_cycle():
    data = b"alias ls = list\nalias go = go\n"
    assert results(compound.detours(data), data) == [b"alias ls = list\nalias go = go2\nalias go2 = go\n"]


def test_an_escape_moves_into_a_string_on_either_side():
    data = b'a="x" %41 b="y"'
    assert {b'a="%41"  b="y"', b'a="x"  b="%41"'} <= {*results(compound.relocations(data), data)}


def test_an_escape_is_spelled_in_other_ways_that_decode_alike():
    data = b"a%3C%3Cb"
    assert {b"a%3c%3cb", b"a%3c%3Cb", b"a<%3Cb", b"a%3C%3C%62"} <= {*results(compound.respellings(data), data)}


def test_long_words_grow_together_and_stay_the_same_word():
    data = b"first-long-name second-long-name first-long-name"
    first, second, again = results(compound.inflations(data, [100]), data)[0].split()
    assert (len(first), len(second), again) == (60, 60, first)


def test_a_longer_series_is_still_referred_to_by_its_end():
    data = b"".join(b"step%d: step%d\n" % (at + 1, at) for at in range(4)) + b"run step4\n"
    assert results(compound.escalations(data), data)[0].endswith(b"step12: step11\nrun step12\n")


def test_a_deep_nest_is_spelled_with_the_inputs_other_brackets():
    data = b'a = {"k": 1}; b = ' + b"[" * 300 + b"]" * 300
    spelled = {one[18:] for one in results(compound.renestings(data), data)}
    assert {b"[ " * 300, b'{"k":' * 300, b'[{"k":' * 300} <= spelled


def test_a_path_climbs_another_way_in_every_place_and_at_its_old_length():
    data = b"\x12../out/readme.text\0\x12../out/readme.textPK"
    assert b"\x12a/../../out/e.text\0\x12a/../../out/e.textPK" in results(compound.climbs(data), data)


def test_an_input_goes_on_before_its_last_line_end():
    assert b"f(a \n" in results(compound.continuations(b"f(\n"), b"f(\n")


def test_values_get_their_optional_parts_and_paths_the_programs_own_files():
    data = b"2000-01-02 /a/b.txt"
    assert b"2000-01-02T10:20:30 /a/b.txt" in results(compound.longer_forms(data), data)
    assert results(compound.other_files(data, [b"word", b"old/c.log"]), data) == [b"2000-01-02 /a/old/c.log"]


def test_a_definition_and_its_use_change_together():
    data = b'use "key"; def "key"'
    assert b'use "key; def "key' in results(compound.in_step(data), data)
