"""The private daemon keeps to itself, leaves nothing, and its faults are survived and reported."""

import ctypes
import os
import re
import shlex
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from background import Background, descendants, eventually, isolated, state_of
from toolkit import AS_NOBODY, UNPRIVILEGED, Report, build, needs, needs_root, pkg_config, prefix, record, report, run

A = (1000, 100_000)


def daemon_environment(recorder):
    text = Path(f"/proc/{recorder.find('lttng-consumerd')}/environ").read_text()
    return dict(re.findall(r"([^=\0]*)=([^\0]*)", text))


def home_of(recorder):
    return Path(daemon_environment(recorder)["LTTNG_HOME"])


def wait_until_written():
    def has_the_counts():
        text = run("memcaller", "report", "--format=json", "trace", status=None).stdout
        return text and Report(text).rows("copy", "copy_a")

    eventually(has_the_counts, "the first counts to reach the disk")


def assert_incomplete(result, clue):
    assert not result["complete"]
    assert any(clue in warning for warning in result["warnings"]), result["warnings"]


@pytest.mark.parametrize("ending", ["exit", "kill the launcher", "kill the group"])
def test_nothing_is_left_behind(ending):
    with Background("memcaller", "record", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        home, processes = home_of(recorder), descendants(recorder.pid)
        if ending == "kill the launcher":
            recorder.kill()
            eventually(lambda: not home.exists(), "the home's removal")
            recorder.ask("b")
        elif ending == "kill the group":
            os.killpg(recorder.pid, signal.SIGKILL)
        recorder.finish(0 if ending == "exit" else -signal.SIGKILL)
        if ending != "exit":
            eventually(lambda: all(state_of(pid) in "XZ" for pid in processes), "every process to end")
    assert all(state_of(pid) in "XZ" for pid in processes) and not home.exists()
    segments = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
    assert not [fields for fields in segments if fields[4] == str(recorder.pid)]
    assert report("trace").sum("calls", "copy", "copy_a") > 0
    if ending != "exit":
        assert_incomplete(report("trace"), "killed")


def test_recordings_at_once_stay_apart():
    program = build("on_request.c")
    with ThreadPoolExecutor() as pool:
        traces = pool.map(lambda times: record(program, stdin="a" * times, options=["--calls"]).trace, (1, 2, 3))
        assert [report(trace).sum("calls", "copy", "copy_a") for trace in traces] == [1000, 2000, 3000]


@needs_root
def test_other_users_are_kept_out():
    with Background("sh", "-c", 'umask 0; exec "$@"', "-", "memcaller", "record", "-o", "trace", "cat") as recorder:
        for private in (home_of(recorder), "trace"):
            assert "Permission denied" in run(*AS_NOBODY, "ls", private, status=2).stderr
        recorder.finish()


@needs_root
@needs("ip")
def test_the_daemon_opens_no_port():
    """Even where anyone may bind any port, as in Docker. With --calls it is up before the program."""
    script = """
        ip link set lo up; echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
        memcaller record --calls -o trace cat /proc/net/tcp"""
    assert " 0A " not in isolated(script).stdout


@needs_root
@pytest.mark.parametrize("options", [[], ["--calls"]], ids=["totals", "calls"])
def test_an_allowed_group_is_let_in(options):
    as_nobody = ["chroot", "--skip-chdir", "--userspec=65534:65534", "/"]
    done = record(*as_nobody, build("on_request.c"), options=[*options, "--allow-group=65534"], stdin="a")
    assert report(done.trace).counts("copy", "copy_a") == A


@needs_root
@pytest.mark.parametrize("namespaces", [True, False], ids=["user namespaces", "none"])
def test_beside_a_system_daemon(namespaces):
    """A chroot stands in for a container: the kernel allows no user namespace in it."""
    users = {"root": "", "plain": shlex.join(AS_NOBODY), "member": "setpriv --reuid=65534 --regid=65534 --groups=tracing"}
    enter = "" if namespaces else "chroot /run/root env --chdir=$PWD"
    recordings = "\n".join(
        f"echo a | {enter} {user} memcaller record {mode} -o {name}{mode} $1"
        for name, user in users.items() for mode in ("", "--calls")
    )
    done = isolated(f"""
        {{ cat /etc/group; echo tracing:x:64000:; }} >/run/group; mount --bind /run/group /etc/group
        mkdir /run/root; mount --rbind / /run/root
        lttng-sessiond --daemonize --no-kernel
        lttng create ops --output=$PWD/ops; lttng enable-event -u 'other:*'; lttng start
        lttng list >before
        {recordings}
        lttng list >after
        ls /dev/shm >shm""", build("on_request.c"), env={"LTTNG_HOME": os.getcwd()})
    assert "memcaller" not in done.stderr
    assert Path("before").read_text() == Path("after").read_text()
    assert all(re.fullmatch(r"lttng-ust-wait-\d+(-0|-65534)?", name) for name in Path("shm").read_text().split())
    for trace in (f"{name}{mode}" for name in users for mode in ("", "--calls")):
        assert report(trace).counts("copy", "copy_a") == A and report(trace)["complete"]
        assert {path.stat().st_uid for path in Path(trace).rglob("*")} == {0 if "root" in trace else 65534}


@needs_root
def test_root_in_another_users_folders():
    Path("theirs/empty").mkdir(parents=True)
    run("chown", "-R", "65534", "theirs")
    Path("theirs").chmod(0o700)
    for trace, owner in (("theirs/new", 0), ("theirs/empty", 65534)):
        run("memcaller", "record", "-o", trace, "true", env={"TMPDIR": str(Path("theirs").absolute())})
        assert report(trace)["complete"]
        assert {path.stat().st_uid for path in (Path(trace), *Path(trace).rglob("*"))} == {owner}


def test_a_long_temporary_folder_and_lttng_settings_do_no_harm():
    long = Path("x" * 120).absolute()
    long.mkdir()
    settings = {"TMPDIR": str(long), "LTTNG_HOME": "/nowhere", "HOME": "/nowhere", "LTTNG_UST_REGISTER_TIMEOUT": "0"}
    settings |= {"LTTNG_UST_ALLOW_BLOCKING": "1", "LTTNG_UST_APP_PATH": "/nowhere"}
    done = record("sh", "-c", "echo $LTTNG_HOME", env=settings)
    assert done.stdout == "/nowhere\n" and report(done.trace)["complete"]


def test_the_daemon_is_asked_for_ctf_1_8():
    with Background("memcaller", "record", "-o", "trace", "cat") as recorder:
        assert daemon_environment(recorder)["LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT"] == "ctf-1.8"
        recorder.finish()


def test_doctor_sees_whether_events_arrive():
    """Its probes are swapped for ones whose provider has another name, which no rule enables."""
    assert re.search(r"^yes +reports", run("memcaller", "doctor").stdout, re.MULTILINE)
    shutil.copytree(prefix(), "copy", symlinks=True)
    probes = Path("copy/lib/libmemcaller-tracepoints.so.1")
    probes.write_bytes(re.sub(rb"memcaller(?=[:\0])", b"memcallee", probes.read_bytes()))
    assert re.search(r"^no +recording", run("copy/bin/memcaller", "doctor", status=1).stdout, re.MULTILINE)


def test_a_daemon_that_cannot_start_is_quoted():
    Path("lttng-sessiond").write_text("#!/bin/sh\necho out of cheese >&2; exit 1\n")
    Path("lttng-sessiond").chmod(0o755)
    broken = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    for options in ([], ["--calls"]):
        assert "out of cheese" in record("true", options=options, env=broken, status=125).stderr


@pytest.mark.parametrize("options", [[], ["--calls"]], ids=["totals", "calls"])
@pytest.mark.parametrize("victim", ["lttng-consumerd", "lttng-sessiond", "mc-keeper"])
def test_a_dead_daemon(victim, options):
    with Background("memcaller", "record", *options, "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        home, processes = home_of(recorder), descendants(recorder.pid)
        os.kill(recorder.find(victim), signal.SIGKILL)
        recorder.ask("Fb")
        errors = recorder.finish()
    clue = "was killed" if victim == "mc-keeper" else f"({victim}) died"
    assert clue in errors
    assert_incomplete(report("trace"), clue)
    assert report("trace").sum("calls", "copy", "copy_a") > 0
    eventually(lambda: all(state_of(pid) in "XZ" for pid in processes), "every process to end")
    assert not home.exists()


def test_a_stuck_consumer_does_not_hold_the_program():
    with Background("memcaller", "record", "--calls", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        os.kill(recorder.find("lttng-consumerd"), signal.SIGSTOP)
        recorder.ask("FFFb")
        recorder.finish()
    assert_incomplete(report("trace"), "stopped answering")


def test_a_process_killed_inside_an_event_loses_calls_but_not_silently():
    """On one CPU, so that the later calls meet the buffer that it wedged."""
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    script = f"{build('dies_in_event.c', *pkg_config('memcaller-tracepoints'))}; {build('on_request.c')}"
    done = record(*one_cpu, "sh", "-c", script, options=["--calls"], stdin="Fb")
    assert done.stdout.split() == list("Fb")
    assert_incomplete(report(done.trace), "calls")
    assert report(done.trace).sum("calls", "copy", "copy_flood") < 300_000


@needs_root
def test_a_disk_that_fills_with_calls():
    done = isolated("""
        mkdir small; mount -t tmpfs -o size=6M tmpfs small
        printf aFFb | memcaller record --calls -o small/trace $1
        cp -r small/trace .""", build("on_request.c"))
    assert done.stdout.split() == list("aFFb") and "No space left" in done.stderr
    assert_incomplete(report("trace"), "No space left")
    assert report("trace").sum("calls", "copy") > 0


@needs_root
def test_a_disk_that_fills_beside_totals():
    done = isolated("""
        mkdir small; mount -t tmpfs -o size=2M tmpfs small; mkfifo requests
        memcaller record -o small/trace $1 <requests & exec 3>requests
        printf a >&3
        until memcaller report --format=json small/trace 2>&1 | grep -q copy_a; do sleep 0.2; done
        cat /dev/zero >small/filler 2>/dev/null || true
        printf b >&3; exec 3>&-; wait $!
        cp -r small/trace .""", build("on_request.c"))
    assert done.stdout.split() == list("ab")
    assert_incomplete(report("trace"), "No space left")
    assert report("trace").sum("calls", "copy", "copy_a") > 0


@needs_root
def test_a_disk_that_is_full_already():
    done = isolated("""
        mkdir small; mount -t tmpfs -o size=64K tmpfs small; cat /dev/zero >small/filler || true
        memcaller record -o small/trace touch ran""", status=125)
    assert "trace folder" in done.stderr and not Path("ran").exists()


@needs_root
@pytest.mark.parametrize("size", ["64M", "256K"])
def test_a_small_dev_shm(size):
    script = f"mount -o remount,size={size} /dev/shm; printf $2 | memcaller record --calls -o trace $1"
    isolated(script, build("on_request.c"), "aF" if size == "64M" else "ab")
    result = report("trace")
    assert result["complete"] and result.counts("copy", "copy_a") == A
    assert result.sum("calls", "copy", "copy_flood") == (300_000 if size == "64M" else 0)


@needs_root
def test_a_read_only_dev_shm_is_an_error_before_the_program_runs():
    done = isolated("mount -o remount,ro /dev/shm; memcaller record -o trace touch ran", status=125)
    assert "/dev/shm" in done.stderr and not os.listdir()


@needs_root
@pytest.mark.parametrize("command", ["record -o trace", "record --calls -o trace", "exec"])
@pytest.mark.parametrize("pages", [0, 1])
def test_a_full_dev_shm_is_named(pages, command):
    script = f"""
        mount -o remount,size={(pages + 1) * os.sysconf("SC_PAGE_SIZE")} /dev/shm; echo >/dev/shm/filler
        memcaller {command} touch ran"""
    assert "/dev/shm is full" in isolated(script, status=125).stderr
    assert Path("ran").exists() == ("--calls" not in command)


@needs_root
def test_a_program_that_fills_dev_shm_is_recorded():
    script = """
        mount -o remount,size=1M /dev/shm
        echo a | memcaller record --calls -o trace sh -c 'cat /dev/zero >/dev/shm/filler 2>&-; $0' $1"""
    isolated(script, build("on_request.c"))
    assert report("trace").counts("copy", "copy_a") == A


@pytest.mark.parametrize("pause", ["", "sleep 0.5"], ids=["at once", "later"])
def test_a_program_that_empties_tmpdir(pause):
    Path("tmp").mkdir()
    script = f'{pause}\nfind "$TMPDIR" -mindepth 1 -delete; {build("on_request.c")}'
    run("memcaller", "run", "--format=json", "--report-file=json", "sh", "-c", script, stdin="a", env={"TMPDIR": f"{Path.cwd()}/tmp"})
    result = Report(Path("json").read_text())
    assert result["complete"] and result.counts("copy", "copy_a") == A


def test_a_removed_home_is_named():
    with Background("memcaller", "record", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        home = home_of(recorder)
        shutil.rmtree(home)
        assert f"{home} was removed" in recorder.finish()


@pytest.mark.parametrize("victims, status", [("$t", 125), ("$t/*", 125), ("$t/ust/*/*/*/metadata", 125), ("$t/ust/*/*/*/totals_0", None)])
def test_a_removed_trace_is_named(victims, status):
    script = f"t=$(echo memcaller-sh-*); until test -s $t/ust/*/*/*/metadata; do sleep 0.05; done; rm -r {victims}"
    errors = run("memcaller", "record", "sh", "-c", script, status=status).stderr
    assert "the trace was removed" in errors and (status is None or "wrote" not in errors)


def test_a_trace_that_is_removed_at_once_is_named():
    assert "removed" in run("memcaller", "record", "-o", "trace", "sh", "-c", "until rm -r trace; do :; done", status=125).stderr


def test_a_moved_trace_is_found():
    done = run("memcaller", "record", "sh", "-c", f"mv memcaller-sh-* moved; {build('on_request.c')}", stdin="a")
    assert f"wrote the trace {Path.cwd()}/moved" in done.stderr
    assert report("moved")["complete"] and report("moved").counts("copy", "copy_a") == A


def test_a_stopped_keeper_is_continued():
    with Background("memcaller", "record", "-o", "trace", build("on_request.c")) as recorder:
        os.kill(recorder.find("mc-keeper"), signal.SIGSTOP)
        recorder.ask("a")
        assert recorder.finish() == ""
    assert report("trace")["complete"] and report("trace").counts("copy", "copy_a") == A


@needs_root
def test_a_keeper_that_a_debugger_holds_is_given_up():
    ptrace_attach = 16
    with Background("memcaller", "record", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        keeper = recorder.find("mc-keeper")
        assert ctypes.CDLL(None).ptrace(ptrace_attach, keeper, None, None) == 0
        assert "stopped answering" in recorder.finish()
        while os.WIFSTOPPED(os.waitpid(keeper, 0)[1]):
            pass
    assert_incomplete(report("trace"), "stopped answering")


def test_a_recording_in_progress_says_so():
    with Background("memcaller", "record", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        result = report("trace")
        recorder.finish()
    assert_incomplete(result, "still in progress")
    assert not re.search("killed|disk|cut", " ".join(result["warnings"])), result["warnings"]


@needs_root
@pytest.mark.parametrize("limit", ["-n 40", "-f 1", "-f 100", "-u 12"])
def test_a_limit_that_stops_the_daemons_is_named(limit):
    """As a user with no other process, since those count against the limit."""
    user = ["setpriv", f"--reuid={100_000 + os.getpid()}", "--regid=65534", "--clear-groups"]
    errors = run(*user, "bash", "-c", f"ulimit {limit}; exec memcaller record --calls true", status=125).stderr
    assert f"'ulimit {limit[:2]}'" in errors and "/dev/shm" not in errors


def test_a_trace_that_outgrows_the_file_size_limit_is_named():
    with Background("prlimit", "--fsize=2048000", "memcaller", "record", "--calls", "-o", "trace", build("on_request.c")) as recorder:
        recorder.ask("a")
        wait_until_written()
        recorder.ask("Fb")
        recorder.finish()
    assert_incomplete(report("trace"), "'ulimit -f'")


def test_soft_limits_are_the_programs_alone():
    script = "ulimit -Sn 40 -Sf 400 -Sv 300000; exec memcaller record -o trace sh -c 'ulimit -n'"
    assert run(*UNPRIVILEGED, "bash", "-c", script).stdout == "40\n" and report("trace")["complete"]


@needs_root
def test_a_full_tmpdir_is_passed_over():
    script = "mkdir small; mount -t tmpfs -o size=4K tmpfs small; echo a | TMPDIR=$PWD/small memcaller run $1"
    assert "copy_a" in isolated(script, build("on_request.c")).stderr


@needs_root
def test_a_temporary_folder_that_fills_is_named():
    script = """
        mount -t tmpfs -o size=2G tmpfs /var/tmp
        memcaller run sh -c 'mount -o remount,size=1M /var/tmp; cat /dev/zero >/var/tmp/filler'"""
    assert "No space left on device). Make room" in " ".join(isolated(script, status=None).stderr.split())
