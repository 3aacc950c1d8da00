from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import escbench
from escbench.cli import _options
from escbench.report import wording
from escbench.report.evaluations import caveats
from escbench.results import metrics
from escbench.results.evaluated_entry import Evaluation
from escbench.results.evaluation import CLEAN
from escbench.results.portable import printable
from escbench.results.summary import entry_scores
from escbench.results.titles import name_with_options

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.statistics import Comparison


@click.command("compare")
@click.argument("a", metavar="ENTRY")
@click.argument("b", metavar="ENTRY")
@_options.metric
@click.option("--condition", help="Compare them under this condition, as `evaluate` scores it.")
@click.option("--dataset", help="Compare them on this dataset, as `evaluate` scores it.")
@_options.as_json
@_options.plugins
@_options.data
@_options.home
@_options.cache
def command(a: str, b: str, metric: str, as_json: bool, **arguments: Any) -> None:
    """Test whether one entry really beats another.

    An entry is all seeds of a run: give an id, a unique prefix of one, or an unambiguous model
    name. The difference is the first less the second, paired recording by recording.
    """
    with _options.plugins_aside():
        result = escbench.compare(a, b, metric=metric, **arguments)
    if as_json:
        _options.print_json(
            {
                "metric": metric,
                "condition": getattr(result.a, "condition", CLEAN),
                "difference": result.difference,
                "interval": result.interval,
                "p_value": result.p_value,
                "significant": result.significant,
                "settings": result.settings,
                "a": _plain(result.a, metric),
                "b": _plain(result.b, metric),
            }
        )
    else:
        click.echo("\n".join(_report(result)))


def _plain(entry: Entry, metric: str) -> dict[str, Any]:
    return {
        "entry": entry.id,
        "model": entry.settings.model.label,
        "dataset": entry.dataset.name,
        "edition": entry.dataset.edition or None,
        **entry_scores(entry, metric),
        "seeds": entry.seeds,
        "folds": entry.fold_numbers,
        "caveats": caveats(entry),
    }


def _report(result: Comparison) -> list[str]:
    from escbench.cli._columns import aligned

    lines = []
    for side, entry in ("A", result.a), ("B", result.b):
        name, seeds = name_with_options(entry.runs[0]), wording.plural(len(entry.runs), "seed")
        if isinstance(entry, Evaluation):
            seeds = f"{entry.condition}, {seeds}"
        lines += [
            printable(f"{side}  {name} on {entry.dataset.title}, {seeds}"),
            *(
                f"   {each.title} {wording.entry_score(entry, each.name)}"
                for each in wording.shown_metrics(entry, result.metric)
            ),
            *(printable(f"   {note}") for note in caveats(entry)),
        ]
    low, high = (wording.points(each, 2) for each in result.interval)
    better = "A" if result.difference > 0 else "B"
    title = metrics.get(result.metric).title
    wins = "is more accurate" if result.metric == metrics.DEFAULT else f"has the higher {title}"
    verdict = f"{better} {wins}." if result.significant else "They cannot be told apart."
    lines += [
        "",
        f"A - B = {wording.points(result.difference, 2)} points "
        f"(95% interval {low} to {high}), {wording.p_value(result.p_value)}",
        click.style(verdict, bold=True),
    ]
    if 1 in (len(result.a.runs), len(result.b.runs)):
        lines.append("Other seeds may change that: run both with --seeds 0,1,2.")
    if settings := [(name, *values) for name, values in result.settings.items()]:
        lines += ["", *aligned([("what differs", "A", "B"), *settings], left=3)]
    return lines
