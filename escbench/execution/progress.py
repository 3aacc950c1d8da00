"""Run jobs while one display shows how far they have come."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from rich.progress import TaskID

from escbench.execution.executor import Executor, Outcome
from escbench.execution.runnable import AnyJob
from escbench.terminal import progress_bars

_POLL_SECONDS = 0.5
_MOST_BARS = 10


@contextmanager
def running(
    jobs: Sequence[AnyJob], executor: Executor, activity: str, units: str
) -> Iterator[Iterator[Outcome[AnyJob]]]:
    """Gives each job as it ends. Leaving the block stops the jobs that have not.

    One bar reads like "Training: 2 of 5 folds done", and each running job with a title has its own.
    """
    ended: set[AnyJob] = set()
    shares: dict[AnyJob, float] = {}
    tasks: dict[AnyJob, TaskID] = {}
    stop = threading.Event()

    def poll() -> None:
        while not bars.disable and not stop.wait(_POLL_SECONDS):
            for job in jobs:
                if job in ended:
                    shares[job] = 1.0
                    if job in tasks:
                        bars.remove_task(tasks.pop(job))
                    continue
                with suppress(OSError, ValueError):  # not started, or being written
                    shares[job] = float(job.progress_file.read_text())
                    if job.title and job not in tasks and len(tasks) < _MOST_BARS:
                        tasks[job] = bars.add_task(f"  {job.title}", total=1.0)
                    if job in tasks:
                        bars.update(tasks[job], completed=shares[job])
            if shares:
                description = f"{activity}: {len(ended)} of {len(jobs)} {units} done"
                bars.update(whole, completed=sum(shares.values()), description=description)

    def noted() -> Iterator[Outcome[AnyJob]]:
        for job, failure in outcomes:
            ended.add(job)
            yield job, failure

    with progress_bars() as bars, closing(executor.run(jobs)) as outcomes:
        whole = bars.add_task(f"{activity}: starting", total=len(jobs))
        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        try:
            yield noted()
        finally:
            stop.set()
            poller.join()
