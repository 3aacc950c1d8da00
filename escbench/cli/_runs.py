"""Runs as a table, or as JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from escbench.cli._columns import aligned
from escbench.cli._options import print_json
from escbench.report import wording
from escbench.results.portable import printable
from escbench.results.summary import Summary, summary

if TYPE_CHECKING:
    from escbench.results.run import Run

HEADER = "run", "model", "seed", "accuracy", "params", "MACs", "latency", "training"
MODEL_WIDTH = 20  # a longer name gets a line of its own, so that a row fits in 80 columns


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    print_summaries([summary(run) for run in runs], as_json)


def print_summaries(runs: Sequence[Summary], as_json: bool) -> None:
    """One table for each dataset, protocol and hardware, since only those figures compare."""
    if as_json:
        print_json(list(runs))
        return
    tables: dict[tuple[str, ...], list[Summary]] = {}
    for run in runs:
        timed = f", latency on {run['latency_hardware']}" if run["latency_hardware"] else ""
        title = f"{run['dataset']}, {run['protocol']} protocol{timed}"
        tables.setdefault((title, run["fingerprint"], run["heard"]), []).append(run)
    if tables:
        click.echo("\n\n".join(_table(title, members) for (title, *_), members in tables.items()))


def _table(title: str, runs: Sequence[Summary]) -> str:
    costs = (wording.costs([run[key] for run in runs]) for key in ("parameters", "macs"))
    header, *rows = aligned([HEADER, *map(_cells, runs, *costs)], left=2)
    lines = [click.style(printable(title), bold=True), click.style(header, dim=True)]
    precisions = defaultdict(set)
    for run in runs:
        precisions[run["title"]].add(run["precision"])
    for run, row in zip(runs, rows, strict=True):
        lines.append(row)
        lines += (click.style(line, dim=True) for line in _notes(run, precisions[run["title"]]))
    return "\n".join(lines)


def _cells(run: Summary, parameters: str, macs: str) -> list[str]:
    model = run["model"]
    return [
        run["id"][:8],
        model if len(model) <= MODEL_WIDTH else f"{model[: MODEL_WIDTH - 3]}...",
        str(run["seed"]),
        wording.percent(run["accuracy"], 2),
        parameters,
        macs,
        wording.milliseconds(run["latency_ms"]),
        _training_time(run),
    ]


def _training_time(run: Summary) -> str:
    """With the features, which are nearly all of it for a model without a recipe."""
    if not (run["feature_seconds"] or run["recipe"]):
        return wording.UNKNOWN
    return wording.duration(run["train_seconds"] + (run["feature_seconds"] or 0))


def _notes(run: Summary, precisions: set[str]) -> list[str]:
    """What tells this run from others of its model, and its caveats, in lines under its row."""
    notes = [run["model"]] * (len(run["model"]) > MODEL_WIDTH)
    if not run["pretraining"]:  # an encoder's front end only repeats its name
        notes.append(run["features"])
    if run["attention"] != "none":
        notes.append(f"{run['attention']} attention")
    if run["recipe"]:
        notes.append(f"{run['recipe']} recipe")
    if run["epochs"] and not run["shortened"]:
        notes.append(wording.plural(run["epochs"], "epoch"))
    if run["pretraining"]:
        notes.append(f"pretrained on {run['pretraining']}")
    if len(precisions) > 1:
        notes.append(run["precision"])
    if run["behaviour"]:
        notes.append(wording.CHANGED_BEHAVIOUR)
    if run["unbalanced"]:
        notes.append(f"balanced accuracy {wording.percent(run['balanced_accuracy'], 2)}")
        notes.append(wording.imbalance(run["majority_share"]))
    notes += run["caveats"]
    if estimate := run["estimate"]:
        notes.append(f"estimate {wording.percent(estimate['accuracy'], 2)} on held-out clips")
        notes += (f"estimate: {note}" for note in estimate["caveats"] if note not in notes)
    first, *rest = map(printable, notes)
    indent = " " * 10
    lines = [indent + first]
    for note in rest:
        if len(lines[-1]) + len(note) < 78:
            lines[-1] += f", {note}"
        else:
            lines[-1] += ","
            lines.append(indent + note)
    return lines
