from typing import Any

import click

import escbench
from escbench.cli import _options


@click.command("table")
@click.argument("entries", nargs=-1, metavar="[ENTRY|FILE|DIR]...")
@click.option("--against", metavar="ENTRY", help="The baseline that every row is tested against.")
@click.option(
    "--columns",
    multiple=True,
    metavar="A,B",
    help="What stands beside the score: another metric, interval, difference, "
    "difference-interval, p, parameters, macs, latency, recipe, epochs, seeds or reference.",
)
@click.option(
    "--dataset", "datasets", multiple=True, help="Only this dataset's results. Repeatable."
)
@click.option(
    "--name",
    "names",
    type=(str, str),
    multiple=True,
    metavar="ENTRY TEXT",
    help="Print this entry as TEXT. Repeatable.",
)
@_options.metric
@click.option(
    "--format",
    type=click.Choice(["markdown", "latex", "csv", "bibtex"], case_sensitive=False),
    default="markdown",
    show_default=True,
    help="LaTeX needs only the booktabs package. bibtex gives the table's references.",
)
@click.option(
    "--view",
    type=click.Choice(["rankings", "equal-training", "papers"]),
    help="Of the leaderboard: all entries, those that share a recipe and budget, or reported "
    "beside measured figures. [default: rankings]",
)
@_options.plugins
@_options.home
def command(names: list[tuple[str, str]], **options: Any) -> None:
    """Print a table for a paper: chosen entries, or the leaderboard.

    Each ENTRY is an id or a printed name, such as "sffm + coordinate", and gets a row with its
    datasets side by side. The results are the stored runs, or else the given files once verified.
    """
    with _options.plugins_aside():
        text = escbench.table(names=dict(names), **options)
    click.echo(text, nl=False)
