from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.cli._training import training_options


@click.command("study")
@click.argument("name")
@click.option("--dataset", required=True, help="A name, a folder or a CSV manifest.")
@click.option(
    "--out",
    type=click.Path(),
    help="The HTML report, or a folder for it. [default: $ESCBENCH_HOME/reports]",
)
@_options.metric
@training_options
@_options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Run one experiment of a paper, as a table and figures.

    `escbench list study` names them. Every row gets the same recipe, epochs, folds and seeds.
    Finished runs are reused, whichever command trained them.
    """
    from escbench.cli._document import print_result

    with _options.plugins_aside():
        findings = escbench.run_study(**arguments)
    print_result(findings, as_json)
