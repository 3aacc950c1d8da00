"""Carry out requests: plan them, cache features, run the jobs, and store results as they come."""

import errno
import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from escbench.accelerate.heap import return_freed_memory
from escbench.data.cache import CacheEntry
from escbench.errors import UserError, describe
from escbench.execution.executor import Executor
from escbench.execution.jobs import FitJob, Job, ScoreJob
from escbench.execution.local import InProcess, Workers
from escbench.execution.planned import Planned
from escbench.execution.planner import Planner
from escbench.execution.progress import show_progress
from escbench.execution.request import Request, Resources
from escbench.execution.slurm.cluster import Cluster
from escbench.files import write_atomically
from escbench.folders import Folders
from escbench.models.vetting import vet
from escbench.registry.discovery import Registry
from escbench.results.run import Run
from escbench.results.store import Store
from escbench.terminal import say

EXECUTORS: dict[str, type[Executor]] = {"local": Workers, "inline": InProcess, "slurm": Cluster}


class RunsFailed(UserError):
    """Some runs of a plan failed. `finished` holds the others."""

    def __init__(self, failures: Sequence[str], finished: list[Run]) -> None:
        super().__init__("\n".join(failures))
        self.finished = finished


class Runner:
    def __init__(self, registry: Registry, folders: Folders, resources: Resources) -> None:
        self.registry, self.folders = registry, folders
        self.executor = EXECUTORS[resources.executor](resources, folders.home)
        self.planner = Planner(registry, folders, self.executor.precision)
        self._store = Store(folders.home)
        self._views: dict[str, dict[str, CacheEntry]] = {}  # by entry

    def plan(self, requests: Sequence[Request]) -> list[Planned]:
        self.planner.check(requests)
        return list(map(self.planner.plan, requests))

    def run(self, requests: Sequence[Request]) -> list[Run]:
        """One run for each request, holding the folds that it asked for.

        A mistake in a name stops everything at the start. Any later failure stops one run only.
        """
        self.planner.check(requests)
        planned: list[Planned] = []
        jobs: dict[tuple[str, int], Job] = {}
        failures: dict[str, str] = {}  # by run id, or by title if it failed before it had one
        for request in requests:
            with _noting(failures, request.title):
                run = self.planner.plan(request)
                jobs |= {(run.id, fold): self.job(run, fold) for fold in run.pending}
                planned.append(run)
        if jobs:
            return_freed_memory()  # what computing the features took
            failures |= self._execute(list(jobs.values()))
        finished = self._finish([run for run in planned if run.id not in failures])
        if failures:
            raise RunsFailed(list(failures.values()), finished)
        return finished

    def job(self, run: Planned, fold: int) -> Job:
        """What is left to do of a fold. Its model is vetted before any audio is decoded."""
        if run.entry not in self._views:
            pipeline = run.pipeline()
            vet(pipeline, len(run.dataset.classes))
            self._views[run.entry] = run.cache_features(pipeline, self.executor.devices[0])
        kind = ScoreJob if ScoreJob.can_start(run, fold) else FitJob
        threads = self.executor.threads(len(run.protocol.folds(run.dataset)))
        return kind(run, fold, threads, self._views[run.entry])

    def _execute(self, jobs: Sequence[Job]) -> dict[str, str]:
        """The first failure of each run that had one, by its id."""
        for run in {job.run for job in jobs}:
            if not run.files.response.exists():
                write_atomically(run.files.response, json.dumps(run.response))
        failures: dict[str, str] = {}
        with show_progress(jobs) as ended, closing(self.executor.run(jobs)) as outcomes:
            for job, failure in outcomes:
                ended.add(job)
                if fold := job.run.finished_fold(job.fold):
                    score = "done" if fold.accuracy is None else f"{fold.accuracy:.2%}"
                    say(f"{job.title}: {score}")
                    if failure:  # in a logger, after the fold was stored
                        say(failure.message)
                    self._store.save(job.run.result())
                else:
                    say(f"{job.title}: failed")
                    reason = failure.message if failure else "Its result file is missing."
                    failures.setdefault(job.run.id, f"{job.title}: {reason}")
        return failures

    def _finish(self, planned: Sequence[Planned]) -> list[Run]:
        """Store the runs, with a latency for each that has none."""
        runs = {each.id: self._store.save(each.result()) for each in planned}
        if untimed := [run for run in runs.values() if not run.latencies]:
            for id, latency in self.executor.measure(untimed, self.registry).items():
                runs[id] = self._store.save(runs[id].model_copy(update={"latencies": [latency]}))
        return [_with_folds(runs[each.id], each.folds) for each in planned]


def _with_folds(run: Run, numbers: list[int]) -> Run:
    return run.model_copy(update={"folds": [fold for fold in run.folds if fold.fold in numbers]})


@contextmanager
def _noting(failures: dict[str, str], title: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        failures[title] = f"{title}: {describe(error)}"
