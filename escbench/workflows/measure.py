"""Measure stored runs' latency again, on this machine."""

from collections.abc import Iterable
from pathlib import Path

from escbench.errors import UserError
from escbench.execution import latency
from escbench.folders import PathLike
from escbench.models.card import Local
from escbench.registry.discovery import Plugin
from escbench.results.layout import RunFiles
from escbench.results.run import Run
from escbench.training.devices import choose_devices
from escbench.workflows.runs import open_store


def measure(
    *runs: str,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> list[Run]:
    """Each run with its new latency, which replaces any from the same hardware."""
    store, target = open_store(home), choose_devices(device)[0]
    found = {run.id: run for run in map(store.find, runs)}.values()
    if imported := [run.id for run in found if run.imported]:
        raise UserError(f"The run {imported[0]} is imported, and stays as it is. Train it here.")
    weights = (RunFiles(store.home, run.id).weights(run.folds[0].fold) for run in found)
    registries = [Local.beside(each).registry(plugins) for each in weights]
    measured = []
    for run, registry in zip(found, registries, strict=True):
        _require_idle(store.home)
        figure = latency.measure_latency(run, store.home, registry, target)
        _require_idle(store.home)
        measured.append(store.save(run.model_copy(update={"latencies": [figure]})))
    return measured


def _require_idle(home: Path) -> None:
    if latency.something_trains(home):
        raise UserError("Another command is training, which would slow this one. Wait for it.")
