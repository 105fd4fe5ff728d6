"""Writes perf.data files like those of perf mem record, which needs counters that CI lacks."""

import struct
from dataclasses import dataclass, field

IP, TID, TIME, ADDR, WEIGHT, DATA_SRC, WEIGHT_STRUCT = 1, 2, 4, 8, 1 << 14, 1 << 15, 1 << 24
SAMPLE_ID_ALL_BIT = 18
ATTR_SIZE = 96

LOAD, STORE = 0x2, 0x4
HIT, MISS = 0x2 << 5, 0x4 << 5
L1, LFB, L2, L3, RAM, REMOTE_RAM = (flag << 5 for flag in (0x8, 0x10, 0x20, 0x40, 0x80, 0x100))
NUMBERED_RAM, REMOTE = 0xD << 33, 1 << 37
SNOOP_NONE, SNOOP_HITM = 0x2 << 19, 0x10 << 19
LOCKED = 0x2 << 24
TLB_L1_HIT, TLB_L2_MISS = (0x8 | 0x2) << 26, (0x10 | 0x4) << 26


@dataclass
class PerfData:
    order: str = "<"
    weight_format: int = WEIGHT_STRUCT
    records: list = field(default_factory=list)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, body, misc=2):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def trailer(self):
        return self.pack("IIQ", 7, 7, len(self.records))

    def map_code(self, start, path):
        name = path.encode() + bytes(8 - len(path.encode()) % 8)
        self.add(1, self.pack("IIQQQ", 7, 7, start, 0x1000, 0) + name + self.trailer())

    def sample(self, source, weight, address=0x5000, ip=0x1010):
        other_latencies = 0x30004 << 32 if self.weight_format == WEIGHT_STRUCT else 0
        self.add(9, self.pack("QIIQQQQ", ip, 7, 7, len(self.records), address, weight | other_latencies, source))

    def lose(self, count):
        self.add(2, self.pack("QQ", 0, count) + self.trailer())

    def __bytes__(self):
        flags = 1 << (63 - SAMPLE_ID_ALL_BIT if self.order == ">" else SAMPLE_ID_ALL_BIT)
        fields = IP | TID | TIME | ADDR | DATA_SRC | self.weight_format
        entry = self.pack("IIQQQQQ", 4, ATTR_SIZE, 0x1CD, 10007, fields, 0, flags).ljust(ATTR_SIZE + 16, b"\0")
        data = b"".join(self.records)
        magic = b"PERFILE2" if self.order == "<" else b"2ELIFREP"
        header = magic + self.pack("6Q", 104, len(entry), 104, len(entry), 104 + len(entry), len(data))
        return header.ljust(104, b"\0") + entry + data


def example(**how):
    data = PerfData(**how)
    data.map_code(0x1000, "/opt/absent/server")
    for weight in (5, 7):
        data.sample(LOAD | L1 | HIT | SNOOP_NONE | TLB_L1_HIT, weight)
    data.sample(LOAD | LFB | HIT | SNOOP_NONE | TLB_L1_HIT, 88)
    data.sample(LOAD | L3 | HIT | SNOOP_HITM | TLB_L2_MISS | LOCKED, 300, address=0x6040)
    data.sample(LOAD | RAM | HIT, 200)
    data.sample(LOAD | HIT | NUMBERED_RAM | REMOTE, 400)
    data.sample(STORE | L1 | MISS, 0)
    return data
