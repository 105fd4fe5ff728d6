"""Page faults, recorded without privilege."""

import mmap
import os
import re
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from toolkit import UNPRIVILEGED, build, marked_line, needs_root, needs_sampling, other_kernel, pretending, profile, record, report, run

SOURCE = "page_touchers.c"

pytestmark = needs_sampling


def faults_of(*mode, options=(), user=UNPRIVILEGED):
    return profile(build(SOURCE), *mode, options=options, user=user)


def about(count):
    """A sampled stack stands for 61 faults, and a caller may gain or lose a few such."""
    return pytest.approx(count, abs=250)


def owned(result, owner, via=None):
    return sum(row["calls"] for row in result.rows("fault", via) if owner in result.names(row["owner"] or []))


def test_a_calm_program_gets_exact_stacks():
    result = faults_of("small")
    assert [owned(result, "map_pages", caller) for caller in ("few", "several")] == [7, 40]
    (row,) = (row for row in result.rows("fault", "several") if row["owner"])
    assert result.names(row["stack"])[:3] == ["touch", "touch_calmly", "several"]
    assert result.frames(row["stack"])[0]["line"] == marked_line(SOURCE, "touch")
    assert (row["op"], row["bytes"], row.get("estimated", False)) == ("minor", 40 * mmap.PAGESIZE, False)
    assert row["time_ns"] > 0


def test_sampled_stacks_are_estimates_and_owners_are_exact():
    result = faults_of("large")
    assert owned(result, "map_pages") == 6000
    assert owned(result, "allocate_pages") == pytest.approx(12000, abs=4)  # and the headers' pages
    assert result.sum("calls", "fault", "many") == about(6000)
    assert result.sum("calls", "fault", "most") == about(12000)
    assert any(row.get("estimated") and row["bytes_error"] for row in result.rows("fault", "most"))
    assert result["exact"] and result["complete"]


def test_small_blocks_belong_to_the_call_that_grew_the_heap():
    assert owned(faults_of("blocks"), "small_blocks") == pytest.approx(2000, abs=40)


def test_threads_and_children_are_followed():
    result = faults_of("family")
    assert owned(result, "map_pages") == 6000
    assert result.sum("calls", "fault", "in_thread") == about(6000)
    assert owned(result, "allocate_pages", "in_child") == about(2000)
    assert owned(result, "small_blocks") == pytest.approx(2000, abs=40)


def test_threads_keep_their_names():
    trace = record(build(SOURCE), "family").trace
    assert run("memcaller", "report", "--kind=fault", "--sort=thread", trace).stdout.count(":toucher") == 2


@pytest.mark.parametrize("user", [UNPRIVILEGED, ()], ids=["unprivileged", "as-started"])
def test_faults_inside_read_count_once(user):
    result = faults_of("read", user=user)
    assert owned(result, "allocate_pages", "by_read") == pytest.approx(1000, abs=1)
    assert result.sum("calls", "fault") < 1500


def test_faults_inside_other_system_calls_have_a_row():
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 500 * mmap.PAGESIZE:
        pytest.skip("ulimit -l is too low for the program's mlock")
    assert 500 <= faults_of("populate").sum("calls", "fault", "[other system calls]") < 700


def test_major_faults():
    finished = record(build(SOURCE), "storage", user=UNPRIVILEGED, status=None)
    if finished.returncode or finished.stdout == "0\n":
        pytest.skip("the temporary folder's pages can't be dropped to storage")
    assert report(finished.trace).sum("calls", "fault", "from_storage", "major") == int(finished.stdout)


def test_a_huge_page_counts_its_bytes():
    finished = record(build(SOURCE), "huge", user=UNPRIVILEGED)
    if int(finished.stdout) > 10 or tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 11):
        pytest.skip("needs transparent huge pages of 2 MiB, and Linux 5.11")
    result = report(finished.trace)
    rows = [row for row in result.rows("fault") if "map_pages" in result.names(row["owner"] or [])]
    assert (sum(row["calls"] for row in rows), sum(row["bytes"] for row in rows)) == (2, 4 << 20)


