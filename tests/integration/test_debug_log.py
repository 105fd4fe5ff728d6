"""MEMCALLER_DEBUG."""

import os
import re
from pathlib import Path

import pytest
from toolkit import AS_NOBODY, compile_text, needs_root, pkg_config, record, report, run


def test_each_process_appends_to_one_private_file():
    os.mkdir("elsewhere")
    done = record("sh", "-c", "cd elsewhere; /bin/echo $$", env={"MEMCALLER_DEBUG": "log"})
    assert done.stderr == "" and report(done.trace)["complete"]
    lines = [re.fullmatch(r"(\d+) ([a-z/-]+): (.+)", line).groups() for line in Path("log").read_text().splitlines()]
    assert {"cli/main", "target/program", "session/services"} <= {module for _, module, _ in lines}
    assert done.stdout.strip() in {pid for pid, _, _ in lines}
    assert any("recording /bin/echo" in text for _, _, text in lines)
    assert Path("log").stat().st_mode & 0o777 == 0o600 and not os.listdir("elsewhere")


@pytest.mark.parametrize("name", ["", "no/such/folder", "/dev/full", "x" * 5000], ids=["empty", "missing", "full", "long"])
def test_a_file_that_cannot_be_written_harms_nothing(name):
    done = record("echo", "hello", env={"MEMCALLER_DEBUG": name})
    assert (done.stdout, done.stderr) == ("hello\n", "") and os.listdir() == [done.trace.parent.name]


@needs_root
def test_a_set_uid_program_writes_no_log():
    program = compile_text("privileged", 'int main(void) { printf("%d", geteuid()); }', *pkg_config("memcaller"))
    run(*AS_NOBODY, program, env={"MEMCALLER_DEBUG": "plain"})
    program.chmod(0o4755)
    if run(*AS_NOBODY, program, env={"MEMCALLER_DEBUG": "set-uid"}).stdout != "0":
        pytest.skip("this machine ignores the set-uid bit")
    assert Path("plain").exists() and not Path("set-uid").exists()
