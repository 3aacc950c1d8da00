"""Read, check and keep evaluation files. A local one lies in its run's folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import pydantic

from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.results import verification
from escbench.results.evaluation import (
    EVALUATION_FORMAT,
    RunEvaluation,
    clips_to_score,
    labels_for,
)
from escbench.results.layout import EVALUATION, RunFiles, imported_evaluations
from escbench.results.reading import check_accuracy, first_fault, read_json
from escbench.results.record import index_into
from escbench.results.run import Run


def save_evaluation(home: Path, evaluation: RunEvaluation) -> None:
    path = RunFiles(home, evaluation.run).folder / f"{evaluation.key}{EVALUATION}"
    write_atomically(path, evaluation.model_dump_json())


def add_imported_evaluations(home: Path, evaluations: Iterable[RunEvaluation]) -> int:
    """Keep other people's evaluations, overwriting nothing. Returns how many were new."""
    added = 0
    for each in evaluations:
        path = imported_evaluations(home) / f"{each.run}-{each.key}-{each.checksum}{EVALUATION}"
        if not path.exists():
            write_atomically(path, each.model_dump_json())
            added += 1
    return added


def stored_evaluations(home: Path, run: Run, key: str = "*") -> Iterator[RunEvaluation]:
    """The evaluations that cover all the run's folds. A local run never takes imported ones."""
    if run.imported:
        paths = imported_evaluations(home).glob(f"{run.id}-{key}-*{EVALUATION}")
    else:
        paths = RunFiles(home, run.id).folder.glob(f"{key}{EVALUATION}")
    for path in sorted(paths):
        with suppress(UserError):  # a damaged one is made again when it is needed
            if found := _read(path).of_folds(run):
                yield found


def verified_evaluation(path: Path, runs: Iterable[Run], known: Mapping[str, str]) -> RunEvaluation:
    """The evaluation in a stranger's file, or a `UserError` that names its first fault.

    Its run must be among `runs`. `known` maps the names of datasets to their fingerprints.
    """
    verification.check_size(path)
    evaluation = _read(path)
    if not (copies := [run for run in runs if run.id == evaluation.run]):
        raise UserError(f"it evaluates the run {evaluation.run[:8]!r}; give that run's file too")
    run = next((each for each in copies if evaluation.of_folds(each) == evaluation), None)
    if not run:
        raise UserError(f"its folds are not those of the run {copies[0].id[:8]}")
    if evaluation.dataset:
        verification.check_dataset(evaluation.dataset, known)
    labels = labels_for(run, evaluation.dataset)
    scorable = {c for c in clips_to_score(evaluation.dataset or run.dataset) if labels[c] >= 0}
    for fold, own in zip(evaluation.folds, run.folds, strict=True):
        allowed = sorted(scorable.intersection(fold.clips)) if evaluation.dataset else own.clips
        if fold.clips != allowed:
            raise UserError(f"a clip was dropped, repeated or added in fold {fold.fold}")
        if not index_into(fold.predicted, run.dataset.classes):
            raise UserError(f"fold {fold.fold} predicts a class that the run does not have")
        check_accuracy(fold, labels)
        if fold.clips:
            verification.check_probabilities(fold, len(run.dataset.classes))
    if not any(fold.clips for fold in evaluation.folds):
        raise UserError("it scores no clip")
    return evaluation


def _read(path: Path) -> RunEvaluation:
    content = read_json(path)
    version = content.get("evaluation_format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise UserError("it is not an evaluation file; `escbench export` writes those")
    if version > EVALUATION_FORMAT:
        raise UserError(f"it has the newer format version {version}; upgrade escbench")
    try:
        evaluation = RunEvaluation.model_validate(content)
    except pydantic.ValidationError as error:
        raise UserError(first_fault(error)) from None
    if content.get("checksum") != evaluation.checksum:
        raise UserError("it does not fit its checksum: a prediction or the condition was changed")
    return evaluation
