"""Records on other architectures under qemu-user, and reports here. `make check-cross` runs all eight."""

import os
import re
import shutil
from pathlib import Path

import pytest
from toolkit import PROGRAMS, TESTS, build, marked_line, report, run

pytestmark = pytest.mark.thorough

CROSS = TESTS / "cross"
TOP = TESTS.parent
ARCHITECTURES = os.environ.get("MEMCALLER_CROSS", "mipsel s390x").split()
MIPS = [name for name in ARCHITECTURES if name.startswith("mips")]
PATCHED = {"mipsel", "mips64el", "arm64"}
VECTOR_CPUS = {
    "arm64": ["max,sve-default-vector-length=16", "max,sve-default-vector-length=64"],
    "riscv64": ["rv64,v=true,vext_spec=v1.0,vlen=128", "rv64,v=true,vext_spec=v1.0,vlen=512"],
}
SOURCE = "portable_stacks.c"
SLOW = 1500


class Target:
    def __init__(self, name, record_property):
        self.name = name
        self.record_property = record_property
        self.build = Path(self.script("toolkit").stdout.strip())
        self.sysroot = Path(self.script("sysroot").stdout.strip())
        self.triplet, self.qemu = self.shell('echo "$triplet $qemu"').split()

    def script(self, name, *arguments, **how):
        return run(CROSS / name, self.name, *arguments, timeout=SLOW, **how)

    def shell(self, command):
        prelude = '. "$0"; choose_target "$1"; choose_compiler; '
        return run("bash", "-c", prelude + command, CROSS / "targets.sh", self.name).stdout

    def found(self, feature, finding):
        self.record_property("feature", (self.name, feature, finding))

    def profile(self, *command, options=(), **how):
        finished = self.script("memcaller", "record", "-o", "trace", *options, "--", *command, **how)
        return finished, report("--sysroot", self.sysroot, "trace")

    def unit_test(self, name, *flags):
        """Builds a test of tests/unit with the compiler's default flags. Returns the command."""
        glib = self.shell("pkg-config --cflags --libs glib-2.0").split()
        fixed_fp = ["-ffixed-fp", "-fomit-frame-pointer", "-DMC_FIXED_FP"] if self.name in MIPS else []
        common = ["-O2", "-g", "-D_GNU_SOURCE", f"-I{TOP}/src", f"-I{TOP}/tracepoints", *flags]
        self.script("cc", *common, *fixed_fp, "-c", TESTS / f"unit/{name}.c", *glib)
        libraries = [self.build / f".libs/lib{part}.a" for part in ("unwinder", "base")]
        objects = [f"{name}.o", TESTS / "unit/call_graph.c", *libraries]
        self.script("cc", *common, "-o", name, *objects, *glib, "-Wl,-z,now")
        return [self.qemu, "-L", self.sysroot, Path.cwd() / name]


@pytest.fixture(params=ARCHITECTURES)
def target(request, record_property):
    return Target(request.param, record_property)


def check_stacks(profile):
    assert profile["complete"]
    for via, counts in {
        "in_bulk": (4100, 4100 << 20),
        "in_thread": (1000, 10000),
        "in_library": (30, 9000),
        "in_handler": (1, 77),
        "under_large_frame": (100, 300),
        "under_small_frame": (100, 500),
    }.items():
        assert profile.counts("copy", via) == counts, via
    for via in "in_bulk", "in_library", "under_small_frame":
        assert all("main" in profile.names(row["stack"]) for row in profile.rows("copy", via))
    for row in profile.rows("copy", "in_bulk"):  # several, where the loop was unrolled
        lines = [frame["line"] for frame in profile.frames(row["stack"][:2])]
        assert lines == [marked_line(SOURCE, "copy"), marked_line(SOURCE, "bulk")]
    assert profile.counts("heap", "allocate") == (100, 100000)
    assert profile.sum("live_bytes", "heap", "allocate") == 10000


def record_stacks(target, *options):
    target.script("cc", "-O2", "-g", "-pthread", "-o", "program", PROGRAMS / SOURCE)
    target.script("cc", "-O2", "-g", "-shared", "-fPIC", "-DLIBRARY", "-o", "library.so", PROGRAMS / SOURCE)
    finished, profile = target.profile(Path.cwd() / "program", Path.cwd() / "library.so", options=options)
    assert finished.stdout == "portable\n"
    check_stacks(profile)
    return profile


