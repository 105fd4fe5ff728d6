"""A program that goes unrecorded still runs, and the report gives the real cause or none."""

import re
import shutil
from pathlib import Path

import pytest
from toolkit import compile_text, needs, needs_root, record, report, run


def cause(*command, **how):
    result = report(record(*command, **how).trace)
    (warning,) = (warning for warning in result["warnings"] if "was not recorded" in warning)
    assert not result["complete"] and "--arena-size" not in warning
    return warning


def dying_early(how):
    """A program whose library does this in its constructor, which runs before ours."""
    constructor = f'#include <stdlib.h>\n__attribute__((constructor)) void early(void) {{ {how}; }}'
    library = compile_text("early", constructor, "-shared", "-fPIC")
    return compile_text("main", "int main(void) {}", "-Wl,--no-as-needed", library)


@pytest.mark.parametrize("name, banner, clue", [
    ("ld-musl-any.so.1", b"2.99", "musl"), ("ld-2.31.so", b"2.99", "older than 2.35"), ("ld.so", b"2.34", "older than 2.35"),
])
def test_another_libc_runs_without_the_preload(name, banner, clue):
    ours = re.search(r"interpreter: (.*)\]", run("readelf", "-l", "/bin/true").stdout)[1]
    loader = Path(shutil.copy(ours, name)).absolute()
    loader.write_bytes(re.sub(rb"(?<=release version )2\.\d\d", banner, loader.read_bytes()))
    text = '#include <stdlib.h>\nint main(void) { return getenv("LD_PRELOAD") != NULL; }'
    assert clue in cause(compile_text("main", text, f"-Wl,--dynamic-linker={loader}"))


@pytest.mark.parametrize("options", [[], ["--wait-children"]])
def test_a_crash(options):
    assert "signal 11" in cause(dying_early("*(volatile int *)8 = 0"), status=139, options=options)


def test_a_missing_library():
    program = dying_early("")
    Path("early").unlink()
    assert "dynamic loader" in cause(program, status=127)


def test_an_unknown_cause():
    assert "unknown" in cause("sh", "-c", '"$0"; true', dying_early("quick_exit(0)"))


@pytest.mark.parametrize("who", ["memcaller", "program"])
def test_being_switched_off(who):
    setting, program = ["env", "MEMCALLER_DISABLE=1"], dying_early("quick_exit(0)")
    warning = cause(program, user=setting) if who == "memcaller" else cause(*setting, program)
    assert "MEMCALLER_DISABLE" in warning


@needs_root
def test_another_ipc_namespace():
    assert "IPC namespace" in cause("unshare", "--ipc", "/bin/true")


@needs_root
def test_another_root_is_not_judged_by_our_files():
    Path("root/bin").mkdir(parents=True)
    shutil.copy(compile_text("main", "int main(void) {}", "-static"), "root/bin/true")
    assert "another root" in cause("chroot", "root", "/bin/true")


@needs("musl-gcc")
@pytest.mark.parametrize("start", ["./main", "env PATH=$PWD main", "./script"])
def test_a_child_on_musl_runs(start):
    compile_text("main", 'int main(void) { puts(getenv("LD_PRELOAD") ?: ""); }', compiler="musl-gcc")
    Path("script").write_text(f"#!{Path.cwd()}/main\n")
    Path("script").chmod(0o755)
    done = record("sh", "-ec", f"{start}; true")
    assert done.stdout == "\n" and any("musl" in warning for warning in report(done.trace)["warnings"])
