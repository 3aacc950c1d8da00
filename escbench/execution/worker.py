"""Run jobs in this process, and turn whatever goes wrong into a message."""

import errno
import math
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import torch

from escbench.accelerate.heap import return_freed_memory
from escbench.collector import collect_recent
from escbench.errors import UserError, describe
from escbench.execution.card_memory import room_for
from escbench.execution.jobs import Job, Slot
from escbench.execution.runnable import AnyJob, Runnable
from escbench.threads import limited_threads, thread_pool
from escbench.training.devices import reproducible

MEMORY_CURE = (
    "Use a smaller batch (--recipe 'paper[batch=16]'), shorter segments or a smaller model."
)


@dataclass(frozen=True)
class Failure:
    message: str
    crowded: bool = False  # the job may pass when it has the machine to itself


def run_together(jobs: Sequence[Runnable], device: torch.device) -> list[Failure | None]:
    """The jobs share a GPU, as many at once as its memory holds. A CPU is given one at a time."""
    return_freed_memory()
    with limited_threads(jobs[0].threads), reproducible(device):
        groups = even_groups(jobs, _most_at_once(jobs, device))
        return [failure for group in groups for failure in _attempt_at_once(group, device)]


def even_groups(jobs: Sequence[AnyJob], most: int) -> list[Sequence[AnyJob]]:
    """The jobs in order, in the fewest groups of up to `most`. Sizes differ by one at most."""
    count = math.ceil(len(jobs) / most)
    bounds = [math.ceil(len(jobs) * group / count) for group in range(count + 1)]
    return [jobs[start:end] for start, end in pairwise(bounds)]


def run_in_worker(jobs: Sequence[Runnable], device: torch.device) -> list[Failure | None]:
    """The last job's network is freed first, even if it refers to itself."""
    collect_recent()
    return run_together(jobs, device)


def is_out_of_memory(error: BaseException) -> bool:
    exhausted = MemoryError, torch.OutOfMemoryError
    return isinstance(error, exhausted) or "allocate memory" in str(error)


def _most_at_once(jobs: Sequence[Runnable], device: torch.device) -> int:
    training = [job for job in jobs if isinstance(job, Job)]
    if len(training) > 1:
        with suppress(Exception):  # if the network is at fault, its job will say so
            return room_for(training, device)
    return len(jobs)


def _attempt_at_once(jobs: Sequence[Runnable], device: torch.device) -> list[Failure | None]:
    if len(jobs) == 1:
        return [_attempt(jobs[0], device, 1)]
    with thread_pool(len(jobs), jobs[0].threads) as lanes:
        return list(lanes.map(lambda job: _attempt(job, device, len(jobs)), jobs))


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
