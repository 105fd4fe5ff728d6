"""The runtime under ThreadSanitizer, and the arena's reader under libFuzzer."""

import os

from toolkit import TESTS, build, fuzz, needs, run

TOP = TESTS.parent
READER = [TOP / "src/record/collector/reader.c", TOP / "src/record/collector/totals.c"]


def flags():
    glib = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    return ["-O1", "-D_GNU_SOURCE", f"-I{TOP}/src", f"-I{TOP}/tracepoints", *glib, "-lm"]


@needs("clang")
def test_the_lock_free_parts_pass_thread_sanitizer():
    sources = [source for folder in ("base", "runtime", "unwind") for source in (TOP / "src" / folder).glob("*.c")]
    program = build(TESTS / "unit/test_runtime.c", *sources, *READER, "-fsanitize=thread", *flags(), compiler="clang")
    # ThreadSanitizer can't live with the widest address randomisation.
    done = run("setarch", os.uname().machine, "-R", program, env={"TSAN_OPTIONS": "halt_on_error=1"})
    assert "ok 2 " in done.stdout


@needs("clang")
def test_the_arena_reader_survives_fuzzing():
    sanitizers = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    fuzzer = build(TESTS / "fuzz/fuzz_shm.c", *READER, *sanitizers, *flags(), compiler="clang")
    fuzz(fuzzer, 20000, "-max_len=600", "-len_control=0")
