"""Evaluate stored runs: reuse what is stored and still current, and run jobs for the rest."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from escbench.data.dataset import Corpus
from escbench.data.naming import some
from escbench.errors import UserError
from escbench.evaluation.conditions import Corruption, folders_digest
from escbench.evaluation.scoring import joined
from escbench.execution.evaluation_job import Assignment, EvaluationJob
from escbench.execution.executor import Executor
from escbench.execution.planned import core_code, part_of
from escbench.execution.progress import running
from escbench.folders import Folders
from escbench.models.trained_on import heard_clips
from escbench.models.weights import read_weights, trained_on_of, weights_of
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.results.dataset_record import DatasetRecord
from escbench.results.evaluation import (
    CLEAN,
    ConditionRecord,
    EvaluatedFold,
    RunEvaluation,
    clips_to_score,
    evaluation_key,
    labels_for,
)
from escbench.results.evaluation_files import save_evaluation, stored_evaluations
from escbench.results.fold import Predictions
from escbench.results.layout import RunFiles
from escbench.results.run import Run

_CLIPS_A_JOB = 500  # of another dataset; a run's own test clips are a job for each fold


class Wanted(NamedTuple):
    """An evaluation that was asked for."""

    run: Run
    condition: Choice | None
    other: Corpus | None  # None for the run's own test clips


@dataclass(frozen=True, eq=False)
class _Missing:
    """An evaluation that is still to be made."""

    run: Run
    condition: ConditionRecord | None
    corpus: Corpus
    is_own: bool  # whether it scores the run's own test clips
    clips: Mapping[int, list[int]]  # by fold

    @property
    def other(self) -> DatasetRecord | None:
        return None if self.is_own else self.corpus.record

    def parts(self) -> Iterator[tuple[int, int, list[int]]]:
        """Each fold's clips, divided for the jobs: the fold, the part's number, and its clips."""
        for fold, clips in self.clips.items():
            if self.is_own:
                yield fold, fold, clips
            else:
                for part, alike in groupby(clips, lambda clip: clip // _CLIPS_A_JOB):
                    yield fold, part, list(alike)


_Owner = tuple[_Missing, int]  # the evaluation and the fold that some predictions belong to


class Evaluator:
    """Finds or makes evaluations. `own_corpus` opens a run's own dataset, if that is needed."""

    def __init__(
        self,
        registry: Registry,
        folders: Folders,
        executor: Executor,
        own_corpus: Callable[[Run], Corpus],
    ) -> None:
        self._registry, self._folders, self._executor = registry, folders, executor
        self._own_corpus = own_corpus
        self._conditions: dict[str, ConditionRecord] = {}
        self._unheard: dict[tuple[str, int], list[int]] = {}

    def can_give(self, wanted: Wanted) -> bool:
        return self._has_weights(wanted.run) or bool(self._stored(wanted))

    def evaluate(self, wanted: Sequence[Wanted]) -> list[RunEvaluation]:
        """One evaluation for each that is wanted."""
        stored = list(map(self._stored, wanted))
        missing = [
            self._plan(each) for each, found in zip(wanted, stored, strict=True) if not found
        ]
        made = iter(self._make(missing) if missing else [])
        return [found or next(made) for found in stored]

    def _has_weights(self, run: Run) -> bool:
        files = RunFiles(self._folders.home, run.id)
        return not run.imported and all(files.weights(k).exists() for k in run.fold_numbers)

    def _stored(self, wanted: Wanted) -> RunEvaluation | None:
        """The stored evaluation, if any. A local run's counts only if it is still current."""
        run, condition, other = wanted
        dataset = other.record if other else None
        key = evaluation_key(condition.label if condition else CLEAN, dataset)
        for found in stored_evaluations(self._folders.home, run, key):
            if run.imported or self._is_current(found, wanted):
                return found
        if not (condition or other or self._has_weights(run)):
            return RunEvaluation.as_stored(run)
        return None

    def _is_current(self, found: RunEvaluation, wanted: Wanted) -> bool:
        run, condition, other = wanted
        dataset = other.record if other else None
        if found.core != core_code(run.settings.protocol) or found.dataset != dataset:
            return False
        if not (condition and found.condition):
            return True
        now, then = self._record_of(condition), found.condition
        return (now.code, now.options) == (then.code, then.options) and now.sounds_like(then)

    def _record_of(self, condition: Choice) -> ConditionRecord:
        if condition.label not in self._conditions:
            self._conditions[condition.label] = ConditionRecord(
                **dict(part_of(condition)),
                response=Corruption(condition).response(),
                files=folders_digest(condition, self._folders.cache),
            )
        return self._conditions[condition.label]

    def _plan(self, wanted: Wanted) -> _Missing:
        run, condition, other = wanted
        weights = dict(zip(run.fold_numbers, weights_of(run, self._folders.home), strict=True))
        record = self._record_of(condition) if condition else None
        if not other:
            clips = {fold.fold: fold.clips for fold in run.folds}
            return _Missing(run, record, self._own_corpus(run), True, clips)
        clips = {k: self._unheard_clips(run, k, path, other) for k, path in weights.items()}
        if not any(clips.values()):
            raise UserError(
                f"{run.about.title} was trained on all the clips of {other.record.name} that have "
                "its classes, or on their recordings. Give a dataset of other recordings."
            )
        return _Missing(run, record, other, False, clips)

    def _unheard_clips(self, run: Run, fold: int, weights: Path, other: Corpus) -> list[int]:
        """The clips of another dataset that this fold's model may be scored on."""
        if (run.id, fold) not in self._unheard:
            labels = labels_for(run, other.record)
            if not (known := [c for c in clips_to_score(other.record) if labels[c] >= 0]):
                raise UserError(
                    f"No class of {other.record.name} ({some(other.record.classes, 10)}) is one of "
                    f"{run.about.title}'s ({some(run.dataset.classes, 10)}). Classes are matched "
                    "by name: rename the labels."
                )
            trained_on = trained_on_of(read_weights(weights)[0], run, fold)
            heard = heard_clips(trained_on, other)
            self._unheard[run.id, fold] = [clip for clip in known if clip not in heard]
        return self._unheard[run.id, fold]

    def _make(self, missing: Sequence[_Missing]) -> list[RunEvaluation]:
        home = self._folders.home
        pieces: dict[_Owner, list[Predictions]] = defaultdict(list)
        # In the home, which a cluster's nodes can write to.
        with tempfile.TemporaryDirectory(prefix=".evaluating-", dir=home) as scratch:
            jobs = self._jobs(missing, Path(scratch))
            self._run(list(jobs))
            for job, owners in jobs.items():
                for owner, piece in zip(owners, job.result(), strict=True):
                    pieces[owner].append(piece)
        made = []
        for each in missing:
            folds = [EvaluatedFold.of(f, joined(pieces[each, f.fold])) for f in each.run.folds]
            evaluation = RunEvaluation(
                run=each.run.id,
                condition=each.condition,
                dataset=each.other,
                core=core_code(each.run.settings.protocol),
                folds=folds,
            )
            save_evaluation(home, evaluation)
            made.append(evaluation)
        return made

    def _run(self, jobs: Sequence[EvaluationJob]) -> None:
        """The first failure stops them all."""
        with (
            closing(self._executor) as executor,
            running(jobs, executor, "Evaluating", "parts") as outcomes,
        ):
            for _, failure in outcomes:
                if failure:
                    raise UserError(failure.message)

    def _jobs(
        self, missing: Sequence[_Missing], scratch: Path
    ) -> dict[EvaluationJob, list[_Owner]]:
        """The jobs, each with the owners of its assignments. Work on the same clips is one job."""
        shares: dict[object, dict[_Owner, Assignment]] = defaultdict(dict)
        for each in missing:
            labels = labels_for(each.run, each.other)
            for fold, part, clips in each.parts():
                shares[id(each.corpus), each.is_own, part][each, fold] = Assignment(
                    entry=each.run.entry,
                    weights=RunFiles(self._folders.home, each.run.id).weights(fold),
                    condition=each.condition,
                    clips=clips,
                    labels=[labels[clip] for clip in clips],
                )
        jobs = {}
        for number, (_, share) in enumerate(sorted(shares.items())):
            first, _ = next(iter(share))
            # A run's own clips get the threads that first scored them, and so the same sums.
            folds = len(first.run.protocol.folds(first.run.dataset))
            job = EvaluationJob(
                assignments=list(share.values()),
                corpus=first.corpus,
                registry=self._registry,
                threads=self._executor.threads(folds if first.is_own else len(shares)),
                output=scratch / f"{number}.json",
                log=self._folders.home / "evaluation-error.log",
                quiet=number > 0,
            )
            jobs[job] = list(share)
        return jobs
