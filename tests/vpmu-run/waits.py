# SPDX-License-Identifier: GPL-2.0-or-later
# Under --repeatable, each kind of wait must last on the kernel's clock, and
# show on the program's.

import os
import select
import signal
import threading
import time

LENGTH = 0.3


def kernel_time():
    with open("/proc/uptime") as uptime:
        return float(uptime.read().split()[0])


def timer():
    signal.setitimer(signal.ITIMER_REAL, LENGTH)
    signal.sigwait([signal.SIGALRM])


def interrupted_sleep():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    signal.setitimer(signal.ITIMER_REAL, LENGTH / 10, LENGTH / 10)
    time.sleep(LENGTH)
    signal.setitimer(signal.ITIMER_REAL, 0)


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
for name, wait in {
    "sleep": lambda: time.sleep(LENGTH),
    "lock": lambda: threading.Event().wait(LENGTH),
    "select": lambda: select.select([], [], [], LENGTH),
    "poll": lambda: select.poll().poll(LENGTH * 1000),
    "signal-wait": lambda: signal.sigtimedwait([signal.SIGALRM], LENGTH),
    "timer": timer,
    "interrupted-sleep": interrupted_sleep,
    "child": lambda: os.system(f"sleep {LENGTH}"),
}.items():
    kernel_start, start = kernel_time(), time.time()
    wait()
    own, kernel = time.time() - start, kernel_time() - kernel_start
    good = LENGTH <= own < 2 * LENGTH and kernel > LENGTH - 0.03
    print(name, "ok" if good else f"took {own}, and {kernel} in the kernel")
