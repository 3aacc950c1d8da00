"""Submit one job for each fold, and collect what they return."""

import io
import os
import shutil
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import filelock

from escbench.errors import UserError
from escbench.execution.executor import Executor, Outcome
from escbench.execution.latency import ByNetwork, measure_runs
from escbench.execution.request import Resources
from escbench.execution.runnable import AnyJob
from escbench.execution.slurm.allocation import Allocation
from escbench.execution.slurm.queue import DISK_LAG_SECONDS, Queue
from escbench.execution.slurm.task import REQUEUES, Task, Work, run_job
from escbench.execution.worker import Failure
from escbench.registry.discovery import Registry
from escbench.results.latency import Latency
from escbench.results.own_files import slurm_folder, slurm_lock
from escbench.results.run import Run
from escbench.terminal import say

Key = TypeVar("Key")

_MOST_QUEUED = 256
# numba needs a folder that it can write, and jobs that share one have crashed.
_SETUP = """if [ ! -w "$NUMBA_CACHE_DIR" ]; then
    export NUMBA_CACHE_DIR="$(mktemp -d)"
    trap 'rm -r "$NUMBA_CACHE_DIR"' EXIT
fi"""


class Cluster(Executor):
    """Runs jobs on Slurm. This machine only prepares and collects, so it needs no GPU."""

    def __init__(self, resources: Resources, home: Path) -> None:
        self._allocation = Allocation.of(resources)
        super().__init__(replace(resources, device="cpu"), home)
        # A run's id holds its precision, so it is settled before any node is seen.
        if self._allocation.device.type == "cuda" and resources.precision == "auto":
            self.precision = "bf16"
        if not find_spec("submitit"):
            raise UserError('Slurm needs an extra. In the checkout: pip install ".[slurm]"')
        if missing := [each for each in ("sbatch", "srun", "squeue") if not shutil.which(each)]:
            raise UserError(
                f"There is no {missing[0]} on the PATH. "
                "Run this on a Slurm login node, or use --executor local."
            )

    def threads(self, folds: int) -> int:
        asked = self._allocation.cpus if self._allocation.device.type == "cpu" else 1
        return self.resources.threads or asked or super().threads(folds)

    def run(self, jobs: Sequence[AnyJob]) -> Generator[Outcome[AnyJob], None, None]:
        guessed = self.resources.precision == "auto"
        work = {job: partial(run_job, job, guessed) for job in jobs}
        for job, failure in self._results(work, max(job.threads for job in jobs)):
            deadline = time.monotonic() + DISK_LAG_SECONDS
            while not (failure or job.is_done or time.monotonic() > deadline):
                time.sleep(1)
            yield job, failure

    def measure(
        self, runs: Sequence[Run], local: ByNetwork, registry: Registry
    ) -> dict[str, Latency]:
        """Measure in one more job: a login node is busy, and is not the hardware that trains."""
        work = {"latency": partial(measure_runs, runs, local, self.home, registry)}
        ((_, result),) = self._results(work, threads=1)
        if isinstance(result, Failure):
            say(f"Latency was not measured; `escbench measure` does it. {result.message}")
            return {}
        return dict(result)

    def _results(self, work: Mapping[Key, Work], threads: int) -> Iterator[tuple[Key, Any]]:
        """Each result, or a `Failure`, as it comes. Stopping early cancels the jobs."""
        import submitit

        name = uuid.uuid4().hex[:16]
        folder, cpus = slurm_folder(self.home) / name, self._allocation.cpus or threads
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
        say(f"Slurm jobs: {len(work)}, on {self._allocation.device.type}. Logs: {folder}")
        waiting = deque(work)
        submitted: dict[Key, Any] = {}
        with filelock.FileLock(slurm_lock(folder)), queue.cancelled_on_error():
            while waiting or submitted:
                while waiting and len(submitted) < (self.resources.workers or _MOST_QUEUED):
                    key = waiting.popleft()
                    submitted[key] = _submit(
                        executor, Task(work[key], self._allocation.device.type)
                    )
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
