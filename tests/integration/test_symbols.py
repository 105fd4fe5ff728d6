"""From a recording to its names: after a rebuild, on another machine, and with a bundle."""

import ctypes.util
import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from toolkit import PROGRAMS, build, marked_line, needs, record, report, run

SOURCE = "named_calls.c"
STACK = [(name, marked_line(SOURCE, name)) for name in ("inner", "outer", "worker", "main")]
NO_BUILD_ID = "-Wl,--build-id=none"


def traced(program, *options):
    return record(program, options=["--track=copy", *options]).trace


def frames(result):
    (row,) = [row for row in result.rows("copy") if row["bytes"] == 1000]
    return result.frames(row["stack"])


def assert_named(*arguments):
    result = report(*arguments)
    assert [(frame["function"], frame["line"]) for frame in frames(result)[:4]] == STACK
    assert [frame["inlined"] for frame in frames(result)[:4]] == [True, True, False, False]
    assert result["warnings"] == []


def assert_unnamed_with_a_warning(*arguments):
    result = report(*arguments)
    assert [(frame["function"], frame["line"]) for frame in frames(result)[:2]] == [(None, None)] * 2
    assert any("named_calls" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "flags",
    [
        "-fuse-ld=gold",
        "-fno-pie -no-pie",
        "-flto",
        NO_BUILD_ID,
        pytest.param("-fuse-ld=lld", marks=needs("ld.lld")),
        pytest.param("-fuse-ld=mold", marks=needs("mold")),
    ],
)
def test_load_addresses(flags):
    assert_named(traced(build(SOURCE, *flags.split())))


def test_a_stripped_frame_is_a_module_and_an_offset():
    run("objcopy", "--strip-all", build(SOURCE), "bare")
    trace = traced("./bare")
    caller = frames(report(trace))[0]
    assert (caller["function"], Path(caller["module"]).name) == (None, "bare")
    assert run("addr2line", "-fe", "named_calls", hex(caller["offset"])).stdout.split()[0] == "inner"
    assert f"bare+{caller['offset']:#x}" in run("memcaller", "report", "--format=folded", trace).stdout
    assert_named(trace, "--debug-path=.")


def test_a_debug_link_with_no_build_id_is_checked():
    program = build(SOURCE, NO_BUILD_ID)
    run("objcopy", "--only-keep-debug", program, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", program)
    trace = traced(program)
    assert_named(trace)
    build(SOURCE, NO_BUILD_ID, "-Dworker=impostor", name="app.debug")
    assert frames(report(trace))[0]["function"] is None


@pytest.mark.parametrize("identity", ["-Wl,--build-id", NO_BUILD_ID])
def test_rebuilt_then_deleted(identity):
    program = build(SOURCE, identity)
    trace = traced(program)
    kept = Path("board" + str(program))
    kept.parent.mkdir(parents=True)
    shutil.copy2(program, kept)

    build(SOURCE, identity, "-Dworker=shirks")
    assert_unnamed_with_a_warning(trace)
    assert_named(trace, "--sysroot=board")
    program.unlink()
    assert_unnamed_with_a_warning(trace)


@needs("rustc")
@pytest.mark.parametrize("flags", ["-g", "-g -Csymbol-mangling-version=v0", "-Cstrip=debuginfo"])
def test_rust_names(flags):
    run("rustc", "-O", *flags.split(), PROGRAMS / "named_crate.rs")
    result = report(record("./named_crate", options=["--track=heap"]).trace)
    (row,) = [row for row in result.rows("heap") if row["bytes"] == 123_457]
    stack = result.frames(row["stack"])
    names = [re.sub("[<>]", "", frame["function"] or "") for frame in stack]
    fill = names.index("named_crate::shop::Basket::fill")
    assert names[fill + 1] == "named_crate::main"
    assert stack[fill]["line"] == (marked_line("named_crate.rs", "fill") if "-g" in flags.split() else None)


@needs("rustc")
@pytest.mark.parametrize("flags", ["-g", "-Cstrip=debuginfo", "-Cstrip=debuginfo -Csymbol-mangling-version=v0"])
@pytest.mark.parametrize("compiler", sorted({shutil.which("rustc", path=path) for path in (None, os.defpath)} - {None}))
def test_rusts_library_is_not_blamed(compiler, flags):
    run(compiler, "-O", *flags.split(), PROGRAMS / "rust_library.rs")
    trace = record("./rust_library", options=["--track=copy,heap"]).trace
    result = report(trace, "--focus=Apples|Pears")
    blamed = {result["frames"][row["blame"]]["function"] for row in result["rows"]}
    assert len(blamed) >= 2 and all(name.startswith(("<rust_library::", "<<rust_library::")) for name in blamed)
    assert "::::" not in run("memcaller", "report", trace, "--blame=.", "--top=0").stdout


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-g"),
        ("gcc", "-g0"),
        ("g++", "-g"),
        ("gcc", "-fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all"),
        pytest.param("clang", "-ffunction-sections -fuse-ld=lld -Wl,--icf=all", marks=needs("clang", "ld.lld")),
    ],
)
def test_folded_functions_are_all_named(compiler, flags):
    trace = record(build("folded_twins.c", *flags.split(), compiler=compiler), options=["--track=heap"]).trace
    shown = run("memcaller", "report", trace, "--focus=^called$").stdout
    assert re.search(r"1 x 777 B .* (never or called|called or never) ", shown)


