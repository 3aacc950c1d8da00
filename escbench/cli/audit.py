from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.cli._training import training_options


@click.command("audit")
@click.option("--model", required=True, help="A name, or name[option=value].")
@click.option("--dataset", required=True, help="A name, a folder or a CSV manifest.")
@click.option("--features", help="Replace the model's front end.")
@click.option("--attention", help="Replace the model's attention.")
@click.option("--out", type=click.Path(), help="Also write an HTML report: its file or folder.")
@_options.metric
@training_options
@_options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Measure how much a shuffled split adds to a model's score.

    Trains under the official, shuffled-clips and shuffled-segments protocols. Prints clip and
    segment accuracy, and the share of test clips whose source recording was trained on.
    """
    from escbench.cli._document import print_result

    with _options.plugins_aside():
        audit = escbench.audit(**arguments)
    print_result(audit, as_json)
