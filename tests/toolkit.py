"""Builds test programs, drives the installed toolkit and reads its reports."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
PROGRAMS = TESTS / "programs"
BUILD = Path(os.environ["MEMCALLER_BUILD"])
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
UNPRIVILEGED = AS_NOBODY if os.geteuid() == 0 else []
# Of the fuzzers. "make stress" draws a new one.
SEED = int(os.environ.get("MEMCALLER_SEED", "1"))

BLOCKING_CHANNEL = ("--subbuf-size=1M", "--blocking-timeout=10000000")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_sampling = pytest.mark.skipif(
    int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2, reason="needs kernel.perf_event_paranoid=2 or less"
)


def needs(*commands):
    missing = [command for command in commands if not shutil.which(command)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def prefix():
    return Path(shutil.which("memcaller")).parent.parent


def run(*command, status=0, stdin="", env=None, timeout=120, cwd=None):
    """Runs a command in a session of its own. A status of None accepts any."""
    words = [str(word) for word in command]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    child = subprocess.Popen(words, env=os.environ | (env or {}), cwd=cwd, start_new_session=True, **pipes)
    try:
        streams = child.communicate(stdin.encode(), timeout)
    except subprocess.TimeoutExpired:
        os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        pytest.fail(f"still running after {timeout} s: {shlex.join(words)}")
    out, err = (stream.decode(errors="replace") for stream in streams)
    code = 128 - child.returncode if child.returncode < 0 else child.returncode
    assert status is None or code == status, f"{shlex.join(words)} exited {code}:\n{err[-2000:]}"
    return subprocess.CompletedProcess(words, code, out, err)


def build(source, *flags, compiler=None, name=None):
    """Compiles a file of tests/programs, or an absolute path, into the current folder."""
    path = PROGRAMS / source
    output = Path.cwd() / (name or path.stem)
    default = "gcc" if path.suffix == ".c" else "g++"
    run(compiler or default, "-O2", "-g", "-pthread", f"-I{PROGRAMS}", "-o", output, path, *flags)
    return output


def in_memcaller(library):
    """The environment that preloads a library into memcaller itself, and not into the program."""
    return {"LD_PRELOAD": str(library), "MEMCALLER_LD_PRELOAD": ""}


def other_kernel(*macros):
    """The environment in which memcaller meets other_kernel.c."""
    return in_memcaller(build("other_kernel.c", "-shared", "-fPIC", *(f"-D{macro}" for macro in macros)))


def pretending(path, text):
    """The words that run a command, as root, in which a file of the kernel's reads as this text."""
    fake = Path(Path(path).name).absolute()
    fake.write_text(f"{text}\n")
    return ["unshare", "--mount", "sh", "-ec", f'mount --bind {fake} {path}; exec "$@"', "-"]


def made(target):
    """Has make build a program of tests/fuzz/local.mk. They share objects, so one at a time."""
    run("flock", BUILD, "make", "-C", BUILD, target, env={"MAKEFLAGS": ""}, timeout=600)
    return BUILD / target


def fuzz(name, runs, *arguments):
    """Runs tests/fuzz/fuzz_NAME.c under libFuzzer."""
    fuzzer = made(f"tests/fuzz/fuzz_{name}")
    assert f"Done {runs} runs" in run(fuzzer, f"-seed={SEED}", f"-runs={runs}", *arguments, timeout=600).stderr


def compile_text(name, text, *flags, compiler=None):
    """Builds a few lines, which get the usual headers and keep.h. The name may end in .cc."""
    headers = "dlfcn errno fcntl pthread signal stdio stdlib string sys/mman sys/prctl sys/socket sys/syscall sys/uio sys/wait unistd"
    includes = "".join(f"#include <{header}.h>\n" for header in headers.split())
    source = Path(name if name.endswith(".cc") else f"{name}.c").absolute()
    source.write_text(f'#define _GNU_SOURCE 1\n{includes}#include "keep.h"\n{text}\n')
    return build(source, *flags, compiler=compiler)


