"""The symbolizer alone, built with sanitizers: every address of many builds, against LLVM's."""

import ctypes.util
import http.server
import os
import random
import re
import threading
from pathlib import Path

import pytest
from toolkit import BUILD, PROGRAMS, SEED, build, fuzz, marked_line, needs, run

SOURCE = "named_calls.c"
INLINED_STACK = [(name, marked_line(SOURCE, name)) for name in ("inner", "outer", "worker")]


class Binary:
    """Remembers a build, so that its files can then be stripped, moved or replaced."""

    def __init__(self, path):
        self.path = Path(path).absolute()
        self.build_id = re.search(r"Build ID: (\w+)", run("llvm-readelf", "-n", path).stdout)[1]
        sections = run("llvm-readelf", "-SW", path).stdout
        start, size = (int(word, 16) for word in re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", sections).groups())
        self.addresses = range(start, start + size, 2)

    def ask(self, sysroot="", debug_path="", path=None, env=None):
        """Each address's frames as (function, file, line, artificial). Sets .warnings."""
        words = [BUILD / "tests/tools/symbolize", path or self.path, self.build_id, sysroot, debug_path]
        finished = run(*words, stdin="".join(f"{address:x}\n" for address in self.addresses), env=env)
        self.warnings = finished.stderr
        stacks = {}
        for line in finished.stdout.split("\n")[:-1]:
            address, function, file, number, artificial = line.split("\t")
            stacks.setdefault(address, []).append((function, file, int(number), artificial == "1"))
        return list(stacks.values())

    def stacks(self, **where):
        return [[(function, line) for function, _, line, _ in stack] for stack in self.ask(**where)]

    def functions(self, **where):
        return {function for stack in self.stacks(**where) for function, _ in stack} - {""}

    def assert_named(self, **where):
        assert INLINED_STACK in self.stacks(**where)
        assert self.warnings == ""

    def assert_agrees_with_llvm(self):
        asked = "".join(f"{address:#x}\n" for address in self.addresses)
        answers = run("llvm-symbolizer", "--functions=short", "-e", self.path, stdin=asked).stdout.split("\n\n")
        for address, ours, answer in zip(self.addresses, self.ask(), answers):
            places = [place.split(":")[:2] for place in answer.split("\n")[1::2]]
            theirs = [(os.path.normpath(file), int(line)) for file, line in places if line != "0"]
            assert [(os.path.normpath(file), line) for _, file, line, _ in ours if line] == theirs, hex(address)


def built(*flags, **how):
    return Binary(build(SOURCE, "-Wl,--build-id", *flags, **how))


def split_off(binary, debug_file, *flags):
    Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary.path, debug_file)
    run("objcopy", "--strip-all", *flags, binary.path)


pytestmark = needs("clang", "llvm-readelf", "llvm-symbolizer", "ld.lld", "mold")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_compilers_and_linkers(compiler, linker):
    binary = built(f"-fuse-ld={linker}", compiler=compiler)
    binary.assert_named()
    binary.assert_agrees_with_llvm()


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-fno-pie -no-pie"),
        ("gcc", "-O0"),
        ("gcc", "-g1"),
        ("gcc", "-flto"),
        ("clang", "-flto -fuse-ld=lld"),
        ("gcc", "-gdwarf-3"),
        ("gcc", "-gdwarf-4"),
        ("clang", "-gdwarf-4"),
        ("clang", "-gdwarf64"),
        ("clang", "-gline-tables-only"),
        ("gcc", "-gz=zlib"),
        ("gcc", "-gz=zlib-gnu"),
        ("gcc", "-Wl,--compress-debug-sections=zstd"),
        ("gcc", "-gsplit-dwarf"),
        ("gcc", "-gsplit-dwarf -gdwarf-4"),
    ],
)
def test_flags(compiler, flags):
    built(*flags.split(), compiler=compiler).assert_named()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_missing_dwo_file_gives_a_warning(compiler):
    run(compiler, "-O2", "-g", "-gsplit-dwarf", "-c", PROGRAMS / SOURCE, "-o", "part.o")
    run(compiler, "-Wl,--build-id", "part.o", "-o", "whole")
    binary = Binary("whole")
    binary.assert_named()
    os.remove("part.dwo")
    assert "worker" in binary.functions()
    assert "part.dwo" in binary.warnings


