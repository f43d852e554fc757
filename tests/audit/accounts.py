#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""The audit's arithmetic and its joins, on files and ledgers of known counts."""

import os
from pathlib import Path

from synthetic import (CMDLINE, ENABLE_ON_EXEC, FREQ, IP, MMAP, PMU_MAPPINGS,
                       PRECISE, Writer, assert_equal, assert_rejected,
                       get_audit, make_ledger, make_row, run_audit, run_tests)


def get_bounds(account, key):
    bounds = account["ranges"].get(key)
    return (bounds["min"], bounds["max"]) if bounds else account[key]


def audit_ordinary_recording(triggered, get_records):
    """100 samples, and 50 failed writes of an event with side-band records."""
    writer = Writer().add_event("e", flags=[PRECISE, MMAP, ENABLE_ON_EXEC])
    recording = writer.pack_file(get_records(writer) +
                                 writer.pack_sample() * 100 +
                                 writer.pack_lost_samples(0, 50))
    total = get_audit(recording, make_ledger(
        make_row("instructions", 0xc0, triggered)))["total"]
    assert_equal(total["kept"] + total["ring-full"] + total["unexplained"],
                 triggered)
    return [get_bounds(total, "ring-full"), get_bounds(total, "unexplained"),
            total["unexplained"]]


def pack_start(writer):
    return writer.pack_fork(7) + writer.pack_mmap()


def pack_lifetime(writer):
    return pack_start(writer) + writer.pack_exit(7)


def test_side_band_records_are_counted():
    assert_equal(audit_ordinary_recording(150, pack_lifetime), [50, 0, 0])
    assert_equal(audit_ordinary_recording(149, pack_start), [49, 0, 0])


def test_ring_full_does_not_absorb_a_difference():
    for triggered, expected in [(157, [(0, 50), (7, 57), 57]),
                                (140, [(0, 50), (-10, 40), 40]),
                                (100, [(0, 50), (-50, 0), -50]),
                                (90, [(0, 50), (-60, -10), -60])]:
        assert_equal(audit_ordinary_recording(triggered, pack_lifetime),
                     expected)


def test_lost_side_band_record_does_not_hide_a_lost_sample():
    for get_records in (
            pack_start,
            lambda writer: writer.pack_fork(7) + writer.pack_exit(7),
            lambda writer: writer.pack_mmap() + writer.pack_exit(7),
            lambda writer: pack_lifetime(writer) + writer.pack_mmap(0, 1 << 40)):
        assert_equal(audit_ordinary_recording(150, get_records),
                     [(0, 50), (0, 50), 50])


def test_surplus_with_a_full_ring():
    writer = Writer().add_event("e")
    total = get_audit(
        writer.pack_file(writer.pack_sample() * 100 +
                         writer.pack_lost_samples(0, 50)),
        make_ledger(make_row("instructions", 0xc0, overflows=140)))["total"]
    assert_equal([total["ring-full"], total["unexplained"], total["ranges"]],
                 [50, -10, {}])


def test_lost_records_alone_are_a_bound():
    writer = Writer().add_event("e")
    total = get_audit(
        writer.pack_file(writer.pack_sample() * 100 + writer.pack_lost(50)),
        make_ledger(make_row("instructions", 0xc0, overflows=148)))["total"]
    assert_equal([get_bounds(total, "ring-full"),
                  get_bounds(total, "unexplained")], [(0, 50), (-2, 48)])


def test_undelivered_interrupts():
    writer = Writer().add_event("e")
    row = make_row("instructions", 0xc0, overflows=100)
    row["pmi"]["delivered"] -= 5
    for kept, expected in [(100, 0), (95, (0, 5)), (90, (5, 10))]:
        total = get_audit(writer.pack_file(writer.pack_sample() * kept),
                          make_ledger(row))["total"]
        assert_equal(get_bounds(total, "unexplained"), expected)


