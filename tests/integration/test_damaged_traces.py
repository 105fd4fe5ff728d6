"""Cut, damaged and odd traces are read as far as they go or refused, quickly, and never changed."""

import os
import random
import struct
from pathlib import Path

import pytest
from ctf import HEADER_SIZE, Trace
from toolkit import SEED, Report, compile_text, fuzz, needs, report, run

PACKETS, CALLS_EACH = 4, 50
GARBAGE_PLACES = dict(magic=0, stream=20, content=48, size=56, event=HEADER_SIZE, clock=HEADER_SIZE + 2)
READS_CTF2 = run("pkg-config", "--atleast-version=2.1", "babeltrace2", status=None).returncode == 0
each_format = pytest.mark.parametrize("ctf2", [False, True][: 1 + READS_CTF2], ids=lambda ctf2: "CTF 2" if ctf2 else "CTF 1.8")


def copies(image=1, ctf2=False):
    """Two streams of four packets. The second goes on after the first."""
    trace = Trace(ctf2=ctf2).start(image).end_packets()
    for cpu in (1, 2):
        for _ in range(PACKETS):
            for _ in range(CALLS_EACH):
                trace.own("copy", cpu=cpu, image=image, op=f"memcpy{cpu}", size=8, frames=[0x2001, 0x3001])
            trace.end_packets()
    return trace


def refusal(*paths):
    return run("memcaller", "report", *paths, status=2, timeout=20).stderr


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize(
    "packets, into", [(0, 2), (0, 1000), (2, 40), (2, HEADER_SIZE), (3, 1000)]
)
@each_format
def test_a_cut_stream_is_read_to_its_last_whole_event(packets, into, ctf2):
    trace = copies(ctf2=ctf2)
    folder = trace.write()
    event_size = len(trace.own("copy", cpu=1, op="memcpy1", frames=[1, 2]).open[1][0])
    os.truncate(folder / "channel_1", packets * len(trace.packets[1][0]) + into)
    before, scratch = contents(folder), Path("scratch").absolute()
    scratch.mkdir()
    result = Report(run("memcaller", "report", "--format=json", folder, env={"TMPDIR": str(scratch)}).stdout)
    assert result.sum("calls", "copy", op="memcpy1") == packets * CALLS_EACH + max(into - HEADER_SIZE, 0) // event_size
    assert result.sum("calls", "copy", op="memcpy2") == PACKETS * CALLS_EACH
    assert not result["complete"] and any("channel_1 is cut short" in warning for warning in result["warnings"])
    assert contents(folder) == before and not list(scratch.iterdir())


def test_ctf_2_is_read_or_refused_with_the_remedy():
    trace = copies(ctf2=True)
    for number, packets in enumerate((slice(3), slice(2, None))):
        trace.write(f"snapshots/{number}", packets)
    if READS_CTF2:
        result = report("snapshots")
        assert result["complete"] and result.sum("calls", "copy") == 2 * PACKETS * CALLS_EACH
    else:
        assert "babeltrace 2.1" in refusal("snapshots") and "--trace-format=ctf-1.8" in refusal("snapshots")


def test_a_tail_of_zeros_is_a_cut():
    folder = copies().write()
    os.truncate(folder / "channel_1", 1 << 20)
    result = report(folder)
    assert not result["complete"] and result.sum("calls", "copy") == 2 * PACKETS * CALLS_EACH


@pytest.mark.parametrize("size", [0, 3, 20, 500, 1500])
@pytest.mark.parametrize("ctf2", [False, True])
def test_cut_metadata_is_refused(size, ctf2):
    folder = copies(ctf2=ctf2).write()
    os.truncate(folder / "metadata", size)
    assert str(folder / "metadata") in refusal(folder)


@pytest.mark.parametrize(
    "text, words",
    [
        (b"/* CTF 1.8 */ trace { /* major", "cut short"),
        (b'/* CTF 1.8 */ env { host = "he', "cut short"),
        (b"/* CTF 1.8 */ trace { major = 1;", "cut short"),
        (b"/* CTF 1.8 */ nonsense = = 1;", "damaged"),
        (b'\x1e{"type": "preamble", "vers', "cut short"),
        (b'\x1e{"type": "preamble", "version": 2}\x1e[[}', "damaged"),
        (b"name: a Python package", "not CTF"),
    ],
)
def test_odd_metadata_is_explained(text, words):
    folder = copies().write()
    (folder / "metadata").write_bytes(text)
    assert words in refusal(folder)


