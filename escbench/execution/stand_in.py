"""A model to time in place of a run's, whose weights are not here."""

import numpy as np
import torch

from escbench.evaluation import cost
from escbench.models.classifier import Classifier
from escbench.models.estimator import Estimator, estimator_state
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.results.run import Run
from escbench.training import randomness


def stand_in(run: Run, pipeline: Pipeline, device: torch.device) -> Classifier | None:
    """An untrained network, or a scikit-learn classifier that is fitted to made-up vectors.

    None for any other classifier, or if the size is not the run's.
    """
    pipeline.move_encoders(device)
    with randomness.preserved(torch.device("cpu")):
        classifier = pipeline.classifier(len(run.dataset.classes))
    if isinstance(classifier, Network):
        classifier.assume_standard(pipeline.views)
        classifier.load(classifier.state(), device)
    elif isinstance(classifier, Estimator):
        try:
            classifier.load(_made_up_state(run, pipeline, classifier), device)
        except (KeyError, ValueError):  # it has more state, or takes only counts, for example
            return None
    else:
        return None
    return classifier if cost.parameters(pipeline, classifier) == run.parameters else None


def _made_up_state(run: Run, pipeline: Pipeline, estimator: Estimator) -> dict[str, torch.Tensor]:
    """As many vectors of each class as the first fold trained on, scattered round its centre."""
    spans, classes = pipeline.spans(cost.noise_clip(pipeline.duration)), len(run.dataset.classes)
    example = estimator.describe(spans.inputs(spans.segments[:1])).cpu()
    train = run.protocol.split(run.dataset, run.folds[0].fold, run.seed).train
    labels = torch.from_numpy(np.array(run.dataset.labels)[train].repeat(len(spans)))
    random = torch.Generator().manual_seed(0)
    centres = torch.randn(classes, example.shape[1], generator=random)
    scatter = torch.randn(len(labels), example.shape[1], generator=random)
    return estimator_state((centres[labels] + scatter).to(example), labels, classes, seed=0)
