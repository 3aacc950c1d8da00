"""From a trained classifier and held-out clips to the predictions that are stored."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from escbench.models.classifier import Classifier, Verdict
from escbench.results.fold import Predictions, pack
from escbench.training.examples import Examples


def predictions(classifier: Classifier, scored: Examples | None, clips: Tensor) -> Predictions:
    """`clips` gives the dataset's index of each row of `scored`. A final model has none."""
    if scored is None:
        return joined([])
    return predictions_from(classifier.label(scored), clips, scored.labels, scored.segment_labels)


def predictions_from(
    verdict: Verdict, clips: Tensor, labels: Tensor, segment_labels: Tensor
) -> Predictions:
    confidence, predicted = verdict.clips.max(dim=1)
    return Predictions(
        clips=clips.tolist(),
        predicted=predicted.tolist(),
        confidence=confidence.round(decimals=4).tolist(),
        packed_probabilities=pack(verdict.clips.numpy()),
        accuracy=_share(predicted == labels),
        segment_accuracy=_share(verdict.segments.argmax(1) == segment_labels),
    )


def joined(parts: Sequence[Predictions]) -> Predictions:
    """One model's predictions, from parts that scored different clips."""
    if len(parts) == 1:
        return parts[0]
    clips = [clip for part in parts for clip in part.clips]
    right = sum(round((part.accuracy or 0) * len(part.clips)) for part in parts)
    probabilities = [each for part in parts if (each := part.probabilities) is not None]
    return Predictions(
        clips=clips,
        predicted=[answer for part in parts for answer in part.predicted],
        confidence=[share for part in parts for share in part.confidence],
        packed_probabilities=pack(np.concatenate(probabilities)) if probabilities else "",
        accuracy=right / len(clips) if clips else None,
        segment_accuracy=None,
    )


def seen_share(scored: Examples | None, train: Examples) -> float | None:
    """The share of the scored clips whose source recording was trained on."""
    return None if scored is None else _share(torch.isin(scored.groups, train.groups))


def _share(mask: Tensor) -> float:
    return int(mask.sum()) / len(mask)