def pkg_config(package):
    libraries = prefix() / "lib"
    found = run("pkg-config", "--cflags", "--libs", package, env={"PKG_CONFIG_PATH": f"{libraries}/pkgconfig"})
    return shlex.split(found.stdout) + [f"-Wl,-rpath,{libraries}"]


def marked_line(source, mark):
    """The number of the line that carries the comment "@mark"."""
    text = (PROGRAMS / source).read_text()
    return text.count("\n", 0, re.search(rf"@{mark}\b", text).start()) + 1


def open_folder():
    """A new folder that any user may write in."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    folder.chmod(0o777)
    return folder


def record(*command, options=(), user=(), **how):
    """The finished command, with its trace folder as .trace."""
    trace = open_folder() / "trace"
    finished = run(*user, "memcaller", "record", "-o", trace, *options, "--", *command, **how)
    finished.trace = trace
    return finished


def report(*arguments):
    return Report(run("memcaller", "report", "--format=json", *arguments).stdout)


def sink_text(trace, *parameters):
    """What babeltrace2 prints with the sink."""
    sink = ["--component=sink.memcaller.callers", *(f"--params={each}" for each in parameters)]
    return run("babeltrace2", f"--plugin-path={prefix()}/lib/babeltrace2/plugins", trace, *sink).stdout


def through_sink(trace):
    return Report(sink_text(trace, "format=json"))


def profile(*command, **how):
    return report(record(*command, **how).trace)


class Report(dict):
    """A JSON report."""

    def __init__(self, text):
        super().__init__(json.loads(text))

    def frames(self, indexes):
        return [self["frames"][index] for index in indexes]

    def names(self, indexes):
        """Function names, without their parameters or the compiler's suffixes."""
        return [re.split(r"[(.]", frame["function"] or "?")[0] for frame in self.frames(indexes)]

    def rows(self, kind, via=None, op=None):
        chosen = (row for row in self["rows"] if row["kind"] == kind and (op is None or row["op"] == op))
        return [row for row in chosen if via is None or via in self.names(row["stack"])]

    def sum(self, metric, kind, via=None, op=None):
        return sum(row.get(metric, 0) for row in self.rows(kind, via, op))

    def counts(self, kind, via=None, op=None):
        return self.sum("calls", kind, via, op), self.sum("bytes", kind, via, op)


@contextlib.contextmanager
def operator_daemon():
    """A session daemon like an operator's. Yields the words that run a command as its user."""
    home = open_folder()
    user = [*UNPRIVILEGED, "env", f"HOME={home}", f"LTTNG_HOME={home}", "LTTNG_UST_ALLOW_BLOCKING=1"]
    # From LTTng 2.14, the daemon itself refuses to start with the last of these.
    daemon = subprocess.Popen([*user[:-1], "lttng-sessiond", "--no-kernel", "--quiet"], stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 30
        while run(*user, "lttng", "--no-sessiond", "list", status=None).returncode:
            assert time.monotonic() < deadline, "the session daemon didn't start"
            time.sleep(0.02)
        yield user
    finally:
        daemon.terminate()
        daemon.wait(60)


def record_with_lttng(*command, rule=("memcaller:*",), session=(), channel=BLOCKING_CHANNEL, contexts=(), **how):
    """Records with the stock lttng command. Returns as record() does."""
    trace = open_folder() / "trace"
    with operator_daemon() as user:
        run(*user, "lttng", "create", "stock", "--output", trace, *session)
        run(*user, "lttng", "enable-channel", "-u", *channel, "big")
        for context in contexts:
            run(*user, "lttng", "add-context", "-u", "--channel=big", "--type", context)
        run(*user, "lttng", "enable-event", "-u", "--channel=big", *rule)
        run(*user, "lttng", "start")
        finished = run(*user, *command, **how)
        run(*user, "lttng", "destroy")
    finished.trace = trace
    return finished
