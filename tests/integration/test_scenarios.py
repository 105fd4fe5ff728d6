"""The program behaves as it does alone, and its counts are exact, whatever it does."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from background import Background, eventually
from toolkit import AS_NOBODY, Report, build, needs, needs_root, pkg_config, profile, record, report, run

SCENARIOS = {
    "process_scenarios.c": """is_killed crashes exits_abruptly execs forks_under_threads forks_without_handlers spawns
        becomes_a_daemon closes_descriptors jails_itself limits_its_memory enters_a_sandbox keeps_errno_and_dlerror""",
    "thread_scenarios.c": """exits_under_threads outlives_main churns_threads cancels_threads is_interrupted_in_read
        is_interrupted_in_hooks uses_a_small_signal_stack jumps_out_of_hooks runs_coroutines""",
}
SOURCES = {scenario: source for source, names in SCENARIOS.items() for scenario in names.split()}
# docs/guarantees.md lists what LTTng-UST inside the process rules out.
TOTALS_ONLY = {"jails_itself", "jumps_out_of_hooks"}
RACY = """forks_under_threads exits_under_threads cancels_threads is_interrupted_in_hooks uses_a_small_signal_stack
    jumps_out_of_hooks churns_threads""".split()
MODES = {"totals": [], "calls": ["--calls"]}
# make stress sets this.
ROUNDS = int(os.environ.get("MEMCALLER_STRESS_ROUNDS", "3"))


def in_modes(scenarios):
    return [(scenario, mode) for scenario in scenarios for mode in MODES if mode == "totals" or scenario not in TOTALS_ONLY]


def run_scenario(scenario, mode, rounds=1):
    if scenario == "jails_itself" and os.geteuid():
        pytest.skip("needs root")
    # Lazy binding needs more of a signal stack than the scenario leaves.
    command = [build(SOURCES[scenario], "-Wl,-z,now"), scenario]
    if rounds > 1:
        command = ["sh", "-ec", f'for i in $(seq {rounds}); do "$@"; done', "sh", *command]
    alone = run(*command, status=None)
    assert alone.returncode != 99, alone.stderr
    Path("tally").unlink()

    traced = record(*command, options=["--wait-children", *MODES[mode]], status=alone.returncode, timeout=60 + 5 * rounds)
    assert traced.stdout == alone.stdout
    result, calls = report(traced.trace), int.from_bytes(Path("tally").read_bytes(), sys.byteorder)
    assert calls and result.counts("copy", "counted") == (calls, 10 * calls)
    return result


@pytest.mark.parametrize("scenario, mode", in_modes(SOURCES))
def test_scenario(scenario, mode):
    result = run_scenario(scenario, mode)
    assert result["complete"], result["warnings"]


@pytest.mark.parametrize("scenario, mode", in_modes(RACY))
def test_stress(scenario, mode):
    run_scenario(scenario, mode, ROUNDS)


def test_blocks_of_finished_threads_are_released():
    assert run_scenario("churns_threads", "totals").sum("live_bytes", "heap", "count_while_exiting") == 0


def test_a_child_that_outlives_the_command_is_reported():
    result = profile("sh", "-c", "sleep 3 >/dev/null 2>&1 &")
    assert not result["complete"] and any("--wait-children" in warning for warning in result["warnings"])


def test_no_thread_and_no_descriptor_is_added():
    script = "ls /proc/$$/task | wc -l; ls /proc/$$/fd"
    assert record("sh", "-c", script).stdout == run("sh", "-c", script).stdout


def guest(name):
    Path("guests").mkdir(exist_ok=True)
    return build("guest_library.cc", "-shared", "-fPIC", f"-DNAME={name}", name=f"guests/lib{name}.so")


def host():
    return build("library_host.c", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/guests")


@pytest.mark.parametrize("mode", MODES)
def test_constructors_and_destructors_of_other_libraries(mode):
    result = profile(build("call_sites.c", "-Wl,--no-as-needed", guest("early")), options=MODES[mode])
    assert result.counts("copy", "early") == result.counts("heap", "early", "new") == (2, 66)
    assert result.sum("live_bytes", "heap", "early", "new") == 0


@pytest.mark.parametrize("mode", MODES)
def test_cplusplus_plugins_take_turns_at_an_address_in_a_c_program(mode):
    guest("first"), guest("other")
    done = record(host(), "close", *["libfirst.so", "libother.so"] * 3, "libfirst.so", options=MODES[mode])
    assert done.stdout == "caught\n" * 7
    result = report(done.trace)
    for name, loads in dict(first=4, other=3).items():
        news = [row for row in result.rows("heap", name) if "operator new" in result.names(row["stack"])]
        assert result.counts("copy", name) == (2 * loads, 66 * loads)
        assert [sum(row[metric] for row in news) for metric in ("calls", "bytes", "live_bytes")] == [2 * loads, 66 * loads, 0]


@pytest.mark.parametrize("mode", MODES)
def test_many_libraries_with_thread_local_data(mode):
    library = guest("guest")
    names = [shutil.copy(library, f"guests/copy{number}.so") for number in range(100)]
    assert profile(host(), "keep", *names, options=MODES[mode]).counts("copy", "guest") == (200, 6600)


@pytest.mark.parametrize("mode", MODES)
def test_the_users_own_preload_still_runs_and_its_calls_count_once(mode):
    layer = build("layered_allocator.c", "-shared", "-fPIC", "-fno-builtin")
    programs = build("every_allocation.cc"), build("every_system_call.c")
    done = record("sh", "-c", f'export LD_PRELOAD="$LD_PRELOAD:{layer}"; "$0"; exec "$1"', *programs, options=MODES[mode])
    assert done.stdout == "layered\n" * 2
    result = report(done.trace)
    assert result.counts("heap", "with_calloc") == (1, 128)
    assert result.counts("io", "with_read") == (1, 30)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("library", ["-llttng-ust", "-llttng-ust-fork", "-llttng-ust-fd", "-lunwind"])
def test_a_program_that_already_uses_a_tracing_library(library, mode):
    program = build("process_scenarios.c", "-Wl,--no-as-needed", library, "-llttng-ust" if "lttng" in library else "-lm")
    assert profile(program, "forks_under_threads", options=MODES[mode]).counts("copy", "counted") == (210, 2100)


def test_a_program_built_with_a_sanitizer():
    result = profile(build("every_copy.c", "-fsanitize=address"), env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.counts("copy", "with_wcscpy") == (1, 44)


@pytest.mark.parametrize("byte, every", [(0, 1), (255, 1), (1, 3), (65, 20), (128, 50)])
def test_a_program_that_scribbles_on_the_arena(byte, every):
    def counted_so_far():
        done = run("memcaller", "report", "--format=json", "trace", status=None)
        return not done.returncode and Report(done.stdout).sum("calls", "copy", "counted")

    with Background("memcaller", "record", "-o", "trace", "--arena-size=16M", build("scribbler.c"), "7", byte, every) as recorder:
        eventually(lambda: counted_so_far() == 1000, "the first counts")
        assert recorder.communicate()[0] == b"survived\n" and recorder.returncode == 0
    result = report("trace")
    assert not result["complete"] and any("wrote over" in warning for warning in result["warnings"])
    assert 1000 <= result.sum("calls", "copy", "counted") <= 4000


def test_a_full_arena_spills_into_overflow_rows():
    program = build("thread_scenarios.c")
    result = profile(program, "runs_coroutines", options=["--arena-size=32K", "--track=copy"])
    assert not result["complete"] and any("--arena-size" in warning for warning in result["warnings"])
    assert 0 < result.sum("calls", "copy", "counted") < result.sum("calls", "copy", op="memcpy")
    assert result.sum("calls", "copy", op="memcpy") == int.from_bytes(Path("tally").read_bytes(), sys.byteorder)


def test_the_chunks_of_finished_processes_are_used_again():
    result = profile("sh", "-c", "for i in $(seq 100); do sleep 0.03; done", options=["--arena-size=2M"])
    assert result["complete"], result["warnings"]


def unrecorded(*command, **how):
    result = profile(*command, **how)
    assert not result["complete"]
    return " ".join(result["warnings"])


def test_a_static_child_is_explained():
    assert "statically linked" in unrecorded("sh", "-c", "./every_copy; true", build("every_copy.c", "-static"))


def test_a_cleared_environment_is_explained():
    assert "LD_PRELOAD" in unrecorded("env", "-i", "/bin/true")


@needs_root
def test_a_set_uid_program_is_explained():
    Path(shutil.copy("/bin/true", "privileged")).chmod(0o4755)
    assert "set-uid" in unrecorded("./privileged", user=AS_NOBODY)


@needs_root
def test_another_user_is_explained_and_can_be_admitted():
    program = build("every_copy.c")
    assert "--allow-group" in unrecorded(*AS_NOBODY, program)
    admitted = profile(*AS_NOBODY, program, options=["--allow-group=65534"])
    assert admitted["complete"] and admitted.counts("copy", "with_wcscpy") == (1, 44)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs a CPU that runs i386 programs")
def test_another_word_size_is_explained():
    Path("exit.s").write_text(".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
    run("gcc", "-m32", "-nostdlib", "-static", "exit.s", "-o", "narrow")
    assert "word size" in unrecorded("./narrow", status=None)


def test_an_idle_program_with_no_daemon_runs_as_usual():
    for package in ("memcaller-wrap", "memcaller-inline"):
        run(build("every_allocation.cc", *pkg_config(package)), env={"LTTNG_HOME": os.getcwd()})


POOL = """
import multiprocessing
with multiprocessing.Pool(3) as pool:
    print(sum(pool.map(len, [bytes(n) for n in range(300)])))
