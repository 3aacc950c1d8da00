"""What every place that runs jobs provides: this process, worker processes, or a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path

import loky
import torch

from escbench.execution import latency
from escbench.execution.request import Resources
from escbench.execution.runnable import AnyJob
from escbench.execution.worker import Failure
from escbench.registry.discovery import Registry
from escbench.results.latency import Latency
from escbench.results.run import Run
from escbench.results.settings import Precision
from escbench.terminal import say
from escbench.training.devices import choose_devices, choose_precision

Outcome = tuple[AnyJob, Failure | None]
Measuring = Callable[[torch.device], dict[str, Latency]]


class Executor(ABC):
    def __init__(self, resources: Resources, home: Path) -> None:
        self.resources, self.home = resources, home
        self.devices = choose_devices(resources.device)  # those of this machine that it may use
        self.precision: Precision = choose_precision(resources.precision, self.devices[0])

    def threads(self, folds: int) -> int:
        """The threads that each job gets. The plan has no say, so a fold's sums never vary."""
        cores = loky.cpu_count(only_physical_cores=True) if self.devices[0].type == "cpu" else 1
        return self.resources.threads or max(1, cores // folds)

    def side_by_side(self, threads: int) -> int:
        """How many jobs with this many threads it runs at once on this machine's CPU."""
        return 1

    @abstractmethod
    def run(self, jobs: Sequence[AnyJob]) -> Generator[Outcome[AnyJob], None, None]:
        """Run the jobs, and yield each as it ends. Closing the generator stops the others."""

    def close(self) -> None:  # noqa: B027 (most executors hold nothing)
        """Release what it keeps between calls of `run`."""

    def measure(
        self, runs: Sequence[Run], local: latency.ByNetwork, registry: Registry
    ) -> dict[str, Latency]:
        """Time each network of these runs on the kind of machine that runs jobs, if it is idle."""
        if latency.something_trains(self.home):
            ids = " ".join(run.id for run in runs)
            say(f"Another command is training. For latency, later: escbench measure {ids}")
            return {}
        return self._measure(partial(latency.measure_runs, runs, local, self.home, registry))

    def _measure(self, measuring: Measuring) -> dict[str, Latency]:
        return measuring(self.devices[0])
