from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

import escbench
from escbench.cli import _options
from escbench.report import wording
from escbench.results import metrics
from escbench.results.portable import printable
from escbench.results.summary import Summary, summary

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.run import Run

Rows = Sequence[tuple[str, ...]]
Facts = list[tuple[str, object]]  # those with an empty value are not shown

MOST_CLASSES_IN_A_MATRIX = 200  # its size grows with their square


@click.command("show")
@click.argument("name", metavar="RUN")
@_options.as_json
@_options.home
def command(name: str, as_json: bool, home: Path | None) -> None:
    """Show one run in detail.

    RUN is an id, a unique prefix of one, or an unambiguous model name.
    """
    from escbench.cli import _calibration
    from escbench.cli._columns import aligned
    from escbench.results.calibration import Calibration
    from escbench.results.entries import group_entries
    from escbench.workflows.runs import with_estimate

    run = escbench.find_run(name, home=home)
    figures, alone = with_estimate(summary(run), home), next(iter(group_entries([run])), None)
    calibration = Calibration.of(run) if alone else None
    if as_json:
        figures["calibration"] = calibration.summary() if calibration else None
        _options.print_json(figures | _details(alone))
        return
    scores = _scores(alone, escbench.find_entry(run.id, home=home)) if alone else _estimate(figures)
    caveats = wording.entry_caveats(alone) if alone else run.caveats
    facts = [*scores[:1], *(("", note) for note in caveats), *scores[1:], *_facts(run, figures)]
    sections = [
        [click.style(printable(f"{run.about.title} on {run.dataset.title}"), bold=True)],
        aligned([(name, str(value)) for name, value in facts if value], left=2),
        *([aligned(_folds(run), left=0), aligned(_classes(alone), left=6)] if alone else []),
        *([_calibration.lines(calibration)] if calibration else []),
        [printable(run.command)],
    ]
    click.echo("\n\n".join("\n".join(lines) for lines in sections))


def _details(alone: Entry | None) -> Summary:
    if not alone:
        return dict.fromkeys(
            ["interval", "fold_spread", "classes", "confusion", "confusions", "curve"]
        )
    names = alone.dataset.classes
    return {
        "interval": alone.interval,
        "fold_spread": alone.fold_spread,
        "classes": [each._asdict() for each in alone.class_scores],
        "confusion": alone.confusion.tolist() if len(names) <= MOST_CLASSES_IN_A_MATRIX else None,
        "confusions": [
            {"label": names[each.label], "predicted": names[each.predicted], "clips": each.times}
            for each in alone.confusions
        ],
        "curve": [point.model_dump() for point in alone.curve],
    }


def _scores(alone: Entry, entry: Entry) -> Facts:
    """Of one run alone, and of the entry that it is a seed of."""
    seeds = wording.plural(len(entry.runs), "seed")
    return [
        *((each.title, wording.entry_score(alone, each.name)) for each in metrics.every()),
        ("all seeds", len(entry.runs) > 1 and f"accuracy {wording.entry_score(entry)}, {seeds}"),
        ("fold spread", alone.fold_spread and f"{100 * alone.fold_spread:.2f} points (SD)"),
    ]


def _estimate(final: Summary) -> Facts:
    """A final model has no score of its own."""
    if not (estimate := final["estimate"]):
        return [("estimate", "none: run the same settings without --protocol")]
    accuracy = wording.percent(estimate["accuracy"], 2)
    source = f"entry {estimate['entry']}, {wording.plural(len(estimate['seeds']), 'seed')}"
    return [
        ("estimate", f"{accuracy} (95% interval {wording.interval(estimate['interval'])})"),
        ("estimated by", ", ".join([source, "the same settings", *estimate["caveats"]])),
    ]


def _facts(run: Run, figures: Summary) -> Facts:
    latencies = [
        f"{wording.timing(each)}, on "
        f"{each.environment.hardware}, {wording.plural(each.environment.threads, 'thread')}"
        for each in run.latencies
    ]
    in_onnx = [
        f"{wording.size(each.onnx.file_bytes)}, {wording.timing(each.onnx)}, on "
        f"{each.environment.hardware}"
        for each in run.latencies
        if each.onnx
    ]
    macs = f"{wording.cost(run.macs)} for a clip of {run.dataset.duration:g} s"
    return [
        ("run", f"{run.id}, seed {run.seed} of entry {run.entry}"),
        ("protocol", f"{run.settings.protocol}, on {wording.split(run)}"),
        ("behaviour", run.settings.behaviour and wording.CHANGED_BEHAVIOUR),
        *((key, figures[key]) for key in ("model", "features", "attention", "pretraining")),
        *((name, view.label) for name, view in run.settings.views.items()),
        *((key, figures[key]) for key in ("recipe", "epochs", "precision")),
        ("chosen epochs", ", ".join(str(f.chosen_epoch) for f in run.folds if f.chosen_epoch)),
        *((f"fold {f.fold} chose", f.tuning.choice) for f in run.folds if f.tuning),
        ("parameters", f"{run.parameters:,}" if run.parameters else wording.UNKNOWN),
        ("multiply-adds", macs if run.macs else wording.UNKNOWN),
        *(("latency", each) for each in latencies),
        *(("ONNX", each) for each in in_onnx),
        ("training", f"{wording.duration(run.train_seconds)} on {figures['hardware']}"),
        ("feature time", wording.duration(run.feature_seconds) if run.feature_seconds else ""),
        ("peak memory", f"{figures['peak_memory_mb']:,.0f} MB"),
        ("versions", ", ".join(map(" ".join, figures["versions"].items()))),
        ("finished", f"{run.finished:%Y-%m-%d %H:%M} UTC"),
    ]


def _folds(run: Run) -> Rows:
    return [("fold", "clips", "accuracy", "of segments", "recording seen", "training")] + [
        (
            "test" if run.dataset.sides and run.protocol.ranks else str(fold.fold),
            str(len(fold.clips)),
            wording.percent(fold.accuracy, 2),
            wording.percent(fold.segment_accuracy, 2),
            wording.percent(fold.seen_share),
            wording.duration(fold.train_seconds),
        )
        for fold in run.folds
    ]


def _classes(entry: Entry) -> Rows:
    names, mistaken = entry.dataset.classes, {}
    for each in reversed(entry.confusions):
        mistaken[names[each.label]] = f"{names[each.predicted]} ({each.times})"
    return [("class", "clips", "recall", "precision", "    F1", "most often taken for")] + [
        (
            each.name,
            f"{each.clips:>5}",
            f"{wording.percent(each.recall):>6}",
            f"{wording.percent(each.precision):>9}",
            f"{wording.percent(each.f1):>6}",
            mistaken.get(each.name, ""),
        )
        for each in entry.class_scores
    ]
