#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Each layout of perf.data, and the limits on recordings and ledgers.

With a directory as its argument, writes the fuzzer's seeds there instead.
"""

import json
import sys
from pathlib import Path

from synthetic import (DIR_FORMAT, IDENTIFIER, IP, PRECISE, Writer,
                       assert_equal, assert_rejected, get_audit, make_ledger,
                       make_row, run_tests)

MESSAGE = b"[ perf record: Woken up 1 times to write data ]\n"
# name, kept, collided, filtered, ring-full
EXPECTED_ROWS = [["first", 30, 0, 4, 0], ["second", 20, 3, 0, 9]]


def make_writer(**layout):
    return (Writer(**layout).add_event("first")
            .add_event("second", config=4, flags=[PRECISE]))


def pack_ring(writer):
    return (writer.pack_fork(7) + writer.pack_mmap() +
            writer.pack_sample(0) * 30 + writer.pack_lost_samples(1, 3, tid=7) +
            writer.pack_sample(1) * 20 + writer.pack_lost(9))


def pack_end(writer):
    return (writer.pack_record(68) + writer.pack_lost_samples(1, 9) +
            writer.pack_lost_samples(0, 4, misc=1 << 15))


def generate_layouts():
    for layout in ({}, {"order": ">"}, {"attr_size": 64}, {"attr_size": 200},
                   {"sample_type": IDENTIFIER | IP}):
        writer = make_writer(**layout)
        ring = pack_ring(writer)
        # These payloads would count as samples if they were parsed.
        payload = writer.pack_sample() * 5
        auxtrace = writer.pack_record(71, writer.pack("Q32x", len(payload)))
        tracing = writer.pack_record(66, writer.pack("I4x", len(payload)))
        inline = writer.pack_record(66, writer.pack("I", len(payload)) + payload)
        for data in (ring, auxtrace + payload + ring, tracing + payload + ring,
                     inline + ring,
                     writer.pack_record(999, b"future") + ring,
                     writer.pack_compressed(ring, 81),
                     writer.pack_compressed(ring, 83)):
            yield writer.pack_file(data + pack_end(writer))
            yield writer.pack_pipe(data + pack_end(writer))
        yield b"PERFFILE" + writer.pack_file(ring + pack_end(writer))[8:]
        yield writer.pack_pipe(ring + pack_end(writer) + MESSAGE)


def get_rows(*args, **kwargs):
    return [[event[key] for key in
             ("name", "kept", "collided", "filtered", "ring-full")]
            for event in get_audit(*args, **kwargs)["events"]]


def test_layouts():
    for recording in generate_layouts():
        assert_equal(get_rows(recording), EXPECTED_ROWS)


def test_pipe_without_names():
    writer = make_writer()
    rows = get_rows(writer.pack_pipe(pack_ring(writer), has_features=False))
    assert_equal([row[:2] for row in rows],
                 [["instructions", 30], ["branches", 20]])


def test_finished_file_without_records():
    writer = make_writer()
    assert_equal([row[:2] for row in get_rows(writer.pack_file(b""))],
                 [["first", 0], ["second", 0]])
    whole = writer.pack_file(pack_ring(writer))
    assert_rejected("did not finish", whole[:48] + bytes(8) + whole[56:])


def test_threads_directory():
    """With no round and no task, only its file marks a collision."""
    writer = make_writer(sample_type=IDENTIFIER | IP)
    writer.features[DIR_FORMAT] = writer.pack("Q", 1)
    Path("d").mkdir()
    Path("d/data").write_bytes(writer.pack_file(pack_end(writer)))
    Path("d/data.0").write_bytes(b"")
    Path("d/data.1").write_bytes(pack_ring(writer))
    assert_equal(get_rows("d"), EXPECTED_ROWS)
    assert_rejected("give its directory", "d/data")
    Path("d/data.0").unlink()
    assert_rejected("d/data.0': No such file", "d")


def test_unknown_id():
    writer = make_writer()
    total = get_audit(writer.pack_file(writer.pack_sample(5) * 3))["total"]
    assert_equal([total["kept"], total["orphan-samples"]], [0, 3])


def test_constant_memory():
    """100 MB of samples and AUX data, with 16 MiB of memory."""
    writer = make_writer()
    samples = writer.pack_sample() * 1000000
    auxtrace = writer.pack_record(71, writer.pack("Q32x", len(samples)))
    rows = get_rows(writer.pack_pipe(samples + auxtrace + samples),
                    memory_limit=16 << 20)
    assert_equal(rows[0][1], 1000000)


def test_damaged_recordings():
    writer = make_writer()
    ring = pack_ring(writer)
    # RLE blocks of 0x08, which decompress to records of an unknown type.
    bomb = b"\x28\xb5\x2f\xfd\x00\x50" + b"\x02\x00\x10\x08" * 10000
    attr_record = writer.pack_record(64, writer.events[0][1])
    id_record = writer.pack_record(64, writer.events[0][1] + bytes(64000))
    for message, data in [
            ("has size 0", bytes(8)),
            ("is truncated", ring[:-1]),
            ("is truncated", writer.pack_record(71, writer.pack("q32x", -8))),
            ("is truncated", MESSAGE + ring),
            ("too short", writer.pack_record(9, bytes(8))),
            ("zstd", writer.pack_record(81, b"not zstd")),
            ("nested", writer.pack_compressed(writer.pack_record(81), 81)),
            ("compression ratio", writer.pack_record(81, bomb)),
            ("2^48", writer.pack_lost(1 << 47) * 3),
            ("16384 events", attr_record * 16384),
            ("1048576 event IDs", id_record * 132)]:
        assert_rejected(message, writer.pack_pipe(data))
    assert_rejected("precedes the first event", Writer().pack_pipe(ring))
    whole = writer.pack_file(ring)
    for size in range(8, len(whole), 199):
        assert_rejected("is truncated", whole[:size])
    assert_rejected("attr_size is 0", whole[:16] + bytes(8) + whole[24:])
    assert_rejected("16 MiB", whole[:32] + writer.pack("Q", 17 << 20) +
                    whole[40:] + bytes(17 << 20))


def test_ledger_limits():
    writer = make_writer()
    recording = writer.pack_file(pack_ring(writer))
    for message, text in [
            ("16 levels", "[" * 100000 + "]" * 100000),
            ("16 levels", '{"a":' * 100000),
            ("invalid character", "['\"'," + "[" * 100000),
            ("invalid character", '[/*"*/' + "[" * 100000),
            ("invalid character", '["\\udc00\\udc00"]'),
            ("8 MiB", " " * (9 << 20)),
            ("500000 values", "[" + "0," * 500000 + "0]"),
            ("256 members", "{" + '"a":0,' * 300 + '"a":0}'),
            ("version 1", '["' + "[" * 100 + '\\""]')]:
        assert_rejected(message, recording, text)
    assert_rejected("8 MiB", recording, None, ["--ledger=/dev/zero"])


def write_seeds(directory):
    ledger = make_ledger(make_row("instructions", 0xc0, overflows=30))
    (directory / "ledger").write_text(json.dumps(ledger))
    for index, recording in enumerate(generate_layouts()):
        (directory / f"recording-{index}").write_bytes(recording)


if len(sys.argv) > 1:
    write_seeds(Path(sys.argv[1]))
else:
    run_tests(globals())
