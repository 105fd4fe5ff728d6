"""The flags go into any build, see all that the preload sees, and change nothing else."""

import re
import shlex
from pathlib import Path

import pytest
from toolkit import build, compile_text, needs, pkg_config, prefix, profile, record_with_lttng, run, sink_text, through_sink

WORK = """
struct record { char bytes[40]; } one, other;
volatile size_t size = 1000;
KEEP_FUNCTION void work(void)
{
    for (int i = 0; i < 10; i++) {
        char *block = (char *)malloc(size);
        KEEP(memset(block, 1, size));
        KEEP(memcpy(&one, &other, sizeof(one)));
        free(block);
    }
}
"""
MAIN = "int main(void) { work(); KEEP(0); }"
OWN_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


def inline():
    return pkg_config("memcaller-inline")


def split_flags():
    linking = [flag for flag in inline() if flag.startswith(("-W", "-L", "-l"))]
    return [flag for flag in inline() if flag not in linking], linking


def stock(*command):
    return through_sink(record_with_lttng(*command).trace)


def expect_work(result):
    assert [result.counts(kind, "work") for kind in ("heap", "fill", "copy")] == [(10, 10000), (10, 10000), (10, 400)]
    assert result.sum("live_bytes", "heap", "work") == 0
    for kind in "copy", "fill":
        assert {result.names([row["blame"]])[0] for row in result.rows(kind, "work")} == {"work"}


@needs("clang", "ld.gold", "ld.lld", "mold")
@pytest.mark.parametrize("toolchain", [
    "gcc -flto", "gcc -fuse-ld=mold -Os", "gcc -std=c99 -fno-pie -no-pie", "gcc -D_FORTIFY_SOURCE=3 -flto",
    "g++ -fuse-ld=gold", "g++ -flto -static-libstdc++", "g++ -O0", "clang -flto -fuse-ld=lld",
    "clang++ -flto=thin -fuse-ld=lld -D_FORTIFY_SOURCE=2", "clang++ -fuse-ld=mold -fvisibility=hidden",
])
def test_toolchains(toolchain):
    compiler, *flags = toolchain.split()
    name = "main.cc" if "++" in compiler else "main"
    strict = ["-Wall", "-Wextra", "-Werror"]
    expect_work(stock(compile_text(name, WORK + MAIN, *flags, *strict, *inline(), compiler=compiler)))


@needs("clang", "ld.gold", "ld.lld", "mold")
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("package", ["memcaller", "memcaller-wrap"])
def test_the_flags_may_come_first(package, linker):
    program = compile_text("main.cc", WORK + "int main() { work(); delete (int *volatile)new int; }", "-c")
    run("g++", f"-fuse-ld={linker}", "-Wl,--as-needed", *pkg_config(package), program, "-o", "linked")
    result = stock("./linked")
    assert result.counts("heap", "work") == result.counts("fill", "work") == (10, 10000)


def test_a_cplusplus_module():
    interface = 'module;\n#include <cstdlib>\n#include <cstring>\n#include "keep.h"\nexport module parts;\n'
    Path("parts.cc").write_text(interface + WORK + "export void run() { work(); KEEP(0); }")
    Path("main.cc").write_text("import parts;\nint main() { run(); }")
    result = stock(build(Path("parts.cc").absolute(), "main.cc", "-std=c++20", "-fmodules-ts", *inline()))
    (row,) = (row for row in result.rows("copy") if row["bytes"] == 400)
    assert Path(result["frames"][row["blame"]]["file"]).name == "parts.cc"


@needs("clang")
@pytest.mark.skipif(run("uname", "-m").stdout != "x86_64\n", reason="needs an x86-64 CPU")
@pytest.mark.parametrize("compiler", ["gcc", "g++", "clang"])
def test_a_function_for_another_cpu(compiler):
    text = WORK.replace("KEEP_FUNCTION", '__attribute__((target("arch=core2"))) KEEP_FUNCTION') + MAIN
    expect_work(stock(compile_text("main.cc" if "++" in compiler else "main", text, *inline(), compiler=compiler)))


