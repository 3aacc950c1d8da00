"""Results as a table for a paper, a README or a spreadsheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, get_args

from escbench.arguments import OneOrMore, several
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.report import formats, tables
from escbench.report.bibtex import Reference, bibtex
from escbench.report.board import Contest, contests
from escbench.report.declarations import Declarations
from escbench.report.lineup_columns import NEED_A_BASELINE, column_names
from escbench.report.lineup_table import lineup_records, lineup_table
from escbench.report.papers import papers
from escbench.results import metrics
from escbench.results.titles import named_roles, part_citation, part_title
from escbench.workflows.leaderboard import gather
from escbench.workflows.lineup import Named, choose_lineup, is_result_path, retitled, runs_among
from escbench.workflows.publish import Paths, Plugins

TableFormat = Literal["markdown", "latex", "csv", "bibtex"]
TableView = Literal["rankings", "equal-training", "papers"]


class _Content(NamedTuple):
    tables: Sequence[formats.Table]
    records: Sequence[tables.Fields]
    cited: Sequence[tuple[str, Reference]]


def table(
    entries: OneOrMore[Named | PathLike] = (),
    *,
    against: Named | None = None,
    columns: OneOrMore[str] = (),
    datasets: OneOrMore[str] = (),
    names: Mapping[str, str] | None = None,
    metric: str = metrics.DEFAULT,
    format: TableFormat = "markdown",
    view: TableView | None = None,
    paths: Paths = (),
    plugins: Plugins = (),
    home: PathLike | None = None,
) -> str:
    """These entries with their datasets side by side, or else one `view` of the leaderboard.

    `against` is the baseline that the others are tested against, and `names` renames rows. The
    results are the stored runs, or the files and folders in `paths` and among `entries`.
    """
    for name, value, choices in [("format", format, TableFormat), ("view", view, TableView)]:
        if value not in (*get_args(choices), None):
            raise UserError(f"There is no {name} {value!r}. Use {', '.join(get_args(choices))}.")
    if view == "papers" and metric != metrics.DEFAULT:
        raise UserError("Papers report accuracy, so this view has no other metric. Leave it out.")
    given: list[Any] = [entries] if isinstance(entries, Named) else several(entries, repeats=True)
    files = [*several(paths), *filter(is_result_path, given)]
    chosen = [each for each in given if not is_result_path(each)]
    asked, wanted = column_names(several(columns)), several(datasets)
    is_lineup = bool(chosen or against or asked or wanted or names)
    if is_lineup and view:
        raise UserError(
            "A view shows the whole leaderboard. Leave --view out to choose entries, a baseline, "
            "columns, datasets or names."
        )
    if not against and (unfilled := [name for name in asked if name in NEED_A_BASELINE]):
        raise UserError(f"The column {unfilled[0]} needs a baseline. Name one with --against.")

    metrics.get(metric)  # a wrong name is refused before any file is read
    runs, _, declared, registry = gather(files, plugins, home)
    runs += runs_among([*chosen, against])
    found = contests(retitled(runs, registry), declared, metric)
    if not found and view != "papers":
        raise UserError("There are no runs yet with a score. See `escbench run`, or give files.")
    if is_lineup:
        lineup = choose_lineup(found, declared, chosen, against, wanted, names or {})
        cited = list(_references(lineup.contests, declared))
        content = _Content([lineup_table(lineup, asked)], [*lineup_records(lineup)], cited)
    else:
        content = _papers(found, declared) if view == "papers" else _board(found, declared, view)

    if format == "csv":
        return formats.comma_separated(content.records)
    if format == "bibtex":
        return bibtex(content.cited)
    return formats.typeset(content.tables, format)


def _board(found: list[Contest], declared: Declarations, view: TableView | None) -> _Content:
    shown = [
        (contest, ranking)
        for contest in found
        for ranking in (contest.equal_training if view == "equal-training" else contest.rankings)
    ]
    if not shown:
        raise UserError(
            "No two entries share a recipe and a budget. Run several models with "
            "`--recipe standard`."
        )
    parts = [
        replace(contest, competitors=[place.competitor for place in ranking.places])
        for contest, ranking in shown
    ]
    return _Content(
        [tables.ranking_table(*each) for each in shown],
        [record for each in shown for record in tables.ranking_records(*each)],
        list(_references(parts, declared)),
    )


def _papers(found: list[Contest], declared: Declarations) -> _Content:
    comparison = papers(found, declared)
    cited = [
        (row.method, Reference(row.authors, year=str(row.year), note=row.citation, url=row.url))
        for row in declared.rows
    ]
    return _Content([tables.papers_table(comparison)], [*tables.papers_records(comparison)], cited)


def _references(
    shown: Iterable[Contest], declared: Declarations
) -> Iterator[tuple[str, Reference]]:
    """Those of the datasets, and of each entry's named parts and recipe, with what each is for."""
    for contest in shown:
        if (known := declared.datasets.get(contest.known_as or "")) and known.citation:
            yield known.title, Reference.of(known.citation)
        for run in (each.entry.runs[0] for each in contest.competitors):
            for role in [*named_roles(run), *["recipe"] * (not run.about.own_recipe)]:
                if citation := part_citation(run, role):
                    yield f"the {role} {part_title(run, role)}", Reference.of(citation)