def test_surplus_does_not_cancel_loss():
    writer = Writer().add_event("a").add_event("b", config=4)
    audit = get_audit(
        writer.pack_file((writer.pack_sample(0) + writer.pack_sample(1)) * 10),
        make_ledger(make_row("instructions", 0xc0, overflows=15),
                    make_row("branches", 0xc4, overflows=5)))
    assert_equal([event["unexplained"] for event in audit["events"]], [5, -5])
    assert_equal([get_bounds(audit["total"], "unexplained"),
                  audit["total"]["unexplained"]], [(-5, 5), 5])


def test_joins():
    for profile, event, name, kernel in [
            ("icelake", {"config": 6}, "ref-cycles", False),
            ("icelake", {"pmu_type": 3, "config": 0x10102}, "LLC-requests", False),
            ("icelake", {"pmu_type": 3, "config": 0}, "loads", False),
            ("zen", {"pmu_type": 3, "config": 0}, "loads-and-stores", False),
            ("zen", {"config": 4, "period": 1}, "branches", False),
            ("zen", {"config": 0, "flags": [PRECISE]}, "cycles", True),
            ("zen", {"pmu_type": 10, "config": 0}, "instructions", True),
            ("zen", {"pmu_type": 11, "config": 0}, "cycles", True),
            ("zen", {"pmu_type": 11, "config": 1 << 19}, "instructions", True)]:
        writer = Writer().add_event("e", **event)
        writer.features[PMU_MAPPINGS] = (
            writer.pack("II", 2, 10) + writer.pack_string("ibs_fetch") +
            writer.pack("I", 11) + writer.pack_string("ibs_op"))
        total = get_audit(writer.pack_file(writer.pack_sample() * 3), make_ledger(
            make_row(name, 0, overflows=3, kernel=kernel),
            profile=profile))["total"]
        assert_equal([event, total["triggered"], total["unexplained"]],
                     [event, 3, 0])


def test_generic_events_that_count_another_quantity():
    l1_loads, l1_misses, llc_loads, llc_misses = 0, 0x10000, 2, 0x10002
    dtlb_loads, dtlb_misses, itlb_loads = 3, 0x10003, 4
    for profiles, config, name in [
            ("westmere haswell icelake k8 zen4", l1_misses, "L1-dcache-misses"),
            ("core2 sapphirerapids", l1_misses, "L1-dcache-load-misses"),
            ("k8 zen", l1_loads, "loads-and-stores"),
            ("core2 bulldozer", llc_loads, "cache-references"),
            ("core2 bulldozer", llc_misses, "cache-misses"),
            ("k8", dtlb_loads, "loads-and-stores"),
            ("k8 zen", dtlb_misses, "dTLB-misses"),
            ("k8", itlb_loads, "L1-icache-loads"),
            ("core2 goldmont", itlb_loads, "instructions")]:
        writer = Writer().add_event("e", pmu_type=3, config=config)
        for profile in profiles.split():
            total = get_audit(writer.pack_file(writer.pack_sample()), make_ledger(
                make_row(name, 0, overflows=1), profile=profile))["total"]
            assert_equal([profile, name, total["triggered"]], [profile, name, 1])


def audit_bts(failed_writes, counts):
    """100 samples."""
    writer = Writer().add_event("e", config=4, period=1)
    ledger = make_ledger(make_row("branches", 0xc4, overflows=7))
    ledger["total"]["bts"] = {"lost-buffer-full": 0, "lost-unmapped": 0, **counts}
    total = get_audit(writer.pack_file(writer.pack_sample() * 100 +
                                       writer.pack_lost_samples(0, failed_writes)),
                      ledger)["total"]
    assert_equal(total["other-triggers"], 7)
    return [get_bounds(total, key) for key in
            ("triggered", "buffer-full", "from-kernel", "ring-full", "unexplained")]


