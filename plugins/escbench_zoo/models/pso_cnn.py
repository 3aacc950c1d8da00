"""A reconstruction of the CNN that a particle swarm designs (Inik, 2023)."""

import copy
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.augment.variants import Noise, Pitch, Stretch
from escbench_zoo.layers import GlobalMean, conv
from escbench_zoo.recipes.optimizers import adam
from escbench_zoo.recipes.schedules import cosine
from escbench_zoo.swarm import maximise

CITATION = (
    "Inik, CNN Hyper-parameter Optimization for Environmental Sound Classification, "
    "Applied Acoustics, 2023"
)
DEEPEST = 5


@dataclass(frozen=True)
class Space:
    """A design is a list: the dense layer's units, then each block's filters and kernel."""

    channels: int
    classes: int
    widest: int

    def design(self, position: Sequence[float]) -> list[int]:
        values = iter(position)

        def pick(*options: int) -> int:
            return options[min(int(next(values) * len(options)), len(options) - 1)]

        depth, design = pick(*range(2, DEEPEST + 1)), [pick(64, 128, 256, 512)]
        for block in range(depth):
            most = self.widest >> max(0, 2 - block)  # the first blocks see the largest maps
            design += [pick(most // 4, most // 2, most), pick(3, 5)]
        return design

    def network(self, design: Sequence[int]) -> escbench.Network:
        layers, inputs, units = nn.Sequential(), self.channels, design[0]
        for filters, kernel in zip(design[1::2], design[2::2], strict=True):
            layers.extend([*conv(inputs, filters, kernel), nn.MaxPool2d(2, ceil_mode=True)])
            inputs = filters
        layers.extend([GlobalMean(), nn.Linear(inputs, units), nn.ReLU(), nn.Dropout(0.5)])
        layers.append(nn.Linear(units, self.classes))
        return escbench.Network(layers.to(memory_format=torch.channels_last))  # type: ignore[call-overload]


class Trials(escbench.Observer):
    """Scores designs on a fifth of the training recordings, after a short fit on the others.

    Scores are saved beside the checkpoint, so that a restarted search replays them and goes on.
    """

    def __init__(
        self, space: Space, train: escbench.Examples, training: escbench.Training, epochs: int
    ) -> None:
        recordings = train.groups.unique()
        if len(recordings) < 2 or training.recipe is None:
            raise escbench.UserError("A search needs a recipe and two training recordings or more.")
        random = torch.Generator().manual_seed(training.seed)
        shuffled = recordings[torch.randperm(len(recordings), generator=random)]
        held = torch.isin(train.groups, shuffled[::5])
        self.space, self.training = space, training
        self.train, self.held = train.take(~held), train.take(held & train.original)
        self.recipe = replace(training.recipe, epochs=min(epochs, training.recipe.epochs))
        self.journal = training.checkpoint and training.checkpoint.with_suffix(".scores")
        self.scores: dict[str, float] = {}
        if self.journal and self.journal.exists():
            checksum, _, text = self.journal.read_bytes().partition(b" ")
            if checksum == _checksum(text):  # else the search starts again
                self.scores = json.loads(text)

    def fitness(self, position: np.ndarray) -> float:
        design = self.space.design(position.tolist())
        if (name := "-".join(map(str, design))) not in self.scores:
            checkpoint = self.journal and self.journal.with_suffix(f".{name}")
            recipe = copy.deepcopy(self.recipe)  # its augmentations may hold a fit's state
            trial = replace(
                self.training, recipe=recipe, validation=None, checkpoint=checkpoint, observer=self
            )
            escbench.seed_all(trial.seed)
            network = self.space.network(design)
            network.fit(self.train, trial)
            self.scores[name] = network.score(self.held)
            if self.journal:
                self.saving()
                text = json.dumps(self.scores).encode()
                escbench.write_atomically(self.journal, _checksum(text) + b" " + text)
        return self.scores[name]

    def saving(self) -> None:
        self.training.observer.saving()  # the time spent searching counts as training


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)


class Searched(escbench.Classifier):
    def __init__(self, space: Space, particles: int, iterations: int, trial_epochs: int) -> None:
        self.space, self.swarm, self.trial_epochs = space, (particles, iterations), trial_epochs
        self._become(space.design([0.5] * (2 + 2 * DEEPEST)))

    def _become(self, design: list[int]) -> None:
        self.design, self.network = design, self.space.network(design)

    def fit(self, train: escbench.Examples, training: escbench.Training) -> None:
        trials = Trials(self.space, train, training, self.trial_epochs)
        best = maximise(trials.fitness, 2 + 2 * DEEPEST, *self.swarm, training.seed)
        escbench.seed_all(training.seed)  # the same start, however many trials were replayed
        self._become(self.space.design(best.tolist()))
        self.network.fit(train, training)
        self.step = self.network.step

    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        return self.network.predict(views)

    def state(self) -> dict[str, Tensor]:
        return {"design": torch.tensor(self.design), **self.network.state()}

    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        weights = dict(state)
        self._become(weights.pop("design").tolist())
        self.network.load(weights, device)

    @property
    def parameters(self) -> int:
        return self.network.parameters


@escbench.model(
    "pso-cnn",
    title="PSO-CNN",
    features="scalogram",
    recipe="pso-cnn",
    segments=escbench.Segments(frames=128),
    reconstruction=True,
    citation=CITATION,
    choices="Only the swarm and the use of augmentation are known. Ours: the scalogram, segments "
    "and voting; a space of two to five pooled blocks; the budget, by default 24 trials of 4 "
    "epochs, which come on top of the recipe's; and a new search in each fold, on its training "
    "clips alone. Before training, the size shown is that of the middle of the space.",
)
def pso_cnn(
    shape: escbench.Shape,
    classes: int,
    particles: int = 6,
    iterations: int = 4,
    trial_epochs: int = 4,
    widest: int = 256,
) -> Searched:
    """A CNN whose depth, filters, kernels and dense layer a particle swarm chooses in each fold.

    At most `particles * iterations` designs train for `trial_epochs`, and the best one in full.
    """
    if min(particles, iterations, trial_epochs) < 1 or widest < 16:
        raise escbench.UserError(
            "pso-cnn needs particles, iterations and trial_epochs of at least 1, and widest of 16."
        )
    return Searched(Space(shape.channels, classes, widest), particles, iterations, trial_epochs)


@escbench.recipe("pso-cnn", citation=CITATION, choices="All of it is ours.")
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 32) -> escbench.Recipe:
    """100 epochs of Adam on random crops of the clips and of shifted, stretched, noisy copies."""
    return escbench.Recipe(
        epochs=100,
        batch=batch,
        optimizer=adam(lr, l2),
        schedule=cosine,
        sampling="crops",
        variants=[Pitch(-2, 2), Stretch(0.8, 1.25), Noise(20)],
    )