"""
SERVER = """
import os, socket, socketserver
class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.readline().upper())
with socketserver.ForkingTCPServer(("127.0.0.1", 0), Echo) as server:
    for number in range(5):
        with socket.create_connection(server.server_address) as client:
            client.sendall(b"request %d\\n" % number)
            server.handle_request()
            print(client.recv(100))
"""
SCRIPTS = {
    "multiprocessing": f"/usr/bin/python3 -c '{POOL}'",
    "forking server": f"/usr/bin/python3 -c '{SERVER}'",
    "pipeline": "seq 20000 | sort -r | sed s/1/one/ | gzip | gunzip | cksum",
    "git": """git init -q .; seq 1000 >file; git add file; git -c user.name=a -c user.email=a@example.org
        -c maintenance.auto=false commit -qm one; git gc -q; git fsck; git rev-parse HEAD^{tree}""".replace("\n", ""),
    "make": r"printf 'all: a b c d\n\tcat $^\n%%:\n\techo $@ >$@\n' >Makefile; MAKEFLAGS= make -s -r -j4",
}


@needs("git", "make")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", SCRIPTS)
def test_real_programs_give_the_same_results(name, mode):
    Path("alone").mkdir()
    Path("traced").mkdir()
    alone = run("sh", "-ec", SCRIPTS[name], cwd="alone")
    traced = record("sh", "-ec", SCRIPTS[name], cwd="traced", options=["--wait-children", *MODES[mode]])
    assert traced.stdout == alone.stdout != ""
    result = report(traced.trace)
    assert result["complete"], result["warnings"]
    assert result.sum("calls", "heap") > 100
