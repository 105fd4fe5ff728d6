"""memcaller stands between a program and whoever started it, and neither can tell."""

import os
import pty
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from background import PATIENCE, Background, eventually, state_of
from toolkit import UNPRIVILEGED, build, prefix, record, report, run

RECORD = ["memcaller", "record", "-o", "trace", "--"]
A = (1000, 100_000)


@pytest.mark.parametrize("command", ["run", "record", "exec"])
@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -SEGV $$", 139)])
def test_streams_and_status(command, script, status):
    done = run("memcaller", command, "sh", "-c", f"cat; echo err >&2; {script}", stdin="in\n", status=status)
    assert done.stdout == "in\n"
    assert done.stderr.startswith("err\n")


def test_arguments_are_the_programs_own():
    words = ["--", "--help", "-o", "", "a b", "\udcff"]
    alone = run("printf", "[%s]", *words).stdout
    assert run("memcaller", "exec", "printf", "[%s]", *words).stdout == alone
    assert run("memcaller", "exec", "--", "printf", "[%s]", *words).stdout == alone


def test_a_program_that_cannot_start_leaves_no_trace():
    Path("plain").write_text("#!/bin/sh\n")
    Path("orphaned").write_text("#!/no/such/shell\n")
    Path("orphaned").chmod(0o755)
    cases = {"absent": (127, "absent"), "./plain": (126, "Permission"), "./orphaned": (127, "interpreter"),
             "orphaned": (127, "./"), "/": (126, "Permission")}
    for program, (status, clue) in cases.items():
        assert clue in run(*RECORD, program, status=status).stderr
        assert not Path("trace").exists()


@pytest.mark.parametrize("options, clue", [
    (["--track", "copy,heep"], "heep"), (["--track="], "copy, fill"), (["--sample", "-1"], "512K"),
    (["--sample", "99999999999G"], "512K"), (["--sample=1X"], "512K"), (["--depth", "513"], "512"),
    (["--calls", "--sample=1K"], "--calls"), (["--allow-group=no such"], "group"), (["--nope"], "--help"),
    (["--url", "http://127.0.0.1"], "net://"), (["--url=net://127.0.0.1", "-o", "x"], "-o"), (["--url-fd=9"], "--live"),
    (["-o", "/proc/x/y"], "/proc/x/y"), (["--arena-size=64G"], "at most"),
    *((["--interval", value], f"'{value}' is not a number of seconds from 0.01 to 86400")
      for value in ("0", "-1", "0.001", "86401", "1e99", "nan", "", "soon", "1m", "1,5")),
])
def test_bad_options_run_nothing(options, clue):
    assert clue in run("memcaller", "record", *options, "--", "touch", "ran", status=125).stderr
    assert not os.listdir()


def test_run_checks_report_options_first():
    assert "nope" in run("memcaller", "run", "--format=nope", "touch", "ran", status=125).stderr
    assert "no command" in run("memcaller", "run", "--", status=125).stderr
    assert not os.listdir()


def test_a_missing_daemon_is_named():
    done = run(shutil.which("memcaller"), "record", "/bin/true", env={"PATH": "/nowhere"}, status=125)
    assert "apt-get install lttng-tools" in done.stderr
    assert not os.listdir()


def test_trace_folders():
    Path("full").mkdir()
    Path("full/precious").write_text("kept")
    run("memcaller", "record", "-o", "full", "true", status=125)
    assert os.listdir("full") == ["precious"]
    Path("empty").mkdir()
    for folder in ("empty", "new/deep er:%s/"):
        run("memcaller", "record", "-o", folder, "true")
        assert report(folder)["complete"]
        assert Path(folder).stat().st_mode & 0o777 == 0o700
    named = run("memcaller", "record", "true").stderr.split()[-1]
    assert named.startswith("memcaller-true-") and report(named)["complete"]


def test_run_keeps_only_what_was_asked_for():
    run("memcaller", "run", "--format=json", "--report-file=report.json", "true")
    assert os.listdir() == ["report.json"]


@pytest.mark.parametrize("options", [[], ["--calls"]])
def test_signal_dispositions_masks_and_limits_are_inherited(options):
    odd_start = ["env", "--ignore-signal=INT,CHLD,PIPE", "--block-signal=USR1,TERM"]
    probe = ["grep", "-hE", "^(Sig(Blk|Ign)|Umask|Max)", "/proc/self/status", "/proc/self/limits"]
    assert record(*probe, user=odd_start, options=options).stdout == run(*odd_start, *probe).stdout


