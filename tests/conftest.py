"""Gives each test an empty folder, and the toolkit in a prefix that every user can read."""

import os
import re
import shutil
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("toolkit")

# Reasons to skip a test that installing a package can't remove.
LIMITS_OF_THE_MACHINE = re.compile(r"\b(root|kernel|Linux|CPU|machine|ulimit|storage|namespaces|checkout)\b")


@pytest.fixture(scope="session", autouse=True)
def installed_toolkit():
    with tempfile.TemporaryDirectory(prefix="memcaller-prefix-") as folder:
        shutil.copytree(os.environ["MEMCALLER_PREFIX"], folder, symlinks=True, dirs_exist_ok=True)
        os.chmod(folder, 0o755)
        os.environ.update(PATH=f"{folder}/bin:{os.environ['PATH']}", DEBUGINFOD_URLS="")
        yield


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="memcaller-test-") as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        yield


def pytest_configure():
    """A shell's "&" and nohup ignore these, and the programs that the tests signal would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests that are marked thorough, and skip none for want of a package")


def pytest_collection_modifyitems(config, items):
    """Thorough tests go first, since they are the longest; or not at all."""
    thorough = [item for item in items if item.get_closest_marker("thorough")]
    items[:] = (thorough if config.getoption("thorough") else []) + [item for item in items if item not in thorough]


def fail_if_a_package_is_missing(config, report):
    if report.skipped and config.getoption("thorough") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not LIMITS_OF_THE_MACHINE.search(reason):
            report.outcome = "failed"
            report.longrepr = f"{reason}. With --thorough that is a failure: add its package to quickstart's lists."


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    fail_if_a_package_is_missing(item.config, (yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    fail_if_a_package_is_missing(collector.config, (yield).get_result())


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(key, ())) for key in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
