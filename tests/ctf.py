"""Writes CTF traces as LTTng lays them out, for what a recording can't be made to contain."""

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
}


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
        context = [*((role, "u64", role) for role in roles), ("cpu_id", "u32")]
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
