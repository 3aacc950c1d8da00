"""Measure latency again, on this machine: of stored runs, or of result files in place."""

import json
from collections.abc import Iterable
from pathlib import Path

import pydantic_core

from escbench import deploy
from escbench.errors import UserError
from escbench.execution import latency
from escbench.execution.stopwatch import Stopwatch
from escbench.files import write_atomically
from escbench.folders import PathLike
from escbench.registry.discovery import Plugin
from escbench.results.latency import Latency
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training.devices import choose_devices
from escbench.workflows.publish import Paths, is_evaluation, result_files, verify
from escbench.workflows.runs import open_store


def measure(
    *runs: str,
    files: Paths = (),
    onnx: bool = True,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> list[Run]:
    """The stored `runs`, then those of the result `files` and folders, with new latencies.

    A network is timed once, and all its runs take that figure in place of any from the same
    hardware. `onnx` also times its ONNX file, on a CPU and if the onnx extra is installed.
    """
    store, target = open_store(home), choose_devices(device)[0]
    stored = list({run.id: run for run in map(store.find, runs)}.values())
    if imported := [run.id for run in stored if run.imported]:
        raise UserError(
            f"The run {imported[0]} is imported, and stays as it is. Train it here, or give its "
            "result file with --files."
        )
    paths = [path for path in result_files(files) if not is_evaluation(path)]
    published = dict(zip(paths, verify(paths, plugins=plugins), strict=True))
    if not (asked := [*stored, *published.values()]):
        raise UserError("Name the runs to measure, or give result files with --files.")

    networks, local = latency.by_network(asked), latency.local_runs_like(asked, store)
    named = latency.by_network(stored)
    network_of = {path: latency.network_id(run) for path, run in published.items()}
    with_onnx = onnx and target.type == "cpu" and deploy.is_installed()
    stopwatch = Stopwatch(store.home, target, plugins, with_onnx)
    for group in latency.in_groups(list(networks)):
        _require_idle(store.home)
        subjects = {}
        for network in group:
            try:
                subjects[network] = stopwatch.subject([*networks[network], *local[network]])
            except UserError as error:
                if network in named:
                    raise
                say(f"{networks[network][0].about.title} keeps its latency. {error}")
        figures = stopwatch.time(list(subjects.values()))
        _require_idle(store.home)
        if any(each.busy for each in figures):
            say("The machine was busy, so figures may be high. One from a quiet machine is kept.")
        for network, measured in zip(subjects, figures, strict=True):
            figure = latency.figure_to_keep(measured, [*networks[network], *local[network]])
            if network in named:
                latency.give_figure(figure, local[network], store)
            for path, run in published.items():
                if network_of[path] == network:
                    published[path] = _rewrite(path, run, figure)
    return [*(store.find(run.id) for run in stored), *published.values()]


def _rewrite(path: Path, run: Run, figure: Latency) -> Run:
    """Change only the latencies, so that the file keeps its format and its ids."""
    hardware = figure.environment.hardware
    latencies = [*(each for each in run.latencies if each.environment.hardware != hardware), figure]
    content = json.loads(path.read_bytes())
    content["latencies"] = [each.model_dump(mode="json", exclude_none=True) for each in latencies]
    write_atomically(path, pydantic_core.to_json(content) + b"\n")
    return run.model_copy(update={"latencies": latencies})


def _require_idle(home: Path) -> None:
    if latency.something_trains(home):
        raise UserError("Another command is training, which would slow this one. Wait for it.")
