"""What memcaller-inline costs a program that no session records."""

import subprocess
from pathlib import Path

from measure import ROUNDS, least_cpu
from toolkit import build, pkg_config

HERE = Path(__file__).resolve().parent
ARCHIVE = "deb-src http://deb.debian.org/debian bookworm main\n"
COMPILERS = {"gcc": "g++", "clang": "clang++"}
LUA = "for i = 1, 40 do local t = {} for j = 1, 50000 do t[j] = {j, 'item ' .. j} end end"
LOADS = "compress", "decompress", "wyhash", "json", "words", "blocks", "putc", "shared_ptr"


def fetch(*packages):
    """Debian's source, through lists of our own, since the machine's may have no deb-src."""
    here = Path.cwd()
    (here / "lists/partial").mkdir(parents=True)
    (here / "sources.list").write_text(ARCHIVE)
    settings = {"Etc::sourcelist": here / "sources.list", "Etc::sourceparts": "-", "State::lists": here / "lists", "Cache": here}
    apt = ["apt-get", *(f"-oDir::{name}={value}" for name, value in settings.items())]
    for words in ["update"], ["source", *packages]:
        subprocess.run([*apt, *words], check=True, capture_output=True)
    return [next(here.glob(f"{package}-*/")) for package in packages]


def build_both(compiler, source, *flags):
    ways = {"plain": [], "inline": pkg_config("memcaller-inline")}
    return [build(source, *flags, *ours, compiler=compiler, name=f"{source.stem}-{way}") for way, ours in ways.items()]


def ratios():
    """Yields a workload, a compiler, the plain build's CPU time, and the instrumented one's as a ratio to it."""
    snappy, lua = fetch("snappy", "lua5.4")
    subprocess.run(
        ["cmake", "-S", snappy, "-B", "snappy", "-DSNAPPY_BUILD_TESTS=OFF", "-DSNAPPY_BUILD_BENCHMARKS=OFF"],
        check=True, capture_output=True,
    )
    library = [snappy / f"snappy{part}.cc" for part in ("", "-sinksource", "-stubs-internal")]
    interpreter = [path for path in lua.glob("src/*.c") if path.stem not in ("lua", "luac")]
    (lua / "src/lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
    Path("text").write_bytes(b"".join(path.read_bytes() for path in sorted(interpreter)))
    for c, cplusplus in COMPILERS.items():
        programs = build_both(cplusplus, HERE / "shipped.cc", *library, "-DNDEBUG", "-DHAVE_CONFIG_H", f"-I{snappy}", "-Isnappy")
        commands = {load: [[program, load, "text"] for program in programs] for load in LOADS}
        commands["lua"] = [[program, "-e", LUA] for program in build_both(c, lua / "src/lua.c", *interpreter, "-lm")]
        for load, both in commands.items():
            plain, instrumented = least_cpu(*both, rounds=2 * ROUNDS)
            yield load, c, plain, instrumented / plain
