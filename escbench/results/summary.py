"""A run's headline figures as plain values: the object that `--json` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from escbench.results import metrics
from escbench.results.titles import display_name

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.run import Run

Summary = dict[str, Any]


def summary(run: Run) -> Summary:
    settings, latency = run.settings, run.latency
    return {
        "id": run.id,
        "entry": run.entry,
        "first_entry": run.first_entry or run.entry,
        "model": settings.model.label,
        "title": run.about.title,
        "name": display_name(run),
        "features": settings.features.label,
        "attention": settings.attention.label,
        "recipe": settings.recipe.label if settings.recipe else None,
        "dataset": run.dataset.name,
        "fingerprint": run.dataset.fingerprint,
        "edition": run.dataset.edition or None,
        "heard": run.dataset.heard,
        "fixed_split": bool(run.dataset.sides),
        "fold_origin": run.dataset.fold_origin,
        "dataset_folds": len(run.dataset.fold_numbers),
        "protocol": settings.protocol,
        "epochs": settings.epochs,
        "recipe_epochs": run.about.recipe_epochs,
        "precision": settings.precision,
        "behaviour": settings.behaviour or None,
        "seed": run.seed,
        **_scores(run),
        "estimate": None,  # a final model's comes from another run: see `with_estimate`
        "parameters": run.parameters,
        "macs": run.macs,
        "latency_ms": latency.median_ms if latency else None,
        "latency_p95_ms": latency.p95_ms if latency else None,
        "latency_hardware": latency.environment.hardware if latency else None,
        "latency_spread_ms": list(latency.spread_ms) if latency and latency.spread_ms else None,
        "latency_busy": latency.busy if latency else None,
        "onnx_latency_ms": latency.onnx.median_ms if latency and latency.onnx else None,
        "onnx_bytes": latency.onnx.file_bytes if latency and latency.onnx else None,
        "train_seconds": run.train_seconds,
        "feature_seconds": run.feature_seconds,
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
            | ({"chosen": fold.tuning.chosen} if fold.tuning else {})
            for fold in run.folds
        ],
    }


def entry_scores(entry: Entry, metric: str) -> Summary:
    """Every metric under its own key. `score` and `interval` are those of the one asked for."""
    return {each.key: entry.score(each.name) for each in metrics.every()} | {
        "score": entry.score(metric),
        "interval": entry.estimate(metric).interval,
        "majority_share": entry.balance.majority_share,
    }


def _scores(run: Run) -> Summary:
    from escbench.results.answers import Answers, by_class  # listing stored runs needs no NumPy

    if not run.protocol.scores:
        return {metric.key: None for metric in metrics.every()} | {
            "majority_share": None,
            "unbalanced": False,
            "recall": dict.fromkeys(run.dataset.classes),
        }
    answers = Answers.of(run)
    return {metric.key: metric.of(answers) for metric in metrics.every()} | {
        **answers.balance._asdict(),
        "recall": by_class(answers.counts().recall, run.dataset.classes),
    }
