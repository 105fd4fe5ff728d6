"""Writes CTF traces as LTTng lays them out, for what a recording can't be made to contain."""

import base64
import json
import struct
import uuid
from pathlib import Path

SECOND = 10**9
EPOCH = 1_700_000_000 * SECOND
HEADER_SIZE = 84
CODES = {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "s32": "i", "s64": "q"}

PREAMBLE = """/* CTF 1.8 */
{aliases}
trace {{
    major = 1; minor = 8; uuid = "{uuid}"; byte_order = {order};
    packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; }};
}};
env {{ hostname = "{host}"; tracer_name = "lttng-ust"; tracer_major = 2; tracer_minor = 13; }};
clock {{ name = "monotonic"; freq = 1000000000; offset = {epoch}; }};
typealias integer {{ size = 64; align = 8; signed = false; map = clock.monotonic.value; }} := time;
struct packet_context {{
    time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
    u64 packet_seq_num; u64 events_discarded; u32 cpu_id;
}};
stream {{
    id = 0; event.header := struct {{ u16 id; time timestamp; }}; packet.context := struct packet_context;
    {context}
}};
"""

STACK = {"frames": [], "generation": 0, "stack_end": 0}
CALL = dict(image=1, tid=100, op="", size=0, address=0, source=0, duration_ns=0, flags=0, scope="", caller=0) | STACK
COUNTERS = "calls bytes bytes_error time_ns max_ns failed temporary live_blocks live_bytes peak_bytes".split()
DEFAULTS = dict.fromkeys(("copy", "fill", "heap", "map", "io"), CALL) | {
    "free": dict(image=1, tid=100, address=0, flags=0, caller=0),
    "recording": dict(format=1, id=7, flags=0, start_ns=0, processes=1, command="demo"),
    "process": dict(format=1, image=1, recording=0, pid=100, parent_pid=1, start_ns=0, kinds=31, sample_bytes=0)
    | dict(host="here", machine="x86_64", path="/bin/demo"),
    "process_end": dict(image=1, rows=0, calls=0),
    "module": dict(image=1, generation=0, flags=2, start=0x1000, end=0x100000, bias=0, file_size=0, file_mtime_ns=0)
    | dict(build_id=[0xAB] * 20, path="/nowhere/demo"),
    "totals": dict(image=1, row=1, kind="copy", op="memcpy", scope="", tid=100, thread="", flags=0)
    | dict.fromkeys(COUNTERS, 0)
    | dict(first_bucket=0, sizes=[], owner=[], owner_generation=0, owner_end=0, kernel_stack="")
    | STACK,
    "notice": dict(image=0, id="test", lossy=0, message=""),
    "string": dict(image=1, id=1, text=""),
    "batch": dict(image=1, sequence=0, table="", first=0, count=0, since_ns=0, flags=0, columns="", data=""),
    "block": dict(image=1, row=0, time_ns=0, address=0, size=0),
}
KINDS = "copy fill heap map io fault kernel access".split()
ZSTD, CONTINUED = 1, 2


def declare(name, value):
    if isinstance(value, list):
        return f"u16 __{name}_length; u64 _{name}[__{name}_length];"
    if isinstance(value, (str, bytes)):
        return f"string _{name};"
    return f"{'s64' if value < 0 else 'u64'} _{name};"


def ctf2_structure(order, *members):
    """Each member is a name, then a type of CODES or a field class, then any roles."""

    def field_class(kind, *roles):
        if not isinstance(kind, str):
            return kind
        sign = "signed" if kind[0] == "s" else "unsigned"
        integer = {"type": f"fixed-length-{sign}-integer", "length": int(kind[1:]), "alignment": 8}
        return integer | {"byte-order": "big-endian" if order == ">" else "little-endian"} | ({"roles": roles} if roles else {})

    return {"type": "structure", "member-classes": [{"name": name, "field-class": field_class(*rest)} for name, *rest in members]}


def ctf2_members(order, fields):
    for name, value in fields.items():
        if isinstance(value, list):
            element = ctf2_structure(order, ("", "u64"))["member-classes"][0]["field-class"]
            length = {"origin": "event-record-payload", "path": [f"_{name}_length"]}
            yield f"_{name}_length", "u16"
            yield name, {"type": "dynamic-length-array", "element-field-class": element, "length-field-location": length}
        elif isinstance(value, (str, bytes)):
            yield name, {"type": "null-terminated-string"}
        else:
            yield name, "s64" if value < 0 else "u64"


def layout_of(fields):
    return " ".join(declare(*field) for field in fields.items())


