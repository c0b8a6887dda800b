import binascii
import json
import random
import struct
import zlib
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.mutate import Mutator, differing_offsets, distance, looks_like, minimise

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
inputs = st.binary(max_size=80) | st.text('ab1 ,"\\u<>/[]{}\n', max_size=80).map(str.encode)
BODIES = (b"\x01\x00\x10\x07\x00\x02", b"\x90BOOM\x03\x81\x00\x11\xf2", b"\x05\x06\x07\x08\x09\xaa\xbb")


class Chunks:
    """A magic number, then records of a length, a body and its checksum."""

    def __init__(self, length, trailer, checksum):
        self.length, self.trailer, self.checksum = struct.Struct(length), struct.Struct(trailer), checksum

    def write(self, bodies):
        return b"\x89CK\x00" + b"".join(
            self.length.pack(len(body)) + body + self.trailer.pack(self.checksum(body)) for body in bodies
        )

    def read(self, data):
        bodies, at = [], 4
        while at + self.length.size <= len(data):
            start = at + self.length.size
            bodies.append(data[start : start + self.length.unpack_from(data, at)[0]])
            at = start + len(bodies[-1]) + self.trailer.size
        return bodies if self.write(bodies) == data else None


FORMATS = {
    "crc32": Chunks(">I", ">I", zlib.crc32),
    "adler32": Chunks("<H", "<I", zlib.adler32),
    "crc16": Chunks(">H", ">H", lambda body: binascii.crc_hqx(body, 0xFFFF)),
    "sum8": Chunks("<H", "B", lambda body: sum(body) % 256),
}


def sweep(data, count, focus=()):
    return [result for _, result in islice(Mutator(data, random.Random(0)).sweep(data, focus), count)]


@pytest.mark.parametrize("name", FORMATS)
def test_a_sweep_changes_and_resizes_records_that_stay_valid(name):
    form = FORMATS[name]
    valid = [bodies for result in sweep(form.write(BODIES), 600) if (bodies := form.read(result))]
    assert {len(bodies[1]) for bodies in valid if len(bodies) == 3} >= {8, 9, 11, 12}
    assert [BODIES[0], b"\x91" + BODIES[1][1:], BODIES[2]] in valid
    assert [BODIES[0], BODIES[2]] in valid


@pytest.mark.parametrize("name", FORMATS)
def test_mutations_of_mutations_stay_valid(name):
    form = FORMATS[name]
    pool = [form.write(BODIES)]
    mutator, rng = Mutator(pool[0], random.Random(1)), random.Random(2)
    for _ in range(1000):
        if form.read(result := mutator.mutate(rng.choice(pool))[1]):
            pool.append(result)
    assert len(set(pool)) > 200


@pytest.mark.parametrize("name", FORMATS)
def test_minimising_keeps_checksums_valid(name):
    form = FORMATS[name]
    small = minimise(form.write(BODIES), lambda batch: [b"BOOM" in b"".join(form.read(d) or []) for d in batch], 500)
    assert form.read(small) == [b"BOOM"]


def test_a_checksum_of_the_whole_file_is_mended():
    def sealed(body):
        return b"\x00PK\x01" + struct.pack("<H", sum(body)) + body

    results = sweep(sealed(b"".join(BODIES)), 300)
    assert sum(result == sealed(result[6:]) for result in results) > 100


def test_a_checksum_follows_a_length_that_is_set():
    form = FORMATS["crc32"]
    shorter = form.write([BODIES[1][:-1]])
    assert any(result[:-1] == shorter for result in sweep(form.write([BODIES[1]]), 300))


def test_a_sweep_of_text_comes_early_to_lengths_numbers_and_structure():
    data = json.dumps({"name": "n" * 70, "depth": [[1]], "size": 300}).encode()
    results = sweep(data, 400)
    assert {result.count(b"n") - 1 for result in results} >= {35, *range(62, 79), 140}
    for old, new in ((b"300", b"299"), (b"300", b"0"), (b"[[1]]", b"[1]"), (b'"size"', b'"name"'), (b"}", b"")):
        assert data.replace(old, new) in results


