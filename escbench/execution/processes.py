"""Worker processes. This file does not import torch, so that they can start before it is loaded."""

import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import loky
import psutil
from loky.backend.context import LokyContext

from escbench.accelerate.heap import huge_pages, keep_freed_memory
from escbench.collector import collect_less

_BYTES_A_WORKER = 1 << 30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")

_started_early: list[loky.ProcessPoolExecutor] = []


def new_process() -> loky.ProcessPoolExecutor:
    """A pool of one worker: one that was started early, if any is left."""
    return _started_early.pop() if _started_early else _pool()


@contextmanager
def starting_early(most: int) -> Iterator[None]:
    """Let workers import torch on the idle cores while this process does the same, and plans."""
    count = 0 if "torch" in sys.modules else min(most, loky.cpu_count() - 1, room_for_workers())
    for _ in range(count):
        _started_early.append(pool := _pool())
        pool.submit(_import_jobs)
    try:
        yield
    finally:
        end_unused()


def end_unused() -> None:
    """Kill the workers that were started early, and have not been given a job."""
    while _started_early:
        _started_early.pop().shutdown(kill_workers=True)


def room_for_workers() -> int:
    """How many the free memory holds, but at least one."""
    limits = [path.read_text() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    numbers = [int(limit) for limit in limits if limit.strip().isdigit()]
    return max(1, min([int(psutil.virtual_memory().available), *numbers]) // _BYTES_A_WORKER)


def _pool() -> loky.ProcessPoolExecutor:
    # loky would take the growth from one job to a larger one for a leak, and replace the worker.
    env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", **huge_pages()}
    return loky.ProcessPoolExecutor(
        1,
        context=LokyContext(),  # importing scikit-learn makes joblib's copy of loky the default
        initializer=become_worker,
        initargs=(os.getpid(),),
        env=env,
    )


def _import_jobs() -> None:
    importlib.import_module("escbench.execution.worker")


def become_worker(parent: int) -> None:
    """Leave Ctrl-C and standard output to the parent, and never outlive it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # on Windows, getppid() stays the same for ever
            command = psutil.Process(parent)
            while command.is_running() and command.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # else streams share eight queues
    threading.Thread(target=watch, daemon=True).start()
    keep_freed_memory()
    collect_less()