def test_libraries_at_one_address_keep_their_names():
    Path("library.c").write_text(
        "__attribute__((noipa)) static void NAME(char *p, long page) { for (int i = 0; i < 300; i++) p[i * page] = 1; }\n"
        "void entry(char *p, long page) { NAME(p, page); p[0] = 2; }\n"
    )
    names = ["first", "other"]
    libraries = [build(Path.cwd() / "library.c", "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so") for name in names]
    finished = record(build(SOURCE), "libraries", *libraries, user=UNPRIVILEGED)
    assert len(set(finished.stdout.split())) == 1
    result = report(finished.trace)
    assert [owned(result, "map_pages", name) for name in names] == [300, 300]


def test_a_program_that_is_written_over_gets_its_new_stacks():
    """Files stay open from one process to the next, and cp keeps the inode."""
    old, new = build(SOURCE, "-O0", name="old"), build(SOURCE, name="new")
    script = 'cp "$0" program; ./program blocks; sleep 0.3; cp "$1" program; ./program small; ./program small'
    result = profile("sh", "-c", script, old, new)
    assert owned(result, "map_pages", "touch") == 2 * 47


def test_the_debug_log_says_why_a_stack_was_cut():
    Path("deep.c").write_text(
        "#include <stdlib.h>\n"
        "int main(void) { char *volatile large[5000]; for (int i = 0; i < 1000; i++) large[i] = malloc(1 << 20); return !large[0]; }\n"
    )
    log = Path.cwd() / "log"
    record(build(Path.cwd() / "deep.c"), env={"MEMCALLER_DEBUG": str(log)})
    assert re.search(r"ends after \d+ frames at \S+/deep\S*: its caller is beyond the copy", log.read_text())


def test_short_threads_come_to_share_rows():
    trace = record(build(SOURCE), "threads", 500, user=UNPRIVILEGED).trace
    assert owned(report(trace), "map_pages") == 500
    assert len(report("--sort=thread", trace).rows("fault", "touch")) < 140


def faults_unrecorded(*command):
    child = os.posix_spawn(command[0], command, os.environ)
    usage = os.wait4(child, 0)[2]
    return usage.ru_minflt + usage.ru_majflt


@pytest.mark.parametrize("options", [(), ("--calls",)], ids=["totals", "calls"])
def test_our_own_faults_are_left_out(options):
    """Loading the libraries still costs the program's dynamic loader some."""
    program = build(SOURCE)
    result = profile(program, "blocks", options=options, user=UNPRIVILEGED)
    assert result.sum("calls", "fault") == pytest.approx(faults_unrecorded(program, "blocks"), abs=150 if options else 60)


def test_a_full_buffer_loses_stacks_but_no_count():
    result = faults_of("flood")
    assert 100_000 <= result.sum("calls", "fault") < 100_400
    assert result.sum("calls", "fault", "[lost samples]") > 10_000
    assert any("counted without a caller" in warning for warning in result["warnings"])


def test_a_fault_with_no_stack_still_names_the_caller_of_memset():
    result = faults_of("stackless", options=["--track=fault,map"])
    assert [owned(result, "map_pages", caller) for caller in ("clear_first", "clear_second")] == [60, 30]


def test_a_static_program_is_still_counted():
    result = profile(build(SOURCE, "-static"), "large")
    assert 18_000 <= result.sum("calls", "fault", "[unrecorded processes]") < 18_100


def test_a_long_run_does_not_grow_the_trace():
    program = build(SOURCE)
    traces = [record(program, "churn", rounds).trace for rounds in (10_000, 60_000)]
    short, long = (sum(file.stat().st_size for file in trace.rglob("*")) for trace in traces)
    assert long < short + 100_000


def test_recordings_share_a_small_locked_memory_limit():
    program = build(SOURCE)
    limited = ["prlimit", "--memlock=262144", *UNPRIVILEGED]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: profile(program, "small", user=limited), range(3)))
    assert [owned(result, "map_pages") for result in results] == [47] * 3


@pytest.mark.parametrize("flags", [(), ("-DACTION=SECCOMP_RET_KILL_PROCESS",)], ids=["fails", "kills"])
def test_a_container_that_forbids_sampling_records_the_rest(flags):
    result = faults_of("blocks", user=[build("forbid_sampling.c", *flags), *UNPRIVILEGED])
    assert result.sum("calls", "heap", "small_blocks") == 2000
    assert result["complete"] and not result.rows("fault")
    assert any("seccomp" in warning and "perf_event_open" in warning for warning in result["warnings"])


