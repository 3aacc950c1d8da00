"""What `run` and `tune` share: their options, and what they print."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import click

import escbench
from escbench import protocols
from escbench.cli import _options
from escbench.cli._training import RECIPE_HELP, resource_options
from escbench.report.wording import duration, plural
from escbench.results.portable import printable

_USUAL_FOLDS = 5
_PLAN = ("id", "entry", "title", "command", "folds", "pending", "trainings")

grid_options = _options.combined(
    click.option("--model", multiple=True, required=True, help="A name, or name[option=value]."),
    click.option(
        "--dataset", multiple=True, required=True, help="A name, a folder or a CSV manifest."
    ),
    click.option("--features", multiple=True, help="Replace the model's front end."),
    click.option("--attention", multiple=True, help="Replace the model's attention."),
    click.option(
        "--protocol",
        type=click.Choice(protocols.names()),
        default=protocols.DEFAULT,
        show_default=True,
    ),
    click.option("--recipe", multiple=True, help=RECIPE_HELP),
    click.option("--init", metavar="RUN|FILE", help="Start from these earlier weights."),
    resource_options,
    click.option("--dry-run", is_flag=True, help="Show the plan and train nothing."),
    _options.as_json,
)


def carry_out(
    workflow: Literal["run", "tune"], dry_run: bool, as_json: bool, **arguments: Any
) -> None:
    from escbench.cli._runs import print_runs, print_summaries
    from escbench.execution.processes import starting_early
    from escbench.results.summary import summary
    from escbench.workflows.runs import with_estimate

    if dry_run:
        show_plan(escbench.plan, arguments, as_json)
        return
    try:
        with _options.plugins_aside(), starting_early(_expected_workers(**arguments)):
            runs = getattr(escbench, workflow)(**arguments)
    except escbench.RunsFailed as failed:
        if failed.finished or as_json:
            print_runs(failed.finished, as_json)
        raise
    print_summaries([with_estimate(summary(run), arguments["home"]) for run in runs], as_json)
    if not as_json:
        _print_choices(runs)


def _expected_workers(executor: str, device: str, workers: int | None, **others: Any) -> int:
    """How many workers to start early, guessed from the flags. Unused ones are ended later."""
    if executor != "local":
        return 0
    folds = len(others["folds"] or ()) or _USUAL_FOLDS
    return (workers or folds) if device in ("auto", "cpu") else 1


def show_plan(
    planner: Callable[..., list[escbench.Planned]], arguments: dict[str, Any], as_json: bool
) -> None:
    from escbench.accelerate.heap import keep_freed_memory
    from escbench.workflows.setup import Setup

    keep_freed_memory()  # as a worker does, or the timed steps would be slower than its steps
    with _options.plugins_aside():
        plan = planner(**arguments)
        setup = {name: arguments[name] for name in Setup.__annotations__}
        seconds = escbench.training_seconds(plan, **setup)
    if as_json:
        runs = [{key: getattr(run, key) for key in _PLAN} for run in plan]
        _options.print_json([r | {"seconds": s} for r, s in zip(runs, seconds, strict=True)])
    else:
        _print_plan(plan, seconds)


def _print_plan(plan: list[escbench.Planned], seconds: list[float | None]) -> None:
    for run in plan:
        click.echo(f"{run.id}  {run.title}: {len(run.pending)} of {len(run.folds)} folds to train")
    folds = sum(len(run.pending) for run in plan)
    total = f"{plural(len(plan), 'run')}, {plural(folds, 'fold')} to train"
    if trials := sum(run.trainings for run in plan) - folds:
        total += f" after {plural(trials, 'trial')}: {plural(trials + folds, 'training')} in all"
    click.echo(total)
    if known := sum(filter(None, seconds)):
        untimed = seconds.count(None)
        rest = f", besides {plural(untimed, 'run')} that cannot be timed" if untimed else ""
        click.echo(f"About {duration(known)} on this machine{rest}")


def _print_choices(runs: list[escbench.Run]) -> None:
    for run in runs:
        if tunings := {fold.fold: fold.tuning for fold in run.folds if fold.tuning}:
            click.secho(f"\nChosen in {run.id[:8]}", bold=True)
        for fold, tuning in tunings.items():
            place = f"fold {fold}: " if len(run.protocol.folds(run.dataset)) > 1 else ""
            click.echo(f"  {place}{printable(tuning.choice)}")
