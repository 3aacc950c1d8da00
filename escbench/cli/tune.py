from typing import Any

import click

from escbench.cli._grid import carry_out, grid_options


@click.command("tune")
@click.option("--trials", type=int, required=True, help="Sets of options that each fold tries.")
@grid_options
def command(**arguments: Any) -> None:
    """Search options without seeing the test clips, then train and score the best.

    Give any option a range or choices, as in --recipe 'standard[lr=1e-4..1e-2,batch=16|32|64]'.
    Each fold searches on validation clips from its own training recordings. Interrupted searches
    resume.
    """
    carry_out("tune", **arguments)