@needs("dwp", "llvm-dwp")
@pytest.mark.parametrize(
    "compiler, packer, flags",
    [
        ("gcc", "dwp", "-gdwarf-4"),
        ("clang", "dwp", "-gdwarf-4"),
        ("clang", "llvm-dwp", "-gdwarf-5"),
        ("clang", "llvm-dwp", "-ffunction-sections"),
    ],
)
def test_a_dwp_file_stands_for_its_dwo_files(compiler, packer, flags):
    for source, part in (("named_members.cc", "first.o"), (SOURCE, "second.o")):
        renamed = ["-Dmain=first_main"] if part == "first.o" else []
        run(compiler, "-O2", "-g", "-gsplit-dwarf", flags, *renamed, "-c", PROGRAMS / source, "-o", part)
    run("g++", "-Wl,--build-id", "first.o", "second.o", "-o", "whole")
    binary = Binary("whole")
    before = binary.ask()
    run(packer, "first.dwo", "second.dwo", "-o", "whole.dwp")
    os.remove("first.dwo")
    os.remove("second.dwo")
    assert binary.ask() == before
    os.renames("whole.dwp", "away/whole.dwp")
    assert binary.ask(debug_path="away") == before
    binary.assert_named(debug_path="away")

    intact, chance = Path("away/whole.dwp").read_bytes(), random.Random(5)
    for _ in range(3):
        Path("whole.dwp").write_bytes(bytes(byte if chance.randrange(200) else chance.randrange(256) for byte in intact))
        assert len(binary.ask()) == len(before)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_code_lends_no_name_or_line(linker):
    binary = built("-DWITH_DEAD_CODE", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}")
    stacks = binary.stacks()
    assert INLINED_STACK in stacks
    assert "never_called" not in binary.functions()
    assert {line for stack in stacks for function, line in stack if function == "_start"} == {0}


@pytest.mark.parametrize(
    "target, flags",
    [
        ("mips-linux-gnu", ""),
        ("mipsel-linux-gnu", ""),
        ("mips64-linux-gnuabi64", "-gz"),
        ("mips64el-linux-gnuabi64", ""),
        ("arm-linux-gnueabihf", "-mthumb"),
        ("aarch64_be-linux-gnu", ""),
        ("i386-linux-gnu", "-gz"),
        ("powerpc-linux-gnu", "-gz"),
        ("powerpc64le-linux-gnu", ""),
        pytest.param("powerpc64-linux-gnu", "", marks=needs("powerpc64-linux-gnu-ld")),
    ],
)
def test_other_word_sizes_and_byte_orders(target, flags):
    # lld can't make the function descriptors of big-endian 64-bit PowerPC.
    linker = "powerpc64-linux-gnu-ld" if target == "powerpc64-linux-gnu" else "ld.lld"
    run("clang", f"--target={target}", "-O2", "-g", "-fPIC", *flags.split(), "-c", PROGRAMS / SOURCE, "-o", "part.o")
    compression = ["--compress-debug-sections=zlib"] if flags == "-gz" else []
    run(linker, "-shared", "--build-id", *compression, "part.o", "-o", "library.so")
    binary = Binary("library.so")
    binary.assert_named()
    binary.assert_agrees_with_llvm()

    with_dwarf = [stack[-1][0] for stack in binary.stacks()]
    run("llvm-objcopy", "--strip-debug", binary.path)
    assert [stack[-1][0] for stack in binary.stacks()] == with_dwarf


@pytest.mark.parametrize(
    "compiler, flags", [("g++", ""), ("g++", "-flto"), ("g++", "-gdwarf-4 -fdebug-types-section"), ("clang++", "")]
)
def test_cxx_names_are_qualified(compiler, flags):
    binary = Binary(build("named_members.cc", "-Wl,--build-id", *flags.split(), compiler=compiler))
    stacks = [[function for function, _ in stack] for stack in binary.stacks()]
    fill, pack, step = next(stack for stack in stacks if len(stack) == 3)
    assert fill == "shop::Basket<int>::fill(int)"
    assert pack.startswith("shop::(anonymous namespace)::Clerk::pack")
    assert re.match(r"shop::order\(char const\*\)::.*::operator\(\)", step)


def test_only_wrappers_are_artificial():
    binary = Binary(build("named_members.cc", "-Wl,--build-id", "-D_FORTIFY_SOURCE=2"))
    assert {frame[0] for stack in binary.ask() for frame in stack if frame[3]} == {"memcpy"}


@pytest.mark.parametrize("place", ["named_calls.debug", ".debug/named_calls.debug", "elsewhere/named_calls.debug"])
def test_debug_link(place):
    binary = built()
    split_off(binary, place, f"--add-gnu-debuglink={place}")
    binary.assert_named(debug_path="absent:elsewhere")


def test_a_debug_link_to_another_build_is_not_followed():
    binary = built()
    split_off(binary, "named_calls.debug", "--add-gnu-debuglink=named_calls.debug")
    built("-Dworker=impostor", name="named_calls.debug")
    assert binary.functions() == set()


@pytest.mark.parametrize("layout", ["{}/.build-id/{}/{}.debug", "{}/any name"])
def test_debug_path_by_build_id(layout):
    binary = built()
    split_off(binary, layout.format("debug", binary.build_id[:2], binary.build_id[2:]))
    assert binary.functions() == set()
    binary.assert_named(debug_path="debug")
    binary.path.unlink()
    binary.assert_named(debug_path="debug")


