#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""libpmc from Python, with only ctypes: net counts, the inline read, a region and a counter.

    pmcctl stat --regions -e instructions,app:sums ./python-ctypes.py
"""
import contextlib
import ctypes
import sys
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p

PMC_APP_SUM = 1
Function = ctypes.CFUNCTYPE(None, c_void_p)

lib = ctypes.CDLL("libpmc.so.1")
for name, result, *arguments in [
    ("pmc_error", c_char_p),
    ("pmc_open_confined", c_void_p, c_char_p),
    ("pmc_start", c_int, c_void_p),
    ("pmc_read", c_int, c_void_p, POINTER(c_uint64), c_size_t),
    ("pmc_close", None, c_void_p),
    ("pmc_measure", c_int, c_void_p, Function, c_void_p, POINTER(c_uint64), c_size_t),
    ("pmc_region_begin", c_int, c_char_p),
    ("pmc_region_end", c_int, c_char_p),
    ("pmc_publish", c_void_p, c_char_p, c_uint),
    ("pmc_get_page", c_void_p, c_void_p),
    # In C these two are inline.
    ("pmc_page_read", c_int, c_void_p, POINTER(c_uint64), c_uint32),
    ("pmc_sum_add", None, c_void_p, c_uint64),
]:
    getattr(lib, name).restype = result
    getattr(lib, name).argtypes = arguments


def check(result):
    if result:
        sys.exit(lib.pmc_error().decode() if result < 0 else "a count is not exact")


def checked(pointer):
    check(0 if pointer else -1)
    return pointer


@contextlib.contextmanager
def region(name):
    lib.pmc_region_begin(name.encode())
    try:
        yield
    finally:
        lib.pmc_region_end(name.encode())


def measure(counters, function):
    """Count one call. Entering Python from C costs something too, so subtract that."""
    def least(callee):
        value = c_uint64()
        check(lib.pmc_measure(counters, Function(callee), None, value, 1))
        return value.value

    return max(least(function) - least(lambda _: None), 0)


def read(counters):
    value = c_uint64()
    if lib.pmc_page_read(lib.pmc_get_page(counters), value, 1):
        check(lib.pmc_read(counters, value, 1))
    return value.value


def main():
    counters = checked(lib.pmc_open_confined(b"instructions"))
    sums = checked(lib.pmc_publish(b"sums", PMC_APP_SUM))

    for numbers in [1] * 1000, [1] * 2000:
        print(measure(counters, lambda _: sum(numbers)), "instructions to add", len(numbers))

    numbers = [1] * 100000
    check(lib.pmc_start(counters))
    with region("sum"):
        before = read(counters)
        sum(numbers)
        after = read(counters)
    lib.pmc_sum_add(sums, 1)
    print(after - before, "instructions to add", len(numbers))
    lib.pmc_close(counters)


main()
