"""The formatter, the linters and the type checkers, on all code. They run with --thorough."""

import functools
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from toolkit import BUILD, TESTS, needs, run

pytestmark = pytest.mark.thorough

TOP = TESTS.parent
TIDY_BATCHES = 12


@functools.cache
def tracked():
    if not (TOP / ".git").exists():
        pytest.skip("needs a git checkout")
    names = run("git", "-c", f"safe.directory={TOP}", "ls-files", "-z", cwd=TOP).stdout.split("\0")
    return [TOP / name for name in names if (TOP / name).is_file()]


def with_suffix(*suffixes):
    return [path for path in tracked() if path.suffix in suffixes]


def scripts(interpreter):
    first_line = re.compile(rb"#!.*\b(" + interpreter.encode() + rb")\b")
    return [path for path in tracked() if first_line.match(path.read_bytes()[:80])]


def check(*command):
    finished = run(*command, cwd=TOP, status=None, timeout=900)
    assert finished.returncode == 0, (finished.stdout + finished.stderr)[-6000:]


@functools.cache
def build_flags():
    """The preprocessor flags of each source that the build compiles, from a dry run of make."""
    plan = run("make", "-C", BUILD, "-n", "-W", "config.h", "V=1", "all-am", "test-programs-alone", env={"MAKEFLAGS": ""})
    found = {}
    for line in plan.stdout.replace("\\\n", " ").splitlines():
        source = re.search(r" -c -o .*?([\w./-]+\.cc?)\b(?!.*\.cc?\b)", line)
        if source:
            flags = re.findall(r"(?<= )(?:-[DU]|-I|-isystem |-include )\S+", line)
            name = source[1].removeprefix("../")
            found.setdefault(TOP / name, shlex.split(" ".join(flags)))
    return found


def tidy_flags(source):
    common = build_flags()[TOP / "src/cli/main.c"] + [f"-I{TESTS}/programs", f"-I{TESTS}/unit"]
    language = ["-std=gnu11"] if source.suffix == ".c" else ["-std=gnu++17", "-fsized-deallocation"]
    return [*build_flags().get(source, common), *language]


def test_format():
    check("clang-format", "--dry-run", "--Werror", *with_suffix(".c", ".cc", ".h"))


@pytest.mark.parametrize("batch", range(TIDY_BATCHES))
def test_clang_tidy(batch):
    complaints = []
    for source in with_suffix(".c", ".cc")[batch::TIDY_BATCHES]:
        own_headers = f"--header-filter=^({re.escape(str(TOP))}|\\.\\.)/(src|analysis|tests)/"
        words = ["clang-tidy", "--quiet", own_headers, source, "--", *tidy_flags(source)]
        finished = run(*words, cwd=BUILD, status=None, timeout=600)
        if finished.returncode:
            complaints += re.findall(r".*: error: .*", finished.stdout) or [finished.stderr]
    assert not complaints, "\n".join(complaints)


def test_shellcheck():
    check("shellcheck", "--external-sources", *{*scripts("sh|bash"), *with_suffix(".sh"), TOP / "src/cli/completion/memcaller"})


@needs("ruff")
def test_ruff():
    check("ruff", "check", "--no-cache", *{*scripts("python3"), *with_suffix(".py")})


@needs("eslint")
def test_eslint():
    """Only Debian's own node looks in that folder. Names across the page's files are left to tsc."""
    eslint = ["env", "NODE_PATH=/usr/share/nodejs", "eslint", "--format=unix", "--no-eslintrc"]
    check(*eslint, "--config", TESTS / "lint/eslint.json", *with_suffix(".js"))


@pytest.mark.parametrize(
    "test, status",
    [
        ('@needs("no-such-command")\ndef test(): pass', 1),
        ('pytest.importorskip("no_such_module")', 2),
        ('def test(): pytest.skip("needs root")', 0),
    ],
)
def test_a_missing_package_fails(test, status):
    shutil.copy(TESTS / "conftest.py", ".")
    Path("test_sample.py").write_text(f"import pytest\nfrom toolkit import needs\n{test}\n")
    run(sys.executable, "-m", "pytest", "--thorough", env={"PYTHONPATH": str(TESTS)}, status=status)


def test_javascript_is_typed():
    projects = [path for path in tracked() if path.name in ("tsconfig.json", "jsconfig.json")]
    for script in with_suffix(".js"):
        assert TESTS in script.parents or any(project.parent in script.parents for project in projects), script
    for project in projects:
        check("tsc", "-p", project)


def test_manual_pages():
    for page in sorted((TOP / "docs/man").glob("*.[0-9]")):
        assert run("groff", "-man", "-t", "-ww", "-z", page).stderr == ""
