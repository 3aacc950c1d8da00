"""What became of a job that has left no result."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from escbench.execution.worker import Failure
from escbench.terminal import say

DISK_LAG_SECONDS = 60  # NFS may show a node's file this much later
_LINES = 4  # of a log, in a message
# Not PartitionNodeLimit, which Slurm also gives while the partition's nodes are down or drained.
_CANNOT_START = re.compile(
    r"Partition(TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied"
    r"|Invalid(Account|QOS)|.*PerJob(Limit)?"
)
_ENDINGS = {
    "OUT_OF_MEMORY": "ran out of memory. Ask for more, such as --slurm mem=16G",
    "TIMEOUT": "reached its time limit. Raise it, such as --slurm time=8:00:00",
    "CANCELLED": "was cancelled",
    "PREEMPTED": "was preempted",
    "DEADLINE": "missed its deadline",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "FAILED": "died",
    "COMPLETED": "ended without a result",
}


class Queue:
    """The states of a command's jobs, from squeue. submitit's sacct needs accounting to be on."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._states: dict[str, tuple[str, str, float]] = {}  # state, reason, and since when
        self._reasons = {"None"}
        self._asked, self._pause = 0.0, 1.0

    def refresh(self, jobs: Sequence[str]) -> None:
        """Updates the jobs' states. It asks ever more rarely, since all users share Slurm."""
        if time.monotonic() < self._asked + self._pause:
            return
        listing = self._call("squeue", "--all", "--states=all", "--noheader", "--format=%i %T %r")
        self._asked, self._pause = time.monotonic(), min(30, 1.1 * self._pause)
        if listing.returncode:
            say(f"squeue failed, and will be asked again: {listing.stderr.strip()}")
            return
        rows = {row[0]: row[1:] for row in (s.split(" ", 2) for s in listing.stdout.splitlines())}
        for job in jobs:
            state, reason = rows.get(job, ("COMPLETED", "None"))  # Slurm forgets old jobs
            if self._states.get(job, ())[:2] != (state, reason):
                self._states[job] = state, reason, self._asked
            if state == "PENDING" and reason not in self._reasons:
                self._reasons.add(reason)
                say(f"Slurm job {job} is waiting: {reason}")

    def failure(self, job: str, log: Path) -> Failure | None:
        """Why a job has left no result, or None if it may still leave one.

        A state counts only when it has been seen twice, since a requeued job looks ended briefly.
        """
        state, reason, since = self._states.get(job, ("", "", self._asked))
        if self._asked - since <= (DISK_LAG_SECONDS if state == "COMPLETED" else 0):
            return None
        if state == "PENDING" and _CANNOT_START.fullmatch(reason):
            self._call("scancel", job)
            return Failure(f"Slurm job {job} can never start: {reason}. Change --slurm to fit.")
        if state not in _ENDINGS:
            return None
        if log.exists():
            last = "\n  ".join(log.read_text("utf-8", "replace").strip().splitlines()[-_LINES:])
            return Failure(f"Slurm job {job} {_ENDINGS[state]}. {log} ends with:\n  {last}")
        return Failure(
            f"Slurm job {job} {_ENDINGS[state]}, and left no log. "
            "If it had started, put --home on a disk that the nodes share."
        )

    @contextmanager
    def cancelled_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._call("scancel")
            raise

    def _call(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        filters = ("SQUEUE_", "SCANCEL_")  # a user's own would hide jobs
        environment = {k: v for k, v in os.environ.items() if not k.startswith(filters)}
        command = [program, f"--user={os.getuid()}", f"--name={self.name}", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment)
