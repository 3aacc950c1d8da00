"""Carry out a plan: features, then folds, then latency, with every result stored as it comes."""

import errno
import functools
from collections.abc import Generator, Sequence
from contextlib import closing, suppress

import filelock
import torch

from escbench.accelerate.heap import return_freed_memory
from escbench.data.cache import CacheEntry
from escbench.data.corpus import open_corpus
from escbench.errors import UserError, describe
from escbench.execution import latency, local
from escbench.execution.fold import Job, finished_fold
from escbench.execution.plan import PlannedRun, choose_parts
from escbench.execution.progress import show_progress
from escbench.execution.request import Request, Resources
from escbench.execution.slurm.cluster import Cluster
from escbench.folders import Folders
from escbench.models.vetting import vet
from escbench.registry.discovery import Registry
from escbench.results.run import Latency, Run
from escbench.results.store import Store
from escbench.terminal import say
from escbench.training.devices import choose_devices, choose_precision, reproducible


class RunsFailed(UserError):
    """Some runs of a plan failed. `finished` holds the others."""

    def __init__(self, failures: Sequence[str], finished: list[Run]) -> None:
        super().__init__("\n".join(failures))
        self.finished = finished


class Runner:
    def __init__(self, registry: Registry, folders: Folders, resources: Resources) -> None:
        self.registry, self.folders, self.resources = registry, folders, resources
        self.cluster = Cluster(resources, folders.home) if resources.executor == "slurm" else None
        self.devices = choose_devices("cpu" if self.cluster else resources.device)
        self.precision = (
            self.cluster.precision
            if self.cluster
            else choose_precision(resources.precision, self.devices[0])
        )
        self.corpus = functools.cache(lambda text: open_corpus(text, registry, folders))

    def plan(self, requests: Sequence[Request]) -> list[PlannedRun]:
        """Every mistake in a name comes out here, before anything is downloaded or trained."""
        for request in requests:
            choose_parts(request, self.registry)
        return [
            PlannedRun.of(
                each, self.corpus(each.dataset), self.precision, self.registry, self.folders
            )
            for each in requests
        ]

    def run(self, requests: Sequence[Request]) -> list[Run]:
        """One run for each request, holding the folds that it asked for."""
        planned = self.plan(requests)
        failures: dict[str, str] = {}
        owners = self._jobs(planned, failures)
        if owners:
            return_freed_memory()  # what computing the features took
            self._train(owners, failures)
        if self.cluster:
            self._measure_on(self.cluster, [run for run in planned if run.files.id not in failures])
        finished = [self._finish(run) for run in planned if run.files.id not in failures]
        if failures:
            raise RunsFailed(list(failures.values()), finished)
        return finished

    def title(self, run: PlannedRun) -> str:
        about, request = run.about(self.registry), run.request
        words = [f"{about.title} on {run.corpus.record.name}"]
        if run.recipe and not about.own_recipe:
            words.append(run.recipe.label)
        if request.protocol != "official":
            words.append(request.protocol)
        return ", ".join([*words, f"seed {request.seed}"])

    def _jobs(
        self, planned: Sequence[PlannedRun], failures: dict[str, str]
    ) -> dict[Job, PlannedRun]:
        owners, device = {}, self.devices[0]
        taken: set[tuple[str, int]] = set()
        prepared: dict[str, dict[str, CacheEntry]] = {}
        for run in planned:
            files = run.files
            folds = [f for f in pending_folds(run) if (files.id, f) not in taken]
            taken.update((files.id, fold) for fold in folds)
            try:
                if folds and run.entry not in prepared:
                    prepared[run.entry] = prepare(run, device)
            except Exception as error:
                if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                    raise
                failures[files.id] = f"{self.title(run)}: {describe(error)}"
                continue
            count = len(run.corpus.record.fold_numbers)
            threads = self.resources.threads or local.default_threads(device, count)
            if self.cluster:
                threads = self.cluster.threads or threads
            for fold in folds:
                job = Job(
                    request=run.request,
                    fold=fold,
                    corpus=run.corpus,
                    precision=run.precision,
                    threads=threads,
                    views=prepared[run.entry],
                    registry=self.registry,
                    folders=self.folders,
                    files=files,
                    entry=run.entry,
                )
                owners[job] = run
        return owners

    def _train(self, owners: dict[Job, PlannedRun], failures: dict[str, str]) -> None:
        titles = {job: f"{self.title(run)}, fold {job.fold}" for job, run in owners.items()}
        with show_progress(titles) as ended, closing(self._execute(list(owners))) as outcomes:
            for job, failure in outcomes:
                ended.add(job)
                if fold := finished_fold(job.files, job.fold):
                    say(f"{titles[job]}: {fold.accuracy:.2%}")
                    if failure:  # in a logger, after the fold was stored
                        say(failure.message)
                    self._store(owners[job])
                else:
                    say(f"{titles[job]}: failed")
                    reason = failure.message if failure else "Its result file is missing."
                    failures.setdefault(job.files.id, f"{titles[job]}: {reason}")

    def _execute(self, jobs: Sequence[Job]) -> Generator[local.Outcome, None, None]:
        if self.cluster:
            yield from self.cluster.train(jobs)
        elif self.resources.executor == "inline":
            yield from local.run_inline(jobs, self.devices[0], self.resources.workers)
        else:
            yield from local.run_local(jobs, self.devices, self.resources.workers)

    def _measure_on(self, cluster: Cluster, planned: Sequence[PlannedRun]) -> None:
        lacking = [run for run in map(self._store, planned) if not run.latencies]
        measured = cluster.measure(lacking, self.registry)
        for run in planned:
            self._store(run, measured.get(run.files.id))

    def _finish(self, planned: PlannedRun) -> Run:
        run = self._store(planned)
        if not run.latencies and not self.cluster and (measured := self._latency(run)):
            run = self._store(planned, measured)
        asked = [fold for fold in run.folds if fold.fold in planned.folds]
        return run.model_copy(update={"folds": asked})

    def _latency(self, run: Run) -> Latency | None:
        """A run keeps its score even if this cannot be measured."""
        if latency.something_trains(self.folders.home):
            say(f"Another command is training. For latency, later: escbench measure {run.id}")
            return None
        try:
            return latency.measure_latency(run, self.folders.home, self.registry, self.devices[0])
        except Exception as error:
            say(f"{run.about.title} has no latency: {describe(error)}")
            return None

    def _store(self, planned: PlannedRun, measured: Latency | None = None) -> Run:
        """Gather every finished fold, whichever command trained it."""
        files, record = planned.files, planned.corpus.record
        with filelock.FileLock(files.result_lock):
            stored = None
            with suppress(FileNotFoundError, ValueError):
                stored = Run.model_validate_json(files.result.read_bytes())
            folds = (finished_fold(files, fold) for fold in record.fold_numbers)
            run = Run(
                id=files.id,
                entry=planned.entry,
                seed=planned.request.seed,
                settings=planned.settings,
                about=planned.about(self.registry),
                dataset=record,
                folds=list(filter(None, folds)),
                latencies=stored.latencies if stored else [],
            )
            if measured:
                run = latency.with_latency(run, measured)
            if run != stored:
                Store(self.folders.home).save(run)
        return run


def pending_folds(run: PlannedRun) -> list[int]:
    return [fold for fold in run.folds if not finished_fold(run.files, fold)]


def prepare(run: PlannedRun, device: torch.device) -> dict[str, CacheEntry]:
    """Try the model on an example before any audio is decoded, then cache its features."""
    vet(run.pipeline, len(run.corpus.record.classes))
    entries, recipe = run.cache_entries(device), run.build_recipe()
    for encoder in run.pipeline.encoders:
        encoder.to(device)
    with reproducible(device):
        for name, feature in run.features().items():
            title = f"Features of {run.corpus.record.name}"
            entries[name].ensure(run.corpus, feature, recipe.variants if recipe else (), title)
    return entries
