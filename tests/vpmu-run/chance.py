# SPDX-License-Identifier: GPL-2.0-or-later
# Prints what a program can get from chance, one source a line.

import ctypes
import os
import resource
import tempfile
import time

AT_RANDOM = 25

libc = ctypes.CDLL(None)
libc.getauxval.restype = ctypes.c_void_p

print("address", id(object()))
print("auxv", ctypes.string_at(libc.getauxval(AT_RANDOM), 16).hex())
print("getrandom", os.getrandom(10001)[-9:].hex())
with open("/dev/urandom", "rb") as device:
    print("urandom", device.read(10001)[-9:].hex())
print("pid", os.getpid())
print("date", time.time_ns(), libc.time(None))
print("monotonic", time.monotonic_ns())
print("cpu-time", time.process_time_ns())
print("rusage", resource.getrusage(resource.RUSAGE_SELF))
print("temporary", tempfile.mktemp())
print("atime", os.stat("hello.c").st_atime_ns)
print("input", [len(part) for part in iter(lambda: os.read(0, 1 << 20), b"")])
