import sys

import pytest

from benchmarks.measuring import measure, measure_program

MB = 10**6


def python(code):
    return [sys.executable, "-c", code]


def test_a_programs_peak_is_its_own_and_not_its_parents():
    held = b"x" * (200 * MB)

    output, cost = measure_program(python(f"print(len(b'x' * {60 * MB}))"))

    assert int(output) == 60 * MB
    assert 60 < cost.peak < len(held) / MB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset a peak")
def test_a_calls_rise_leaves_out_an_earlier_peak():
    len(b"x" * (200 * MB))

    _, cost = measure(lambda: len(b"x" * (60 * MB)))

    assert cost.rise == pytest.approx(60, abs=15)


def test_a_program_that_fails_is_reported_with_its_message():
    with pytest.raises(RuntimeError, match="failed:\nbroken"):
        measure_program(python("raise SystemExit('broken')"))
