from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

import escbench
from escbench.cli import _options
from escbench.cli._training import execution_options
from escbench.report import wording
from escbench.results.portable import printable

if TYPE_CHECKING:
    from escbench.results.evaluated_entry import Evaluation


@click.command("evaluate")
@click.argument("entries", nargs=-1, required=True, metavar="ENTRY...")
@click.option(
    "--condition",
    multiple=True,
    help="How to corrupt the audio, such as 'noise[snr=10]', or clean. Repeatable.",
)
@click.option("--dataset", help="Another labelled set: a name, a folder or a CSV manifest.")
@click.option(
    "--figure",
    type=click.Path(dir_okay=False),
    help="Draw accuracy against SNR into this PNG, SVG or PDF file.",
)
@_options.titles
@execution_options
@_options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Score stored weights again: in noise, or on another dataset.

    Each fold's weights label that fold's test clips, and every model hears the same corrupted
    audio. With --dataset, classes are matched by name, and clips that the weights were trained on
    are left out. `escbench list condition` names the conditions. Results are stored and reused.
    """
    from escbench.report.evaluations import caveats

    with _options.plugins_aside():
        evaluations = escbench.evaluate(**arguments)
    if as_json:
        _options.print_json([each.summary() | {"caveats": caveats(each)} for each in evaluations])
    else:
        tables = (_table([*own]) for _, own in groupby(evaluations, lambda each: each.id))
        click.echo("\n\n".join(tables))


def _table(evaluations: list[Evaluation]) -> str:
    """One entry under each condition."""
    from escbench.cli._columns import aligned
    from escbench.report.evaluations import caveats

    first = evaluations[0]
    facts = wording.plural(first.clips, "clip"), wording.plural(len(first.runs), "seed")
    head = f"{first.id[:8]}  {first.about.title} on {first.dataset.name}, {', '.join(facts)}"
    metrics = wording.shown_metrics(first, "accuracy")
    header = ["condition", metrics[0].title, "95% interval", *(m.title for m in metrics[1:])]
    rows = [
        [
            each.condition,
            wording.percent(each.accuracy, 2),
            wording.interval(each.interval),
            *(wording.percent(each.score(metric.name), 2) for metric in metrics[1:]),
        ]
        for each in evaluations
    ]
    notes = [click.style(printable(note), dim=True) for note in caveats(first)]
    return "\n".join([click.style(printable(head), bold=True), *aligned([header, *rows]), *notes])
