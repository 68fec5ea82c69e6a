"""Keeps freed memory in the process while it trains."""

import ctypes
import gc
import os
import platform
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def reuse_freed_memory() -> None:
    """glibc hands every large tensor back to the kernel, and CPU training then spends its time on page faults.

    The settings hold for the whole process, so only the command makes them, and never the library.
    """
    # A dataset is millions of long-lived objects, which Python's collector would otherwise keep walking through.
    gc.set_threshold(50_000)
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # Huge pages. torch reads this before its first tensor.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
