"""Batches of format 2, from a writer that shares no code with the recorder's."""

import base64
import random
from collections import Counter

import pytest
from ctf import CONTINUED, COUNTERS, EPOCH, KINDS, SECOND, Batches, Trace
from toolkit import SEED, report


def history(dice, rounds=4, rows=40):
    """For each round, the totals of the rows that changed in it."""
    keys, counts = [], [Counter() for _ in range(rows)]
    for row in range(rows):
        stack = [0x2001 + 16 * dice.randrange(4) for _ in range(dice.randrange(7))]
        key = dict(row=row + 1, kind=dice.choice(KINDS[:7]), op=dice.choice("abc"), scope=dice.choice(["", "inner"]), frames=stack)
        key |= dict(stack_end=dice.randrange(5) if stack else 0, generation=dice.randrange(2), flags=int(dice.random() < 0.2))
        key |= {"fault": dict(owner=stack[1:]), "kernel": dict(kernel_stack="copy_user\nsys_read")}.get(key["kind"], {})
        keys.append(key)
    for _ in range(rounds):
        changed = []
        for key, count in dice.sample(list(zip(keys, counts)), rows // 2):
            count.update({metric: dice.randrange(1, 1 << dice.choice([2, 9, 40])) for metric in COUNTERS})
            count["live_bytes"] = dice.randrange(1 << 20)
            sizes = dict(first_bucket=key["row"] % 30, sizes=[count["calls"], count["failed"]])
            changed.append(key | count | sizes | dict(tid=100 + dice.randrange(2), thread=dice.choice(["", "worker"])))
        yield changed


def start():
    return Trace().start(format=2).own("module", generation=1, build_id=[1], path="/nowhere/second")


def write(rounds, writer=Batches, **style):
    batches = writer(start(), **style)
    for changed in rounds:
        batches.trace.wait(1)
        for totals in changed:
            batches.count(**totals)
        batches.round()
    return batches.end()


def as_totals(rounds):
    trace = start()
    for changed in rounds:
        trace.wait(1)
        for totals in changed:
            trace.own("totals", **totals)
    return trace.own("process_end", rows=len({totals["row"] for changed in rounds for totals in changed}))


def spelled_out(result):
    """Rows with their frames in place of indexes."""
    return [row | {name: result.frames(row[name]) for name in ("stack", "owner") if row.get(name)} for row in result["rows"]]


STYLES = [{}, dict(zstd=True), dict(entries_per_batch=3, differences=("stack", "calls", "tid")), dict(zstd=True, text_per_event=13)]


@pytest.mark.parametrize("number", range(len(STYLES)))
def test_batches_report_what_totals_do(number):
    rounds = list(history(random.Random(SEED + number)))
    batches, totals = write(rounds, **STYLES[number]).write("batches"), as_totals(rounds).write("totals")
    for options in ([], ["--sort=thread"], ["--time=1.5,3.5"]):
        ours, expected = report(batches, *options), report(totals, *options)
        assert ours["complete"] and ours["rows"] and spelled_out(ours) == spelled_out(expected)


def minutes(way):
    """A process that copies 600 bytes in each of four rounds, which are a minute apart."""
    trace = start()
    batches = Batches(trace)
    for minute in range(1, 5):
        since, counts = trace.now, dict(calls=minute, bytes=600 * minute, frames=[0x2001])
        trace.wait(60)
        if way == "batches":
            batches.count(**counts).round()
        else:
            trace.own("totals", since_ns=since, flags=4 * (minute == 1), **counts)
    return trace.own("process_end", rows=1)


def seconds(ns):
    return round((ns - EPOCH) / SECOND) - 100


@pytest.mark.parametrize("way", ["batches", "totals"])
def test_a_window_says_which_rounds_it_covers(way):
    trace = minutes(way).write()
    for window, copied, span in ((",100", 600, [0, 60]), ("100,200", 1200, [60, 180]), ("200,", 600, [180, 240])):
        result = report(trace, f"--time={window}")
        assert result.sum("bytes", "copy") == copied == sum(bucket["bytes"].get("copy", 0) for bucket in result["timeline"])
        assert [seconds(result["span"][end]) for end in ("begin_ns", "end_ns")] == span and "rounds" in result["span"]["note"]
    between = report(trace, "--time=70,80")
    assert not between["rows"] and any("cover 60.000 to 120.000 s" in warning for warning in between["warnings"])


@pytest.mark.parametrize("way", ["batches", "totals"])
def test_the_timeline_spreads_a_round_over_its_interval(way):
    copied = [bucket["bytes"].get("copy", 0) for bucket in report(minutes(way).write())["timeline"]]
    assert sum(copied) == 2400 and min(copied[1:-1]) > 0 and max(copied) < 20


def test_a_window_of_calls_and_totals_gives_both_spans():
    result = report(minutes("batches").own("copy", op="memcpy").write(), "--time=100,200")
    assert [seconds(result["span"][end]) for end in ("begin_ns", "end_ns")] == [100, 200]
    assert "rounds, and cover" in result["span"]["note"]


def test_ended_processes_merge_and_keep_their_windows():
    trace, rounds = start(), list(history(random.Random(SEED), rounds=2))
    alone = report(write(rounds).write("alone"), "--time=1.5,")
    writers = [Batches(trace.start(image).own("module", image=image, generation=1, build_id=[1], path="/nowhere/second"), image) for image in range(2, 102)]
    for changed in rounds:
        trace.wait(1)
        for batches in writers:
            for totals in changed:
                batches.count(**totals)
            batches.round()
    for batches in writers:
        batches.end()
    many = report(trace.write("many"), "--time=1.5,")
    assert [(row["stack"], row["calls"]) for row in spelled_out(many)] == [(row["stack"], 100 * row["calls"]) for row in spelled_out(alone)]


def test_a_trace_given_twice_counts_once():
    rounds = list(history(random.Random(SEED)))
    first, second = write(rounds).write("first"), write(rounds).write("second")
    assert report(first, second)["rows"] == report(first)["rows"] and report(first, second)["complete"]


def test_unknown_tables_and_columns_are_ignored():
    batches = Batches(start()).count(calls=3, bytes=30, frames=[0x2001])
    batches.pending["changes"][0]["novelty"] = 7
    batches.send(dict(table="novel", count=1, columns="x", data="?"))
    result = report(batches.end().write())
    assert result["complete"] and result.counts("copy") == (3, 30)


def shorter(fields):
    return fields | dict(data=base64.b64encode(base64.b64decode(fields["data"])[:-1]).decode())


REFERENCES = {
    "frames": ["generation"],
    "nodes": ["parent", "frame"],
    "rows": ["kind", "op", "scope", "stack", "owner", "stack_end", "kernel_stack"],
    "changes": ["row", "thread", "tid"],
    "sizes": ["row", "bucket"],
}


class Damaging(Batches):
    """Spoils one batch in a way that a reader can detect."""

    def __init__(self, trace, dice, **style):
        super().__init__(trace, **style)
        self.dice, self.countdown = dice, dice.randrange(14)

    def pack(self, table, first, entries):
        self.countdown -= 1
        dice, events = self.dice, super().pack(table, first, entries)
        if self.countdown != -1:
            return events
        harm = dice.choice(["lost", "id", "id", "count", "data", "unended", *(["first"] if first else [])])
        if harm == "lost":
            events[dice.randrange(len(events))] = None
        elif harm == "id":
            dice.choice(entries)[dice.choice(REFERENCES[table])] = dice.choice([2**32 + 1, 2**40, -1])
            events = super().pack(table, first, entries)
        elif harm == "data":
            events[-1] = shorter(events[-1])
        elif harm == "unended":
            events[-1]["flags"] |= CONTINUED
        else:
            events = [fields | {harm: dice.choice([0, fields[harm] + 1, 2**32 - 1])} for fields in events[:1]] + events[1:]
            events = [fields | {harm: events[0][harm]} for fields in events]
        return events

    def send(self, fields):
        if fields:
            super().send(fields)
        else:
            self.sequence += 1


@pytest.mark.parametrize("number", range(4))
def test_damage_is_a_reported_loss_and_never_a_wrong_stack(number):
    def calls(result):
        total = Counter()
        for row in spelled_out(result):
            total[repr([row.get(name) for name in ("kind", "op", "scope", "stack", "owner")])] += row["calls"]
        return total

    dice = random.Random(SEED + number)
    rounds = list(history(dice))
    whole = calls(report(write(rounds).write("whole")))
    for attempt in range(15):
        style = dict(zstd=dice.random() < 0.5, text_per_event=dice.choice([40, 2**20]))
        result = report(write(rounds, Damaging, dice=dice, **style).write(f"damaged{attempt}"))
        assert not result["complete"] and any("batches of totals" in warning for warning in result["warnings"]), attempt
        assert not +(calls(result) - whole), attempt


def test_a_stack_too_deep_and_a_batch_with_no_end_are_losses():
    deep = Batches(start()).count(calls=1, frames=[0x2001] * 512).round().count(row=2, calls=2, frames=[0x2001] * 513)
    result = report(deep.end().write("deep"))
    assert not result["complete"] and result.sum("calls", "copy") == 1
    cut = Batches(start()).count(calls=1).round()
    cut.send(dict(table="changes", count=1, flags=CONTINUED, columns="row calls", data="Ag"))
    assert not report(cut.end().write("cut"))["complete"]
