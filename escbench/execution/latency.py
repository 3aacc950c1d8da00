"""Measure stored runs' latency. The runs of one network are timed once, and share the figure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import torch

from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.evaluation import cost
from escbench.evaluation.environment import describe_environment
from escbench.evaluation.timing import time_in_turns
from escbench.execution.stand_in import stand_in
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.fold import Environment
from escbench.results.latency import Latency
from escbench.results.layout import RunFiles
from escbench.results.run import Run
from escbench.terminal import say
from escbench.threads import limited_threads
from escbench.training.devices import reproducible

if TYPE_CHECKING:
    from escbench.results.store import Store

ByNetwork = dict[str, list[Run]]

NETWORKS_AT_ONCE = 12  # that take turns; it bounds memory
_ROUNDS_AFTER_TRAINING = 4


def something_trains(home: Path) -> bool:
    """Whether any command that shares these results is training a fold now."""
    for scratch in home.glob("runs/*/*.unfinished"):
        try:
            with filelock.FileLock(scratch.with_suffix(".lock"), timeout=0):
                continue
        except filelock.Timeout:
            return True
    return False


def network_id(run: Run) -> str:
    """Shared by runs that do the same arithmetic for a clip, whatever their recipe and seed.

    The work of a classical model depends on its training clips, so only its seeds share an id.
    A search may choose another network for each seed.
    """
    if run.settings.trials:
        return run.id
    if not run.settings.recipe:
        return run.entry
    parts = {name: each for name, each in run.settings.parts.items() if name != "recipe"}
    design = {name: [each.label, each.code.model_dump()] for name, each in parts.items()}
    built = run.settings.built, run.settings.behaviour, run.folds[0].parameters, run.folds[0].macs
    return digest([design, run.dataset.duration, *built])


def by_network(runs: Iterable[Run]) -> ByNetwork:
    networks: ByNetwork = {}
    for run in runs:
        networks.setdefault(network_id(run), []).append(run)
    return networks


def local_runs_like(runs: Sequence[Run], store: Store) -> ByNetwork:
    """For the network of each of `runs`, all its runs that were trained in this store."""
    models = {run.settings.model.label for run in runs}
    alike = store.runs(lambda row: row.summary["model"] in models and not row.summary["imported"])
    found = by_network(alike)
    return {network: found.get(network, []) for network in by_network(runs)}


def timing_environment(device: torch.device) -> Environment:
    with limited_threads(1):
        return describe_environment(device)


def quiet_figure(runs: Iterable[Run], environment: Environment) -> Latency | None:
    """A latency that one of these runs got on a quiet machine, on this hardware and software."""
    figures = (each for run in runs for each in run.latencies)
    return next((e for e in figures if e.busy is False and e.environment == environment), None)


def figure_to_keep(new: Latency, runs: Sequence[Run]) -> Latency:
    """A busy machine's figure never replaces a quiet one's. ONNX costs stay until there are new."""
    earlier = [each for run in runs for each in run.latencies]
    in_onnx = [e.onnx for e in [new, *earlier] if e.onnx and e.environment == new.environment]
    kept = (quiet_figure(runs, new.environment) if new.busy else None) or new
    onnx = min(in_onnx, key=lambda each: bool(each.busy), default=None)
    return kept.model_copy(update={"onnx": onnx})


def give_figure(figure: Latency, runs: Iterable[Run], store: Store) -> list[Run]:
    return [store.save(run.model_copy(update={"latencies": [figure]})) for run in runs]


def measure_runs(
    runs: Sequence[Run], local: ByNetwork, home: Path, registry: Registry, device: torch.device
) -> dict[str, Latency]:
    """By network, for runs that have just trained. It neither waits, fails nor stores anything.

    A network keeps the figure that its `local` runs have from a quiet machine. Otherwise it is
    timed briefly.
    """
    networks, environment = by_network(runs), timing_environment(device)
    figures = {network: quiet_figure(local[network], environment) for network in networks}

    def labelling(network: str) -> Callable[[], object] | None:
        run = networks[network][0]
        try:
            call = cost.labelling(*model_to_time(run, home, registry, device))
            call()
        except Exception as error:
            say(f"{run.about.title} has no latency: {describe(error)}")
            return None
        return call

    for group in in_groups([network for network in networks if not figures[network]]):
        with reproducible(device):
            calls = {network: call for network in group if (call := labelling(network))}
            on_cpu = device.type == "cpu"
            timings = time_in_turns(list(calls.values()), _ROUNDS_AFTER_TRAINING, on_cpu=on_cpu)
        for network, timing in zip(calls, timings, strict=True):
            new = Latency(**dict(timing), environment=environment)
            figures[network] = figure_to_keep(new, local[network])
    return {network: figure for network, figure in figures.items() if figure}


def in_groups(networks: Sequence[str]) -> list[Sequence[str]]:
    return [networks[n : n + NETWORKS_AT_ONCE] for n in range(0, len(networks), NETWORKS_AT_ONCE)]


def first_weights(run: Run, home: Path) -> Path:
    return RunFiles(home, run.id).weights(run.folds[0].fold)


def model_to_time(
    run: Run, home: Path, registry: Registry, device: torch.device
) -> tuple[Pipeline, Classifier]:
    """The first fold's model. Without its weights, a stand-in that does the same work."""
    if (weights := first_weights(run, home)).exists():
        model = TrainedModel.load(weights, registry, device)
        return model.pipeline, model.classifier
    pipeline = Pipeline.of(run.settings, run.dataset.duration, registry)
    if classifier := stand_in(run, pipeline, device):
        return pipeline, classifier
    raise UserError(
        f"The weights of the run {run.id} are not here, and {pipeline.model.name} cannot be timed "
        f"without them. {run.retraining}"
    )
