"""`escbench data get` and `escbench data check`."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

import click

import escbench
from escbench.cli import _options

_MOST_COLUMNS = 12  # of folds; a wider table would wrap


@click.group()
def command() -> None:
    """Download and check datasets.

    DATASET is a name, a folder of class folders, or a CSV manifest.
    """


@command.command()
@click.argument("dataset")
@_options.data
@_options.cache
@_options.plugins
def get(dataset: str, **options: Any) -> None:
    """Download DATASET unless there is a copy, and print the folder of its audio."""
    with _options.plugins_aside():
        corpus = escbench.load_dataset(dataset, **options)
    click.echo(os.path.commonpath([path.parent for path in corpus.paths]))


@command.command()
@click.argument("dataset")
@_options.data
@_options.cache
@_options.plugins
@_options.as_json
def check(dataset: str, as_json: bool, **options: Any) -> None:
    """Count the clips of DATASET, decode each, and look for duplicates and leaks.

    The exit status is 1 if a file cannot be used or the folds leak.
    """
    with _options.plugins_aside():
        report = escbench.check_data(dataset, **options)
    if as_json:
        _options.print_json({"ok": report.ok, **asdict(report)})
    else:
        _show(report)
    if not report.ok:
        raise click.ClickException(
            f"{report.dataset} cannot be run. Bad files: {len(report.bad_files):,}. "
            f"Leaks: {len(report.leaks):,}. {report.cure}".rstrip()
        )


def _show(report: escbench.DataCheck) -> None:
    click.echo(f"{report.summary}\nFingerprint: {report.fingerprint}")
    if report.edition or report.fold_origin == "official":
        click.echo(f"Edition: {report.edition or 'unknown'}")
    click.echo()
    _show_counts(report.counts)
    seconds = report.seconds
    lengths = ", ".join(f"{key} {seconds[key]:.2f} s" for key in ("shortest", "median", "longest"))
    sections = {
        "Durations": [f"{lengths}; {seconds['total'] / 60:,.1f} minutes in all"],
        "Formats": [f"{count:,} x {kind}" for kind, count in report.formats.items()],
        "Notes": report.notes,
        "Recordings that span folds (allowed)": report.spanning,
        "Clips that share audio (allowed)": report.duplicates,
        "Leaks": report.leaks,
        "Bad files": [f"{path} {fault}." for path, fault in report.bad_files.items()],
    }
    for title, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"\n{title}", *lines]))
    if report.ok:
        click.echo("\nEvery file decodes, and the dataset is ready to run.")


def _show_counts(counts: dict[str, dict[int | str, int]]) -> None:
    from rich.table import Table

    from escbench.terminal import stdout

    folds = list(next(iter(counts.values())))
    totals = {fold: sum(row[fold] for row in counts.values()) for fold in folds}
    for start in range(0, len(folds), _MOST_COLUMNS):
        shown = folds[start : start + _MOST_COLUMNS]
        table = Table(box=None, pad_edge=False, collapse_padding=True)
        table.add_column("class" if "train" in folds else "class / fold", overflow="fold")
        for heading in [*shown, "all"]:
            table.add_column(str(heading), justify="right", no_wrap=True)
        for name, row in [*counts.items(), ("all", totals)]:
            table.add_row(name, *(str(row[fold]) for fold in shown), str(sum(row.values())))
        stdout.print(table)
