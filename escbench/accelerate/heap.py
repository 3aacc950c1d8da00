"""Steer glibc's allocator. Elsewhere these do nothing."""

import ctypes
import os
import platform

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """Each step frees and takes the same large blocks; returning them costs a page fault a page."""
    if _LIBC:
        _LIBC.mallopt(_M_MMAP_MAX, 0)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def huge_pages() -> dict[str, str]:
    """The environment in which a new process takes memory in pages of 2 MB, with fewer faults."""
    users = os.environ.get("GLIBC_TUNABLES", "")  # last, so that they prevail
    return {"GLIBC_TUNABLES": f"glibc.malloc.hugetlb=1:{users}".rstrip(":")} if _LIBC else {}


def return_freed_memory() -> None:
    """Kept memory fragments, and so grows unless it is given back now and then."""
    if _LIBC:
        _LIBC.malloc_trim(0)
