"""Synthetic runs that look like real ones, and pass `verify`."""

from datetime import UTC, datetime, timedelta
from functools import cache
from statistics import NormalDist

import numpy as np

from escbench.digest import digest
from escbench.results.dataset_record import ORIGINAL, DatasetRecord
from escbench.results.fold import Environment, Epoch, Fold, pack
from escbench.results.latency import Latency
from escbench.results.run import About, Run
from escbench.results.settings import Code, Part, Settings, entry_id, run_id

ENVIRONMENT = Environment(
    hardware="Test CPU", device="cpu", threads=2, versions={"escbench": "0.1.0", "torch": "2.13.0"}
)


@cache
def make_dataset(name="toy", clips=200, classes=10, folds=5, per_recording=2, fold_origin="given"):
    """Each recording's clips share a label and a fold."""
    recordings = [clip // per_recording for clip in range(clips)]
    return DatasetRecord(
        name=name,
        title=name.upper(),
        fold_origin=fold_origin,
        duration=5.0,
        fixed_length=False,
        audio=digest(name),
        edition=ORIGINAL if fold_origin == "official" else "",
        classes=[f"class {index}" for index in range(classes)],
        clips=[f"{name}-{clip:06}" for clip in range(clips)],
        labels=[recording // folds % classes for recording in recordings],
        folds=[recording % folds + 1 for recording in recordings],
        groups=[f"recording-{recording}" for recording in recordings],
    )


def make_part(label, **options):
    name = label.partition("[")[0]
    return Part(name=name, label=label, options=options, code=Code(edits=digest(name)))


def make_run(
    model="tiny",
    accuracy=0.8,
    seed=0,
    *,
    dataset=None,
    folds=None,
    correct=None,
    features="logmel",
    attention="none",
    recipe="standard",
    epochs=10,
    protocol="official",
    parameters=440_000,
    macs=120_000_000,
    latency_ms=4.2,
    **about,
):
    """A run that scores about `accuracy`, or is right exactly where `correct` says.

    All models find the same recordings hard. `about` replaces fields of `About`.
    """
    dataset = dataset or make_dataset()
    settings = Settings(
        model=make_part(model) if isinstance(model, str) else model,
        features=make_part(features),
        attention=make_part(attention),
        views={},
        recipe=make_part(recipe) if recipe else None,
        epochs=epochs if recipe else None,
        protocol=protocol,
        precision="float32",
        core=Code(version=1),
    )
    entry = entry_id(settings, dataset)
    identity = run_id(entry, seed)
    rng = np.random.default_rng(int(identity, 16))
    labels = np.array(dataset.labels)
    if correct is None:
        recording = np.unique(dataset.groups, return_inverse=True)[1]
        hardness = np.random.default_rng(0).normal(size=len(labels))[recording]
        threshold = NormalDist().inv_cdf(min(max(accuracy, 1e-9), 1 - 1e-9))
        correct = 0.8 * hardness + 0.6 * rng.normal(size=len(labels)) < threshold
    wrong = (labels + rng.integers(1, len(dataset.classes), len(labels))) % len(dataset.classes)
    predicted = np.where(correct, labels, wrong)

    numbers, membership = dataset.fold_numbers, np.array(dataset.folds)
    if protocol.startswith("shuffled"):
        membership = np.random.default_rng(seed).permutation(membership)
    results = []
    for number in folds or numbers:
        scored = numbers[numbers.index(number) - 1] if protocol == "development" else number
        clips = np.flatnonzero(membership == scored)
        score = float(np.mean(predicted[clips] == labels[clips]))
        confidence = rng.uniform(0.5, 1, len(clips)).round(4)
        results.append(
            Fold(
                fold=number,
                clips=clips.tolist(),
                predicted=predicted[clips].tolist(),
                confidence=confidence.tolist(),
                packed_probabilities=pack(_probabilities(dataset, predicted[clips], confidence)),
                accuracy=score,
                segment_accuracy=0.9 * score,
                seen_share=0.8 if protocol.startswith("shuffled") else 0.0,
                parameters=parameters,
                macs=macs,
                curve=_curve(settings.epochs or 0, score),
                train_seconds=30.0 + number,
                peak_memory_mb=900.0,
                step="eager" if recipe else "none",
                environment=ENVIRONMENT,
                finished=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=seed, minutes=number),
            )
        )
    label = settings.model.label
    described = {
        "title": label,
        "citation": "",
        "reconstruction": False,
        "pretraining": "",
        "own_recipe": True,
        "recipe_epochs": settings.epochs,
        "command": f"escbench run --model {label} --dataset {dataset.name} --seeds {seed}",
    }
    timings = [] if latency_ms is None else [latency_ms]
    return Run(
        id=identity,
        entry=entry,
        seed=seed,
        settings=settings,
        about=About(**described | about),
        dataset=dataset,
        folds=results,
        latencies=[
            Latency(median_ms=ms, p95_ms=1.3 * ms, environment=ENVIRONMENT) for ms in timings
        ],
    )


def _probabilities(dataset, predicted, confidence):
    classes = len(dataset.classes)
    probabilities = np.repeat((1 - confidence[:, None]) / (classes - 1), classes, axis=1)
    probabilities[np.arange(len(predicted)), predicted] = confidence
    return probabilities


def _curve(epochs, accuracy):
    points = []
    for epoch in range(1, epochs + 1):
        left = 0.02 ** (epoch / epochs)
        observed = epoch % 2 == 0 or epoch == epochs
        points.append(
            Epoch(
                epoch=epoch,
                train_loss=0.1 + 2.2 * left,
                train_accuracy=1 - left,
                test_loss=0.6 + 1.7 * left if observed else None,
                test_accuracy=accuracy * (1.02 - left) if observed else None,
            )
        )
    return points
