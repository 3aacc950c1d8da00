"""What a node runs."""

import os
import signal
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from escbench.accelerate.heap import keep_freed_memory
from escbench.collector import collect_less
from escbench.errors import UserError
from escbench.execution.runnable import Runnable
from escbench.execution.worker import Failure, run_together
from escbench.training.devices import choose_devices, choose_precision

Work = Callable[[torch.device], Any]

REQUEUES = 10  # after a time limit; preemptions are not counted


@dataclass(frozen=True)
class Task:
    work: Work
    device: str

    def __call__(self) -> Any:
        _requeue_on_warning()
        keep_freed_memory()
        collect_less()
        try:
            return self.work(choose_devices(self.device)[0])
        except UserError as error:
            return Failure(str(error))

    def checkpoint(self) -> Any:
        """The same task again: a fold resumes from its own last checkpoint."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _requeue_on_warning() -> None:
    """submitit requeues, then raises SystemExit, which a fold would take for its own failure."""
    import submitit

    warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
    requeue: Any = signal.getsignal(warning)

    def handle(*arguments: object) -> None:
        try:
            requeue(*arguments)
        except SystemExit:
            os._exit(1)
        except submitit.core.utils.UncompletedJobError:
            raise UserError(
                f"The job reached its time limit {REQUEUES + 1} times. Repeat the command to go "
                "on, with a longer one such as --slurm time=8:00:00."
            ) from None

    signal.signal(warning, handle)


def run_job(job: Runnable, guessed: bool, device: torch.device) -> Failure | None:
    if guessed and job.precision == "bf16" and choose_precision("auto", device) != "bf16":
        raise UserError(
            "This node has no bf16, and would emulate it slowly. "
            "Use --precision float32, or choose newer nodes with --slurm constraint=NAME."
        )
    return run_together([job], device)[0]