def test_doctor_names_the_filter():
    assert "seccomp" in run(build("forbid_sampling.c"), "memcaller", "doctor", status=None).stdout


def test_an_old_kernel_gives_counts_and_owners_without_callers():
    result = profile(build(SOURCE), "large", env=other_kernel("NO_REGISTERS"))
    assert owned(result, "map_pages", "touch") == 6000
    assert not result.rows("fault", "main")
    assert any("registers can't be sampled" in warning for warning in result["warnings"])


def test_mremap_releases_its_old_range():
    result = faults_of("remap")
    assert (owned(result, "remap"), owned(result, "map_pages")) == (30, 0)


@pytest.mark.parametrize("options", [(), ("--calls",)], ids=["totals", "calls"])
@pytest.mark.parametrize("how", ["getrandom", pytest.param("mlock", marks=needs_root), pytest.param("huge", marks=needs_root)])
def test_memory_that_the_kernel_touched_is_not_idle(how, options):
    shown = run("memcaller", "report", record(build(SOURCE), "kernel", how, options=options).trace).stdout
    assert "allocate_pages" in shown and "idle:" not in shown


def test_memory_that_nothing_touched_is_idle():
    assert "idle: allocate_pages" in run("memcaller", "report", record(build(SOURCE), "kernel", "not").trace).stdout


def test_populating_takes_its_time_once():
    result = faults_of("kernel", "populate")
    assert result.sum("time_ns", "map", "fill_in_kernel") > 0
    assert result.sum("calls", "fault", "[other system calls]") >= (32 << 20) // mmap.PAGESIZE
    assert result.sum("time_ns", "fault", "[other system calls]") == 0


def test_the_kernels_faults_in_an_orphan_are_counted():
    result = profile("sh", "-c", '(sleep 0.1; "$0" kernel populate) &', build(SOURCE), options=["--wait-children"])
    assert result.sum("calls", "fault", "[other system calls]") >= (32 << 20) // mmap.PAGESIZE


@needs_root
def test_short_processes_in_a_pid_namespace_keep_their_faults():
    result = profile("unshare", "--pid", "--fork", "sh", "-c", '"$0" blocks; "$0" blocks; true', build(SOURCE))
    assert owned(result, "small_blocks") == pytest.approx(4000, abs=80)


@needs_root
def test_many_threads_on_many_cpus_inherit_fewer_events_and_get_a_warning():
    count = "ls -l /proc/$PPID/fd | grep -c perf_event"
    script = f'{count}; "$0" threads 1100; for try in $(seq 200); do test $({count}) = 96 && break; sleep 0.05; done; {count}'
    machine = {"user": pretending("/sys/devices/system/cpu/online", "0-31"), "env": other_kernel(f"REAL_CPUS={os.cpu_count()}")}
    finished = record("sh", "-c", script, build(SOURCE), **machine)
    assert finished.stdout.split() == ["160", "96"]
    result = report(finished.trace)
    assert owned(result, "map_pages") == 1100
    assert any("threads and processes" in warning for warning in result["warnings"])


@needs_root
@pytest.mark.parametrize("level, capability", [(2, "CAP_PERFMON"), (3, "CAP_SYS_ADMIN"), (4, "CAP_SYS_ADMIN")])
def test_the_capability_is_the_one_that_the_level_wants(level, capability):
    setting = pretending("/proc/sys/kernel/perf_event_paranoid", level)
    refused = record("true", options=["--kernel"], user=setting, env=other_kernel("FORBIDS"), status=125)
    assert re.findall(r"CAP_\w+", refused.stderr) == [capability]


@needs_root
@pytest.mark.parametrize("ours, programs", [(0, 5000), (0, -5), (5000, None), (5000, -5)])
def test_faults_keep_their_process_and_owner_in_a_time_namespace(ours, programs):
    def shifted(seconds):
        return ["unshare", "--time", "--fork", f"--monotonic={seconds}"] if seconds else []

    result = profile(*shifted(programs), build(SOURCE), "family", user=shifted(ours))
    assert result["complete"], result["warnings"]
    assert owned(result, "map_pages") == 6000
    assert owned(result, "small_blocks") == pytest.approx(2000, abs=40)
