from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.report import wording


@click.command("errors")
@click.argument("entry")
@click.option("--dataset", help="The entry's folder or manifest, if it has moved.")
@_options.as_json
@_options.plugins
@_options.data
@_options.home
@_options.cache
def command(as_json: bool, **arguments: Any) -> None:
    """List the clips that an entry gets wrong, the surest mistake first.

    A sure mistake is often a wrong label, so listen to the first files. ENTRY is an id, a unique
    prefix of one, or an unambiguous model name. It needs no weights.
    """
    from escbench.cli._columns import aligned

    with _options.plugins_aside():
        wrong = escbench.wrong_clips(**arguments)
    if as_json:
        return _options.print_json([asdict(each) for each in wrong])
    if not wrong:
        return click.echo("Every test clip is labelled correctly.", err=True)
    header = [
        "probability",
        "label",
        "predicted",
        "file" if any(each.file for each in wrong) else "clip",
    ]
    rows = [
        [f"{wording.percent(each.probability):>6}", each.label, each.predicted, _place(each)]
        for each in wrong
    ]
    return click.echo("\n".join(aligned([header, *rows], left=4)))


def _place(wrong: escbench.WrongClip) -> str:
    if not wrong.file:
        return wrong.clip
    start = f" from {wrong.start:g} s" if wrong.start else ""
    return wrong.file + start + ("" if wrong.end is None else f" to {wrong.end:g} s")