@pytest.mark.parametrize("recorded", ["/lib/app", "{}/root/lib/app", "/moved/root/lib/app"])
def test_sysroot(recorded):
    binary = built()
    link = "root/usr/lib/debug/lib/app.debug"
    split_off(binary, link, f"--add-gnu-debuglink={link}")
    os.makedirs("root/opt")
    binary.path.rename("root/opt/app")
    os.symlink("/opt", "root/lib")
    binary.assert_named(sysroot="root", path=recorded.format(Path.cwd()))


@needs("dwz")
@pytest.mark.parametrize("version", [[], ["-5"]], ids=["GNU", "DWARF 5"])
def test_dwz_with_shared_declarations(version):
    binary, sibling = (Binary(build("named_members.cc", "-Wl,--build-id", name=name)) for name in ("one", "other"))
    before = binary.ask()
    run("dwz", *version, "-m", "shared.debug", "-r", binary.path, sibling.path)
    assert binary.ask() == before


@needs("dwz")
@pytest.mark.parametrize("version", [[], ["-5"]], ids=["GNU", "DWARF 5"])
def test_dwz(version):
    binary = built()
    built("-O1", name="sibling")
    run("dwz", *version, "-m", "shared.debug", "-r", binary.path, "sibling")
    binary.assert_named()

    os.mkdir("away")
    os.rename("shared.debug", "away/shared.debug")
    binary.assert_named(debug_path="away")

    others = [built("-Dinner=impostor", level, name=level[1:]).path for level in ("-O1", "-O2")]
    run("dwz", *version, "-m", "shared.debug", *others)
    assert "worker" in binary.functions() and "impostor" not in binary.functions()
    assert "shared.debug" in binary.warnings


@needs("xz")
def test_mini_debug_info():
    binary = built("-rdynamic")
    run("objcopy", "--only-keep-debug", binary.path, "mini")
    run("objcopy", "--strip-all", "--keep-symbol=worker", "mini")
    run("xz", "mini")
    run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", binary.path)
    assert {"worker", "main"} <= binary.functions()


def test_a_symbol_names_only_what_it_covers():
    binary = built("-rdynamic")
    before = [stack[-1][0] for stack in binary.stacks()]
    run("strip", binary.path)
    after = [stack[-1][0] for stack in binary.stacks()]
    assert "main" in after and "worker" not in after
    assert all(name in ("", right) for name, right in zip(after, before))


@pytest.mark.skipif(not ctypes.util.find_library("debuginfod"), reason="needs libdebuginfod")
def test_debuginfod_only_when_set_up():
    binary = built()
    split_off(binary, f"buildid/{binary.build_id}/debuginfo")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = {"DEBUGINFOD_CACHE_PATH": str(Path("cache").absolute()), "no_proxy": "127.0.0.1"}
        try:
            assert binary.functions(env=settings) == set()
            binary.assert_named(env=settings | {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"})
        finally:
            server.shutdown()


@pytest.mark.parametrize("tags", [90, 600])
def test_long_names(tags):
    names = [f"some_rather_long_tag_{number}" for number in range(tags)]
    types = "".join(f"struct {name};" for name in names)
    work = 'template <class...> __attribute__((noipa)) void work() { asm(""); }'
    Path("long.cc").write_text(f"{types} namespace shop {{ {work} }} int main() {{ shop::work<{','.join(names)}>(); }}")
    binary = Binary(build(Path("long.cc").absolute(), "-Wl,--build-id", "-falign-functions=16"))
    assert any(name.startswith(f"shop::work<{', '.join(names)}>") for name in binary.functions())


def test_rebuilt_and_deleted_binaries_warn():
    binary = built()
    built("-Dworker=impostor")
    assert binary.functions() == set()
    assert "another build" in binary.warnings
    binary.path.unlink()
    assert binary.functions() == set()
    assert f"{binary.path}: it was not found" in binary.warnings
    os.mkfifo(binary.path)
    assert binary.functions() == set()


@pytest.mark.parametrize("flags", ["-g", "-gz"])
@pytest.mark.fuzz
def test_damaged_files_cause_no_crash(flags):
    binary = built(flags)
    intact = binary.path.read_bytes()
    first = int(re.search(r"\.debug_\w+ +\w+ +\w+ (\w+)", run("llvm-readelf", "-SW", binary.path).stdout)[1], 16)
    chance = random.Random(SEED)
    for _ in range(30):
        damaged = bytearray(intact)
        for _ in range(20):
            damaged[chance.randrange(first, len(damaged))] = chance.randrange(256)
        binary.path.write_bytes(damaged[: chance.choice([None, None, None, chance.randrange(len(damaged))])])
        assert len(binary.ask()) == len(binary.addresses)


def test_fuzz_the_line_table_reader():
    os.mkdir("corpus")
    for version in (4, 5):
        run("objcopy", f"--dump-section=.debug_line=corpus/{version}", built(f"-gdwarf-{version}").path)
    fuzz("lines", 20000, "corpus")
