from typing import Any

import click

import escbench
from escbench.cli import _options


@click.command("table")
@click.argument("paths", nargs=-1, metavar="[FILE|DIR]...")
@click.option(
    "--format",
    type=click.Choice(["markdown", "latex", "csv"], case_sensitive=False),
    default="markdown",
    show_default=True,
    help="LaTeX needs only the booktabs package.",
)
@click.option(
    "--view",
    type=click.Choice(["rankings", "equal-training", "papers"]),
    default="rankings",
    show_default=True,
    help="All entries, those that share a recipe and budget, or reported beside measured figures.",
)
@_options.metric
@_options.plugins
@_options.home
def command(**options: Any) -> None:
    """Print the leaderboard as a table.

    It shows the given result files, once they are verified, or else the stored runs.
    """
    click.echo(escbench.table(**options), nl=False)