class Trace:
    """Events take the types of their values. Those of memcaller's that aren't given have defaults."""

    def __init__(self, host="here", big_endian=False, contexts=(), ctf2=False):
        self.ctf2, self.examples = ctf2, {}
        self.host, self.contexts, self.uuid = host, contexts, uuid.uuid4()
        self.order = ">" if big_endian else "<"
        self.now = 100 * SECOND
        self.classes, self.open, self.packets, self.discarded = {}, {}, {}, 0
        self.begin = self.now

    def pack(self, value):
        if isinstance(value, list):
            return struct.pack(f"{self.order}H{len(value)}Q", len(value), *value)
        if isinstance(value, (str, bytes)):
            return (value.encode() if isinstance(value, str) else value) + b"\0"
        return struct.pack(self.order + "Q", value % 2**64)

    def event(self, event_name, cpu=0, context=(), **fields):
        fields = {key: value for key, value in fields.items() if value is not None}
        number = self.classes.setdefault((event_name, layout_of(fields)), len(self.classes))
        self.examples[number] = event_name, fields
        self.now += 100
        payload = b"".join(map(self.pack, [*context, *fields.values()]))
        self.open.setdefault(cpu, []).append(struct.pack(self.order + "HQ", number, self.now) + payload)
        return self

    def own(self, name, **fields):
        if name == "heap":  # LTTng declares the events that are enabled, whether or not they occur
            self.classes.setdefault(("memcaller:free", layout_of(DEFAULTS["free"])), len(self.classes))
        return self.event(f"memcaller:{name}", **DEFAULTS[name] | fields)

    def start(self, image=1, **fields):
        return self.own("process", image=image, **{"start_ns": self.now} | fields).own("module", image=image)

    def wait(self, seconds):
        self.now += round(seconds * SECOND)
        return self

    def end_packets(self):
        for cpu, events in self.open.items():
            packets, body = self.packets.setdefault(cpu, []), b"".join(events)
            size = HEADER_SIZE + len(body)
            numbers = (self.begin, self.now, 8 * size, 8 * (size + -size % 64), len(packets), self.discarded, cpu)
            header = struct.pack(self.order + "I16sIQ6QI", 0xC1FC1FC1, self.uuid.bytes, 0, cpu, *numbers)
            packets.append(header + body + bytes(-size % 64))
        self.open, self.begin = {}, self.now
        return self

    def ctf2_metadata(self):
        header = [("magic", "u32", "packet-magic-number")]
        header += [("uuid", {"type": "static-length-blob", "length": 16, "roles": ["metadata-stream-uuid"]})]
        header += [("stream_id", "u32", "data-stream-class-id"), ("stream_instance_id", "u64", "data-stream-id")]
        roles = ["default-clock-timestamp", "packet-end-default-clock-timestamp", "packet-content-length"]
        roles += ["packet-total-length", "packet-sequence-number", "discarded-event-record-counter-snapshot"]
        names = "timestamp_begin timestamp_end content_size packet_size packet_seq_num events_discarded".split()
        context = [*((name, "u64", role) for name, role in zip(names, roles)), ("cpu_id", "u32")]
        event_header = [("id", "u16", "event-record-class-id"), ("timestamp", "u64", "default-clock-timestamp")]
        fragments = [
            {"type": "preamble", "version": 2, "uuid": list(self.uuid.bytes)},
            {"type": "trace-class", "namespace": "lttng.org,2009", "name": "", "uid": str(self.uuid)}
            | {"environment": {"hostname": self.host}, "packet-header-field-class": ctf2_structure(self.order, *header)},
            {"type": "clock-class", "id": "monotonic", "frequency": SECOND, "origin": "unix-epoch"}
            | {"offset-from-origin": {"seconds": EPOCH // SECOND}},
            {"type": "data-stream-class", "default-clock-class-id": "monotonic"}
            | {"packet-context-field-class": ctf2_structure(self.order, *context)}
            | {"event-record-header-field-class": ctf2_structure(self.order, *event_header)},
        ]
        for number, (name, fields) in self.examples.items():
            payload = ctf2_structure(self.order, *ctf2_members(self.order, fields))
            fragments.append({"type": "event-record-class", "id": number, "name": name, "payload-field-class": payload})
        return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments).encode()

    def metadata(self):
        if self.ctf2:
            return self.ctf2_metadata()
        alias = "typealias integer {{ size = {}; align = 8; signed = {}; }} := {};"
        aliases = "\n".join(alias.format(name[1:], str(name[0] == "s").lower(), name) for name in CODES)
        context = " ".join(declare(name, 0) for name in self.contexts)
        text = PREAMBLE.format(
            aliases=aliases,
            uuid=self.uuid,
            order="be" if self.order == ">" else "le",
            host=self.host,
            epoch=EPOCH,
            context=context and f"event.context := struct {{ {context} }};",
        )
        for (name, layout), number in self.classes.items():
            text += f'event {{ name = "{name}"; id = {number}; stream_id = 0; fields := struct {{ {layout} }}; }};\n'
        size = 37 + len(text)
        header = struct.pack(self.order + "I16s3I5B", 0x75D11D57, self.uuid.bytes, 0, 8 * size, 8 * size, 0, 0, 0, 1, 8)
        return header + text.encode()

    def write(self, folder="trace", packets=slice(None)):
        """A slice of each stream's packets makes a rotation chunk or a snapshot."""
        self.end_packets()
        folder = Path(folder).absolute()
        folder.mkdir(parents=True)
        (folder / "metadata").write_bytes(self.metadata())
        for cpu, stream in self.packets.items():
            (folder / f"channel_{cpu}").write_bytes(b"".join(stream[packets]))
        return folder


def varint(number):
    """Zigzag LEB128, modulo 2^64."""
    signed = (number + 2**63) % 2**64 - 2**63
    rest, coded = 2 * signed if signed >= 0 else -2 * signed - 1, bytearray()
    while rest > 127:
        coded.append(rest & 127 | 128)
        rest >>= 7
    return bytes(coded + bytes([rest]))


def zstd_frame(data):
    """One frame of stored blocks, which takes no compressor."""
    blocks = [data[start : start + 2**17] for start in range(0, len(data) or 1, 2**17)]
    headers = [(len(block) << 3 | (number == len(blocks))).to_bytes(3, "little") for number, block in enumerate(blocks, 1)]
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + b"".join(map(bytes.__add__, headers, blocks))


def pack_entries(entries, differences=(), zstd=False):
    """The fields of a batch of dictionaries. The named columns hold differences."""
    names = [name for name in dict.fromkeys(name for entry in entries for name in entry) if any(e.get(name) for e in entries)]
    data = bytearray()
    for name in names:
        values = [entry.get(name, 0) for entry in entries]
        before = [0, *values] if name in differences else [0] * len(values)
        data += b"".join(varint(value - previous) for value, previous in zip(values, before))
    columns = " ".join("+" * (name in differences) + name for name in names)
    text = base64.b64encode(zstd_frame(bytes(data)) if zstd else data).decode()
    return dict(count=len(entries), columns=columns, data=text, flags=ZSTD * zstd)


class Batches:
    """Writes an image's rows in format 2. count() takes the fields of a totals event, and round() sends what changed."""

    def __init__(self, trace, image=1, zstd=False, entries_per_batch=65536, text_per_event=2**20, differences=("row", "address")):
        self.trace, self.image, self.since, self.sequence = trace, image, trace.now, 0
        self.zstd, self.entries_per_batch, self.text_per_event, self.differences = zstd, entries_per_batch, text_per_event, differences
        self.strings, self.counts = {"": 0}, {}
        self.ids = {table: {} for table in ("frames", "nodes", "rows")}
        self.pending = {table: [] for table in ("frames", "nodes", "rows", "changes", "sizes")}

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.trace.own("string", image=self.image, id=self.strings[text], text=text)
        return self.strings[text]

    def define(self, table, key, **entry):
        if key not in self.ids[table]:
            self.ids[table][key] = len(self.ids[table]) + 1
            self.pending[table].append(entry)
        return self.ids[table][key]

    def node(self, addresses, generation):
        node = 0
        for address in reversed(addresses):
            frame = self.define("frames", (address, generation), address=address, generation=generation)
            node = self.define("nodes", (node, frame), parent=len(self.ids["nodes"]) + 1 - node, frame=frame)
        return node

    def count(self, **fields):
        new = DEFAULTS["totals"] | {"repeats": 0} | fields
        key = {name: self.string(new[name]) for name in ("op", "scope", "kernel_stack")}
        key |= dict(kind=KINDS.index(new["kind"]), stack_end=new["stack_end"], owner_end=new["owner_end"])
        key |= dict(stack=self.node(new["frames"], new["generation"]), owner=self.node(new["owner"], new["owner_generation"]))
        row = self.define("rows", new["row"], **key)
        new["sizes"] = dict(enumerate(new["sizes"], new["first_bucket"]))
        old, self.counts[row] = self.counts.get(row, {"sizes": {}}), new
        change = {metric: new[metric] - old.get(metric, 0) for metric in [*COUNTERS, "repeats"]}
        self.pending["changes"].append(dict(row=row, tid=new["tid"], thread=self.string(new["thread"]), flags=new["flags"] & 3) | change)
        for bucket, calls in new["sizes"].items():
            self.pending["sizes"].append(dict(row=row, bucket=bucket, calls=calls - old["sizes"].get(bucket, 0)))
        return self

    def pack(self, table, first, entries):
        """The events of one batch."""
        whole = dict(table=table, first=first, since_ns=self.since) | pack_entries(entries, self.differences, self.zstd)
        parts = [whole["data"][at : at + self.text_per_event] for at in range(0, len(whole["data"]) or 1, self.text_per_event)]
        return [whole | dict(data=part, flags=whole["flags"] | CONTINUED * (n < len(parts))) for n, part in enumerate(parts, 1)]

    def send(self, fields):
        self.trace.own("batch", image=self.image, sequence=self.sequence, **fields)
        self.sequence += 1

    def round(self):
        for table, entries in self.pending.items():
            for at in range(0, len(entries), self.entries_per_batch):
                first = len(self.ids[table]) - len(entries) + at + 1 if table in self.ids else 0
                for fields in self.pack(table, first, entries[at : at + self.entries_per_batch]):
                    self.send(fields)
            entries.clear()
        self.since = self.trace.now
        return self

    def end(self):
        return self.round().trace.own("process_end", image=self.image, rows=len(self.ids["rows"]))
