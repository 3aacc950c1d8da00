"""The front table: one row a model, with the datasets side by side.

The entry in a cell is the one closest to the model's own setting. Its score plays no part.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from escbench.report import wording
from escbench.report.board import Contest, Place, grouped
from escbench.report.competitor import Competitor, closeness
from escbench.report.declarations import Declarations
from escbench.results import metrics
from escbench.results.entries import Entry
from escbench.results.reported import Reported
from escbench.results.statistics import Comparison, compare
from escbench.results.titles import name_with_options

_SPLIT_NOTES = {"other": "not on the official folds", "unstated": "the paper's split is not stated"}


class Model(NamedTuple):
    """What a row stands for."""

    title: str  # in the plugins' names
    pretrained: bool


@dataclass(frozen=True)
class Cell:
    place: Place
    leader: Competitor | None  # the first of its ranking, unless it is that one or has no place
    notes: Sequence[str]

    @property
    def competitor(self) -> Competitor:
        return self.place.competitor

    @cached_property
    def gap(self) -> Comparison | None:
        """Its score less the leader's."""
        own = self.competitor
        return compare(own.entry, self.leader.entry, own.metric) if self.leader else None


@dataclass(frozen=True)
class ContestColumns:
    """One dataset under one protocol. Each mapping has its rows in order of place."""

    contest: Contest
    measured: dict[Model, Cell]
    same_recipe: dict[Model, Cell]  # empty where it would only repeat `measured`
    reported: dict[Model, Reported]

    @property
    def shared_training(self) -> str:
        return next(iter(self.same_recipe.values())).competitor.training

    @property
    def width(self) -> int:
        return 1 + bool(self.same_recipe) + bool(self.reported)

    def ranked(self, pretrained: bool) -> list[Cell]:
        cells = (cell for model, cell in self.measured.items() if model.pretrained == pretrained)
        return [cell for cell in cells if cell.place.rank]

    def reported_notes(self, model: Model) -> list[str]:
        row = self.reported[model]
        unlike = row.pretraining and not model.pretrained and "the paper's model was pretrained"
        return [note for note in (_SPLIT_NOTES.get(row.split), unlike) if note]


class CostColumns(NamedTuple):
    """Costs compare only for one dataset's clips, and latencies only on one kind of hardware."""

    columns: ContestColumns
    hardware: str

    @property
    def title(self) -> str:
        return "; ".join(filter(None, [self.columns.contest.title, self.hardware]))


@dataclass(frozen=True)
class FrontTable:
    columns: list[ContestColumns]

    @cached_property
    def groups(self) -> dict[str, list[Model]]:
        """In order of place on the first dataset. Rows that lack it follow in the next one's."""
        models = dict.fromkeys(model for each in self.columns for model in each.measured)
        groups = {
            "From scratch": [model for model in models if not model.pretrained],
            "Pretrained": [model for model in models if model.pretrained],
        }
        return {title: rows for title, rows in groups.items() if rows}

    @cached_property
    def costs(self) -> list[CostColumns]:
        """Those that the most rows have come first."""
        rows: Counter[tuple[int, str]] = Counter()
        for index, each in enumerate(self.columns):
            timed = [name for cell in each.measured.values() for name in cell.competitor.latencies]
            rows.update((index, name) for name in timed or [""])
        order = sorted(rows, key=lambda key: (-rows[key], key))
        return [CostColumns(self.columns[index], name) for index, name in order]

    @cached_property
    def marks(self) -> dict[str, str]:
        """A footnote's mark for each note."""
        notes: list[str] = []
        for each in self.columns:
            cells = [*each.measured.values(), *each.same_recipe.values()]
            notes += (note for cell in cells for note in cell.notes)
            notes += (note for model in each.reported for note in each.reported_notes(model))
        return {
            note: chr(ord("a") + index % 26) * (1 + index // 26)
            for index, (note, _) in enumerate(Counter(notes).most_common())
        }

    def comparable(self, model: Model) -> dict[str, str]:
        """The ids of its entries that have a head to head, by their contests' ids."""
        return {
            each.contest.id: cell.competitor.entry.id
            for each in self.columns
            if (cell := each.measured.get(model)) and each.contest.can_compare(cell.competitor)
        }

    def entry_of(self, model: Model) -> Entry:
        """Its entry on the first dataset that has one."""
        return next(e.measured[model] for e in self.columns if model in e.measured).competitor.entry

    def name_of(self, model: Model) -> str:
        return name_with_options(self.entry_of(model).runs[0])


def front_table(contests: Sequence[Contest], declared: Declarations) -> FrontTable:
    """Shuffled protocols belong to audits, so they are here only if there is nothing else."""
    shown = [each for each in contests if not each.rules.shuffles] or contests
    return FrontTable([_columns(contest, declared) for contest in shown])


def _columns(contest: Contest, declared: Declarations) -> ContestColumns:
    variants = set(contest.variants)
    candidates = [each for each in contest.competitors if each not in variants]
    measured = _one_a_model(candidates)
    trained = (e for e in candidates if e.rankable and e.entry.settings.recipe and not e.pretrained)
    alike = map(_one_a_model, grouped(trained, lambda each: each.training_key))
    same_recipe = max(alike, key=lambda group: (len(group), group[0].training), default=[])
    networks = {e for e in measured if e.rankable and e.entry.settings.recipe and not e.pretrained}
    if len(same_recipe) < 2 or set(same_recipe) == networks:
        same_recipe = []
    return ContestColumns(
        contest,
        _cells(contest, measured, say_recipe=True),
        _cells(contest, same_recipe, say_recipe=False),
        _reported(contest, measured, declared),
    )


def _model(competitor: Competitor) -> Model:
    return Model(competitor.entry.about.title, competitor.pretrained)


def _one_a_model(competitors: Iterable[Competitor]) -> list[Competitor]:
    return [max(each, key=closeness) for each in grouped(competitors, _model)]


def _cells(contest: Contest, competitors: list[Competitor], say_recipe: bool) -> dict[Model, Cell]:
    cells = {}
    for ranking in contest.rankings_of(competitors):
        first = ranking.places[0].competitor
        for place in ranking.places:
            own = place.competitor
            leader = first if place.rank and own is not first else None
            cells[_model(own)] = Cell(place, leader, _notes(contest, own, say_recipe))
    return cells


def _notes(contest: Contest, competitor: Competitor, say_recipe: bool) -> list[str]:
    """The edition is left to the column's heading."""
    notes = wording.general(competitor.caveats)
    if say_recipe and not competitor.entry.about.own_recipe:
        notes.append(f"trained by the {competitor.training}, not by its own")
    return [note for note in notes if note != contest.dataset.edition_note]


def _reported(
    contest: Contest, competitors: list[Competitor], declared: Declarations
) -> dict[Model, Reported]:
    """Papers report accuracy. A figure on the official folds is preferred to another."""
    if contest.metric.name != metrics.DEFAULT or not contest.rules.ranks:
        return {}
    rows = [row for row in declared.rows if contest.known_as in row.percent]
    by_model: dict[str, Reported] = {}
    for row in sorted(rows, key=lambda row: row.split != "official"):
        by_model.setdefault(row.model, row)
    return {
        model: by_model[model.title]
        for model in map(_model, competitors)
        if model.title in by_model
    }
