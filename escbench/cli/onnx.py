from __future__ import annotations

from dataclasses import asdict
from statistics import fmean
from typing import TYPE_CHECKING, Any

import click

import escbench
from escbench.cli import _options

if TYPE_CHECKING:
    from escbench.workflows.onnx import OnnxFile


@click.command("onnx")
@click.argument("run")
@click.option("--out", required=True, metavar="FILE", help="The ONNX file to write.")
@click.option("--fold", type=int, metavar="K", help="The fold whose model to write.")
@click.option("--int8", is_flag=True, help="Quantise the network, and report the accuracy lost.")
@click.option("--dataset", help="The run's folder or manifest, for --int8.")
@_options.as_json
@_options.plugins
@_options.data
@_options.home
@_options.cache
def command(as_json: bool, **arguments: Any) -> None:
    """Write a model as one ONNX file, from waveform to probabilities.

    RUN is a final run, a run and its --fold, or a .safetensors file. The file is checked against
    `predict` before it is written, and needs only onnxruntime to run.
    """
    with _options.plugins_aside():
        written = escbench.export_onnx(**arguments)
    if as_json:
        _options.print_json(asdict(written) | {"accuracy_lost": written.accuracy_lost})
    else:
        click.echo("\n".join(_describe(written) + _int8_table(written)))


def _describe(file: OnnxFile) -> list[str]:
    from escbench.report.wording import size

    precision, when = ("int8", "Before quantising, it") if file.int8 else ("float32", "It")
    return [
        f"{file.path}: {size(file.file_bytes)}, of which the {precision} network is "
        f"{size(file.network_bytes)}.",
        f"It takes mono audio at {file.rate} Hz, and gives "
        f"{'calibrated' if file.temperature else 'raw'} probabilities of "
        f"{len(file.classes)} classes.",
        f"{when} differed from predict by at most {file.difference:.1g} on test signals.",
    ]


def _int8_table(file: OnnxFile) -> list[str]:
    from escbench.cli._columns import aligned
    from escbench.report.wording import percent

    def row(name: object, clips: int, before: float, after: float) -> list[str]:
        lost = f"{round(100 * (before - after), 2) + 0:.2f}"
        return [str(name), str(clips), percent(before, 2), percent(after, 2), lost]

    if not (folds := file.folds):
        return []
    rows = [row(each.fold, each.clips, each.accuracy, each.int8_accuracy) for each in folds]
    means = fmean(each.accuracy for each in folds), fmean(each.int8_accuracy for each in folds)
    mean = row("mean", sum(each.clips for each in folds), *means)
    return ["", *aligned([["fold", "test clips", "float32", "int8", "points lost"], *rows, mean])]
