"""A page's tables as files. Each is held in its link, so the page needs nothing else."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from escbench.report import formats, wording
from escbench.report.front import Cell, ContestColumns, FrontTable, Model
from escbench.report.tables import place_record


class Download(NamedTuple):
    title: str
    file: str
    address: str


def downloads(
    name: str, tables: Sequence[formats.Table], records: Sequence[Mapping[str, object]]
) -> list[Download]:
    kinds = [
        ("CSV", "csv", "text/csv", formats.comma_separated(records)),
        ("Markdown", "md", "text/markdown", "\n".join(map(formats.markdown, tables))),
        ("LaTeX", "tex", "application/x-tex", "\n".join(map(formats.latex, tables))),
    ]
    return [
        Download(
            title, f"{name}.{end}", f"data:{kind};base64,{base64.b64encode(text.encode()).decode()}"
        )
        for title, end, kind, text in kinds
    ]


def front_downloads(front: FrontTable) -> list[Download]:
    tables = [_typeset(front, title, models) for title, models in front.groups.items()]
    return downloads("models", tables, list(_records(front)))


def _typeset(front: FrontTable, title: str, models: list[Model]) -> formats.Table:
    headings = [heading for each in front.columns for heading in _headings(each)]
    costs, hardware = front.costs[0]
    rows = []
    for model in models:
        cells, notes = [front.name_of(model)], []
        for each in front.columns:
            for text, said in _figures(each, model):
                cells.append(text)
                notes += [f"{each.contest.title}: {note}" for note in said]
        if cell := costs.measured.get(model):
            own = cell.competitor
            cells += [wording.cost(own.entry.parameters), wording.cost(own.entry.macs)]
            cells.append(wording.milliseconds(own.latency_ms(hardware)))
            notes += own.latency_notes(hardware)
        else:
            cells += [wording.MISSING] * 3
        rows.append(formats.TableRow(cells, list(dict.fromkeys(notes))))
    caption = (
        f"{title}. {costs.contest.metric.heading} in percent, with its 95% interval. "
        f"Costs are for {front.costs[0].title}."
    )
    figures = [(heading, "r") for heading in [*headings, "Params", "MACs", "Latency"]]
    return formats.Table(caption, [("Model", "l"), *figures], rows)


def _headings(columns: ContestColumns) -> Iterator[str]:
    contest = columns.contest
    yield contest.full_title
    yield from (each.title for each in contest.further_metrics)
    if columns.same_recipe:
        yield columns.shared_training
    if columns.reported:
        yield "reported"


def _figures(columns: ContestColumns, model: Model) -> Iterator[tuple[str, Sequence[str]]]:
    """The text and the notes under each of `_headings`."""
    nothing = wording.MISSING, ()

    def scored(cell: Cell | None, metric: str) -> tuple[str, Sequence[str]]:
        if not cell:
            return nothing
        return wording.with_interval(cell.competitor.entry.estimate(metric)), cell.notes

    contest = columns.contest
    for metric in contest.metric, *contest.further_metrics:
        yield scored(columns.measured.get(model), metric.name)
    if columns.same_recipe:
        yield scored(columns.same_recipe.get(model), contest.metric.name)
    if row := columns.reported.get(model):
        yield (
            wording.as_reported(row.percent[contest.known_as or ""]),
            columns.reported_notes(model),
        )
    elif columns.reported:
        yield nothing


def _records(front: FrontTable) -> Iterator[dict[str, object]]:
    for each in front.columns:
        for column, cells in ("measured", each.measured), ("same recipe", each.same_recipe):
            for model, cell in cells.items():
                row = each.reported.get(model)
                start = "pretrained" if model.pretrained else "from scratch"
                yield place_record(each.contest, f"{column}, {start}", cell.place) | {
                    "reported": row and round(row.percent[each.contest.known_as or ""] / 100, 6),
                    "reported_split": row and row.split,
                }
