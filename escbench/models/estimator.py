"""A scikit-learn classifier as a model."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from escbench.data.views import MAIN
from escbench.models.classifier import Classifier
from escbench.terminal import say
from escbench.training.examples import Examples
from escbench.training.fitting import Training


def flatten(views: Mapping[str, Tensor]) -> Tensor:
    return views[MAIN].flatten(1)


def estimator_state(vectors: Tensor, labels: Tensor, classes: int, seed: int) -> dict[str, Tensor]:
    numbers = {"classes": torch.tensor(classes), "seed": torch.tensor(seed % 2**32)}
    return {"vectors": vectors, "labels": labels, **numbers}


class Estimator(Classifier):
    """A scikit-learn classifier. `describe` turns a batch of segments into one vector each.

    Its state is the training vectors, and loading fits them again, so that nothing is pickled.
    """

    def __init__(
        self, estimator: Any, describe: Callable[[Mapping[str, Tensor]], Tensor] = flatten
    ) -> None:
        self.estimator = estimator
        self.describe = describe
        self._state: dict[str, Tensor] = {}

    def fit(self, train: Examples, training: Training) -> None:
        vectors = torch.cat([self.describe(batch).cpu() for batch in train.batches()])
        state = estimator_state(vectors, train.segment_labels, len(train.classes), training.seed)
        self.load(state, training.device)

    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        vectors = self.describe(views).cpu().numpy()
        if hasattr(self.estimator, "predict_proba"):
            known = torch.from_numpy(self.estimator.predict_proba(vectors))
        else:
            scores = torch.from_numpy(self.estimator.decision_function(vectors))
            known = (scores if scores.ndim == 2 else torch.stack([-scores, scores], 1)).softmax(1)
        # A class may be absent from the training folds.
        probabilities = torch.zeros(len(vectors), int(self._state["classes"]))
        probabilities[:, self.estimator.classes_] = known.float()
        return probabilities

    def state(self) -> dict[str, Tensor]:
        return self._state

    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        self._state = dict(state)
        seeds = [name for name in self.estimator.get_params() if name.endswith("random_state")]
        self.estimator.set_params(**dict.fromkeys(seeds, int(state["seed"])))
        with warnings.catch_warnings(record=True) as caught:  # they speak of arrays, not of clips
            self.estimator.fit(state["vectors"].numpy(), state["labels"].numpy())
        if any(each.category.__name__ == "ConvergenceWarning" for each in caught):
            say("The classifier reached its limit of iterations before it converged.")
