"""The time that ranks callers is the program's own."""

from toolkit import build, profile


def test_time_off_the_cpu_lengthens_the_longest_call_and_no_total():
    (row,) = profile(build("stalled_copy.c"), options=["--track=copy"]).rows("copy", "main")
    assert row["max_ns"] > 390_000_000
    assert row["time_ns"] < row["max_ns"] / 4
