"""memcaller top, in a tmux server of the test's own."""

import re
import shlex
from pathlib import Path

import pytest
from background import Background, descendants, eventually, relay_daemon
from toolkit import build, needs, run

pytestmark = needs("tmux", "lttng-relayd")


class Tmux:
    def __init__(self):
        self.socket = Path("tmux").absolute()

    def __call__(self, *words, status=0):
        return run("tmux", "-f", "/dev/null", "-S", self.socket, *words, status=status).stdout

    def start(self, *arguments):
        command = shlex.join(["memcaller", "top", *map(str, arguments)])
        self("new-session", "-d", "-x", 100, "-y", 20, f'{command}; echo "exit $?"; read line')

    def press(self, *keys):
        self("send-keys", *keys)

    def shows(self, pattern):
        return eventually(lambda: re.search(pattern, self("capture-pane", "-p"), re.S), pattern)


@pytest.fixture
def tmux():
    server = Tmux()
    yield server
    Path("stop").touch()
    print(server("capture-pane", "-p", status=None))
    server("kill-server", status=None)


def test_a_command(tmux):
    tmux.start("--track=copy,heap", "--", build("steady_load.c"), "stop")
    # The burst leads by its total, but is over.
    tmux.shows(r"\[copy\] +heap\n.*\*bytes/s.*move_large.*move_small.* 0 B +0 +0 ns +2\.0 GiB +warm_up")
    tmux.press("s")
    tmux.shows(r"\*calls/s.*move_small.*move_large")
    tmux.press("Down", "Enter")
    tmux.shows(r"memcpy, called from.*> +move_large +steady_load.c:\d+\n +serve .*\n +main ")
    tmux.press("Enter", "s", "s")
    tmux.shows(r"\*total.*warm_up.*move_large")
    tmux.press("k")
    tmux.shows(r"\[heap\].*borrow")
    tmux("resize-window", "-x", 60, "-y", 8)
    tmux.shows(r"\A(?:[^\n]*\n){7} k kind")
    Path("stop").touch()
    tmux.shows("ended")
    tmux.press("q")
    tmux.shows("open for business\nexit 7")


def test_quitting_ends_the_command(tmux):
    tmux.start("--", build("steady_load.c"), "stop")
    tmux.shows("move_large")
    tmux.press("C-c")
    tmux.shows("open for business\nexit 143")


def test_only_the_end_of_the_output_is_held(tmux):
    tmux.start("--", "sh", "-c", "yes a line of chatter | head -c 180000000; touch said; exec sleep 90")
    eventually(Path("said").exists, "the output")
    pane = int(tmux("display-message", "-p", "#{pane_pid}"))
    (holder,) = (pid for pid, name in descendants(pane).items() if name == "mc-output")
    assert int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{holder}/status").read_text())[1]) < 20_000
    tmux("pipe-pane", f"cat >{Path('shown').absolute()}")
    tmux.press("q")
    shown = eventually(lambda: Path("shown").exists() and "exit 143" in (text := Path("shown").read_text()) and text, "the end")
    assert "the first 170.7 MiB of the output were dropped" in shown
    assert shown.count("a line of chatter") == (1 << 20) // len("a line of chatter\n")


def test_a_child_that_outlives_top_still_reaches_the_terminal(tmux):
    tmux.start("--", "sh", "-c", "(until test -e stop; do sleep 0.05; done; echo still here) &")
    tmux.shows("ended")
    tmux.press("q")
    tmux.shows("exit 0")
    Path("stop").touch()
    tmux.shows("still here")


@needs("strace")
def test_quitting_as_the_recorder_cleans_up_keeps_the_status():
    quitter = ["strace", "--trace=shutdown", "--inject=shutdown:signal=TERM"]
    assert "SIGTERM" in run(*quitter, "memcaller", "record", "--live", "--", "sh", "-c", "exit 7", status=7).stderr


def test_a_session_that_is_not_there_is_named(tmux):
    with relay_daemon(Path.cwd() / "relayed") as relay:
        tmux.start(f"{relay.viewer_url}/host/here/absent")
        tmux.shows(r"cannot follow.*no such.*exit 2")


def test_a_url_leaves_the_session_running(tmux):
    with Background("memcaller", "record", "--live", "--", build("steady_load.c"), "stop") as recorder:
        tmux.start("--kind=heap", next(line for line in recorder.stderr if line.startswith(b"net://")).decode().strip())
        tmux.shows(r"\[heap\].*borrow")
        tmux.press("q")
        tmux.shows("exit 0")
        assert recorder.poll() is None
        Path("stop").touch()
        recorder.finish(7)


def test_a_command_that_does_not_exist(tmux):
    tmux.start("--", "./absent")
    tmux.shows("absent.*exit 127")


def test_no_terminal():
    assert "memcaller run" in run("memcaller", "top", "--", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize("arguments", [[], ["./app"]])
def test_nothing_to_watch(arguments):
    assert "top -- COMMAND" in run("memcaller", "top", *arguments, status=2).stderr
