"""Measure a stored run's latency, when nothing else trains."""

from pathlib import Path

import filelock
import torch

from escbench.errors import UserError
from escbench.evaluation import cost
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.layout import RunFiles
from escbench.results.run import Latency, Run
from escbench.training import randomness
from escbench.training.devices import reproducible

_STATISTICS = ("mean", "scale")


def something_trains(home: Path) -> bool:
    """Whether any command that shares these results is training a fold now."""
    for scratch in home.glob("runs/*/*.unfinished"):
        try:
            with filelock.FileLock(scratch.with_suffix(".lock"), timeout=0):
                continue
        except filelock.Timeout:
            return True
    return False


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
    parts = run.settings.model, run.settings.features, run.settings.attention
    pipeline = Pipeline.select(registry, run.dataset.duration, *(part.label for part in parts))
    with randomness.preserved(torch.device("cpu")):
        network = pipeline.classifier(len(run.dataset.classes))
    if isinstance(network, Network):
        unit = {f"{view}_{name}": torch.ones(()) for view in pipeline.views for name in _STATISTICS}
        network.load(network.state() | unit, device)
        for encoder in pipeline.encoders:
            encoder.to(device)
        if cost.parameters(pipeline, network) == run.parameters:
            return pipeline, network
    raise UserError(
        f"The weights of the run {run.id} are gone, and {pipeline.model.name} cannot be timed "
        f"without them. {run.retraining}"
    )


def with_latency(run: Run, latency: Latency) -> Run:
    """The new figure replaces one from the same hardware."""
    hardware = latency.environment.hardware
    others = [each for each in run.latencies if each.environment.hardware != hardware]
    return run.model_copy(update={"latencies": [*others, latency]})
