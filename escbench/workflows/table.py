"""Results as a table for a paper, a README or a spreadsheet."""

from typing import Literal, get_args

from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.report import formats, tables
from escbench.report.papers import papers
from escbench.results import metrics
from escbench.workflows.leaderboard import gather
from escbench.workflows.publish import Paths, Plugins

TableFormat = Literal["markdown", "latex", "csv"]
TableView = Literal["rankings", "equal-training", "papers"]


def table(
    paths: Paths = (),
    *,
    format: TableFormat = "markdown",
    view: TableView = "rankings",
    metric: str = metrics.DEFAULT,
    plugins: Plugins = (),
    home: PathLike | None = None,
) -> str:
    """One view of the leaderboard as text, from these result files or from the stored runs."""
    for name, value, choices in [("format", format, TableFormat), ("view", view, TableView)]:
        if value not in get_args(choices):
            raise UserError(f"There is no {name} {value!r}. Use {', '.join(get_args(choices))}.")
    if view == "papers" and metric != metrics.DEFAULT:
        raise UserError("Papers report accuracy, so this view has no other metric. Leave it out.")
    contests, declared, _ = gather(paths, plugins, home, metric)

    if view == "papers":
        comparison = papers(contests, declared)
        typeset, records = [tables.papers_table(comparison)], [*tables.papers_records(comparison)]
    else:
        if not contests:
            raise UserError(
                "There are no runs yet with a score. See `escbench run`, or give files."
            )
        shown = [
            (contest, ranking)
            for contest in contests
            for ranking in (contest.rankings if view == "rankings" else contest.equal_training)
        ]
        if not shown:
            raise UserError(
                "No two entries share a recipe and a budget. Run several models with "
                "`--recipe standard`."
            )
        typeset = [tables.ranking_table(*each) for each in shown]
        records = [record for each in shown for record in tables.ranking_records(*each)]

    if format == "csv":
        return formats.comma_separated(records)
    return "\n".join(map(formats.latex if format == "latex" else formats.markdown, typeset))
