"""Measure a stored run's latency, when nothing else trains."""

from collections.abc import Sequence
from pathlib import Path

import filelock
import torch

from escbench.errors import UserError, describe
from escbench.evaluation import cost
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.latency import Latency
from escbench.results.layout import RunFiles
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training import randomness
from escbench.training.devices import reproducible


def something_trains(home: Path) -> bool:
    """Whether any command that shares these results is training a fold now."""
    for scratch in home.glob("runs/*/*.unfinished"):
        try:
            with filelock.FileLock(scratch.with_suffix(".lock"), timeout=0):
                continue
        except filelock.Timeout:
            return True
    return False


def measure_runs(
    runs: Sequence[Run], home: Path, registry: Registry, device: torch.device
) -> dict[str, Latency]:
    """By run id. A run keeps its score even if it cannot be timed."""
    measured = {}
    for run in runs:
        try:
            measured[run.id] = measure_latency(run, home, registry, device)
        except Exception as error:
            say(f"{run.about.title} has no latency: {describe(error)}")
    return measured


def measure_latency(run: Run, home: Path, registry: Registry, device: torch.device) -> Latency:
    weights = RunFiles(home, run.id).weights(run.folds[0].fold)
    if weights.exists():
        model = TrainedModel.load(weights, registry, device)
        pipeline, classifier = model.pipeline, model.classifier
    else:
        pipeline, classifier = _untrained(run, registry, device)
    with reproducible(device):
        return cost.latency(pipeline, classifier, device)


def _untrained(run: Run, registry: Registry, device: torch.device) -> tuple[Pipeline, Classifier]:
    """The run's network without its weights, whose values do not change its speed."""
    pipeline = Pipeline.of(run.settings, run.dataset.duration, registry)
    with randomness.preserved(torch.device("cpu")):
        network = pipeline.classifier(len(run.dataset.classes))
    if isinstance(network, Network):
        network.assume_standard(pipeline.views)
        network.load(network.state(), device)
        for encoder in pipeline.encoders:
            encoder.to(device)
        if cost.parameters(pipeline, network) == run.parameters:
            return pipeline, network
    raise UserError(
        f"The weights of the run {run.id} are gone, and {pipeline.model.name} cannot be timed "
        f"without them. {run.retraining}"
    )
