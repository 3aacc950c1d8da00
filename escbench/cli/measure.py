from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import escbench
from escbench.cli import _options

if TYPE_CHECKING:
    from escbench.results.run import Run

HEADER = ["run", "model", "latency", "spread", "p95", "ONNX", "file", ""]


@click.command("measure")
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option(
    "--files",
    multiple=True,
    metavar="PATH",
    help="A result file, or a folder of them, to update in place. Repeatable.",
)
@click.option("--onnx/--no-onnx", default=True, help="Time the ONNX file too. [default: onnx]")
@_options.as_json
@_options.device
@_options.plugins
@_options.home
def command(runs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure latency again, on this machine.

    The networks are timed in turn, and each keeps one figure for each kind of hardware. Nothing
    is measured while a command that shares these results is training.
    """
    from escbench.cli._runs import print_runs

    with _options.plugins_aside():
        measured = escbench.measure(*runs, **options)
    if as_json:
        print_runs(measured, as_json)
    else:
        click.echo("\n\n".join(_tables(measured)))


def _tables(runs: list[Run]) -> list[str]:
    """One for each kind of hardware, since a file that could not be timed has an older figure."""
    from escbench.cli._columns import aligned
    from escbench.report.wording import MISSING, milliseconds, size
    from escbench.results.portable import printable

    tables: dict[str, list[list[str]]] = {}
    for run in runs:
        if not (figure := run.latency):
            continue
        onnx, spread = figure.onnx, figure.spread_ms
        row = [
            run.id[:8],
            run.settings.model.name,
            milliseconds(figure.median_ms),
            f"{100 * (spread[1] - spread[0]) / figure.median_ms:.0f}%" if spread else MISSING,
            milliseconds(figure.p95_ms),
            milliseconds(onnx.median_ms if onnx else None),
            size(onnx.file_bytes) if onnx else MISSING,
            "busy" if figure.busy or (onnx and onnx.busy) else "",
        ]
        tables.setdefault(figure.environment.hardware, []).append(row)
    return [
        "\n".join([f"On {printable(hardware)}", *aligned([HEADER, *rows], left=2)])
        for hardware, rows in tables.items()
    ]