def test_closed_and_extra_descriptors_are_inherited():
    probe = "for fd in 0 1 2 3 4 5 6 7 8 9; do if test -e /proc/$$/fd/$fd; then open=$open$fd; fi; done; echo $open >&7"
    run("bash", "-c", 'exec "$@" 7>seven <&- >&- 2>&-', "-", *RECORD, "sh", "-c", probe)
    assert Path("seven").read_text() == "7\n"
    assert report("trace")["complete"]


def test_a_reader_sees_the_program_close_its_output():
    with Background(*RECORD, "sh", "-c", "exec >&-; read line") as recorder:
        assert recorder.line() == ""
        recorder.stdin.write(b"\n")
        recorder.finish()


def test_the_users_preload_is_kept():
    done = record("sh", "-c", "echo $LD_PRELOAD; grep -c libresolv /proc/$$/maps", env={"LD_PRELOAD": "libresolv.so.2"})
    preload, mappings = done.stdout.split()
    assert preload.endswith("preload.so:libresolv.so.2") and int(mappings) > 0


@pytest.mark.parametrize("command", ["run", "record", "exec"])
def test_the_users_preload_acts_on_the_program_alone(command):
    library = build("intrusive_preload.c", "-shared", "-fPIC")
    script = "echo $UID ${MEMCALLER_LD_PRELOAD-unset}; read name </proc/$PPID/comm; echo $name"
    done = run("memcaller", command, "bash", "-c", script, env={"LD_PRELOAD": str(library)})
    assert done.stdout == "loaded into bash\n4242 unset\nmemcaller\n"


@pytest.mark.parametrize("command", ["run", "record", "exec"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGABRT, signal.SIGPIPE, signal.SIGKILL])
def test_memcaller_dies_as_the_program_did_but_dumps_no_core(command, number):
    script = f"ulimit -c 0; kill -{number} $$"
    with Background("bash", "-c", 'ulimit -c hard; exec "$@"', "-", "memcaller", command, "sh", "-c", script) as recorder:
        assert os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_KILLED
        recorder.finish(-number)


@pytest.mark.parametrize("options, script, goes_on", [
    ([], "echo ready; exec cat", False),
    ([], "trap 'exit 0' INT; echo ready; read line", True),
    (["--wait-children"], "exec 3<&0; (while kill -0 $$; do sleep 0.05; done; echo ready; exec cat <&3) &", False),
])
def test_ctrl_c_stops_a_script_unless_the_program_handles_it(options, script, goes_on):
    recorder = ["memcaller", "record", *options, "-o", "trace", "sh", "-c", script]
    with Background("bash", "-c", '"$@"; touch went_on', "-", *recorder) as shell:
        shell.line()
        os.killpg(shell.pid, signal.SIGINT)
        shell.wait(PATIENCE)
    assert Path("went_on").exists() == goes_on
    assert report("trace")["rows"]


@pytest.mark.parametrize("name", ["HUP", "USR1", "TERM", "WINCH"])
def test_a_signal_for_the_parent_goes_to_ours(name):
    program = f"trap 'echo came back' {name}; kill -{name} $PPID; sleep 0.1"
    done = run("bash", "-c", f"trap 'echo arrived' {name}; \"$@\"; true", "-", *RECORD, "sh", "-c", program)
    assert done.stdout == "arrived\n"


@pytest.mark.parametrize("command", [["run"], ["record"], ["record", "--live"]], ids=" ".join)
def test_a_closed_pipe_on_standard_error_keeps_the_status(command):
    reader, writer = os.pipe()
    os.close(reader)
    with Background("memcaller", *command, "sh", "-c", "exit 3", stderr=writer) as recorder:
        os.close(writer)
        assert recorder.wait(PATIENCE) == 3


def test_each_signal_arrives_once():
    """Real-time signals queue, so one that came twice would show."""
    queued = signal.SIGRTMIN + 3
    with Background(*RECORD, build("signal_echo.c")) as recorder:
        recorder.line()
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGALRM, signal.SIGSEGV, queued):
            recorder.send_signal(number)
            assert recorder.line() == f"signal {number} 0"
        for _ in range(3):
            os.killpg(recorder.pid, queued)
            assert recorder.line() == f"signal {queued} 0"
        run("/bin/kill", "--queue", "99", "-s", queued + 1, recorder.pid)
        assert recorder.line() == f"signal {queued + 1} 99"
        recorder.terminate()
        assert recorder.line() == f"signal {signal.SIGTERM} 0"
        recorder.finish(7)
    assert report("trace")["complete"]


