"""A run's headline figures as plain values: the object that `--json` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from escbench.results.run import Run

Summary = dict[str, Any]
Outcomes = Counter[tuple[int, int]]


def outcomes(runs: Iterable[Run]) -> Outcomes:
    """How often each (label, prediction) occurs, over all folds."""
    counts: Outcomes = Counter()
    for run in runs:
        label = run.dataset.labels.__getitem__
        for fold in run.folds:
            counts.update(zip(map(label, fold.clips), fold.predicted, strict=True))
    return counts


def recall(counts: Outcomes, classes: list[str]) -> dict[str, float | None]:
    """The share of each class's clips that were found; None where no clip of it was scored."""
    true, _ = _totals(counts)
    return {name: counts[i, i] / true[i] if true[i] else None for i, name in enumerate(classes)}


def macro_f1(counts: Outcomes) -> float:
    """The mean F1 of the classes that occur as a label or as a prediction."""
    true, predicted = _totals(counts)
    return fmean(2 * counts[i, i] / both for i, both in (true + predicted).items())


def _totals(counts: Outcomes) -> tuple[Counter[int], Counter[int]]:
    true: Counter[int] = Counter()
    predicted: Counter[int] = Counter()
    for (label, prediction), count in counts.items():
        true[label] += count
        predicted[prediction] += count
    return true, predicted


def summary(run: Run) -> Summary:
    settings, latency, counts = run.settings, run.latency, outcomes([run])
    return {
        "id": run.id,
        "entry": run.entry,
        "first_entry": run.first_entry or run.entry,
        "model": settings.model.label,
        "title": run.about.title,
        "features": settings.features.label,
        "attention": settings.attention.label,
        "recipe": settings.recipe.label if settings.recipe else None,
        "dataset": run.dataset.name,
        "fingerprint": run.dataset.fingerprint,
        "edition": run.dataset.edition or None,
        "fold_origin": run.dataset.fold_origin,
        "dataset_folds": len(run.dataset.fold_numbers),
        "protocol": settings.protocol,
        "epochs": settings.epochs,
        "recipe_epochs": run.about.recipe_epochs,
        "precision": settings.precision,
        "seed": run.seed,
        "accuracy": run.accuracy,
        "macro_f1": macro_f1(counts) if counts else None,
        "recall": recall(counts, run.dataset.classes),
        "parameters": run.parameters,
        "macs": run.macs,
        "latency_ms": latency.median_ms if latency else None,
        "latency_p95_ms": latency.p95_ms if latency else None,
        "latency_hardware": latency.environment.hardware if latency else None,
        "train_seconds": run.train_seconds,
        "peak_memory_mb": max(fold.peak_memory_mb for fold in run.folds),
        "hardware": "; ".join(dict.fromkeys(fold.environment.hardware for fold in run.folds)),
        "versions": run.folds[-1].environment.versions,
        "finished": run.finished.isoformat(timespec="seconds"),
        "command": run.command,
        "complete": run.complete,
        "shortened": run.shortened,
        "reconstruction": run.about.reconstruction,
        "pretraining": run.about.pretraining,
        "imported": run.imported,
        "caveats": run.caveats,
        "folds": [
            {"fold": fold.fold, "clips": len(fold.clips), "accuracy": fold.accuracy}
            for fold in run.folds
        ],
    }