def check_vector_frames(target):
    target.script("cc", "-O2", "-g", "-o", "vectors", PROGRAMS / "unusual_frames.c")
    for cpu in VECTOR_CPUS[target.name]:
        shutil.rmtree("trace")
        profile = target.profile(Path.cwd() / "vectors", "vectors", env={"QEMU_CPU": cpu})[1]
        assert profile.counts("copy", "holds_vectors") == (10, 70)
        assert profile.counts("copy", "main") == (11, 81)


def test_totals(target):
    profile = record_stacks(target)
    target.found("Totals", "exact")
    inside_libc = [row for row in profile.rows("io", op="write") if row["bytes"] == len("portable\n")]
    if not inside_libc:
        assert target.name not in PATCHED
        assert any("libc" in warning for warning in profile["warnings"])
    target.found("Calls inside libc", "yes" if inside_libc else "no, and says so")
    if target.name in VECTOR_CPUS:
        check_vector_frames(target)


def test_calls(target):
    record_stacks(target, "--calls")
    target.found("Per call", "exact")


def test_record_script(target):
    Path("one.c").write_text(
        "#include <string.h>\nchar to[99], from[99];\n"
        "int main(int argc, char **argv) { return !memcpy(to, from, 41 + argc) + *to; }\n"
    )
    sysroot = target.script("record", "trace", "one.c").stdout.splitlines()[-1]
    assert report("--sysroot", sysroot, "trace").counts("copy", "main") == (1, 42)


def test_walks_with_default_flags(target):
    assert "/walk/proofs" in run(*target.unit_test("test_walk", "-DNO_ORACLE"), timeout=SLOW).stdout
    target.found("Fast path", "yes")


def test_samples(target):
    output = run(*target.unit_test("test_sample"), env={"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}, timeout=SLOW).stdout
    whole, total = re.search(r"(\d+) whole and \d+ wrong of (\d+)", output).groups()
    target.found("Samples walked", f"{int(whole) / int(total):.0%}")


@pytest.mark.parametrize("target", MIPS, indirect=True)
@pytest.mark.parametrize("flags", [["-O2"], ["-O0"], ["-Os", "-fno-pic", "-no-pie"]], ids=" ".join)
def test_mips_prologues_alone(target, flags):
    command = target.unit_test("test_walk", "-DNO_ORACLE", *flags)
    run(f"{target.triplet}-strip", "--remove-section=.pdr", command[-1])
    run(*command, "-p", "/walk/graphs", "-p", "/walk/proofs", timeout=SLOW)


def test_stripped_sqlite(target):
    script = """
        CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, price REAL);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
        INSERT INTO item SELECT i, printf('item %d', i * 7919 % 1000), i / 7.0 FROM n;
        CREATE INDEX by_name ON item(name);
        UPDATE item SET name = upper(name) WHERE id % 3 = 0;
        SELECT count(*) FROM (SELECT name, group_concat(price) FROM item GROUP BY name ORDER BY 2);
        VACUUM;
    """
    finished, profile = target.profile(target.sysroot / "usr/bin/sqlite3", ":memory:", stdin=script)
    assert finished.stdout == "1666\n"
    rows = [row for row in profile["rows"] if row["kind"] in ("copy", "fill", "heap")]
    whole = [row for row in rows if "cut" not in row]
    assert all(row["stack"] for row in rows)
    if target.name == "armhf":
        assert any("-funwind-tables" in warning for warning in profile["warnings"])
    else:
        assert len(rows) > 1000 and len(whole) >= 0.99 * len(rows)
    target.found("Whole stacks in sqlite3", f"{len(whole):,} of {len(rows):,}")


def test_generic_path_on_this_machine():
    stage = Path.cwd() / "stage"
    options = ["--disable-analysis", "--enable-generic-arch", "--enable-werror", f"--prefix={stage}", "CFLAGS=-O1"]
    run(TOP / "configure", *options, timeout=SLOW)
    run("make", "-j2", "install-exec", env={"MAKEFLAGS": ""}, timeout=SLOW)
    program = build(SOURCE)
    library = build(SOURCE, "-shared", "-fPIC", "-DLIBRARY", name="library.so")
    for trace, mode in ("totals", []), ("calls", ["--calls"]):
        assert run(stage / "bin/memcaller", "record", "-o", trace, *mode, "--", program, library).stdout == "portable\n"
        profile = report(trace)
        check_stacks(profile)
        assert any("libc wasn't patched" in warning for warning in profile["warnings"])
    assert "libgcc" in run(stage / "bin/memcaller", "doctor").stdout