def test_bts():
    for failed_writes, counts, expected in [
            (0, {"written": 110, "kernel": 10}, [110, 0, 10, 0, 0]),
            (0, {"written": 113, "kernel": 10}, [113, 0, 10, 0, 3]),
            (0, {"written": 110, "kernel": 10, "lost-buffer-full": 4},
             [114, 4, 10, 0, 0]),
            (0, {"written": 110}, [110, 0, (0, 110), 0, (-100, 10)]),
            (2, {"written": 5110, "kernel": 10},
             [5110, 0, 10, (2, 2 * 2730), (-460, 4998)])]:
        assert_equal(audit_bts(failed_writes, counts), expected)


def test_no_event_matches_the_ledger():
    writer = Writer().add_event("cpu-clock", pmu_type=1, config=0)
    total = get_audit(writer.pack_file(writer.pack_sample() * 3), make_ledger(
        make_row("instructions", 0xc0, overflows=5)))["total"]
    assert_equal([total["kept"], total["unexplained"], total["other-triggers"]],
                 [3, None, 5])


def test_remedy_fits_the_recording():
    stack_user = 1 << 13
    for sample_type, flags, expected in [(IP, [], {"(-c)"}),
                                         (IP, [FREQ], {"(-F)"}),
                                         (stack_user, [], {"(-c)", "dwarf"})]:
        writer = Writer(sample_type=sample_type).add_event("e", flags=flags)
        tables = run_audit(writer.pack_file(writer.pack_lost_samples(0, 5)),
                           options=()).stdout
        assert_equal({word for word in ("(-c)", "(-F)", "dwarf")
                      if word in tables}, expected)


def write_part(name, sample_count, write_time, config=1):
    writer = Writer().add_event("e", config=config)
    writer.features[CMDLINE] = (writer.pack("I", 1) +
                                writer.pack_string("--switch-output=1K"))
    Path(name).write_bytes(writer.pack_file(writer.pack_sample() * sample_count))
    os.utime(name, (write_time, write_time))


def make_run_ledger(overflows):
    """The ledger of a run from second 1000 to second 1010."""
    return {**make_ledger(make_row("instructions", 0xc0, overflows=overflows)),
            "run": {"start-time": 1000 * 10**6, "end-time": 1010 * 10**6}}


def test_file_of_another_run():
    write_part("file", 3, 999.9)
    assert_rejected("from another run", "file", make_run_ledger(3))
    for write_time, is_newer in [(1005, False), (1020, True)]:
        write_part("file", 3, write_time)
        assert_equal(get_audit("file", make_run_ledger(3))["total"]["kept"], 3)
        tables = run_audit("file", make_run_ledger(4), options=()).stdout
        assert_equal("written after" in tables, is_newer)


def test_file_of_a_concurrent_run():
    writer = Writer().add_event("e")
    ledger = make_run_ledger(3)
    ledger["run"].update({"first-pid": 2000001, "last-pid": 2000100})
    for tid, is_accepted in [(2000000, False), (2000001, True), (2000100, True),
                             (2000101, False), (1 << 20, False), (7, True)]:
        recording = writer.pack_file(writer.pack_fork(1) +
                                     writer.pack_sample(tid=tid) * 3)
        if is_accepted:
            assert_equal(get_audit(recording, ledger)["total"]["unexplained"], 0)
        else:
            assert_rejected("process IDs", recording, ledger)


def test_parts():
    ledger = make_run_ledger(30)
    write_part("p.2027010100000000", 7, 900)
    assert_rejected("from another run", "p", ledger)
    write_part("p.2027010100000001", 10, 1001)
    write_part("p.2027010100000002", 20, 1002)
    write_part("p.old", 40, 1002)
    total = get_audit("p", ledger)["total"]
    assert_equal([total["kept"], total["unexplained"]], [30, 0])
    assert_rejected("one part", "p.2027010100000001", ledger)
    assert_equal(get_audit("p.2027010100000001")["total"]["kept"], 10)
    write_part("p.2027010100000003", 1, 1003, config=4)
    assert_rejected("another recording", "p", ledger)


run_tests(globals())
