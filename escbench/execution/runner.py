"""Carry out requests: plan them, cache features, run the jobs, and store results as they come."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from escbench.accelerate.heap import return_freed_memory
from escbench.data.cache import CacheEntry
from escbench.errors import UserError, describe
from escbench.execution import latency
from escbench.execution.executor import Executor
from escbench.execution.jobs import FitJob, Job, ScoreJob
from escbench.execution.local import InProcess, Workers
from escbench.execution.planned import Planned
from escbench.execution.planner import Planner
from escbench.execution.progress import running
from escbench.execution.request import Request, Resources
from escbench.execution.slurm.cluster import Cluster
from escbench.execution.worker import Failure
from escbench.folders import Folders
from escbench.models.vetting import vet
from escbench.registry.discovery import Registry
from escbench.results.counterpart import final_temperature
from escbench.results.run import Run
from escbench.results.store import Store
from escbench.terminal import say

EXECUTORS: dict[str, type[Executor]] = {"local": Workers, "inline": InProcess, "slurm": Cluster}

# The first error message of each run, by its id, or by its title if planning failed.
Failures = dict[str, str]


class RunsFailed(UserError):
    """Some runs of a plan failed. `finished` holds the others."""

    def __init__(self, failures: Sequence[str], finished: list[Run]) -> None:
        super().__init__("\n".join(failures))
        self.finished = finished


class Runner:
    planner_type = Planner

    def __init__(self, registry: Registry, folders: Folders, resources: Resources) -> None:
        self.registry, self.folders = registry, folders
        self.executor = EXECUTORS[resources.executor](resources, folders.home)
        self.planner = self.planner_type(registry, folders, self.executor.precision)
        self._store = Store(folders.home)
        self._views: dict[tuple[str, str], dict[str, CacheEntry]] = {}

    def plan(self, requests: Sequence[Request]) -> list[Planned]:
        self.planner.check(requests)
        return list(map(self.planner.plan, requests))

    def run(self, requests: Sequence[Request]) -> list[Run]:
        """One run for each request, holding the folds that it asked for.

        A mistake in a name stops everything at the start. Any later failure stops one run only.
        """
        self.planner.check(requests)
        planned: list[Planned] = []
        failures: Failures = {}
        for request in requests:
            with noting(failures, request.title):
                planned.append(self.planner.plan(request))
        with closing(self.executor):
            if jobs := self._jobs(list({run.id: run for run in planned}.values()), failures):
                return_freed_memory()  # what computing the features took
                self._execute(jobs, failures)
            finished = self._finish([run for run in planned if run.id not in failures])
        if failures:
            raise RunsFailed(list(dict.fromkeys(failures.values())), finished)
        return finished

    def job(self, run: Planned, fold: int) -> Job:
        """The job that finishes a fold: scoring alone if its weights are saved, or else fitting."""
        kind = ScoreJob if ScoreJob.can_start(run, fold) else FitJob
        return kind(run, fold, self.threads(run), self.views(run), self._temperature(run))

    def threads(self, run: Planned) -> int:
        return self.executor.threads(len(run.protocol.folds(run.dataset)))

    def views(self, run: Planned) -> dict[str, CacheEntry]:
        """The run's cached features. Its model is vetted before any audio is decoded."""
        key = run.entry, run.settings.model_dump_json()  # the trials of a search share an entry
        if key not in self._views:
            pipeline = run.pipeline()
            vet(pipeline, len(run.dataset.classes))
            self._views[key] = run.cache_features(pipeline, self.executor.devices[0])
        return self._views[key]

    def _temperature(self, planned: Planned) -> float | None:
        """A final model's temperature. Jobs cannot look it up, since they have no database."""
        if planned.protocol.scores:
            return None
        run = planned.stored_as
        return final_temperature(self._store, run.settings, run.dataset, run.response)

    def _jobs(self, planned: Sequence[Planned], failures: Failures) -> list[Job]:
        jobs = []
        for run in planned:
            with noting(failures, run.title.removesuffix(f", seed {run.seed}"), run.id):
                jobs += [self.job(run, fold) for fold in run.pending]
        return jobs

    def _execute(self, jobs: Sequence[Job], failures: Failures) -> None:
        for run in {job.run for job in jobs}:
            run.record_response()
        with running(jobs, self.executor, "Training", "folds") as outcomes:
            for job, failure in outcomes:
                if fold := job.run.finished_fold(job.fold):
                    score = "done" if fold.accuracy is None else f"{fold.accuracy:.2%}"
                    say(f"{job.title}: {score}")
                    if failure:  # in a logger, after the fold was stored
                        say(failure.message)
                    self._store.save(job.run.stored_as.result())
                    return_freed_memory()  # what indexing took, since workers still need it
                else:
                    say(f"{job.title}: failed")
                    note_failed(job, failure, failures)

    def _finish(self, planned: Sequence[Planned]) -> list[Run]:
        """Store the runs, with a latency for each that has none."""
        runs = {each.id: self._store.save(each.result()) for each in planned}
        if untimed := [run for run in runs.values() if not run.latencies]:
            runs |= {run.id: run for run in self._timed(untimed)}
        return [_with_folds(runs[each.id], each.folds) for each in planned]

    def _timed(self, runs: Sequence[Run]) -> list[Run]:
        """Store a latency with these runs and all others of their networks, and return them all."""
        local = latency.local_runs_like(runs, self._store)
        figures = self.executor.measure(runs, local, self.registry)
        slowed = {network for network, figure in figures.items() if figure.busy}
        if ids := " ".join(run.id[:8] for run in runs if latency.network_id(run) in slowed):
            say(f"The machine was busy. For a truer latency, later: escbench measure {ids}")
        return [
            run
            for network, figure in figures.items()
            for run in latency.give_figure(figure, local[network], self._store)
        ]


def _with_folds(run: Run, numbers: list[int]) -> Run:
    return run.model_copy(update={"folds": [fold for fold in run.folds if fold.fold in numbers]})


def note_failed(job: Job, failure: Failure | None, failures: Failures) -> None:
    reason = failure.message if failure else "Its result file is missing."
    failures.setdefault(job.run.id, f"{job.title}: {reason}")


@contextmanager
def noting(failures: Failures, title: str, run: str = "") -> Iterator[None]:
    """Turn an error into the failure of one run, so that the others go on."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        failures.setdefault(run or title, f"{title}: {describe(error)}")
