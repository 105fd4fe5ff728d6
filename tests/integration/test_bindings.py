"""Each wrapped function counts once, with the right size, by every way in."""

import pytest
from toolkit import build, marked_line, pkg_config, prefix, profile, record_with_lttng, report, run

WIDE = 4
COPIES = dict(
    memcpy=7, memmove=7, mempcpy=7, bcopy=7, memccpy=4, strcpy=11, stpcpy=11, strncpy=14, stpncpy=7, strcat=11,
    strncat=8, strdup=11, strndup=8, wmemcpy=7 * WIDE, wmemmove=7 * WIDE, wmempcpy=7 * WIDE, wcscpy=11 * WIDE,
    wcpcpy=11 * WIDE, wcsncpy=7 * WIDE, wcpncpy=7 * WIDE, wcscat=11 * WIDE, wcsncat=8 * WIDE, wcsdup=11 * WIDE,
)
FILLS = dict(memset=7, bzero=7, explicit_bzero=7, wmemset=7 * WIDE)
ALLOCATORS = ["malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "memalign", "valloc"]
NEWS = [
    f"new{array}{form}"
    for array in ("", "_array")
    for form in ("", "_sized", "_nothrow", "_aligned", "_aligned_sized", "_aligned_nothrow")
]
MAPS = dict(mmap=65536, mprotect=65536, madvise=65536, mremap=131072, munmap=131072, brk=65536)
TRANSFERS = dict.fromkeys(
    "write writev pwrite pwritev read readv pread preadv send recv recvfrom sendmsg recvmsg".split(), 30
) | dict(sendto=50, sendmmsg=40, recvmmsg=40)

# How a program is built, and how it is then recorded.
WAYS = ["preload totals", "preload calls", "preload lttng", "wrap lttng", "inline lttng", "wrap totals", "inline calls"]


def traced(way, source, *flags, compiler=None):
    binding, recording = way.split()
    bound = [] if binding == "preload" else pkg_config(f"memcaller-{binding}")
    program = build(source, *flags, *bound, compiler=compiler)
    if recording != "lttng":
        return profile(program, options=["--calls"] if recording == "calls" else [])
    preload = ["env", f"LD_PRELOAD={prefix()}/lib/libmemcaller-preload.so"] if binding == "preload" else []
    return report(record_with_lttng(*preload, program).trace)


def check_copies(result, renamed={}):
    for kind, sizes in (("copy", COPIES), ("fill", FILLS)):
        for name, size in sizes.items():
            rows = [(row["op"], row["calls"], row["bytes"]) for row in result.rows(kind, f"with_{name}")]
            assert rows == [(renamed.get(name, name), 1, size)], name
            assert result.names(result.rows(kind, f"with_{name}")[0]["stack"])[:2] == [f"with_{name}", "main"]


@pytest.mark.parametrize("way", WAYS)
def test_copies_and_fills(way):
    check_copies(traced(way, "every_copy.c", "-fno-builtin"))


@pytest.mark.parametrize("way", ["preload totals", "wrap lttng", "inline totals"])
def test_fortified_copies_count_as_their_plain_op_and_still_check(way):
    result = traced(way, "every_copy.c", "-D_FORTIFY_SOURCE=2")
    check_copies(result, renamed=dict(bcopy="memmove", bzero="memset"))
    overflow = run("memcaller", "record", "-o", "overflow", "--", "./every_copy", "x" * 100, status=134)
    assert "buffer overflow detected" in overflow.stderr


def check_allocations(result):
    for name in ALLOCATORS + NEWS:
        rows = result.rows("heap", f"with_{name}")
        counts = [(row["op"], row["calls"], row["bytes"], row["live_bytes"], row["temporary"]) for row in rows]
        assert counts == [("new" if name in NEWS else name, 1, 128, 0, 1)], name

    def totals(via, *metrics):
        return [result.sum(metric, "heap", via) for metric in metrics]

    assert totals("fails", "failed", "live_bytes") == [4, 0]
    assert totals("keeps_after_failed_realloc", "calls", "failed", "bytes", "live_bytes") == [2, 1, 300, 300]
    assert totals("grows_then_empties", "calls", "failed", "bytes", "live_bytes") == [3, 0, 5010, 0]
    assert totals("outlasts_another", "calls", "temporary", "peak_bytes", "live_bytes") == [2, 1, 40, 0]
    assert totals("makes_the_peak", "peak_bytes") == [3 << 20]
    assert result.counts("heap", "hands_over", "malloc") == (1, 70)
    assert result.sum("live_bytes", "heap", "hands_over", "malloc") == 0


@pytest.mark.parametrize("way", WAYS)
def test_allocations(way):
    check_allocations(traced(way, "every_allocation.cc"))


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so"])
def test_other_allocators(library):
    result = profile(build("every_allocation.cc", "-DWITHOUT_FAILURES", "-Wl,--no-as-needed", f"-l:{library}"))
    for name in ALLOCATORS + NEWS:
        assert result.counts("heap", f"with_{name}") == (1, 128), name
        assert result.sum("live_bytes", "heap", f"with_{name}") == 0, name


def overridden(result):
    return [name for name in ("malloc", "memcpy") if any(f"own {name}" in warning for warning in result["warnings"])]


def test_functions_that_the_program_overrides_are_named_with_a_remedy_that_works():
    own = build("own_functions.c", "-c", "-fno-builtin")
    program = build("call_sites.c", own)
    result = profile(program)
    assert not result.rows("heap", "main") and overridden(result) == ["malloc", "memcpy"]
    assert overridden(profile(program, options=["--track", "copy"])) == ["memcpy"]
    assert overridden(profile(build("call_sites.c", "-no-pie", "-fno-pie"))) == []

    result = traced("wrap totals", "call_sites.c", own)
    assert result.counts("heap", "main") == (2, 30) and overridden(result) == ["memcpy"]


def test_wrap_with_a_static_cplusplus_library():
    result = traced("wrap totals", "every_allocation.cc", "-static-libstdc++")
    assert [result.counts("heap", f"with_{name}") for name in NEWS] == [(1, 128)] * len(NEWS)


def check_system_calls(result):
    for kind, sizes in (("map", MAPS), ("io", TRANSFERS)):
        for name, size in sizes.items():
            assert result.counts(kind, f"with_{name}", name) == (1, size), name
    for name in ("bad_descriptor", "bad_vector"):
        assert (*result.counts("io", f"with_{name}"), result.sum("failed", "io", f"with_{name}")) == (1, 0, 1)


@pytest.mark.parametrize("way", WAYS)
def test_system_calls(way):
    result = traced(way, "every_system_call.c", "-D_FORTIFY_SOURCE=2")
    check_system_calls(result)
    assert result.counts("io", "with_stdio") == (1, len("buffered"))
    assert [result.sum("calls", "map", "with_large_block", op) for op in ("mmap", "munmap")] == [1, 1]


def test_without_patching_direct_calls_count_and_the_report_says_what_is_missing():
    result = profile(build("every_system_call.c"), options=["--no-patch"])
    check_system_calls(result)
    assert not result.rows("io", "with_stdio")
    assert result["complete"] and any("wasn't patched" in warning for warning in result["warnings"])


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++"])
def test_inline_headers_keep_call_sites_apart(compiler, level):
    flags = [level, "-Wall", "-Wextra", "-Werror", "-Wno-deprecated"]
    result = traced("inline totals", "call_sites.c", *flags, compiler=compiler)
    lines = {row["bytes"]: result.frames(row["stack"])[0]["line"] for row in result.rows("copy", "main")}
    # Only an optimiser sees that a size is constant.
    sites = dict(fixed=16, moved=48, first=30, second=40) | (dict(word=8) if level == "-O0" else {})
    assert lines == {size: marked_line("call_sites.c", mark) for mark, size in sites.items()}


@pytest.mark.parametrize("way", ["preload totals", "preload calls", "wrap lttng"])
def test_api(way):
    result = traced(way, "api_user.c", *pkg_config("memcaller"))
    by_scope = {}
    for row in result.rows("copy", "scoped"):
        by_scope[row.get("scope")] = by_scope.get(row.get("scope"), 0) + row["bytes"]
    assert by_scope == {"request 0": 2, "request 1": 4, "parse": 20, None: 50}

    pool = [result.sum(metric, "heap", "pooled", "pool_alloc") for metric in ("calls", "failed", "bytes", "live_bytes")]
    assert pool == [6, 1, 15, 9]
    assert result.sum("live_bytes", "heap", "pooled", "malloc") == 1000
    assert result.counts("copy", "pooled", "user_copy") == (1, 77)
    assert not any(result.rows(kind, "untraced") for kind in ("copy", "fill", "heap"))


def test_an_application_fires_a_tracepoint_and_only_wanted_calls_are_unwound():
    program = build("own_tracepoint.c", *pkg_config("memcaller-tracepoints"))
    assert run(program).stdout == "0\n"
    done = record_with_lttng(program, rule=["memcaller:*", "--filter", "size > 4096"])
    assert done.stdout == "1\n"
    assert report(done.trace).counts("copy", op="dma_copy") == (1, 10000)


def test_a_size_filter_keeps_the_names():
    program = build("every_copy.c", *pkg_config("memcaller-inline"))
    result = report(record_with_lttng(program, rule=["memcaller:*", "--filter", "size > 40"]).trace)
    callers = {result.names(row["stack"])[0] for row in result.rows("copy")}
    assert callers == {f"with_{name}" for name, size in COPIES.items() if size > 40}


def test_the_runtime_calls_no_function_that_it_counts():
    """It would record itself. The untraced allocators call the program's on purpose, and the tracer's calls are muted."""
    library = prefix() / "lib" / "libmemcaller-preload.so"
    counted = {*COPIES, *FILLS, *ALLOCATORS, *MAPS, *TRANSFERS, "free"}
    called = {line.split()[4].split("@")[0] for line in run("readelf", "-rW", library).stdout.splitlines() if " + " in line}
    assert called & counted == {"malloc", "calloc", "realloc", "free", "write", "sendmsg", "recvmsg"}
