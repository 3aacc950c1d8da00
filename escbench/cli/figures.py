from typing import Any

import click

import escbench
from escbench.cli import _options


@click.command("figures")
@click.argument("run")
@click.argument("audio", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@click.option("--out", type=_options.FOLDER, required=True, help="Folder to write into.")
@click.option("--dataset", help="The run's folder or manifest, for the spectrograms.")
@click.option(
    "--format", type=click.Choice(["png", "svg", "pdf"]), default="png", show_default=True
)
@_options.titles
@_options.as_json
@_options.plugins
@_options.data
@_options.home
@_options.cache
def command(as_json: bool, **arguments: Any) -> None:
    """Draw a run's confusion matrix, class accuracies, curves and spectrograms.

    RUN is an id, a unique prefix of one, or a name as it is printed. The spectrograms show the
    AUDIO files, or else some test clips, before and after attention.
    """
    with _options.plugins_aside():
        paths = [str(path) for path in escbench.figures(**arguments)]
    if as_json:
        _options.print_json(paths)
    else:
        click.echo("\n".join(paths))
