"""The first screen gives each answer in docs/questions.md. test_accesses.py has the fifth."""

import pytest
from toolkit import TESTS, UNPRIVILEGED, build, needs_root, needs_sampling, run

PAGE = " ".join((TESTS.parent / "docs/questions.md").read_text().split())

EXAMPLES = [
    pytest.param("mail_room.cc", [], ["100 x 1 MiB", "send_parcels mail_room.cc:", "30,000 x 64 B"], id="memcpy"),
    pytest.param("fresh_buffers.cc", [], ["5 buffers of 34 MiB", "[fresh-buffers]", "store::read_document"], id="zeroing", marks=needs_sampling),
    pytest.param("worker_arenas.c", [], ["none made directly by your code", "[arena-growth]"], id="mprotect"),
    pytest.param("disk_benchmark.c", ["--kernel"], ["write_pass disk_benchmark.c:", "your write call"], id="kernel", marks=needs_root),
]


@pytest.mark.parametrize("source, options, answers", EXAMPLES)
def test_example(source, options, answers):
    user, arguments = ([], ["scratch"]) if options else (UNPRIVILEGED, [])
    screen = " ".join(run(*user, "memcaller", "run", *options, "--", build(source), *arguments).stderr.split())
    assert [answer for answer in answers if answer not in screen or answer not in PAGE] == []
