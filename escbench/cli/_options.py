"""Options that several commands share. Each is named after the Python argument that it fills."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from escbench.results import metrics

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FOLDER = click.Path(file_okay=False, path_type=Path)

data = click.option("--data", type=FOLDER, help="Folder of datasets. [default: $ESCBENCH_DATA]")
home = click.option("--home", type=FOLDER, help="Folder of results. [default: $ESCBENCH_HOME]")
cache = click.option("--cache", type=FOLDER, help="Folder of features. [default: $ESCBENCH_CACHE]")
plugins = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE", help="Load a plugin file. Repeatable."
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps."
)
metric = click.option(
    "--metric",
    type=click.Choice(metrics.names(), case_sensitive=False),
    default=metrics.DEFAULT,
    show_default=True,
    help="The score to compare by.",
)
titles = click.option(
    "--titles/--no-titles", default=True, help="Draw a figure's title and note, or print them."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def combined(*options: Decorator) -> Decorator:
    """One decorator that adds these options, in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def plugins_aside() -> AbstractContextManager[object]:
    """Send what plugins print to standard error, so that standard output holds only results."""
    return redirect_stdout(sys.stderr)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