@pytest.mark.skipif(not ctypes.util.find_library("debuginfod"), reason="needs libdebuginfod")
def test_a_silent_debuginfod_server_is_asked_once():
    library = build(SOURCE, "-s", "-shared", "-fPIC", "-Dmain=library_main", name="library.so")
    Path("host.c").write_text("int library_main(int, char **); int main(int c, char **v) { return !!library_main(c, v); }")
    trace = traced(build(Path("host.c").absolute(), "-s", library))
    with socket.create_server(("127.0.0.1", 0)) as server:
        settings = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
            "DEBUGINFOD_CACHE_PATH": str(Path("cache").absolute()),
            "DEBUGINFOD_TIMEOUT": "1",
            "no_proxy": "127.0.0.1",
        }
        assert run("memcaller", "report", trace, env=settings).stdout.count("debuginfod server failed") == 1
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("identity, options", [("-Wl,--build-id", []), (NO_BUILD_ID, ["--calls"])])
def test_a_bundle_needs_no_binary(identity, options):
    trace = traced(build(SOURCE, identity), *options)
    before = report(trace)
    assert re.search(r"addresses named +\S+/named_calls$", run("memcaller", "bundle", trace).stdout, re.MULTILINE)

    build(SOURCE, identity, "-Dworker=shirks")
    shutil.move(trace, "sent")
    assert report("sent") == before
    os.remove("named_calls")
    run("memcaller", "bundle", "sent")
    assert report("sent") == before
    assert_named(next(Path("sent").rglob("metadata")).parent)

    plugins = Path(shutil.which("memcaller")).parent.parent / "lib/babeltrace2/plugins"
    sink = ["-c", "sink.memcaller.callers", "-p", 'format="folded"']
    assert "main;worker;outer;inner;memcpy" in run("babeltrace2", f"--plugin-path={plugins}", "sent", *sink).stdout


def test_a_bundle_gains_the_names_that_its_maker_lacked():
    run("objcopy", "--strip-debug", build(SOURCE, name="full"), "named_calls")
    trace = traced("./named_calls")
    run("memcaller", "bundle", trace)
    os.remove("named_calls")
    assert [frame["function"] for frame in frames(report(trace))[:2]] == ["worker", "main"]
    assert_named(trace, "--debug-path=.")
    run("memcaller", "bundle", "--debug-path=.", trace)
    os.remove("full")
    assert_named(trace)


def test_a_damaged_bundle_gives_no_wrong_name():
    trace = traced(build(SOURCE))
    run("memcaller", "bundle", trace)
    os.remove("named_calls")
    for file in (trace / "memcaller-symbols").iterdir():
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)
    assert_unnamed_with_a_warning(trace)


def test_bundle_says_what_it_could_not_do():
    trace = traced(build(SOURCE))
    os.remove("named_calls")
    assert "named_calls: it was not found" in run("memcaller", "bundle", trace, status=1).stderr
    assert "TRACE" in run("memcaller", "bundle", status=2).stderr
    assert "absent" in run("memcaller", "bundle", "absent", status=2).stderr
    shutil.rmtree(trace / "memcaller-symbols")
    (trace / "memcaller-symbols").touch()
    assert "memcaller-symbols" in run("memcaller", "bundle", trace, status=2).stderr


def test_the_debug_log_explains_a_name():
    def log(name):
        run("memcaller", "report", trace, env={"MEMCALLER_DEBUG": name})
        return Path(name).read_text()

    program = build(SOURCE)
    trace, path = traced(program), re.escape(str(program))
    named = log("named")
    offset = re.search(rf"{path}\+(0x\w+) is inner at \S+{SOURCE}:{STACK[0][1]}, inlined", named)[1]
    assert re.search(rf"return address 0x\w+ of generation \d+: {path}\+{offset}\n", named) and f"tried {program}: it matches" in named
    build(SOURCE, "-O1")
    rebuilt = log("rebuilt")
    assert f"tried {program}: its build id differs" in rebuilt and f"{program}+{offset} is in no function" in rebuilt
    assert re.search(r"tried /usr/lib/debug/.build-id/\S+: No such file", rebuilt)