@needs("autoreconf")
def test_configure_gets_its_usual_answers():
    checks = "AC_FUNC_MALLOC\nAC_FUNC_MMAP\nAC_CHECK_FUNCS([mremap pread mempcpy free_sized _Znwm])\nAC_CHECK_DECLS([stpcpy, bzero])"
    Path("configure.ac").write_text(f"AC_INIT([x], [1])\nAC_CONFIG_HEADERS([config.h])\nAC_PROG_CC\n{checks}\nAC_OUTPUT\n")
    run("autoreconf", "--install")
    answers = []
    for compiling, linking in ([], []), split_flags(), (split_flags()[0], []):
        run("./configure", f"CPPFLAGS={shlex.join(compiling)}", f"LDFLAGS={shlex.join(linking)}")
        answers.append(re.findall(r"(?m)^#define .*", Path("config.h").read_text()))
    assert "#define HAVE_MREMAP 1" in answers[0] and answers[0] == answers[1] == answers[2]


def test_a_static_link_still_works():
    assert run(compile_text("main", WORK + MAIN, "-static", *inline())).stdout == ""


@needs("meson", "cmake")
@pytest.mark.parametrize("tool", ["meson", "cmake"])
def test_build_systems_that_ask_pkg_config(tool):
    compile_text("main", WORK + MAIN)
    Path("keep.h").write_bytes((Path(__file__).parent.parent / "programs/keep.h").read_bytes())
    Path("meson.build").write_text("project('x', 'c')\nexecutable('main', 'main.c', dependencies: dependency('memcaller-inline'))\n")
    Path("CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.13)
        project(x C)
        find_package(PkgConfig)
        pkg_check_modules(MC REQUIRED IMPORTED_TARGET memcaller-inline)
        add_executable(main main.c)
        target_link_libraries(main PkgConfig::MC)""")
    settings = OWN_MAKE | {"PKG_CONFIG_PATH": f"{prefix()}/lib/pkgconfig", "CFLAGS": "-O2 -g"}
    run("sh", "-ec", "meson setup out; ninja -C out" if tool == "meson" else "cmake -B out; make -C out", env=settings)
    expect_work(stock("out/main"))


def test_renamed_functions_stay_the_programs():
    Path("user.c").write_text("""#define malloc rpl_malloc\n#define memmove rpl_memmove\n#include <stdlib.h>\n#include <string.h>
        int use(void) { return *(char *)memmove(malloc(5), "a", 1); }""")
    text = """int use(void); void *rpl_malloc(size_t size) { return malloc(size + 1); }
        void *rpl_memmove(void *to, const void *from, size_t size) { return strcpy(to, "*"); } int main(void) { return use(); }"""
    run(compile_text("main", text, "user.c", *inline()), status=ord("*"))


@pytest.mark.parametrize("package", ["memcaller-inline", "memcaller-wrap"])
def test_the_programs_own_wrapper_is_called(package):
    Path("mock.c").write_text("void *__real_malloc(unsigned long); int calls; void *__wrap_malloc(unsigned long n) { calls++; return __real_malloc(n); }")
    text = WORK + "extern int calls; int main(void) { work(); return calls - 10; }"
    assert stock(compile_text("main", text, "mock.c", "-Wl,--wrap=malloc", *pkg_config(package))).counts("heap", "work") == (10, 10000)


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("overflow", ["memcpy(p, v[0], 8 + c)", "memmove(p, v[0], 16)", "memset(p, 0, 8 + c)", "strcpy(p, v[0])", "read(0, p, 8 + c)"])
def test_fortify_still_checks_heap_blocks(overflow, recorded):
    text = f"int main(int c, char **v) {{ char *p = malloc(8); KEEP({overflow}); }}"
    program = compile_text("main", text, "-w", "-D_FORTIFY_SOURCE=2", *inline())
    recorder = ["memcaller", "record", "-o", "trace"] if recorded else []
    assert "buffer overflow detected" in run(*recorder, program, status=134).stderr


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("library", ["-ljemalloc", "-l:libtcmalloc_minimal.so.4"])
def test_the_program_keeps_its_allocator(library, first):
    text = WORK + """#include <malloc.h>
        KEEP_FUNCTION void with_new() { delete[] (char *volatile)new char[size]; KEEP(new char[size]); }
        int main() { work(); with_new(); KEEP(malloc(40 << 20)); auto libcs = (struct mallinfo2 (*)())dlsym(dlopen("libc.so.6", RTLD_NOW), "mallinfo2");
        return libcs().hblkhd >= 40 << 20; }"""
    program = compile_text("main.cc", text, "-fno-builtin-free", "-fno-allocation-dce", *([library, *inline()] if first else [*inline(), library]))
    run(program)
    result = stock(program)
    expect_work(result)
    assert (*result.counts("heap", "with_new", "new"), result.sum("live_bytes", "heap", "with_new")) == (2, 2000, 1000)


@pytest.mark.parametrize("package", ["memcaller-inline", "memcaller-wrap", "memcaller-wrap-new"])
def test_an_allocator_inside_the_program(package):
    text = WORK + """KEEP_FUNCTION void by_libc() { free(strdup("four")); KEEP(0); }
        KEEP_FUNCTION void with_new() { delete[] (char *volatile)new char[size]; KEEP(0); }
        int main() { work(); by_libc(); with_new(); }"""
    result = stock(compile_text("main.cc", text, "-fno-builtin", "-fno-allocation-dce", *pkg_config(package), "-l:libjemalloc_pic.a"))
    seen = [result.sum("bytes", "heap", name) for name in ("work", "by_libc", "with_new")]
    warned = [any(f"own {name}" in warning for warning in result["warnings"]) for name in ("malloc", "operator new")]
    assert (seen, warned) == {
        "memcaller-inline": ([0, 0, 0], [True, True]),
        "memcaller-wrap": ([10000, 5, 0], [False, True]),
        "memcaller-wrap-new": ([10000, 5, 1000], [False, False]),
    }[package]
    assert not any(result.sum("live_bytes", "heap", name) for name in ("work", "by_libc", "with_new"))
    assert not [frame for frame in result["frames"] if "wrap" in (frame["function"] or "")]


def test_a_replaced_operator_delete_leaves_nothing_live():
    Path("make.cc").write_text("struct item { char bytes[100]; }; item *make() { return new item; }")
    text = """struct item { char bytes[100]; }; item *make();
        KEEP_FUNCTION void *operator new(size_t size) { return malloc(size); }
        KEEP_FUNCTION void operator delete(void *block, size_t) noexcept { free(block); }
        int main() { for (int i = 0; i < 10; i++) delete make(); }"""
    result = stock(compile_text("main.cc", text, "make.cc", "-fno-optimize-sibling-calls", *inline()))
    assert (*result.counts("heap", "make"), result.sum("live_bytes", "heap", "make")) == (10, 1000, 0)


@pytest.mark.parametrize("host", ["linked", "linked -Wl,-z,now", "opened", "opened with a thread"])
def test_only_a_library_is_built_with_the_flags(host):
    made = compile_text("made", WORK + "void *make(void) { work(); void *block = malloc(77); KEEP(block); return block; }", "-shared", "-fPIC", *inline())
    later = compile_text("later", "void release(void *block) { free(block); }", "-shared", "-fPIC")
    thread = "pthread_t thread; pthread_create(&thread, NULL, (void *(*)(void *))pause, NULL);" if "thread" in host else ""
    text = f"""void (*volatile kept)(void *) = free;
        int main(void) {{ {thread} free(malloc(1));
            void *(*make)(void) = dlsym(dlopen("{made}", RTLD_NOW), "make");
            void (*release)(void *) = dlsym(dlopen("{later}", RTLD_LAZY), "release");
            free(make()); kept(make()); release(make()); return kept != free; }}"""
    linking = ["-Wl,--no-as-needed", made, *host.split()[1:]] if host.startswith("linked") else []
    result = stock(compile_text("main", text, "-w", *linking))
    assert (*result.counts("heap", "make"), result.sum("live_bytes", "heap", "make")) == (33, 30231, 0)
    assert result.counts("copy", "work") == (30, 1200)
    assert any("wasn't patched" in warning for warning in result["warnings"]) == bool(thread)


def test_a_plugin_brings_us_too_late_to_know_every_free():
    plugin = compile_text("plugin", "", "-shared", "-fPIC", *inline())
    text = f"""void (*volatile saved)(void *);
        int main(void) {{ saved = free; dlopen("{plugin}", RTLD_NOW); for (int i = 0; i < 100; i++) saved(malloc(1 << 20 | i)); }}"""
    result = stock(compile_text("main", text))
    assert not result["findings"] and any("came with a plugin" in warning for warning in result["warnings"])


@pytest.mark.parametrize("order", [("own", "usual"), ("usual", "own")])
def test_plugins_with_the_flags_keep_their_operator_new(order):
    new = 'void *operator new(size_t size) { puts("own"); return malloc(size); } void operator delete(void *block, size_t) { free(block); }'
    text = 'extern "C" void work() { delete (int *volatile)({ int *made = new int; KEEP(made); made; }); }'
    compile_text("usual.cc", text, "-shared", "-fPIC", *inline())
    compile_text("own.cc", text, "-shared", "-fPIC", *inline(), compile_text("new.cc", new, "-shared", "-fPIC"))
    host = 'int main(int c, char **v) { while (*++v) { void *l = dlopen(*v, RTLD_NOW); ((void (*)(void))dlsym(l, "work"))(); dlclose(l); } }'
    assert run(compile_text("main", host), *(f"./{name}" for name in order)).stdout == "own\n"


def test_a_plugins_tracer_keeps_its_descriptors():
    plugin = compile_text("plugin", WORK, "-shared", "-fPIC", *inline())
    text = f"""int main(void) {{ void (*work)(void) = dlsym(dlopen("{plugin}", RTLD_NOW), "work"); int status;
        if (open("/dev/null", O_RDONLY) != 3) return 1;
        closefrom(3);
        if (!fork()) exit((work(), 0));
        wait(&status); work(); return status; }}"""
    assert stock(compile_text("main", text)).counts("heap", "work") == (20, 20000)


def test_a_program_with_its_own_close():
    own = 'int close(int fd) { int result = ((int (*)(int))dlsym(RTLD_NEXT, "close"))(fd); KEEP(0); return result; }'
    expect_work(stock(compile_text("main", own + WORK + MAIN, *inline())))


def test_the_last_exit_handler_still_counts():
    early = """#include <wchar.h>
        static void leave(int status, void *unused) { work(); wprintf(L"bye"); }
        __attribute__((constructor)) static void enter(void) { on_exit(leave, NULL); }"""
    library = compile_text("early", WORK + "\n" + early, "-shared", "-fPIC")
    done = record_with_lttng(compile_text("main", "int main(void) {}", *inline(), "-Wl,--no-as-needed", library))
    assert done.stdout == "bye" and through_sink(done.trace).counts("heap", "work") == (10, 10000)


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_a_sanitizer_finds_nothing_of_ours(sanitizer):
    text = """void *worker(void *unused) { work(); return unused; }
        int main(void) { pthread_t thread; int status = 0, child = fork();
            pthread_create(&thread, NULL, worker, NULL); pthread_join(thread, NULL); if (child) wait(&status); return !!status; }"""
    built = compile_text("main", WORK + text, f"-fsanitize={sanitizer}", *inline())
    assert "ERROR" not in run("setarch", "-R", built).stderr + record_with_lttng("setarch", "-R", built).stderr


def test_a_sanitizer_still_names_the_caller():
    text = "KEEP_FUNCTION void lose(void) { for (int i = 0; i < 9; i++) KEEP(malloc(99)); } int main(void) { lose(); KEEP(0); }"
    built = compile_text("main", text, "-fsanitize=address", *inline())
    assert " in lose " in record_with_lttng("setarch", "-R", built, status=None).stderr


def test_a_stock_session_counts_what_the_command_does():
    """With libc's, libstdc++'s and the loader's calls, from the first constructor to stdio's last write."""
    early = build("guest_library.cc", "-shared", "-fPIC", "-DNAME=early", name="early.so")
    late = build("guest_library.cc", "-shared", "-fPIC", "-DNAME=late", name="late.so")
    text = f"""#include <string>\n#include <thread>
        int main() {{ char *line = NULL; size_t room = 0; FILE *file = fopen("/etc/passwd", "r"); KEEP(getline(&line, &room, file)); free(line);
            std::string text(5000, 'x'); for (int i = 0; i < 5; i++) std::thread([&] {{ text += text; }}).join();
            KEEP(dlopen("{late}", RTLD_NOW)); printf("%zu\\n", text.size()); }}"""
    program = compile_text("main.cc", text, "-Wl,--no-as-needed", early, *inline())
    ours, commands = stock(program), profile(program)

    def totals(result, kind):
        rows = [row for row in result.rows(kind) if not re.search("dlopen|pthread_create|tls_get", " ".join(result.names(row["stack"])))]
        return [sum(row.get(metric, 0) for row in rows) for metric in ("calls", "bytes", "live_bytes")]

    for kind in "copy", "fill", "heap", "io":
        assert totals(ours, kind) == totals(commands, kind), kind
    for name in "early", "late":
        assert ours.counts("copy", name) == (2, 66)
    assert ours.sum("calls", "heap", op="calloc") >= 1 and ours.counts("io", op="write") == (1, 7)


def test_words_are_left_to_the_compiler():
    text = "long load(const char *bytes) { long word; int half; memcpy(&word, bytes, 8); memcpy(&half, bytes + 9, 4); return word + half; }"
    for compiler in "gcc", "g++":
        code = compile_text("load.cc" if "++" in compiler else "load", text, "-c", *split_flags()[0], compiler=compiler)
        assert run("nm", "--undefined-only", code).stdout == ""


@pytest.mark.parametrize("name", ["main", "main.cc"])
def test_it_can_be_compiled_out(name):
    text = WORK + """#include <memcaller/memcaller.h>
        int main(void) { char *block = (char *)memcaller_malloc_notrace(9); memcaller_scope_begin("x"); work(); memcaller_note_copy(1);
            puts(memcaller_strcpy_notrace(block, "plain")); memcaller_scope_end(); memcaller_free_notrace(block); }"""
    program = compile_text(name, text, "-Wall", "-Wextra", "-Werror", "-DMEMCALLER_DISABLE", *split_flags()[0])
    assert run(program).stdout == "plain\n" and "memcaller" not in run("nm", "--dynamic", program).stdout


def test_it_can_be_switched_off():
    text = WORK + """int main(void) { char command[99]; work(); sprintf(command, "ls /proc/%d/task /proc/%1$d/fd | wc -l", getpid());
        Dl_info found; dladdr(dlsym(dlopen("libc.so.6", RTLD_NOW), "malloc"), &found); puts(found.dli_fname); fflush(stdout);
        KEEP(system(command)); pthread_exit(NULL); }"""
    alone = run(compile_text("plain", text, "-w")).stdout
    done = record_with_lttng("env", "MEMCALLER_DISABLE=1", compile_text("main", text, "-w", *inline()), timeout=30)
    assert done.stdout == alone and not list(done.trace.rglob("metadata"))


def test_no_report_names_our_code():
    program = compile_text("main.cc", "int main() { for (int i = 0; i < 300; i++) KEEP(new char[100000]); }", *pkg_config("memcaller-wrap-new"))
    text = sink_text(record_with_lttng(program).trace, "format=folded,kind=map")
    assert "main;" in text and not re.search("wrap|memcaller", text)
