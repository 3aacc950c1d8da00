"""A reconstruction of the ensemble of handcrafted and deep features (Luz et al., 2021)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.recipes.optimizers import adam

CITATION = (
    "Luz, Oliveira, Araujo and Magalhaes, Ensemble of Handcrafted and Deep Features for Urban "
    "Sound Classification, Applied Acoustics, 2021"
)
KEPT = 37.68  # per cent: the paper's selection removes up to 62.32


class LeNet(nn.Module):
    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(channels, 20, 5), nn.MaxPool2d(3), nn.ReLU(),
            nn.Conv2d(20, 50, 5), nn.MaxPool2d(3), nn.ReLU(),
            nn.Flatten(), nn.LazyLinear(256), nn.ReLU(),
        )  # fmt: skip
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(256, classes))

    def forward(self, x: Tensor, descriptors: Tensor) -> Tensor:
        return self.head(self.features(x))  # the descriptors are for the forest alone


class HandcraftedDeep(escbench.Classifier):
    def __init__(self, lenet: LeNet) -> None:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.feature_selection import SelectPercentile, VarianceThreshold
        from sklearn.pipeline import make_pipeline

        self.lenet, self.network = lenet, escbench.Network(lenet)
        selection = VarianceThreshold(), SelectPercentile(percentile=KEPT)
        forest = make_pipeline(*selection, RandomForestClassifier(300))
        self.forest = escbench.Estimator(forest, self.describe)

    @torch.no_grad()
    def describe(self, views: Mapping[str, Tensor]) -> Tensor:
        deep = self.lenet.features(self.network.standardised.inputs(views)["main"])
        handcrafted = torch.std_mean(views["descriptors"].flatten(1, 2), dim=2, correction=0)
        return torch.cat([each.cpu() for each in (deep, *handcrafted)], dim=1)

    def fit(self, train: escbench.Examples, training: escbench.Training) -> None:
        self.network.fit(train, training)
        self.forest.fit(train, training)
        self.step = self.network.step

    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        # Until the forest has grown, the training curves show the network's own head.
        return (self.forest if self.forest.state() else self.network).predict(views)

    def state(self) -> dict[str, Tensor]:
        parts = {"network": self.network.state(), "forest": self.forest.state()}
        return {f"{part}/{key}": x for part, state in parts.items() for key, x in state.items()}

    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        for prefix, part in (("network/", self.network), ("forest/", self.forest)):
            own = {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
            part.load(own, device)

    @property
    def parameters(self) -> int:
        return self.network.parameters


@escbench.model(
    "handcrafted-deep",
    title="Handcrafted-Deep",
    needs={"descriptors": "stack[parts=mfcc+cst,mfcc_deltas=2]"},
    recipe="handcrafted-deep",
    segments=escbench.Segments(frames=128),
    reconstruction=True,
    citation=CITATION,
    choices="Known are a small CNN, joined descriptors and the share of features that is dropped. "
    "Ours: the LeNet and its input; the mean and deviation of MFCCs, their derivatives, chroma, "
    "contrast and tonnetz; selection by F-score; a forest of 300 trees; segments and voting. "
    "Parameters, multiply-adds and training curves are the network's alone.",
)
def handcrafted_deep(shape: escbench.Shape, classes: int) -> HandcraftedDeep:
    """A LeNet's features joined with handcrafted ones, then feature selection and a forest."""
    lenet = LeNet(shape.channels, classes)
    lenet.features(torch.zeros(1, *shape))  # sizes the dense layer
    return HandcraftedDeep(lenet.to(memory_format=torch.channels_last))  # type: ignore[call-overload]


@escbench.recipe("handcrafted-deep", citation=CITATION, choices="All of it is ours.")
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 32) -> escbench.Recipe:
    """50 epochs of Adam on random crops, for the network that gives the deep features."""
    return escbench.Recipe(epochs=50, batch=batch, optimizer=adam(lr, l2), sampling="crops")
