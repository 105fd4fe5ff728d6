"""What is installed, as its users meet it: headers, symbols, examples, completion and packages."""

import re
import shutil
from pathlib import Path

import pytest
from background import isolated
from toolkit import BUILD, TESTS, build, needs, needs_root, prefix, record_with_lttng, run, through_sink

TOP = TESTS.parent
OWN_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


def exports(library):
    lines = run("nm", "--dynamic", "--defined-only", prefix() / "lib" / library).stdout.splitlines()
    return {line.split()[2] for line in lines if line.split()[1] != "A"}


def commands():
    return re.findall(r"^  (\w+) ", run("memcaller", "--help").stdout, re.MULTILINE)


def test_exported_symbols():
    """Our own names are listed and versioned. Any other stands in for a function of another library."""
    library = "libmemcaller-preload.so"
    ours = {symbol for symbol in exports(library) if "@" in symbol}
    assert ours == exports("libmemcaller.so") == set((TESTS / "integration/exported_symbols.txt").read_text().split())
    theirs = {"__asan_default_options", "free_sized", "free_aligned_sized"}
    for other in ("libc.so.6", "libstdc++.so.6", "liblttng-ust-common.so.1"):
        path = Path(run("g++", f"-print-file-name={other}").stdout.strip())
        theirs |= {symbol.partition("@")[0] for symbol in exports(path)}
    assert exports(library) - ours <= theirs


def test_the_providers_symbols_and_the_sonames():
    names = {"memcaller_probes", "lttng_ust_tracepoint_provider_memcaller"}
    assert exports("libmemcaller-tracepoints.so") == {f"{name}@@MEMCALLER_0.1" for name in names}
    for library in ("libmemcaller.so", "libmemcaller-tracepoints.so"):
        assert f"[{library}.1]" in run("readelf", "--dynamic", prefix() / "lib" / library).stdout


@needs("clang")
@pytest.mark.parametrize("compiler, standard", [("gcc", "c99"), ("g++", "c++11"), ("clang", "c17"), ("clang++", "c++20")])
def test_each_public_header_stands_alone(compiler, standard):
    include = prefix() / "include"
    headers = sorted((include / "memcaller").glob("*.h"))
    assert {"memcaller.h", "events.h", "tracepoints.h"} <= {header.name for header in headers}
    overlays = include / "memcaller/inline"
    names = [f"memcaller/{header.name}" for header in headers]
    language = ["-xc++" if "++" in compiler else "-xc", f"-std={standard}", "-O2", "-Wall", "-Wextra", "-Werror"]
    for flags, group in (([], names), (["-isystem", overlays], [h.relative_to(overlays) for h in overlays.rglob("*.h")])):
        assert group
        for number, name in enumerate(group):
            Path(f"{number}.in").write_text(f"#include <{name}>\n#include <{name}>\nint main(void) {{ return 0; }}\n")
        sources = [f"{number}.in" for number in range(len(group))]
        run(compiler, *language, f"-I{include}", *flags, "-fsyntax-only", *sources)


@needs("cmake")
@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_the_examples_build_against_a_moved_prefix(tool):
    shutil.copytree(TOP / "examples", ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    Path().chmod(0o777)
    if tool == "cmake":
        run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix()}", env=OWN_MAKE)
        run("cmake", "--build", "out", env=OWN_MAKE)
    else:
        run("make", env=OWN_MAKE | {"PKG_CONFIG_PATH": f"{prefix()}/lib/pkgconfig"})
    folder = Path("out" if tool == "cmake" else ".").absolute()
    assert str(prefix()) in run("ldd", folder / "app").stdout
    result = through_sink(record_with_lttng("sh", "-ec", "./app; ./pool one three; ./own-events", cwd=folder).trace)
    assert result["complete"] and not result["span"]["partial"] and not result["warnings"]
    assert result.counts("copy", "pack") == (5000, 5000 * 64)
    assert result.counts("copy", "send_frames", "dma_copy") == (100, 100 * 65536)
    assert result.counts("heap", "pool_take") == result.counts("copy", "keep_name") == (2, 10)
    assert {row["scope"] for row in result.rows("copy", "keep_name")} == {"arguments"}


@needs("sqlite3")
def test_the_quickstart_example():
    done = run("memcaller", "run", "sqlite3", ":memory:", stdin=(TOP / "examples/orders.sql").read_text())
    assert done.stdout.startswith("5000 customers")
    assert all(word in done.stderr for word in ("COPIES", "HEAP", "sqlite3VdbeExec"))
    assert "Usage" in run(TOP / "quickstart", "nonsense", status=2).stderr