def test_a_name_is_resized_everywhere_and_a_series_counts_on():
    assert b"<item>x</item>".replace(b"item", b"ite") in sweep(b"<item>x</item>", 100)
    lines = [b"v%d = v%d\n" % (n + 1, n) for n in range(7)]
    assert b"".join(lines) in sweep(b"".join(lines[:6]), 100)


def test_a_focus_gets_every_value():
    data = random.Random(3).randbytes(2000)
    assert {result[1500] for result in sweep(data, 2500, [1500]) if len(result) == 2000} == set(range(256))


@pytest.mark.parametrize(
    ("held", "wanted"), [(b"\x12\x34", b"\x56\x78"), (b"\x34\x12", b"\x78\x56"), (b"4660", b"22136")]
)
def test_a_comparison_is_matched_however_the_input_spells_it(held, wanted):
    mutator = Mutator(b"\0\1" + held, random.Random(0))
    mutator.add_comparisons([(struct.pack("<I", 0x1234), struct.pack("<I", 0x5678))])
    assert ("match comparison", b"\0\1" + wanted) in islice(mutator.sweep(b"\0\1" + held), 200)
    assert b"\0\1" + wanted in {mutator.mutate(b"\0\1" + held)[1] for _ in range(1000)}


def test_constants_and_donors_find_their_way_in():
    mutator = Mutator(b"mode fast\n", random.Random(0))
    mutator.add_tokens([b"fast", b"careful"])
    mutator.add_donors([b"@@@@@@@@"])
    results = {mutator.mutate(b"mode fast\n")[1] for _ in range(2000)}
    assert b"mode careful\n" in results
    assert any(b"mode @@" in result for result in results)


@quick
@given(inputs)
def test_any_input_gives_the_same_new_inputs_for_the_same_seed(data):
    def walk():
        mutator, path = Mutator(data, random.Random(5)), [data]
        for _ in range(40):
            path.append(mutator.mutate(path[-1])[1])
            assert path[-1] != path[-2]
        return path

    assert walk() == walk()
    results = sweep(data, 300, [0, len(data)])
    assert len({data, *results}) == len(results) + 1


@quick
@given(inputs, st.integers(0, 60))
def test_minimising_keeps_the_failure_and_the_budget(data, budget):
    asked = []

    def still_fails(batch):
        asked.extend(batch)
        return [one.count(data[:1]) >= data.count(data[:1]) // 2 for one in batch]

    small = minimise(data, still_fails, budget)
    assert len(asked) <= budget
    assert still_fails([small]) == [True]


def test_minimising_text_keeps_its_nesting():
    def fails(data):
        try:
            return "boom" in str(json.loads(data))
        except ValueError:
            return False

    data = json.dumps({"rows": [{"id": n, "tags": ["a", "boom" if n == 17 else "b"]} for n in range(40)]}).encode()
    assert len(minimise(data, lambda batch: list(map(fails, batch)), 600)) < len(data) // 20


def test_distance_sees_past_an_insertion():
    assert distance(b"\x05hello world", b"\x07hello, my world") == 5
    assert differing_offsets(b"\x07hello, my world", b"\x05hello world") == [0, 6, 7, 8, 9]
    assert (differing_offsets(b"ab", b"abc"), differing_offsets(b"", b"a"), distance(b"", b"")) == ([1], [], 0)


def test_samples_are_told_by_magic_or_by_their_kind_of_text():
    assert looks_like(b"\x89CK\0\1\2", b"\x89CK\0\7")
    assert looks_like(b"\xef\xbb\xbf [1]", b'{"a":')
    assert not looks_like(b"\x7fELF\0\0", b"\x89CK\0\7")
    assert not looks_like(b"<a/>", b'{"a":')
    assert not looks_like(b"", b"words")
