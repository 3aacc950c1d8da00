"""From a trained classifier and held-out clips to the predictions that are stored."""

import torch
from torch import Tensor

from escbench.models.classifier import Classifier
from escbench.results.fold import Predictions, pack
from escbench.training.examples import Examples


def predictions(classifier: Classifier, scored: Examples | None, clips: Tensor) -> Predictions:
    """`clips` gives the dataset's index of each row of `scored`. A final model has none."""
    if scored is None:
        return Predictions(
            clips=[], predicted=[], confidence=[], accuracy=None, segment_accuracy=None
        )
    verdict = classifier.label(scored)
    confidence, predicted = verdict.clips.max(dim=1)
    return Predictions(
        clips=clips.tolist(),
        predicted=predicted.tolist(),
        confidence=confidence.round(decimals=4).tolist(),
        packed_probabilities=pack(verdict.clips.numpy()),
        accuracy=_share(predicted == scored.labels),
        segment_accuracy=_share(verdict.segments.argmax(1) == scored.segment_labels),
    )


def seen_share(scored: Examples | None, train: Examples) -> float | None:
    """The share of the scored clips whose source recording was trained on."""
    return None if scored is None else _share(torch.isin(scored.groups, train.groups))


def _share(mask: Tensor) -> float:
    return int(mask.sum()) / len(mask)