def test_every_command_has_help_and_a_page_with_its_options():
    def page(name):
        return (prefix() / f"share/man/man1/{name}.1").read_text().replace("\\-", "-")

    assert {"run", "record", "exec", "report", "doctor"} <= set(commands())
    for command in commands():
        assert f"memcaller-{command} " in page("memcaller")
        text = page(f"memcaller-{command}")
        text += "".join(page(name) for name in ("memcaller-record", "memcaller-report") if name in text)
        options = re.findall(r"^  (?:-., )?(--[-\w]+)", run("memcaller", command, "--help-all").stdout, re.MULTILINE)
        assert [option for option in options if option not in text and not option.startswith("--help")] == []


@pytest.mark.skipif(not Path("/usr/share/bash-completion/bash_completion").exists(), reason="needs bash-completion")
@pytest.mark.parametrize("line, offers", [
    ("re", ["record", "report"]),
    ("record --wait", ["--wait-children"]),
    ("run --track copy,h", ["copy,heap"]),
    ("report --format = j", ["json"]),
    ("report tr", ["trace"]),
    ("run -o tr", ["trace"]),
    ("run --depth = 4 --calls memcalle", ["memcaller"]),
    ("record -- memcaller doc", ["doctor"]),
])
def test_completion(line, offers):
    Path("trace").mkdir()
    script = """
        . /usr/share/bash-completion/bash_completion; . "$0"
        COMP_WORDS=(memcaller $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_LINE="memcaller ${1// = /=}"; COMP_POINT=${#COMP_LINE}
        _memcaller memcaller; printf '%s\\n' "${COMPREPLY[@]}"
    """
    done = run("bash", "-c", script, prefix() / "share/bash-completion/completions/memcaller", line)
    assert sorted(set(done.stdout.split())) == offers


def with_own_usr(script, *arguments, **how):
    """Runs a script that may install things: /usr, /etc and /var are its own."""
    overlays = """
        for folder in usr etc var; do
            mkdir /run/$folder.upper /run/$folder.work
            mount -t overlay overlay -o lowerdir=/$folder,upperdir=/run/$folder.upper,workdir=/run/$folder.work /$folder
        done
        export PATH=/usr/local/bin:/usr/sbin:/usr/bin
    """
    return isolated(overlays + script, *arguments, **how)


@needs_root
def test_babeltrace_finds_a_system_wide_installation():
    done = with_own_usr("""
        mkdir /run/build /run/build.work
        mount -t overlay overlay -o lowerdir=$2,upperdir=/run/build,workdir=/run/build.work $2
        make -s -C $2 install prefix=/usr/local exec_prefix=/usr/local >&2
        echo L | memcaller record -o trace $1
        babeltrace2 trace -c sink.memcaller.callers
        make -s -C $2 uninstall prefix=/usr/local exec_prefix=/usr/local >&2
        find /run/usr.upper -name '*memcaller*' ! -type d ! -type c >left""", build("on_request.c"), BUILD, env=OWN_MAKE, timeout=600)
    assert "copy_large" in done.stdout
    assert Path("left").read_text() == ""


@pytest.mark.thorough
@needs_root
@needs("dh")
def test_the_tarball_is_whole_and_its_debian_packages_work():
    quick = OWN_MAKE | {"DEB_BUILD_OPTIONS": "noopt noautodbgsym"}
    run("make", "-s", "-C", BUILD, "deb", env=quick, timeout=1200)
    if (TOP / ".git").exists():
        listing = run("tar", "-tf", next(BUILD.glob("memcaller-*.tar.xz"))).stdout.splitlines()
        tracked = run("git", "-c", f"safe.directory={TOP}", "ls-files", cwd=TOP).stdout.splitlines()
        assert set(tracked) - {name.partition("/")[2] for name in listing} <= {".gitignore"}
    recorder = next(BUILD.glob("deb/memcaller-record_*.deb"))
    assert not re.search("babeltrace|libdw|json", run("dpkg-deb", "--field", recorder, "Depends").stdout)
    done = with_own_usr("""
        install="dpkg --install --no-triggers"
        $install $1/libmemcaller1_*.deb $1/memcaller-record_*.deb >&2
        echo L | memcaller record -o trace $2
        if memcaller report trace; then exit 1; fi
        $install $1/memcaller_*.deb $1/libmemcaller-dev_*.deb >&2
        babeltrace2 trace -c sink.memcaller.callers
        for way in inline wrap; do
            gcc -O2 -g -o $way $3 $(pkg-config --cflags --libs memcaller-$way)
            memcaller run --kind copy --top 100 ./$way word 2>$way.txt
        done""", BUILD / "deb", build("on_request.c"), TOP / "examples/pool.c")
    assert "copy_large" in done.stdout
    assert all("keep_name" in Path(f"{way}.txt").read_text() for way in ("inline", "wrap"))
