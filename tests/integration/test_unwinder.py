"""What the unwinder's unit tests can't show from inside: its imports, its stack use, fuzzing."""

from pathlib import Path

from toolkit import BUILD, TESTS, build, fuzz, needs, profile, run

TOP = TESTS.parent
INCLUDES = ["-D_GNU_SOURCE", f"-I{TOP}/src", f"-I{TOP}/tracepoints"]
LIBRARY = BUILD / ".libs/libunwinder.a"


def test_calls_nothing_that_is_wrapped():
    imports = {line.split()[-1] for line in run("nm", "-u", LIBRARY).stdout.splitlines() if " U " in line}
    harmless = {"getauxval", "memcmp", "pthread_self", "strcmp", "strlen", "strstr", "syscall"}
    assert {name for name in imports if not name.startswith(("mc_", "_"))} <= harmless
    assert not [name for name in imports if name.endswith("_chk")]


def test_walks_within_a_kibibyte_of_stack():
    glib = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    graph = TESTS / "unit/call_graph.c"
    program = build(TESTS / "unit/test_walk.c", graph, LIBRARY, LIBRARY.with_name("libbase.a"), *INCLUDES, *glib, "-Wl,-z,now")
    assert "ok 1 /walk/stack-use" in run(program, "-p", "/walk/stack-use").stdout


def test_a_return_address_that_is_signed_with_the_pc():
    result = profile(build("unusual_frames.c"))
    (row,) = result.rows("copy", "signed_with_pc")
    assert "main" in result.names(row["stack"]) and "cut" not in row


def write_seeds(corpus):
    """A small library with every kind of DWARF table, and each of those tables alone."""
    small = ["-shared", "-nostdlib", "-fPIC", "-Wl,-z,noseparate-code", "-gz=none", "-g1"]
    Path("seed.c").write_text(
        "void use(void *);\n"
        "void plain(void) { use(0); use(0); }\n"
        "void realigned(int size) { _Alignas(64) char a[64], b[size]; use(a); use(b); }\n"
    )
    for section, flag in (".eh_frame", "-funwind-tables"), (".debug_frame", "-fno-asynchronous-unwind-tables"):
        library = build(Path.cwd() / "seed.c", *small, flag, name=f"{corpus}/library{section}")
        run("objcopy", f"--dump-section={section}={corpus}/only{section}", library, "copy")


@needs("clang")
def test_table_readers_survive_fuzzing():
    for reader in "cfi", "exidx", "mips", "unwind_tables":
        corpus = Path(f"corpus-{reader}")
        corpus.mkdir()
        write_seeds(corpus)
        fuzz(reader, 5000, corpus)
