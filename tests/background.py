"""Drives a recording while it runs, and looks at the processes behind it."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from pathlib import Path

from toolkit import build, run

PATIENCE = 90


def eventually(condition, what):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def process_status(pid):
    """(name, state, parent), or None if the process is gone."""
    try:
        text = Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return None
    name, _, rest = text.partition("(")[2].rpartition(") ")
    return name, rest[0], int(rest.split()[1])


def state_of(pid):
    return (process_status(pid) or "?X")[1]


def descendants(root):
    """A name for each pid."""
    everyone = {int(name): process_status(name) for name in os.listdir("/proc") if name.isdigit()}
    found, parents = {}, {root}
    while parents:
        level = {pid: status[0] for pid, status in everyone.items() if status and status[2] in parents}
        found |= level
        parents = set(level)
    return found


class Background(subprocess.Popen):
    """A command in a process group of its own, with pipes. Whatever is left of it is killed."""

    def __init__(self, *command, env=None, **how):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [str(word) for word in command]
        super().__init__(words, env=os.environ | (env or {}), bufsize=0, process_group=0, **pipes | how)

    def __exit__(self, *details):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        super().__exit__(*details)

    def line(self):
        assert select.select([self.stdout], [], [], PATIENCE)[0], "no output"
        return self.stdout.readline().decode().strip()

    def ask(self, letters):
        """Has on_request.c do its copies."""
        self.stdin.write(letters.encode())
        assert [self.line() for _ in letters] == list(letters)

    def finish(self, status=0):
        """Returns its standard error."""
        errors = self.communicate(timeout=PATIENCE)[1].decode()
        assert self.returncode == status, errors
        return errors

    def find(self, name):
        def search():
            return next((pid for pid, found in sorted(descendants(self.pid).items()) if found == name), None)

        return eventually(search, name)


def isolated(script, *arguments, **how):
    """Runs a shell script with mounts, pids and a network of its own, and empty /run and /dev/shm."""
    setup = "mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /dev/shm\n"
    namespaces = ["unshare", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
    return run(*namespaces, "bash", "-ec", setup + script, "script", *arguments, **how)


def without_user_namespaces():
    """A program that runs its arguments as a container does that forbids unshare."""
    return build("forbid_sampling.c", "-DCALL=SYS_unshare", name="forbid_unshare")


def listening_ports(pids):
    held = set()
    for pid in pids:
        for link in Path(f"/proc/{pid}/fd").glob("*"):
            with contextlib.suppress(OSError):
                held.add(str(link.readlink()))
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return {int(row[1][-4:], 16) for row in sockets if row[3] == "0A" and f"socket:[{row[9]}]" in held}


def is_listening(port):
    return f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


@contextlib.contextmanager
def relay_daemon(output):
    """An lttng-relayd on loopback, with its address as .url."""
    with contextlib.ExitStack() as stack:
        ports = []
        for _ in range(3):
            holder = stack.enter_context(socket.socket())
            holder.bind(("127.0.0.1", 0))
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            ports.append(holder.getsockname()[1])
        addresses = [f"-{letter}tcp://127.0.0.1:{port}" for letter, port in zip("CDL", ports)]
        own_socket = {"LTTNG_HOME": os.getcwd(), "LTTNG_RELAYD_HEALTH": f"{os.getcwd()}/relay-health"}
        relay = stack.enter_context(
            Background("lttng-relayd", *addresses, "-o", output, env=own_socket, stderr=subprocess.DEVNULL)
        )
        eventually(lambda: all(map(is_listening, ports)), "lttng-relayd")
        relay.url = f"net://127.0.0.1:{ports[0]}:{ports[1]}"
        relay.viewer_url = f"net://127.0.0.1:{ports[2]}"
        yield relay
