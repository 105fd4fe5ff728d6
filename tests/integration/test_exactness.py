"""Totals, per-call events and the slow walk agree, stack for stack, with a model of the program."""

import random
from collections import Counter
from pathlib import Path

import pytest
from toolkit import build, needs, profile, run

FUNCTIONS, THREADS, ROUNDS = 24, 3, 700
FRAMES = [
    "",
    "char gap[{size}]; KEEP(gap);",
    "KEEP(alloca(16 + state % 7 * 48));",
    "_Alignas(128) char gap[{size}]; KEEP(gap); KEEP(alloca(16 + state % 3 * 16));",
]
PROLOGUE = """
#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "keep.h"

static __thread char to[512], from[512];
static void *shared[64];
"""
EPILOGUE = f"""
static void *work(void *first)
{{
    for (uint32_t round = 0; round < {ROUNDS}; round++)
        f0((uintptr_t)first + round);
    return NULL;
}}

int main(void)
{{
    pthread_t threads[{THREADS}];

    for (uintptr_t i = 0; i < {THREADS}; i++)
        pthread_create(&threads[i], NULL, work, (void *)(i * {ROUNDS}));
    for (int i = 0; i < {THREADS}; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 64; i++)
        free(shared[i]);
}}
"""
# Any thread may free a block that went through the shared array.
ACTIONS = {
    ("copy", "memcpy"): "KEEP(memcpy(to, from, size));",
    ("fill", "memset"): "KEEP(memset(to, 1, size));",
    ("heap", "malloc"): "free(__atomic_exchange_n(&shared[state % 64], malloc(size), __ATOMIC_ACQ_REL));",
    ("heap", "calloc"): "KEEP(calloc(1, size));",
}


def next_state(state):
    return (state * 1664525 + 1013904223) % 2**32


class CallGraph:
    """Each function acts, then calls one of a few later functions, chosen by a random state."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.actions = [rng.choice(list(ACTIONS)) for _ in range(FUNCTIONS)]
        self.frames = [rng.choice(FRAMES).format(size=rng.randrange(1, 400)) for _ in range(FUNCTIONS)]
        self.callees = [
            [rng.randrange(caller + 1, min(caller + 6, FUNCTIONS)) for _ in range(3)] for caller in range(FUNCTIONS - 1)
        ] + [[]]

    def source(self):
        text = PROLOGUE
        for index in reversed(range(FUNCTIONS)):
            cases = "".join(f"case {n}: f{callee}(state); break;\n" for n, callee in enumerate(self.callees[index]))
            text += f"""
                KEEP_FUNCTION static void f{index}(uint32_t state)
                {{
                    state = state * 1664525 + 1013904223;
                    volatile size_t size = (state >> 8) % 500;
                    {self.frames[index]}
                    {ACTIONS[self.actions[index]]}
                    switch ((state >> 20) % 3) {{ {cases} }}
                    KEEP(to);
                }}
            """
        return text + EPILOGUE

    def expected(self):
        totals = Counter()
        for state in range(THREADS * ROUNDS):
            function, stack = 0, ()
            while function is not None:
                state, stack = next_state(state), (f"f{function}", *stack)
                key, size = (*self.actions[function], stack), (state >> 8) % 500
                totals[key, "calls"] += 1
                totals[key, "bytes"] += size
                totals[key, "live_bytes"] += size if key[1] == "calloc" else 0
                function = self.callees[function][(state >> 20) % 3] if self.callees[function] else None
        return +totals


def by_stack(result, describe):
    totals = Counter()
    for kind in ("copy", "fill", "heap"):
        for row in result.rows(kind, "f0"):
            for metric in ("calls", "bytes", "live_bytes"):
                totals[(kind, row["op"], describe(row["stack"])), metric] += row.get(metric, 0)
    return +totals


@pytest.mark.parametrize("seed, compiler", [(1, "gcc"), (2, "gcc"), (3, "clang")])
def test_random_call_graphs(seed, compiler):
    graph = CallGraph(seed)
    Path("graph.c").write_text(graph.source())
    program = build(Path("graph.c").absolute(), compiler=compiler)
    fast = profile(program)
    others = profile(program, options=["--calls"]), profile(program, env={"MEMCALLER_SLOW_WALK": "1"})

    def addresses(result):
        return by_stack(result, lambda stack: tuple(frame["offset"] for frame in result.frames(stack)))

    assert by_stack(fast, lambda stack: tuple(name for name in fast.names(stack) if name[1:].isdigit())) == graph.expected()
    for other in others:
        assert other["complete"] and addresses(other) == addresses(fast)


@needs("sqlite3")
def test_the_fast_path_equals_the_slow_walk_on_sqlite():
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<5000) SELECT count(DISTINCT hex(i)) FROM n"

    def rows(**environment):
        result = profile("sqlite3", ":memory:", query, options=["--track=copy,fill,heap"], env=environment)
        return Counter({
            (row["op"], *(frame["offset"] for frame in result.frames(row["stack"]))): (row["calls"], row["bytes"])
            for row in result["rows"]
        })

    fast = rows()
    assert len(fast) > 100 and fast == rows(MEMCALLER_SLOW_WALK="1")


@needs("strace")
def test_map_and_io_counts_match_strace():
    """The loader's own calls all come before the program's first, which opens its scratch file."""
    program = build("every_system_call.c")
    run("strace", "-qq", "-o", "log", program)
    log = Path("log").read_text().partition('"scratch"')[2]
    result = profile(program)
    for kind, op in [("map", op) for op in ("mmap", "munmap", "mprotect", "brk", "mremap", "madvise")] + [
        ("io", op) for op in ("read", "write", "readv", "writev", "sendmsg")
    ]:
        assert result.sum("calls", kind, op=op) == log.count(f"\n{op}("), op


def test_a_depth_limit_cuts_stacks_and_keeps_counts():
    result = profile(build("every_copy.c"), options=["--depth=1"])
    assert [result.names(row["stack"]) for row in result.rows("copy", "with_wcscpy")] == [["with_wcscpy"]]


@pytest.mark.parametrize("allocator", [None, "aligned_malloc.c"])
def test_samples_estimate_the_totals_within_their_error(allocator):
    flags = ["-Wl,--no-as-needed", build(allocator, "-shared", "-fPIC", "-fno-builtin")] if allocator else []
    result = profile(build("sampled_sizes.c", *flags), options=["--sample=8K"])
    assert not result["exact"]
    for kind, caller, calls, size in [
        ("copy", "copy_small", 200_000, 63), ("copy", "copy_rest", 200_000, 959),
        ("heap", "keep_block", 200_000, 200), ("heap", "drop_block", 200_000, 1000),
    ]:
        (row,) = result.rows(kind, caller)
        assert row["estimated"] and 0 < row["bytes_error"] < 0.04 * calls * size
        # Six standard errors: a sound sampler fails once in 500 million runs.
        assert abs(row["bytes"] - calls * size) < 6 * row["bytes_error"], caller
        assert abs(row["calls"] - calls) < 6 * row["bytes_error"] / size + 100, caller
    assert result.counts("copy", "copy_large") == (20, 20 << 20)
    assert not result.rows("heap", op="memalign")
    assert result.sum("live_bytes", "heap", "keep_block") == result.sum("bytes", "heap", "keep_block")
    assert result.sum("live_bytes", "heap", "drop_block") == 0


def test_per_call_mode_counts_nothing_of_the_tracers_own():
    result = profile("/bin/true", options=["--calls", "--track=copy,fill,heap,map,io"])
    assert result["complete"] and result["rows"] == []
