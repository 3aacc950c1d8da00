"""Run jobs in this process, and turn whatever goes wrong into a message."""

import errno
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import torch

from escbench.accelerate.heap import return_freed_memory
from escbench.collector import collect_recent
from escbench.errors import UserError, describe
from escbench.execution.jobs import Slot
from escbench.execution.runnable import Runnable
from escbench.threads import limited_threads
from escbench.training.devices import reproducible

MEMORY_CURE = (
    "Use a smaller batch (--recipe 'paper[batch=16]'), shorter segments or a smaller model."
)


@dataclass(frozen=True)
class Failure:
    message: str
    crowded: bool = False  # the job may pass when it has the machine to itself


def run_together(jobs: Sequence[Runnable], device: torch.device) -> list[Failure | None]:
    """On a GPU the jobs share the card at once. A CPU takes one job at a time."""
    return_freed_memory()
    with limited_threads(jobs[0].threads), reproducible(device):
        if len(jobs) == 1:
            return [_attempt(jobs[0], device, 1)]
        with ThreadPoolExecutor(len(jobs)) as lanes:
            return list(lanes.map(lambda job: _attempt(job, device, len(jobs)), jobs))


def run_in_worker(jobs: Sequence[Runnable], device: torch.device) -> list[Failure | None]:
    """The last job's network is freed first, even if it refers to itself."""
    collect_recent()
    return run_together(jobs, device)


def is_out_of_memory(error: BaseException) -> bool:
    exhausted = MemoryError, torch.OutOfMemoryError
    return isinstance(error, exhausted) or "allocate memory" in str(error)


def _attempt(job: Runnable, device: torch.device, lanes: int) -> Failure | None:
    try:
        job(Slot(device, lanes))
    except UserError as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error):
            return Failure(f"Out of memory. {MEMORY_CURE}", crowded=True)
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return Failure("The disk is full. Free space (see `escbench disk`), then run again.")
        with suppress(OSError):
            job.log.write_text(traceback.format_exc(), encoding="utf-8")
        return Failure(f"{describe(error)}. Details: {job.log}", crowded=lanes > 1)
    return None
