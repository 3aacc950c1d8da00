"""Evaluate stored runs: reuse what is stored and still current, and run jobs for the rest."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from escbench.data.dataset import Corpus
from escbench.data.naming import some
from escbench.errors import UserError
from escbench.evaluation.conditions import Corruption, folders_digest
from escbench.evaluation.scoring import joined
from escbench.execution.evaluation_job import Assignment, EvaluationJob, run_evaluation_jobs
from escbench.execution.executor import Executor
from escbench.execution.planned import core_code, part_of
from escbench.folders import Folders
from escbench.models.trained_on import heard_clips
from escbench.models.weights import read_weights, trained_on_of, weights_of
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.results.evaluation import (
    CLEAN,
    ConditionRecord,
    EvaluatedFold,
    RunEvaluation,
    clips_to_score,
    evaluation_key,
    labels_for,
    predictions_in,
    training_of,
)
from escbench.results.evaluation_files import save_evaluation, stored_evaluations
from escbench.results.fold import Predictions
from escbench.results.layout import RunFiles
from escbench.results.run import Run

_CLIPS_A_JOB = 500  # of another dataset; a run's own test clips are a job for each fold


class Wanted(NamedTuple):
    run: Run
    condition: Choice | None
    other: Corpus | None  # None for the run's own test clips


@dataclass(frozen=True, eq=False)
class _Missing:
    """An evaluation that is still to be made."""

    run: Run
    condition: ConditionRecord | None
    corpus: Corpus
    is_own: bool
    clips: Mapping[int, list[int]]  # by fold


class Evaluator:
    """`own_corpus` opens the dataset that a run was trained on. It is called only when needed."""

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
        """An imported run's is taken as it is. A local run's must be what would be made now."""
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
        if found.core != core_code(run.settings.protocol) or found.dataset != (
            other and other.record
        ):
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
        pieces: dict[tuple[_Missing, int], list[Predictions]] = defaultdict(list)
        # In the home, which a cluster's nodes can write to.
        with tempfile.TemporaryDirectory(prefix=".evaluating-", dir=home) as scratch:
            jobs = self._jobs(missing, Path(scratch))
            run_evaluation_jobs([*jobs], self._executor)
            for job, owners in jobs.items():
                for owner, piece in zip(owners, job.result(), strict=True):
                    pieces[owner].append(piece)
        made = []
        for each in missing:
            folds = [
                EvaluatedFold(
                    fold=fold.fold,
                    training=training_of(fold),
                    **predictions_in(joined(pieces[each, fold.fold])),
                )
                for fold in each.run.folds
            ]
            made.append(
                RunEvaluation(
                    run=each.run.id,
                    condition=each.condition,
                    dataset=None if each.is_own else each.corpus.record,
                    core=core_code(each.run.settings.protocol),
                    folds=folds,
                )
            )
            save_evaluation(home, made[-1])
        return made

    def _jobs(
        self, missing: Sequence[_Missing], scratch: Path
    ) -> dict[EvaluationJob, list[tuple[_Missing, int]]]:
        """Each job, with the evaluation and the fold that each of its assignments is part of."""
        shares: dict[object, dict[tuple[_Missing, int], Assignment]] = defaultdict(dict)
        for each in missing:
            record = each.corpus.record
            labels = labels_for(each.run, None if each.is_own else record)
            files, audio = RunFiles(self._folders.home, each.run.id), id(each.corpus)
            for fold, clips in each.clips.items():
                parts = defaultdict(list)
                for clip in clips:
                    parts[fold if each.is_own else clip // _CLIPS_A_JOB].append(clip)
                for part, own in sorted(parts.items()):
                    shares[audio, each.is_own, part][each, fold] = Assignment(
                        each.run.entry, files.weights(fold), each.condition, own,
                        [labels[clip] for clip in own],
                    )  # fmt: skip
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
