"""memcaller exec in an operator's own sessions, and recording through a relay daemon."""

import os
import shlex
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from background import Background, descendants, eventually, listening_ports, relay_daemon, without_user_namespaces
from toolkit import AS_NOBODY, TESTS, UNPRIVILEGED, build, needs_root, operator_daemon, prefix, report, run

A, B = (1000, 100_000), (1000, 200_000)
EXAMPLES = TESTS.parent / "examples"


class Operator:
    def __init__(self, user):
        self.user = user

    def lttng(self, *words):
        return run(*self.user, "lttng", *words)

    def start(self, name, *options):
        self.lttng("create", name, *options, f"--output={Path.cwd() / name}")
        self.lttng("enable-event", "--userspace", "memcaller:*")
        self.lttng("start")

    def service(self, *options):
        return Background(*self.user, "memcaller", "exec", *options, "--", build("on_request.c"))

    def stop_once_it_has(self, name, function):
        """Stopping is what flushes a session, so it stops and starts until the counts are there."""
        # Debian 13's LTTng-UST overlooks a provider that loads while its session is stopped.
        eventually(lambda: "memcaller:totals" in self.lttng("list", "--userspace").stdout, "the provider")

        def has_them():
            time.sleep(1.2)  # Changed rows go out each second.
            self.lttng("stop", name)
            text = run("memcaller", "report", "--format=json", name, status=None).stdout
            found = function in text and report(name).sum("calls", "copy", function) == 1000
            return found or not self.lttng("start", name)

        eventually(has_them, f"{function} in {name}")


@pytest.fixture
def operator():
    with operator_daemon() as user:
        yield Operator(user)


def test_exec_with_no_daemon_only_runs_the_program():
    done = run("memcaller", "exec", build("on_request.c"), stdin="a", env={"LTTNG_HOME": str(Path.cwd())})
    assert (done.stdout, done.stderr) == ("a\n", "")


def test_two_sessions_one_stopped_early_and_one_started_late(operator):
    operator.start("whole")
    operator.start("early")
    with operator.service() as service:
        service.ask("a")
        operator.stop_once_it_has("early", "copy_a")
        operator.start("late")
        service.ask("b")
        service.finish()
    operator.lttng("destroy", "--all")
    whole, early, late = map(report, ("whole", "early", "late"))
    assert (whole.counts("copy", "copy_a"), whole.counts("copy", "copy_b"), whole["complete"]) == (A, B, True)
    assert (early.counts("copy", "copy_a"), early.counts("copy", "copy_b")) == (A, (0, 0))
    assert (late.counts("copy", "copy_a"), late.counts("copy", "copy_b")) == (A, B)
    assert "before the first event" in late["span"]["note"] and "not seen to end" in early["span"]["note"]
    assert report("whole", "early", "late").counts("copy", "copy_a") == A


def test_each_rotation_chunk_stands_alone(operator):
    operator.start("ops")
    with operator.service() as service:
        service.ask("a")
        operator.stop_once_it_has("ops", "copy_a")
        operator.lttng("start")
        operator.lttng("rotate")
        service.ask("b")
        service.finish()
    operator.lttng("destroy")
    first, last = sorted(Path("ops/archives").iterdir())
    assert (report(first).counts("copy", "copy_a"), report(first).counts("copy", "copy_b")) == (A, (0, 0))
    assert report(last).counts("copy", "copy_b") == B
    assert (report("ops").counts("copy", "copy_a"), report("ops").counts("copy", "copy_b")) == (A, B)


def test_snapshots_count_nothing_twice(operator):
    operator.start("ops", "--snapshot")
    with operator.service() as service:
        service.ask("ab")
        service.finish()
    for name in ("one", "two"):
        operator.lttng("snapshot", "record", f"--name={name}")
    assert report(next(Path("ops").glob("two*"))).counts("copy", "copy_a") == A
    assert report("ops").counts("copy", "copy_b") == B


def test_the_trigger_example_takes_a_snapshot_of_a_large_copy(operator):
    script = (EXAMPLES / "snapshot-on-large-copy").read_text()
    run(*operator.user, "sh", "-c", script, "-", Path.cwd() / "ops", 1 << 20)
    with operator.service("--calls", "--track=copy") as service:
        service.ask("aFFb")
        assert not list(Path().glob("ops/*"))
        service.ask("L")
        eventually(lambda: "copy_large" in run("memcaller", "report", "ops", status=None).stdout, "the snapshot")
        service.finish()
    operator.lttng("destroy")
    assert len(list(Path("ops").iterdir())) == 1
    assert report("ops").counts("copy", "copy_large") == (1, 8 << 20)


def test_the_systemd_example_is_recorded_and_stopped_as_systemd_would(operator):
    settings = dict(line.split("=", 1) for line in (EXAMPLES / "app.service").read_text().splitlines() if "=" in line)
    paths = {"/usr/bin/memcaller": prefix() / "bin/memcaller", "/usr/local/bin/app": build("on_request.c")}
    operator.start("ops")
    with Background(*operator.user, *(paths.get(word, word) for word in shlex.split(settings["ExecStart"]))) as service:
        service.ask("a")
        assert settings["KillMode"] == "mixed"
        service.send_signal(signal.SIGTERM)
        service.wait()
        service.finish(-signal.SIGTERM)  # which systemd takes for a clean stop
    operator.lttng("destroy")
    assert report("ops").counts("copy", "copy_a") == A


