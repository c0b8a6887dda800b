from workbench.mutate import compound


def results(changes, data):
    return [change.applied_to(data) for change in changes]


def test_a_self_reference_becomes_a_cycle():
    data = b"alias ls = list\nalias go = go\n"
    assert results(compound.detours(data), data) == [b"alias ls = list\nalias go = go2\nalias go2 = go\n"]


def test_an_escape_moves_into_a_string_on_either_side():
    data = b'a="x" %41 b="y"'
    assert {b'a="%41"  b="y"', b'a="x"  b="%41"'} <= {*results(compound.relocations(data), data)}


def test_long_words_grow_together_and_stay_the_same_word():
    data = b"first-long-name second-long-name first-long-name"
    first, second, again = results(compound.inflations(data, [100]), data)[0].split()
    assert (len(first), len(second), again) == (60, 60, first)


def test_a_longer_series_is_still_referred_to_by_its_end():
    data = b"".join(b"step%d: step%d\n" % (at + 1, at) for at in range(4)) + b"run step4\n"
    assert results(compound.escalations(data), data)[0].endswith(b"step12: step11\nrun step12\n")
