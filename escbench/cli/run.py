from typing import Any

import click

import escbench
from escbench import protocols
from escbench.cli import _options
from escbench.cli._training import RECIPE_HELP, resource_options
from escbench.report.wording import plural

_PLAN = ("id", "entry", "title", "command", "folds", "pending")


@click.command("run")
@click.option("--model", multiple=True, required=True, help="A name, or name[option=value].")
@click.option("--dataset", multiple=True, required=True, help="A name, a folder or a CSV manifest.")
@click.option("--features", multiple=True, help="Replace the model's front end.")
@click.option("--attention", multiple=True, help="Replace the model's attention.")
@click.option(
    "--protocol", type=click.Choice(protocols.names()), default=protocols.DEFAULT, show_default=True
)
@click.option("--recipe", multiple=True, help=RECIPE_HELP)
@resource_options
@click.option("--dry-run", is_flag=True, help="Show the plan and train nothing.")
@_options.as_json
def command(dry_run: bool, as_json: bool, **arguments: Any) -> None:
    """Train and score models, fold by fold.

    Repeat --model, --dataset, --features, --attention or --recipe for a grid. Finished folds are
    reused, and interrupted ones resume.
    """
    from escbench.cli._runs import print_runs

    if dry_run:
        with _options.plugins_aside():
            plan = escbench.plan(**arguments)
        return _print_plan(plan, as_json)
    try:
        with _options.plugins_aside():
            runs = escbench.run(**arguments)
    except escbench.RunsFailed as failed:
        if failed.finished or as_json:
            print_runs(failed.finished, as_json)
        raise
    return print_runs(runs, as_json)


def _print_plan(plan: "list[escbench.Planned]", as_json: bool) -> None:
    if as_json:
        return _options.print_json([{key: getattr(run, key) for key in _PLAN} for run in plan])
    for run in plan:
        click.echo(f"{run.id}  {run.title}: {len(run.pending)} of {len(run.folds)} folds to train")
    folds = plural(sum(len(run.pending) for run in plan), "fold")
    return click.echo(f"{plural(len(plan), 'run')}, {folds} to train")
