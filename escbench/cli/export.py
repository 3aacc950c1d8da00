from pathlib import Path

import click

import escbench
from escbench.cli import _options


@click.command("export")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--out", required=True, type=_options.FOLDER, help="Folder for the result files.")
@_options.home
def command(runs: tuple[str, ...], out: Path, home: Path | None) -> None:
    """Write one JSON file a run, and one for each evaluation, for others to check.

    By default every local run. A model name selects all of its seeds. The files hold no local
    path, user name or host name.
    """
    for file in escbench.export(runs, out=out, home=home):
        click.echo(file)