@pytest.mark.parametrize("offset", GARBAGE_PLACES.values(), ids=GARBAGE_PLACES)
@pytest.mark.parametrize("packet", [0, 2])
@each_format
def test_garbage_in_a_stream_is_refused(packet, offset, ctf2):
    trace = copies(ctf2=ctf2)
    folder = trace.write()
    overwrite(folder / "channel_1", packet * len(trace.packets[1][0]) + offset, b"\xfe" * 8)
    message = refusal(folder)
    assert "damaged" in message and str(folder) in message


def test_a_wrong_index_and_stray_files_are_passed_over():
    folder = copies().write()
    (folder / "index").mkdir()
    entry = struct.pack(">7Q", 1 << 40, 8 * (folder / "channel_1").stat().st_size, 0, 0, 0, 0, 0)
    (folder / "index" / "channel_1.idx").write_bytes(struct.pack(">4I", 0xC1F1DCC1, 1, 0, len(entry)) + entry)
    (folder / "notes.txt").write_text("Recorded on the test bench.\n" * 10)
    os.mkfifo(folder / "pipe_0")
    os.symlink("..", folder / "loop")
    result = report(".")
    assert result["complete"] and result.sum("calls", "copy") == 2 * PACKETS * CALLS_EACH


def test_what_is_not_a_trace_is_named():
    folder = copies().write()
    Path("empty").mkdir()
    Path("notes.txt").write_text("hello")
    os.symlink(".", "empty/loop")
    for path in ("empty", "notes.txt", "absent"):
        assert path in refusal(folder, path)
    assert "TRACE" in refusal()


def test_a_recording_that_failed_stays_readable():
    copies().write("trace/ust/pid/first")
    os.truncate(copies().write("trace/ust/pid/second") / "metadata", 0)
    overwrite(copies(3).write("trace/ust/pid/third") / "channel_1", 0, b"junk")
    Path("trace/memcaller-notices").write_bytes(b"The disk filled up.\r\n[calls-abandoned] It stalled.\n\n" + bytes(100))
    for path, streams in (("trace", 3), ("trace/ust/pid/first", 2), ("trace/ust/pid/second", 0)):
        result = report(path)
        assert not result["complete"] and "The disk filled up." in result["warnings"]
        assert {"id": "calls-abandoned", "lossy": True, "text": "It stalled."} in result["diagnostics"]
        assert result.sum("calls", "copy") == streams * PACKETS * CALLS_EACH


@each_format
def test_packets_whose_times_overlap(ctf2):
    """Each packet ends after the next one's first events, and the last follows a loss."""
    trace = Trace(ctf2=ctf2).start().end_packets()
    for packet in range(PACKETS):
        trace.discarded = 7 * (packet == PACKETS - 1)
        for cpu in (1, 2) * CALLS_EACH:
            trace.own("copy", cpu=cpu, op="memcpy", size=8, frames=[0x2001])
        last = trace.now
        trace.now += 1000
        trace.end_packets().now = trace.begin = last
    result = report(trace.write())
    assert result.sum("calls", "copy") == 2 * PACKETS * CALLS_EACH
    assert not result["complete"] and any("14 events" in warning for warning in result["warnings"]), result["warnings"]


def test_overlapping_packets_without_lttngs_header():
    """Such packets can't be checked beforehand."""
    Path("bare").mkdir()
    Path("bare/metadata").write_text(
        "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = be; };"
        'env { domain = "ust"; }; clock { name = c; freq = 1000000000; };'
        "typealias integer { size = 64; } := word; typealias integer { size = 64; map = clock.c.value; } := time;"
        "stream { event.header := struct { time timestamp; };"
        "  packet.context := struct { word packet_size; word content_size; time timestamp_begin; time timestamp_end; }; };"
        'event { name = "lttng_ust_libc:malloc"; fields := struct { word size; word ptr; }; };'
    )
    words = [word for now in (10, 20, 30) for word in (7 * 64, 7 * 64, now, now + 15, now + 1, 50, now << 12)]
    Path("bare/stream_0").write_bytes(b"".join(word.to_bytes(8, "big") for word in words))
    assert report("bare").sum("bytes", "heap") == 150


