"""Run jobs on this machine: folds side by side on its cores, or together on each of its GPUs."""

import itertools
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import loky
import torch

from escbench.execution.executor import Executor, Measuring, Outcome
from escbench.execution.processes import end_unused, new_process, room_for_workers
from escbench.execution.request import Resources
from escbench.execution.runnable import AnyJob
from escbench.execution.worker import MEMORY_CURE, Failure, even_groups, run_in_worker, run_together
from escbench.results.latency import Latency
from escbench.terminal import say

Wave = Sequence[AnyJob]  # what one worker runs at once

_FOLDS_A_GPU = 10
_SLOW_TO_START = {"cuda"}  # each new process waits seconds for its context and kernels
_DIED = Failure(
    f"The worker process died: a crash in a plugin, or the system ran out of memory. {MEMORY_CURE}",
    crowded=True,
)


class InProcess(Executor):
    """One job at a time, unless `workers` asks for several on a GPU. Ctrl-C waits for those."""

    def run(self, jobs: Sequence[AnyJob]) -> Generator[Outcome[AnyJob], None, None]:
        device = self.devices[0]
        for wave in _waves(jobs, (self.resources.workers or 1) if device.type == "cuda" else 1):
            yield from zip(wave, run_together(wave, device), strict=True)


class Workers(Executor):
    """Workers are processes, so that a crash takes no other run with it.

    They stay until `close`, so that each round of a search need not import torch again.
    """

    def __init__(self, resources: Resources, home: Path) -> None:
        super().__init__(resources, home)
        self._idle: list[_Worker] = []

    def run(self, jobs: Sequence[AnyJob]) -> Generator[Outcome[AnyJob], None, None]:
        again = []
        for job, failure in self._run_waves(*self._schedule(jobs)):
            if failure and failure.crowded and len(jobs) > 1:
                again.append([job])
            else:
                yield job, failure
        yield from self._run_waves(again, self.devices[:1], 0)

    def side_by_side(self, threads: int) -> int:
        return self.resources.workers or min(
            room_for_workers(), max(1, loky.cpu_count() // threads)
        )

    def close(self) -> None:
        with ThreadPoolExecutor() as closing:  # in good order, so that loggers can flush
            closing.map(lambda worker: worker.pool.shutdown(), self._idle)
        self._idle = []
        end_unused()

    def _measure(self, measuring: Measuring) -> dict[str, Latency]:
        """In a worker that has started the GPU, or else here. The other workers end first."""
        device = self.devices[0]
        worker = self._take_idle(device) if device.type in _SLOW_TO_START else None
        self.close()
        if not worker:
            return measuring(device)
        self._idle.append(worker)
        try:
            return worker.pool.submit(measuring, device).result()
        except loky.BrokenProcessPool:
            say("Latency was not measured, since the worker died. `escbench measure` does it.")
            return {}

    def _schedule(
        self, jobs: Sequence[AnyJob]
    ) -> tuple[list[Wave[AnyJob]], list[torch.device], int]:
        """The waves, a device for each worker, and how many more workers may start near the end."""
        devices, workers = self.devices, self.resources.workers
        if devices[0].type == "cuda":
            lanes = workers or min(_FOLDS_A_GPU, -(-len(jobs) // len(devices)))
            return _waves(jobs, lanes), devices, 0
        if devices[0].type != "cpu":
            return _waves(jobs, 1), devices, 0
        room = room_for_workers()
        count = self.side_by_side(max(job.threads for job in jobs))
        # Five folds on two cores take two and a half rounds, not three, if the last three share.
        spare = 0 if workers else min(len(jobs) % count, room - count)
        return _waves(jobs, 1), devices * count, spare

    def _run_waves(
        self, waves: Sequence[Wave[AnyJob]], devices: Sequence[torch.device], spare: int
    ) -> Iterator[Outcome[AnyJob]]:
        pending, free = deque(waves), list(devices[: len(waves)])
        running: dict[Future[list[Failure | None]], tuple[_Worker, Wave[AnyJob]]] = {}
        try:
            while pending or running:
                while pending and (free or len(pending) + len(running) <= len(devices) + spare):
                    device = free.pop() if free else devices[0]
                    worker = self._take_idle(device) or _Worker(device)
                    wave = pending.popleft()
                    running[worker.pool.submit(run_in_worker, wave, worker.device)] = worker, wave
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    worker, wave = running.pop(future)
                    died = isinstance(future.exception(), loky.BrokenProcessPool)
                    failures = [_DIED] * len(wave) if died else future.result()
                    if any(failures):  # its memory, or its CUDA context, may be past use
                        worker.kill()
                    else:
                        self._idle.append(worker)
                    free.append(worker.device)
                    yield from zip(wave, failures, strict=True)
        finally:
            for worker, _ in running.values():
                worker.kill()

    def _take_idle(self, device: torch.device) -> "_Worker | None":
        for worker in self._idle:
            if worker.device == device:
                self._idle.remove(worker)
                return worker
        return None


def _waves(jobs: Sequence[AnyJob], lanes: int) -> list[Wave[AnyJob]]:
    """Folds and seeds of one entry go together, in waves of even size."""
    entries = itertools.groupby(jobs, lambda job: job.wave)
    return [wave for _, alike in entries for wave in even_groups(list(alike), lanes)]


class _Worker:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.pool = new_process()

    def kill(self) -> None:
        self.pool.shutdown(kill_workers=True)
