"""Handing freed memory back, which glibc would otherwise keep and let creep up for months."""

import ctypes


def trim_heap() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
