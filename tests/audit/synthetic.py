# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes perf.data files and ledgers with known counts, and checks audits."""

import json
import os
import resource
import struct
import subprocess
import tempfile
import traceback
from pathlib import Path

# perf_event_attr.sample_type, and the bit numbers of its flags.
IP, TID, TIME, ID, CPU, IDENTIFIER = 1, 2, 4, 0x40, 0x80, 0x10000
EXCLUDE_KERNEL, MMAP, FREQ, ENABLE_ON_EXEC = 5, 8, 10, 12
PRECISE, SAMPLE_ID_ALL = 16, 18
CMDLINE, EVENT_DESC, PMU_MAPPINGS, DIR_FORMAT = 11, 12, 16, 24
USER_MODE = 2
TEXT_ADDRESS = 0x401000


class Writer:
    """The events and the layout of a file.  Event N has the ID 100 + N."""

    def __init__(self, order="<", attr_size=128,
                 sample_type=IP | TID | TIME | ID | CPU):
        self.order, self.attr_size = order, attr_size
        self.sample_type = sample_type
        self.events, self.features = [], {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def pack_string(self, text):
        return self.pack("I64s", 64, text.encode())

    def add_event(self, name, pmu_type=0, config=1, period=1009, flags=()):
        flag_bytes = bytearray(8)
        for bit in (EXCLUDE_KERNEL, SAMPLE_ID_ALL, *flags):
            flag_bytes[bit // 8] |= (1 << bit % 8 if self.order == "<"
                                     else 0x80 >> bit % 8)
        attr = self.pack("IIQQQQ", pmu_type, self.attr_size, config, period,
                         self.sample_type, 0) + flag_bytes
        self.events.append((name, attr.ljust(self.attr_size, b"\0")))
        return self

    def pack_record(self, record_type, body=b"", misc=0):
        return self.pack("IHH", record_type, misc, 8 + len(body)) + body

    def pack_fields(self, fields):
        return b"".join(self.pack("Q", value) for field, value in fields
                        if self.sample_type & field)

    def pack_sample(self, index=0, ip=TEXT_ADDRESS, tid=7):
        return self.pack_record(9, self.pack_fields([
            (IDENTIFIER, 100 + index), (IP, ip), (TID, tid << 32 | tid),
            (TIME, 5), (ID, 100 + index), (CPU, 0)]), USER_MODE)

    def pack_lost_samples(self, index, count, tid=0, misc=0):
        """perf's own have a tid of 0."""
        return self.pack_record(13, self.pack("Q", count) + self.pack_fields([
            (TID, tid), (TIME, 0), (ID, 100 + index), (CPU, 0),
            (IDENTIFIER, 100 + index)]), misc)

    def pack_mmap(self, address=TEXT_ADDRESS, size=4096):
        return self.pack_record(1, self.pack("IIQQQ8s", 7, 7, address, size, 0,
                                             b"program"), USER_MODE)

    def pack_fork(self, tid):
        return self.pack_record(7, self.pack("IIIIQ", tid, 1, tid, 1, 0))

    def pack_exit(self, tid):
        return self.pack_record(4, self.pack("IIIIQ", tid, 1, tid, 1, 0))

    def pack_lost(self, count):
        return self.pack_record(2, self.pack("QQ", 100, count))

    def pack_compressed(self, data, record_type, block_size=1001):
        """One unterminated zstd frame of raw blocks, which split records."""
        chunks = [b"\x28\xb5\x2f\xfd\x00\x50"]
        for offset in range(0, len(data), block_size):
            block = data[offset:offset + block_size]
            chunks.append((len(block) << 3).to_bytes(3, "little") + block)
        if record_type == 83:
            chunks = [self.pack("Q", len(chunk)) + chunk + bytes(-len(chunk) % 8)
                      for chunk in chunks]
        return b"".join(self.pack_record(record_type, c) for c in chunks)

    def get_features(self):
        description = self.pack("II", len(self.events), self.attr_size)
        for index, (name, attr) in enumerate(self.events):
            description += (attr + self.pack("I", 1) + self.pack_string(name) +
                            self.pack("Q", 100 + index))
        return sorted({EVENT_DESC: description, **self.features}.items())

    def pack_pipe(self, data, has_features=True):
        records = [self.pack_record(64, attr + self.pack("Q", 100 + index))
                   for index, (_, attr) in enumerate(self.events)]
        if has_features:
            records += [self.pack_record(80, self.pack("Q", bit) + body)
                        for bit, body in self.get_features()]
        return self.pack_magic() + self.pack("Q", 16) + b"".join(records) + data

    def pack_magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def pack_file(self, data):
        ids = b"".join(self.pack("Q", 100 + i) for i in range(len(self.events)))
        attrs = b"".join(attr + self.pack("QQ", 104 + 8 * index, 8)
                         for index, (_, attr) in enumerate(self.events))
        data_offset = 104 + len(ids) + len(attrs)
        features = self.get_features()
        offset = data_offset + len(data) + 16 * len(features)
        table = b""
        for _, body in features:
            table += self.pack("QQ", offset, len(body))
            offset += len(body)
        header = self.pack_magic() + self.pack(
            "12Q", 104, self.attr_size + 16, 104 + len(ids), len(attrs),
            data_offset, len(data), 0, 0,
            sum(1 << bit for bit, _ in features), 0, 0, 0)
        return (header + ids + attrs + data + table +
                b"".join(body for _, body in features))


def make_row(name, code, triggered=0, overflows=0, kernel=False):
    pebs = dict.fromkeys(
        ["injected", "merged", "collisions", "lost-buffer-full",
         "lost-unmapped", "lost-injected", "lost-suppressed"], 0)
    return {"name": name, "code": code, "user": True, "kernel": kernel,
            "overflows": triggered + overflows,
            "pmi": {"raised": overflows, "delivered": overflows},
            "pebs": {**pebs, "triggered": triggered, "written": triggered}}


def make_ledger(*rows, profile="icelake"):
    total = {group: {key: sum(row[group][key] for row in rows)
                     for key in rows[0][group]} for group in ("pmi", "pebs")}
    total["overflows"] = sum(row["overflows"] for row in rows)
    return {"version": 1, "profile": profile, "total": total, "events": rows,
            "faults": []}


def run_audit(recording, ledger=None, options=("--json",), memory_limit=1 << 28):
    """recording: the file's bytes, or a path.  ledger: a dict, or its text."""
    if isinstance(recording, bytes):
        Path("perf.data").write_bytes(recording)
        recording = "perf.data"
    if ledger is not None:
        Path("ledger").write_text(
            ledger if isinstance(ledger, str) else json.dumps(ledger))
        options = (*options, "--ledger=ledger")
    return subprocess.run(
        [os.environ["VPMU_BUILD"] + "/bin/vpmu-ctl", "audit", recording,
         *options], capture_output=True, text=True, timeout=60, check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA,
                                              (memory_limit, memory_limit)))


def get_audit(*args, **kwargs):
    result = run_audit(*args, **kwargs)
    assert result.returncode == 0, result
    return json.loads(result.stdout)


def assert_equal(actual, expected):
    assert actual == expected, f"expected {expected}, got {actual}"


def assert_rejected(message, *args):
    result = run_audit(*args)
    assert (result.returncode == 1 and result.stderr.count("\n") == 1 and
            message in result.stderr), (message, result)


def run_tests(namespace):
    """Run each test_* function in an empty directory, and print TAP."""
    tests = [item for item in namespace.items() if item[0].startswith("test_")]
    print(f"1..{len(tests)}")
    for number, (name, test) in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            try:
                test()
                print(f"ok {number} - {name}")
            except Exception:
                print(f"not ok {number} - {name}")
                traceback.print_exc()
