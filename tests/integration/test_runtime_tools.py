"""The runtime under ThreadSanitizer, and the readers of shared memory and of batches under libFuzzer."""

import os
from pathlib import Path

from toolkit import fuzz, made, needs, run

pytestmark = needs("clang")


def test_the_lock_free_parts_pass_thread_sanitizer():
    # ThreadSanitizer can't live with the widest address randomisation.
    done = run("setarch", os.uname().machine, "-R", made("tests/unit/tsan_runtime"), env={"TSAN_OPTIONS": "halt_on_error=1"})
    assert "ok 2 " in done.stdout


def test_the_shared_memory_reader_survives_fuzzing():
    fuzz("shm", 20000, "-max_len=600", "-len_control=0")


def test_the_batch_reader_survives_fuzzing():
    corpus, columns = Path("corpus"), bytes([2, 4, 0x81, 1, 6])
    # A zstd frame that states its size, and holds one block that isn't compressed.
    frame = b"\x28\xb5\x2f\xfd\x20" + bytes([len(columns), len(columns) << 3 | 1, 0, 0]) + columns
    corpus.mkdir()
    for flags, data in enumerate((columns, frame)):
        (corpus / str(flags)).write_bytes(bytes([3, flags, 2]) + b"+row calls\n" + data)
    fuzz("batch", 20000, corpus)
