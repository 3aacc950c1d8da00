import itertools
from dataclasses import asdict

import click

import escbench
from escbench.cli import _options


@click.command("list")
@click.argument("kind", required=False)
@_options.as_json
@_options.plugins
def command(kind: str | None, as_json: bool, plugins: tuple[str, ...]) -> None:
    """List what is installed, and the plugins that failed to load.

    KIND is model, attention, feature, recipe, dataset, condition, study or reported. The exit
    status is 1 if two plugins of one kind share a name.
    """
    with _options.plugins_aside():
        found = escbench.catalogue(kind, plugins=plugins)
    if as_json:
        _options.print_json(asdict(found))
    else:
        page = click.HelpFormatter(max_width=120)
        for title, members in itertools.groupby(found.components, lambda each: each.kind):
            with page.section(title):
                page.write_dl([(each.name, each.summary) for each in members])
        click.echo(page.getvalue(), nl=False)
    for failure in found.failures:
        click.echo(failure, err=True)
    if found.duplicates:
        raise click.ClickException("\n".join(found.duplicates))
