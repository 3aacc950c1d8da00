from typing import Any

import click

import escbench
from escbench.cli import _options


@click.command("leaderboard")
@click.argument("paths", nargs=-1, metavar="[FILE|DIR]...")
@click.option("--out", required=True, type=_options.FOLDER, help="Folder for the site.")
@click.option("--title", default="", help="The site's heading.")
@click.option("--repository", default="", metavar="URL", help="Where results are submitted.")
@_options.metric
@_options.plugins
@_options.home
def command(**options: Any) -> None:
    """Write the leaderboard as a static site, and print the path of its index.html.

    It shows the given result files, once they are verified, or else the stored runs. Files in the
    folder that it did not write are left alone.
    """
    click.echo(escbench.leaderboard(**options))
