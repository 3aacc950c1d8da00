from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.cli._grid import show_plan
from escbench.cli._training import training_options
from escbench.terminal import say


@click.command("study", context_settings={"default_map": {"seeds": "0,1,2"}})
@click.argument("name")
@click.option("--dataset", required=True, help="A name, a folder or a CSV manifest.")
@click.option(
    "--out",
    type=click.Path(),
    help="The HTML report, or a folder for it. [default: $ESCBENCH_HOME/reports]",
)
@_options.metric
@training_options
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "latex"], case_sensitive=False),
    default="text",
    show_default=True,
    help="Of the tables that are printed.",
)
@click.option("--dry-run", is_flag=True, help="Show the plan and train nothing.")
@_options.as_json
def command(
    out: str | None, metric: str, format: str, dry_run: bool, as_json: bool, **arguments: Any
) -> None:
    """Run one experiment of a paper, as a table and figures.

    `escbench list study` names them. Every row gets the same recipe, epochs, folds and seeds:
    by default the seeds 0, 1 and 2. Finished runs are reused, whichever command trained them.
    """
    from escbench.cli._document import print_result

    if as_json and format != "text":
        raise click.UsageError("Give --json or --format, not both.")
    if dry_run:
        return show_plan(escbench.plan_study, arguments, as_json)
    with _options.plugins_aside():
        findings = escbench.run_study(out=out, metric=metric, **arguments)
    if format == "text":
        return print_result(findings, as_json)
    click.echo(findings.table(format), nl=False)
    return say(f"Report: {findings.report}")
