"""Check a stranger's result file against itself and against its dataset's known fingerprint."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from escbench.errors import UserError
from escbench.results.dataset_record import DatasetRecord
from escbench.results.evaluation import EvaluatedFold
from escbench.results.fold import Fold
from escbench.results.portable import normalised
from escbench.results.reading import ROUNDING, read_run
from escbench.results.run import Run
from escbench.results.settings import entry_id, run_id

Item = TypeVar("Item")

MAX_BYTES = 256_000_000


def verified_run(path: Path, known: Mapping[str, str]) -> Run:
    """The run in a file, or a `UserError` that names its first fault.

    `known` maps the names of datasets to their fingerprints. No audio is needed.
    """
    check_size(path)
    return read_run(path, partial(_check, known=known))


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise UserError(
            f"it holds {size / 1e6:,.0f} MB; the limit on a result file is {MAX_BYTES / 1e6:.0f} MB"
        )


def _check(run: Run, known: Mapping[str, str]) -> None:
    check_dataset(run.dataset, known)
    if run.entry != entry_id(run.settings, run.dataset):
        raise UserError(
            "its entry id does not fit its contents: a setting, or a clip, label or fold of the "
            "dataset, was changed"
        )
    if run.id != run_id(run.first_entry or run.entry, run.seed):
        raise UserError("its id does not fit its contents: the id or the seed was changed")
    if run.fold_numbers != sorted(set(run.fold_numbers) & set(run.protocol.folds(run.dataset))):
        raise UserError(
            f"its folds {run.fold_numbers} are repeated, out of order or not among the dataset's"
        )
    for fold in run.folds:
        if (clip := _repeated(fold.clips)) is not None:
            raise UserError(f"the clip {run.dataset.clips[clip]!r} is repeated in fold {fold.fold}")
    if run.protocol.shuffles:
        _check_shuffled_clips(run)
    for fold in run.folds:
        if not run.protocol.shuffles:
            _check_scored_clips(fold, run)
        check_probabilities(fold, len(run.dataset.classes))


def check_dataset(dataset: DatasetRecord, known: Mapping[str, str]) -> None:
    for what, names in ("clip", dataset.clips), ("class", dataset.classes):
        if (name := _repeated(names)) is not None:
            raise UserError(f"the {what} {name!r} is repeated in the dataset")
    if len(dataset.classes) > max(len(dataset.clips), 1000):
        raise UserError(f"it claims {len(dataset.classes):,} classes, more than it has clips")
    fingerprint = dataset.fingerprint
    claims = {normalised(dataset.name), normalised(dataset.title)}
    for name, expected in known.items():
        if normalised(name) in claims and fingerprint != expected:
            raise UserError(
                f"it claims to be on {name} but lacks that dataset's fingerprint: a clip, label or "
                "fold was changed, dropped or added; other data needs another name"
            )
    if dataset.fold_origin == "official" and fingerprint not in known.values():
        raise UserError(
            f"it claims official folds, but no known dataset has the fingerprint {fingerprint}; "
            f"if a plugin defines {dataset.name!r}, install it or give it with --plugin"
        )


def _check_scored_clips(fold: Fold, run: Run) -> None:
    dataset = run.dataset
    prescribed = run.protocol.split(dataset, fold.fold, run.seed).scored
    expected = set(np.flatnonzero(prescribed).tolist())
    if strangers := set(fold.clips) - expected:
        clip = min(strangers)
        place = f"the {dataset.sides[clip]} set" if dataset.sides else f"fold {dataset.folds[clip]}"
        raise UserError(
            f"fold {fold.fold} scores the clip {dataset.clips[clip]!r}, which belongs to {place}: "
            "a fold was changed"
        )
    if missing := expected.difference(fold.clips):
        raise UserError(
            f"the clip {dataset.clips[min(missing)]!r} is missing from fold {fold.fold}: "
            "it was dropped"
        )


def _check_shuffled_clips(run: Run) -> None:
    """A shuffled split cannot be drawn again here, but its folds must score every clip."""
    names, scored = run.dataset.clips, [clip for fold in run.folds for clip in fold.clips]
    if not run.protocol.divides_clips and (clip := _repeated(scored)) is not None:
        raise UserError(f"the clip {names[clip]!r} is repeated across folds")
    missing = set(range(len(names))).difference(scored)
    if missing and run.complete and not run.dataset.sides:
        raise UserError(f"the clip {names[min(missing)]!r} is missing: it was dropped")


def check_probabilities(fold: Fold | EvaluatedFold, classes: int) -> None:
    seen = fold.seen_share if isinstance(fold, Fold) else None
    shares = [*fold.confidence, fold.segment_accuracy or 0, seen or 0]
    if min(shares) < 0 or max(shares) > 1 + ROUNDING:
        raise UserError(f"fold {fold.fold} has a confidence or a share that is not within 0 to 1")
    fault = UserError(f"fold {fold.fold} has probabilities that do not fit its predictions")
    try:
        probabilities = fold.probabilities
    except ValueError:
        raise fault from None
    if probabilities is None:
        return
    if (
        probabilities.shape[1] != classes
        or not 0 <= probabilities.min() <= probabilities.max() <= 1
    ):
        raise fault
    chosen = probabilities[np.arange(len(probabilities)), fold.predicted]
    if (chosen < probabilities.max(axis=1)).any():
        raise UserError(f"{fault}: the score or a prediction was edited")


def _repeated(items: Sequence[Item]) -> Item | None:
    return Counter(items).most_common(1)[0][0] if len(set(items)) < len(items) else None
