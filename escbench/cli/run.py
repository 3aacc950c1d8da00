from typing import Any

import click

from escbench.cli._grid import carry_out, grid_options


@click.command("run")
@grid_options
def command(**arguments: Any) -> None:
    """Train and score models, fold by fold.

    Repeat --model, --dataset, --features, --attention or --recipe for a grid. Finished folds are
    reused, and interrupted ones resume.
    """
    carry_out("run", **arguments)
