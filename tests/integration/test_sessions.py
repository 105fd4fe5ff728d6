"""The sink on real sessions that are still running: live ones, and snapshots of them."""

import signal
import time
from pathlib import Path

from background import Background, eventually
from toolkit import Report, build, operator_daemon, prefix, report, run


def live_viewer(url):
    source = ["-c", "source.ctf.lttng-live", "-p", f'inputs=["{url}"],session-not-found-action="end"']
    sink = ["-c", "sink.memcaller.callers", "-p", "format=json"]
    return Background("babeltrace2", f"--plugin-path={prefix()}/lib/babeltrace2/plugins", *source, *sink)


def test_the_sink_reports_when_it_is_interrupted():
    """Nothing shows how far a viewer has read, so each try waits longer than the last."""
    pauses = (1.5 * 2**attempt for attempt in range(6))

    def interrupted_report():
        with live_viewer(url) as viewer:
            for pause in [next(pauses)] * 2:
                recorder.ask("a")
                time.sleep(pause)
            viewer.send_signal(signal.SIGINT)
            text = viewer.communicate()[0]
        return text and Report(text).rows("copy") and Report(text)

    with Background("memcaller", "record", "--live", build("on_request.c")) as recorder:
        url = recorder.stderr.readline().decode().strip()
        result = eventually(interrupted_report, "a report")
        recorder.finish()
    assert result.sum("bytes", "copy") >= 100_000
    assert not result["complete"] and any("interrupted" in warning for warning in result["warnings"])


def test_snapshots_that_share_packets_count_each_call_once():
    program, preload = build("on_request.c"), f"LD_PRELOAD={prefix()}/lib/libmemcaller-preload.so"
    with operator_daemon() as user:
        run(*user, "lttng", "create", "flight", "--snapshot", "--output", Path.cwd() / "snapshots")
        run(*user, "lttng", "enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=8", "ring")
        run(*user, "lttng", "enable-event", "-u", "--channel=ring", "memcaller:*")
        run(*user, "lttng", "start")
        with Background(*user, preload, program) as service:
            for letter in "aba":
                service.ask(letter)
                run(*user, "lttng", "snapshot", "record")
            service.finish()
        run(*user, "lttng", "destroy")
    first = min(Path("snapshots").iterdir())
    assert report(first).counts("copy", "copy_a") == (1000, 100_000)
    result = report("snapshots")
    assert (result.counts("copy", "copy_a"), result.counts("copy", "copy_b")) == ((2000, 200_000), (1000, 200_000))
