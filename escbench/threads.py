"""Limit the threads that numerical libraries use."""

import functools
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from threadpoolctl import ThreadpoolController


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with _libraries(len(sys.modules)).limit(limits=count, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)


def thread_pool(size: int, threads_each: int = 1) -> ThreadPoolExecutor:
    """A pool to use within `limited_threads(threads_each)`, whose threads keep to that limit.

    A new thread does not inherit it. Until it meets a large tensor, its matrix products and FFTs
    would each take all cores.
    """
    return ThreadPoolExecutor(size, initializer=torch.set_num_threads, initargs=(threads_each,))


@functools.lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, so it is redone only after an import."""
    return ThreadpoolController()