@pytest.mark.parametrize("target", ["group", "launcher", "program"])
def test_stopping_and_continuing(target):
    with Background(*RECORD, build("signal_echo.c")) as recorder:
        program = int(recorder.line().split()[1])
        pid = {"group": -recorder.pid, "launcher": recorder.pid, "program": program}[target]
        os.kill(pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(recorder.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state_of(program) == "T"
        os.kill(pid, signal.SIGCONT)
        eventually(lambda: "T" not in (state_of(program), state_of(recorder.pid)), "both to continue")
        recorder.terminate()
        recorder.finish(7)


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self):
        self.master, slave = pty.openpty()
        shell = ["setsid", "--ctty", "env", "--default-signal", "PS1=ready>", "bash", "--norc", "--noediting", "-i"]
        self.shell = subprocess.Popen(shell, stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)
        self.unread = ""

    def expect(self, keys, text):
        os.write(self.master, keys.encode())
        while text not in self.unread:
            assert select.select([self.master], [], [], PATIENCE)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        self.unread = self.unread.partition(text)[2]

    def close(self):
        os.close(self.master)
        self.shell.wait(PATIENCE)


def test_job_control_and_ctrl_c_on_a_terminal():
    program = build("on_request.c")
    terminal = Terminal()
    try:
        terminal.expect("", "ready>")
        terminal.expect(f"memcaller run -- {program}\na\n", "a\r\n\r\n\r\n")
        terminal.expect("\x1a", "Stopped")
        terminal.expect("fg\nL\n", "L\r\n\r\n\r\n")
        terminal.expect("\x03", "copy_large")
        terminal.expect("echo status $?\n", "status 130")
    finally:
        terminal.close()


@pytest.mark.parametrize("waits", [True, False])
def test_children_that_outlive_the_command(waits):
    script = f"exec 3<&0; setsid {build('on_request.c')} <&3 & read line <ready; exit 3"
    os.mkfifo("ready")
    options = ["--wait-children"] if waits else []
    with Background("memcaller", "record", *options, "-o", "trace", "sh", "-c", script) as recorder:
        recorder.ask("a")
        shell = recorder.find("sh")
        Path("ready").write_text("\n")
        eventually(lambda: state_of(shell) == "X" and (waits or recorder.poll()), "the command's end")
        recorder.ask("a")
        errors = recorder.finish(3)
    result = report("trace")
    assert result.counts("copy", "copy_a") == ((2000, 200_000) if waits else A)
    assert (result["complete"], bool(errors)) == (waits, not waits)


def test_a_signal_ends_the_wait_for_children():
    script = f"trap '' TERM; exec 3<&0; {build('on_request.c')} <&3 &"
    with Background("memcaller", "record", "--wait-children", "-o", "trace", "sh", "-c", script) as recorder:
        recorder.ask("a")
        eventually(lambda: recorder.terminate() or recorder.poll() is not None, "memcaller's end")
    assert report("trace").counts("copy", "copy_a") == A


@pytest.mark.parametrize("name", ["moved", "with a space", "with:colon"])
def test_a_moved_prefix(name):
    shutil.copytree(prefix(), name, symlinks=True)
    script = f"echo $LD_PRELOAD >preload; {build('on_request.c')}"
    for options in ([], ["--calls"]):
        done = run(*UNPRIVILEGED, Path(name, "bin/memcaller").absolute(), "run", *options, "sh", "-c", script, stdin="L")
        assert "copy_large" in done.stderr and "ld.so" not in done.stderr
        assert Path(Path("preload").read_text().strip().split(":")[0]).exists() == (name == "moved")


def test_doctor():
    lines = run("memcaller", "doctor").stdout
    assert lines.split()[:2] == ["yes", "recording"]
    assert all(word in lines for word in ("copy", "heap", "map", "fault", "kernel", "access", "perf_event_paranoid"))
    broken = run(shutil.which("memcaller"), "doctor", env={"PATH": "/nowhere"}, status=1)
    assert broken.stdout.split()[:2] == ["no", "recording"] and "lttng-tools" in broken.stderr