@pytest.mark.parametrize("name, offset", [("metadata", 0), ("channel_0", 0), ("channel_0", HEADER_SIZE)])
@pytest.mark.parametrize("bad", [1, 2])
def test_one_bad_trace_does_not_stop_the_others(bad, name, offset):
    folders = [copies(image).write(f"traces/{image}") for image in (1, 2, 3)]
    overwrite(folders[bad - 1] / name, offset, b"\xfe" * 8)
    result = report("traces")
    assert result.sum("calls", "copy") == 2 * 2 * PACKETS * CALLS_EACH
    assert not result["complete"] and any(f"traces/{bad}" in warning for warning in result["warnings"])


@pytest.mark.fuzz
def test_random_damage_gives_a_report_or_an_error():
    dice = random.Random(SEED)
    folder = copies().own("totals", calls=1, sizes=[1], frames=[1]).own("process_end", rows=1).write()
    for path, intact in dice.choices(sorted(contents(folder).items()), k=60):
        for _ in range(dice.choice([1, 3, 20])):
            overwrite(path, dice.randrange(len(intact)), dice.randbytes(dice.choice([1, 1, 8, 100])))
        done = run("memcaller", "report", folder, status=None, timeout=20)
        assert done.returncode == 0 or (done.returncode == 2 and str(folder) in done.stderr), done.stderr
        path.write_bytes(intact)


@needs("clang")
def test_fuzz_the_check():
    corpus = Path("corpus")
    corpus.mkdir()
    for number, big_endian in enumerate((False, True)):
        trace = Trace(big_endian=big_endian).own("free").end_packets().own("free").end_packets()
        for form, metadata in enumerate((trace.metadata(), trace.metadata()[37:], trace.ctf2_metadata())):
            index = struct.pack(">4I", 0xC1F1DCC1, 1, 0, 56) + bytes(112)
            (corpus / f"{number}{form}").write_bytes(b"\xfe\xfe".join([metadata, b"".join(trace.packets[0]), index]))
    fuzz("trace_check", 8000, "-timeout=10", corpus)


@pytest.mark.parametrize("harm, words", [("abort()", "impossible"), ("raise(SIGSEGV)", "crashes"), ("for (;;) alarm_soon()", "never finishes")])
def test_a_decoder_that_dies_or_spins_costs_only_the_rest_of_its_trace(harm, words):
    """It fails at the same event each time, as on real garbage. The spin brings the watchdog's ticks forward."""
    source = f"""static void alarm_soon(void) {{ raise(SIGVTALRM); }}
    void bt_field_integer_unsigned_set_value(void *field, unsigned long long value) {{
        static void (*real)(void *, unsigned long long);
        if (value == 0xbadbadbad) {harm};
        (real ?: (real = dlsym(RTLD_NEXT, __func__)))(field, value);
    }}"""
    copies(1).write("traces/1")
    bad = copies(2).own("copy", image=2, op="memcpy", size=0xBADBADBAD).end_packets().own("module").write("traces/2")
    os.truncate(bad / "channel_0", (bad / "channel_0").stat().st_size - 8)
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    env = {"LD_PRELOAD": str(compile_text("harm", source, "-shared", "-fPIC")), "TMPDIR": str(scratch)}
    result = Report(run("memcaller", "report", "--format=json", "traces", env=env).stdout)
    assert any("traces/2 could not be read" in warning and words in warning for warning in result["warnings"])
    assert 2 * PACKETS * CALLS_EACH <= result.sum("calls", "copy") <= 4 * PACKETS * CALLS_EACH and not list(scratch.iterdir())
    assert words in run("memcaller", "diff", "traces/1", "traces/2", env=env, status=2).stderr
    assert words in run("memcaller", "bundle", "traces/2", env=env, status=2).stderr
