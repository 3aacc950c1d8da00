"""One display for a whole plan."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rich.progress import TaskID

from escbench.execution.jobs import Job
from escbench.execution.monitor import progress_file
from escbench.terminal import progress_bars

_POLL_SECONDS = 0.5
_MOST_BARS = 10


@contextmanager
def show_progress(jobs: Sequence[Job], what: str = "folds") -> Iterator[set[Job]]:
    """A bar for the plan and one for each running fold. Add jobs that end to the yielded set."""
    ended: set[Job] = set()
    shares: dict[Job, float] = {}
    tasks: dict[Job, TaskID] = {}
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
                    shares[job] = float(progress_file(job.run.files, job.fold).read_text())
                    if job not in tasks and len(tasks) < _MOST_BARS:
                        tasks[job] = bars.add_task(f"  {job.title}", total=1.0)
                    if job in tasks:
                        bars.update(tasks[job], completed=shares[job])
            description = f"Training: {len(ended)} of {len(jobs)} {what} done"
            if not shares:
                description = f"Starting the first {what}"
            bars.update(whole, completed=sum(shares.values()), description=description)

    with progress_bars() as bars:
        whole = bars.add_task(f"Starting the first {what}", total=len(jobs))
        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        try:
            yield ended
        finally:
            stop.set()
            poller.join()
