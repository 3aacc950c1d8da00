"""Submit one job for each fold, and collect what they return."""

import io
import os
import shutil
import time
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import filelock

from escbench.errors import UserError
from escbench.execution.fold import Job, finished_fold
from escbench.execution.local import Outcome
from escbench.execution.request import Resources
from escbench.execution.slurm.allocation import Allocation
from escbench.execution.slurm.queue import DISK_LAG_SECONDS, Queue
from escbench.execution.slurm.task import REQUEUES, Task, Work, measure_runs, train_fold
from escbench.execution.worker import Failure
from escbench.registry.discovery import Registry
from escbench.results.run import Latency, Run
from escbench.results.settings import Precision
from escbench.results.space import slurm_folder, slurm_lock
from escbench.terminal import say
from escbench.training.devices import choose_precision

Key = TypeVar("Key")

_MOST_QUEUED = 256
# numba needs a folder that it can write, and jobs that share one have crashed.
_SETUP = """if [ ! -w "$NUMBA_CACHE_DIR" ]; then
    export NUMBA_CACHE_DIR="$(mktemp -d)"
    trap 'rm -r "$NUMBA_CACHE_DIR"' EXIT
fi"""


class Cluster:
    """What jobs ask for. This machine only prepares and collects, so it needs no GPU."""

    def __init__(self, resources: Resources, home: Path) -> None:
        self._resources, self._home = resources, home
        self._allocation = Allocation.of(resources)
        self.device = self._allocation.device
        self.threads = resources.threads or (
            self._allocation.cpus if self.device.type == "cpu" else 1
        )
        # A run's id holds its precision, so it is settled before any node is seen.
        self.precision: Precision = (
            "bf16"
            if (resources.precision, self.device.type) == ("auto", "cuda")
            else choose_precision(resources.precision, self.device)
        )
        if not find_spec("submitit"):
            raise UserError('Slurm needs an extra. In the checkout: pip install ".[slurm]"')
        if missing := [each for each in ("sbatch", "srun", "squeue") if not shutil.which(each)]:
            raise UserError(
                f"There is no {missing[0]} on the PATH. "
                "Run this on a Slurm login node, or use --executor local."
            )

    def train(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        guessed = self._resources.precision == "auto"
        work = {job: partial(train_fold, job, guessed) for job in jobs}
        for job, failure in self._run(work, max(job.threads for job in jobs)):
            deadline = time.monotonic() + DISK_LAG_SECONDS
            while not (
                failure or finished_fold(job.files, job.fold) or time.monotonic() > deadline
            ):
                time.sleep(1)
            yield job, failure

    def measure(self, runs: Sequence[Run], registry: Registry) -> dict[str, Latency]:
        """By run id, from one more job: a login node is busy, and is not the hardware in use."""
        if not runs:
            return {}
        work = {"latency": partial(measure_runs, runs, self._home, registry)}
        ((_, result),) = self._run(work, threads=1)
        if isinstance(result, Failure):
            say(f"Latency was not measured; `escbench measure` does it. {result.message}")
            return {}
        return dict(result)

    def _run(self, work: Mapping[Key, Work], threads: int) -> Iterator[tuple[Key, Any]]:
        """Each result, or a `Failure`, as it comes. If the caller leaves, so do the jobs."""
        import submitit

        name = uuid.uuid4().hex[:16]
        folder, cpus = slurm_folder(self._home) / name, self._allocation.cpus or threads
        folder.mkdir(parents=True)
        executor = submitit.SlurmExecutor(folder, max_num_timeout=REQUEUES)
        queue = Queue(f"escbench-{name}")
        flags = {
            key.replace("-", "_"): value or True for key, value in self._allocation.others.items()
        }
        executor.update_parameters(
            job_name=queue.name,
            time=self._allocation.minutes,
            cpus_per_task=cpus,
            wckey=None,
            stderr_to_stdout=True,
            setup=[_SETUP],
            srun_args=["--ntasks=1", f"--cpus-per-task={cpus}", "--export=ALL"],
            additional_parameters={"requeue": True, **flags},
        )
        say(f"Slurm jobs: {len(work)}, on {self.device.type}. Logs: {folder}")
        waiting = deque(work)
        submitted: dict[Key, Any] = {}
        with filelock.FileLock(slurm_lock(folder)), queue.cancelled_on_error():
            while waiting or submitted:
                while waiting and len(submitted) < (self._resources.workers or _MOST_QUEUED):
                    key = waiting.popleft()
                    submitted[key] = _submit(executor, Task(work[key], self.device.type))
                time.sleep(0.5)
                queue.refresh([job.job_id for job in submitted.values()])
                for key, job in list(submitted.items()):
                    if job.paths.result_pickle.exists():
                        result = _result(job.paths)
                    elif not (result := queue.failure(job.job_id, job.paths.stdout)):
                        continue
                    del submitted[key]
                    job.paths.submitted_pickle.unlink(missing_ok=True)
                    yield key, result


def _submit(executor: Any, task: Task) -> Any:
    import submitit

    # Drop the variables of an allocation that this command runs in, but not the site's.
    site = {k: v for k, v in os.environ.items() if k.startswith(("SLURM_CONF", "SBATCH_"))}
    with submitit.helpers.clean_env(), redirect_stderr(io.StringIO()):  # or a refusal shows twice
        os.environ.update(site)
        try:
            return executor.submit(task)
        except submitit.core.utils.FailedJobError as error:
            raise UserError(f"Slurm refused the job. Check --slurm.\n{error}") from None


def _result(paths: Any) -> Any:
    from submitit.core.utils import pickle_load

    outcome, value = pickle_load(paths.result_pickle)
    if outcome == "success":
        return value
    return Failure(f"{value.strip().splitlines()[-1]}. Details: {paths.stdout}")
