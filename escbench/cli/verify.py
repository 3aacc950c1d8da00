import click

from escbench.cli import _options


@click.command("verify")
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIR...")
@_options.plugins
def command(paths: tuple[str, ...], plugins: tuple[str, ...]) -> None:
    """Check result files, without audio.

    Recomputes each score and id, and checks clips, labels and folds against the dataset's known
    fingerprint. Exits with 1, naming the cause, if any file fails.
    """
    from escbench.cli._runs import print_runs
    from escbench.report.wording import plural
    from escbench.workflows.publish import verified

    runs, evaluations = verified(paths, plugins)
    print_runs(runs, as_json=False)
    click.echo(f"Verified {plural(len(runs) + len(evaluations), 'result file')}.", err=True)
