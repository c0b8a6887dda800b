"""What varies by itself is learned from two runs, and hides nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.experiment.noise import Noise

VARYING = {
    "time": (b"at 12:03:04 mean %d\n", b"at 12:03:05 mean %d\n", b"at 12:04:59 mean %d\n"),
    "address": (b"<Row at 0x7f01ab> %d\n", b"<Row at 0x7f9c00> %d\n", b"<Row at 0x7e1234> %d\n"),
    "id": (b"job qwzx done\n%d\n", b"job hjkl done\n%d\n", b"job bnmv done\n%d\n"),
    "padded": (b"took   9 ms: %d\n", b"took  12 ms: %d\n", b"took  11 ms: %d\n"),
    "lines": (b"ann\nbo\nsum %d\n", b"bo\nann\nsum %d\n", b"sum %d\nbo\nann\n"),
    "set": (b"{'a', 'b'} %d\n", b"{'b', 'a'} %d\n", b"{'b', 'a'} %d\n"),
    "time and order": (b"1.5 ann\n2.5 bo\n%d\n", b"3.5 bo\n4.5 ann\n%d\n", b"7.5 bo\n8.5 ann\n%d\n"),
}


@pytest.mark.parametrize("outputs", VARYING.values(), ids=VARYING)
def test_a_third_run_is_the_same_unless_its_result_differs(outputs):
    first, second, third = outputs
    noise = Noise()
    noise.learn(first % 60, second % 60)
    assert noise.steady(first % 60) == noise.steady(third % 60) != noise.steady(third % 61)


def test_a_line_that_is_all_clock_hides_no_line_that_is_all_result():
    noise = Noise()
    noise.learn(b"1767031234\n60\n", b"1767031235\n60\n")
    assert noise.steady(b"1767031236\n60\n") != noise.steady(b"1767031236\n61\n")


@given(st.binary(max_size=40), st.binary(max_size=40))
def test_a_steady_program_is_compared_byte_for_byte(output, other):
    noise = Noise()
    noise.learn(output, output)
    assert (noise.steady(output) == noise.steady(other)) == (output == other)
