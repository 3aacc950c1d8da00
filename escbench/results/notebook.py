"""Results as HTML tables, which a notebook displays through `_repr_html_`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from escbench.results import metrics

if TYPE_CHECKING:
    from escbench.results.run import Run
    from escbench.results.statistics import Comparison

# Jupyter would typeset the text between two dollar signs, as in a class name, as mathematics.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


class Runs(list["Run"]):
    """A list of runs that a notebook displays as one table."""

    def _repr_html_(self) -> str:
        header = ["run", "model", "dataset", "recipe", "seed", "accuracy", "caveats"]
        rows = [
            [
                run.id[:8],
                run.about.title,
                run.dataset.name,
                run.settings.recipe.label if run.settings.recipe else "",
                run.seed,
                _percent(run.accuracy),
                _notes(run),
            ]
            for run in self
        ]
        return table("", header, rows)


def table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = ""
) -> str:
    """Every cell is escaped, so that the name of a class or a model stays text."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(each))}</{tag}>" for each in cells) + "</tr>"

    heading = f"<p><strong>{escape(title)}</strong></p>" if title else ""
    body = "".join(row("td", cells) for cells in rows)
    grid = f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>"
    return f"<div {_PLAIN}>{heading}{grid}{paragraph(note)}</div>"


def paragraph(text: str) -> str:
    return f"<p {_PLAIN}>{escape(text)}</p>" if text else ""


def run_html(run: Run) -> str:
    """A row for each fold, and one for the whole run."""
    tuned = ["chosen"] if run.settings.trials else []
    rows = [
        [fold.fold, len(fold.clips), _percent(fold.accuracy), f"{fold.train_seconds:,.1f} s"]
        + ([fold.tuning.choice] if fold.tuning else [])
        for fold in run.folds
    ]
    clips = sum(len(fold.clips) for fold in run.folds)
    rows.append(["all", clips, _percent(run.accuracy), f"{run.train_seconds:,.1f} s"])
    recipe = f", {run.settings.recipe.label} recipe" if run.settings.recipe else ""
    title = f"{run.about.title} on {run.dataset.name}{recipe}, seed {run.seed} ({run.id[:8]})"
    return table(title, ["fold", "clips", "accuracy", "training", *tuned], rows, _notes(run))


def comparison_html(result: Comparison) -> str:
    """The two entries side by side, with each setting that differs, and the verdict."""
    pair, metric = (result.a, result.b), result.metric
    intervals = (each.estimate(metric).interval for each in pair)
    rows = [
        ["entry", *(f"{each.about.title} on {each.dataset.name}" for each in pair)],
        [metrics.get(metric).title, *(_percent(each.score(metric)) for each in pair)],
        ["95% interval", *(" to ".join(map(_percent, each)) for each in intervals)],
        ["seeds", *(str(len(each.runs)) for each in pair)],
        *([name, *values] for name, values in result.settings.items()),
        ["caveats", *(_notes(each.runs[0]) for each in pair)],
    ]
    gap, low, high = (f"{100 * each:+.2f}" for each in (result.difference, *result.interval))
    better = "A" if result.difference > 0 else "B"
    verdict = f"{better} scores higher." if result.significant else "They cannot be told apart."
    note = f"A - B = {gap} points (95% interval {low} to {high}), p = {result.p_value:.2g}"
    if any(len(each.runs) == 1 for each in pair):
        note += ". One seed cannot show the noise of training, so other seeds may change this."
    return table(verdict, ["", "A", "B"], rows, note)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"


def _notes(run: Run) -> str:
    pretrained = [f"pretrained on {run.about.pretraining}"] if run.about.pretraining else []
    return ", ".join([*pretrained, *run.caveats])