def test_several_recorders_share_a_relay_daemon():
    program = build("on_request.c")
    with relay_daemon(Path.cwd() / "relayed") as relay, ThreadPoolExecutor() as pool:
        def send(options):
            return run("memcaller", "record", "--url", relay.url, *options, program, stdin="a").stderr

        assert list(pool.map(send, ([], [], ["--calls"]))) == [""] * 3
    result = report("relayed")
    assert result.counts("copy", "copy_a") == (3000, 300_000) and result["complete"]
    assert socket.gethostname() in run("memcaller", "report", "--sort=host,line", "relayed").stdout


def test_no_relay_daemon_is_an_error_before_the_program_runs():
    with socket.socket() as control, socket.socket() as data:
        control.bind(("127.0.0.1", 0))
        data.bind(("127.0.0.1", 0))
        url = f"net://127.0.0.1:{control.getsockname()[1]}:{data.getsockname()[1]}"
        assert "lttng-relayd" in run("memcaller", "record", "--url", url, "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize("options", [[], ["--calls"]], ids=["totals", "calls"])
def test_the_relay_daemon_goes_away(options):
    with relay_daemon(Path.cwd() / "relayed") as relay:
        with Background("memcaller", "record", "--url", relay.url, *options, build("on_request.c")) as recorder:
            recorder.ask("a")
            eventually(lambda: "copy_a" in run("memcaller", "report", "relayed", status=None).stdout, "the counts")
            relay.kill()
            relay.wait()
            recorder.ask("Fb")
            assert "relay daemon was lost" in recorder.finish()
    result = report("relayed")
    assert result.sum("calls", "copy", "copy_a") > 0 and not result["complete"]


def test_a_stalled_relay_daemon_does_not_hold_the_program():
    with relay_daemon(Path.cwd() / "relayed") as relay:
        with Background("memcaller", "record", "--url", relay.url, "--calls", build("on_request.c")) as recorder:
            recorder.ask("a")
            eventually(lambda: "copy_a" in run("memcaller", "report", "relayed", status=None).stdout, "the counts")
            relay.send_signal(signal.SIGSTOP)
            recorder.ask("FFFb")
            assert "relay daemon was lost" in recorder.finish()
    result = report("relayed")
    assert result.sum("calls", "copy", "copy_a") > 0 and not result["complete"]


def test_a_live_session_feeds_the_stock_viewer():
    with Background("memcaller", "record", "--live", build("on_request.c")) as recorder:
        url = recorder.stderr.readline().decode().strip()
        source = ["-c", "source.ctf.lttng-live", "-p", f'inputs=["{url}"],session-not-found-action="end"']
        with Background("babeltrace2", *source, "-c", "sink.text.pretty") as viewer:
            recorder.ask("a")
            assert "memcaller:" in viewer.line()
            recorder.stdin.close()
            events = viewer.stdout.read().decode()
        assert recorder.wait() == 0
    assert "calls = 1000, bytes = 100000" in events


def hangs_up_on(user, port):
    """Whether a connection that has sent nothing is closed."""
    script = f"exec 3<>/dev/tcp/127.0.0.1/{port}; read -t 30 -u 3"
    return run(*user, "bash", "-c", script, status=None).returncode == 1


@needs_root
@pytest.mark.parametrize("owner", [[], AS_NOBODY], ids=["root", "nobody"])
@pytest.mark.parametrize("namespaces", [True, False], ids=["user namespaces", "none"])
def test_a_live_session_is_closed_to_other_users(namespaces, owner):
    confine = [] if namespaces else [without_user_namespaces()]
    with Background(*confine, *owner, "memcaller", "record", "--live", "-o", "trace", build("on_request.c")) as recorder:
        url = recorder.stderr.readline().decode().strip()
        listing = ["babeltrace2", "--input-format=lttng-live", url.partition("/host/")[0]]
        session = url.rpartition("/")[2]
        stranger = ["setpriv", "--reuid=65532", "--regid=65532", "--clear-groups"]
        assert session not in run(*stranger, *listing, status=None).stdout
        ports = listening_ports(descendants(recorder.pid))
        assert len(ports) == 3 and all(hangs_up_on(stranger, port) for port in ports)
        assert session in run(*owner, *listing).stdout and session in run(*listing).stdout
        recorder.ask("a")
        recorder.finish()
    assert report("trace").counts("copy", "copy_a") == A


def test_a_relay_daemon_without_the_gate_is_refused():
    Path("lttng-relayd").write_text(f'#!/bin/sh\nexec env -u LD_PRELOAD {shutil.which("lttng-relayd")} "$@"\n')
    Path("lttng-relayd").chmod(0o755)
    unguarded = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    assert "keeps other users out" in run("memcaller", "record", "--live", "true", env=unguarded, status=125).stderr


@pytest.mark.parametrize("path", ["/nightly", "/nightly/", "/"])
def test_a_second_recording_to_one_path_keeps_the_first(path):
    command = [without_user_namespaces(), *UNPRIVILEGED, "memcaller", "record", "--url"]
    with relay_daemon(Path.cwd() / "relayed") as relay:
        for letter in "ab":
            run(*command, relay.url + path, build("on_request.c"), stdin=letter)
    result = report(f"relayed/{socket.gethostname()}{path}")
    assert (result.counts("copy", "copy_a"), result.counts("copy", "copy_b")) == (A, B)


def test_calls_are_refused_where_they_would_take_a_program_from_its_session(operator):
    command = [*operator.user, "memcaller", "record", "--calls", "touch", "ran"]
    operator.lttng("create", "mine", "--no-output")
    operator.lttng("enable-event", "--userspace", "memcaller:*")
    operator.lttng("start")
    run(*command)
    Path("ran").unlink()
    operator.lttng("enable-event", "--userspace", "shop:*")
    assert "memcaller exec --calls" in run(*command, status=125).stderr and not Path("ran").exists()
    operator.lttng("stop")
    run(*command)
